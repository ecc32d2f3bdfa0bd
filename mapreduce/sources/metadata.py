"""Reads the table that gives files their fields."""

import io
import os
from functools import partial
from pathlib import Path

from mapreduce.context import Context
from mapreduce.documents import Metadata
from mapreduce.errors import InputError
from mapreduce.formats import FORMATS
from mapreduce.readers.identify import identify
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.records.reader import RowQuery, TableReader
from mapreduce.readers.text import HEAD
from mapreduce.sources.archives import open_zip
from mapreduce.sources.fields import as_key
from mapreduce.sources.tables import parsed


def read_metadata(path: str, context: Context) -> Metadata:
    """A CSV or a sheet whose first column names files. Raises InputError if it has a fault."""
    reader = TableReader(RowQuery(dicts=True), parse=partial(parsed, context))
    columns: list[str] = []
    rows: dict[str, tuple[str, ...]] = {}
    try:
        data = Path(os.path.expanduser(path)).read_bytes()
        for batch in reader.batches(_format(path, data), io.BytesIO(data)):
            for row in batch.dicts or ():
                columns = columns or list(row)
                name, *values = ("" if row.get(x) is None else str(row[x]).strip() for x in columns)
                if name and rows.setdefault(as_key(name), tuple(values)) != tuple(values):
                    raise UnreadableError(f"It has two different rows for {name}.")
        if problem := reader.summary.problem:
            raise UnreadableError(problem)
        if len(columns) < 2:
            raise UnreadableError("It needs a column of file names, and then one for each field.")
    except OSError as error:
        raise InputError(f"The metadata {path} cannot be opened: {error.strerror}.") from None
    except UnreadableError as error:
        raise InputError(f"The table of metadata cannot be used. {error.reason}") from None
    return Metadata(tuple(columns[1:]), rows)


def _format(path: str, data: bytes) -> str:
    format = identify(path, data[:HEAD])
    if format == "zip":
        archive, format = open_zip(data)
        archive.close()
    if format == "doc":  # An upload has no ending to tell it by.
        return "xls"
    return format if format in FORMATS and FORMATS[format].has_rows else "csv"
