"""The jobs that ship, each a file of plain functions as a user would write it."""

SHIPPED = ("word_count", "inverted_index", "character_count")
