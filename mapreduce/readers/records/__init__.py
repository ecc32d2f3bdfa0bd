"""Files of rows, read as a stream of Arrow batches.

Each format is a module whose `columns(stream, reader)` yields its rows in raw batches.
Which fields and rows are counted is decided in one place, `reader.py`.
"""
