"""Files of rows, read as a stream of Arrow batches.

Each format is a module whose `columns(stream, scan)` yields runs of rows as flat columns.
Which of those are counted is decided in one place, `scan.py`.
"""
