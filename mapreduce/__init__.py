"""Lexmill: count words the way Hadoop does."""

__version__ = "0.1.0"
