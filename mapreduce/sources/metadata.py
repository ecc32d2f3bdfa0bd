"""Reads the table that gives files their fields."""

import io
import os
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mapreduce.context import Context
from mapreduce.documents import Metadata
from mapreduce.errors import InputError
from mapreduce.formats import FORMATS
from mapreduce.readers.identify import ending_of, identify
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.records.columns import within
from mapreduce.readers.records.reader import RowQuery, TableReader
from mapreduce.readers.text import HEAD
from mapreduce.sources.archives import open_zip
from mapreduce.sources.fields import as_key, key_for
from mapreduce.sources.tables import parsed


def read_metadata(path: str, context: Context) -> Metadata:
    """A CSV or a sheet whose first column names files. Raises InputError if it has a fault."""
    try:
        return _read(path, Path(os.path.expanduser(path)).read_bytes(), context)
    except OSError as error:
        raise InputError(f"The metadata {path} cannot be opened: {error.strerror}.") from None
    except UnreadableError as error:
        raise InputError(f"The table of metadata cannot be used. {error.reason}") from None


def as_metadata(name: str, data: bytes, others: Sequence[str], context: Context) -> Metadata | None:
    """The table as metadata, if it has no text to count and its first column names the others."""
    try:
        metadata = _read(name, data, context)
    except UnreadableError:
        return None
    if any(within(field, metadata.columns) for field in ("text", *context.options.reading.field)):
        return None
    keys = [(key, other) for other in others if (key := key_for(other, metadata))]
    in_full = [key for key, other in keys if as_key(other).endswith(key)]
    # The ids in the shard 1.csv do not name the shards 2.csv and 3.csv.
    named = {*in_full, *(key for key, other in keys if ending_of(other) != ending_of(name))}
    fits = named and (2 * len(named) >= len(metadata.rows) or 2 * len(in_full) > len(others))
    return replace(metadata, found_as=name) if fits else None


def _read(name: str, data: bytes, context: Context) -> Metadata:
    reader = TableReader(RowQuery(dicts=True), parse=partial(parsed, context))
    columns: list[str] = []
    rows: dict[str, tuple[str, ...]] = {}
    for batch in reader.batches(_format(name, data), io.BytesIO(data)):
        for row in batch.dicts or ():
            columns = columns or list(row)
            file, *values = (_cell(row.get(column)) for column in columns)
            if file and rows.setdefault(as_key(file), tuple(values)) != tuple(values):
                raise UnreadableError(f"It has two different rows for {file}.")
    if problem := reader.summary.problem:
        raise UnreadableError(problem)
    if len(columns) < 2:
        raise UnreadableError("It needs a column of file names, and then one for each field.")
    return Metadata(tuple(columns[1:]), rows)


def _cell(value: object) -> str:
    """Brontë is one author, however the ë was typed."""
    return "" if value is None else unicodedata.normalize("NFC", str(value).strip())


def _format(path: str, data: bytes) -> str:
    format = identify(path, data[:HEAD])
    if format == "zip":
        archive, format = open_zip(data)
        archive.close()
    if format == "doc":  # An upload has no ending to tell it by.
        return "xls"
    return format if format in FORMATS and FORMATS[format].has_rows else "csv"
