"""Files of rows, read as a stream of Arrow batches.

Each format is a module whose `columns(stream, scan)` yields runs of rows as flat columns.
Which of those are counted is settled in one place, `scan.py`.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import IO

from mapreduce.readers.records.scan import Batch, Query, Scan, Summary

__all__ = ["READERS", "Batch", "Query", "Scan", "Summary", "batches"]

READERS = {
    "jsonl": "jsonl",
    "csv": "csv",
    "tsv": "csv",
    "parquet": "parquet",
    "xlsx": "sheets",
    "xls": "sheets",
    "ods": "sheets",
    "warc": "warc",
}


def batches(format: str, stream: IO[bytes], scan: Scan) -> Iterator[Batch]:
    """The rows of a file, or of the part that the query names. `scan.summary` tells the rest.

    Raises UnreadableError if the file is damaged beyond its rows, or lacks a field asked for.
    """
    reader = import_module(f"{__name__}.{READERS[format]}")
    for run in reader.columns(stream, scan):
        if run.rows:
            yield scan.batch(run)
    if scan.query.part is None:
        scan.summary.require(scan.query)
