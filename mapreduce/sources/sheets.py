"""A job's table of metadata: the one that the options name, or one among its files."""

import filecmp
import io
import os
import unicodedata
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import IO

from mapreduce.context import Context
from mapreduce.documents import Document, File, Input, Metadata
from mapreduce.errors import InputError
from mapreduce.formats import FORMATS
from mapreduce.readers.identify import ending_of, identify
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.text import HEAD
from mapreduce.settings import KIB, MIB
from mapreduce.sources.fields import IS_METADATA, as_key, key_for
from mapreduce.sources.folders import clutter
from mapreduce.sources.streams import damage_reported
from mapreduce.sources.tables import parsed

_SHEETS = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_MOST_TRIED = 4
"""How many tables are read to find out, the smallest first, and how many zips are looked into."""
_MOST_MEMBERS = 20_000
"""A longer zip is not looked into, as listing it twice would be felt."""

Opener = Callable[[], IO[bytes]]


def metadata_of(context: Context) -> Metadata | None:
    """Read the table that the options name, if they name one."""
    if not (path := context.options.reading.metadata):
        return None
    try:
        return _read(path, Path(os.path.expanduser(path)).read_bytes(), context)
    except OSError as error:
        raise InputError(f"The metadata {path} cannot be opened: {error.strerror}.") from None
    except UnreadableError as error:
        raise InputError(f"The table of metadata cannot be used. {error.reason}") from None


def with_sheet(inputs: list[Input], context: Context) -> list[Input]:
    """The inputs, of which each file has the metadata, and the table itself is skipped."""
    path = context.options.reading.metadata
    if not (metadata := metadata_of(context) or _found_among(inputs, context)):
        return inputs

    def given(file: File) -> Input:
        if file.name == metadata.found_as or (path and _is_copy(file, path)):
            return Document(file.name, "skipped", reason=IS_METADATA)
        return file._replace(metadata=metadata)

    return [given(each) if isinstance(each, File) else each for each in inputs]


def _is_copy(file: File, path: str) -> bool:
    path = os.path.expanduser(path)
    is_alike = not file.is_remote and file.size == os.path.getsize(path)
    return is_alike and filecmp.cmp(file.path, path, shallow=False)


def _found_among(inputs: list[Input], context: Context) -> Metadata | None:
    reading = context.options.reading
    if reading.no_metadata or reading.as_:
        return None
    files = [x for x in inputs if isinstance(x, File) and not x.is_remote]
    zips = [file for file in files if file.name.lower().endswith(".zip")]
    sheets = sorted((x for x in files if x.name.lower().endswith(_SHEETS)), key=attrgetter("size"))
    with ExitStack() as opened:
        members = dict(x for file in zips[:_MOST_TRIED] for x in _members(file, opened))
        names = [each.name for each in inputs] + list(members)
        largest = MIB + KIB * len(names)
        tables: dict[str, Opener] = {x: members[x] for x in members if x.lower().endswith(_SHEETS)}
        tables |= {x.name: partial(io.FileIO, x.path) for x in sheets if x.size < largest}
        for name in [x for x in tables if names[1:] and not reading.excludes(x)][:_MOST_TRIED]:
            # The task that gets a damaged file will say so.
            with suppress(UnreadableError), damage_reported(), tables[name]() as file:
                data, others = file.read(largest), [x for x in names if x != name]
                if len(data) < largest and (found := _if_metadata(name, data, others, context)):
                    return found
    return None


def _members(file: File, opened: ExitStack) -> list[tuple[str, Opener]]:
    from mapreduce.sources.archives import open_zip, zip_members

    def expect(count: int) -> None:
        if count > _MOST_MEMBERS:
            raise UnreadableError("It is too long.")

    with suppress(OSError, UnreadableError):
        members = zip_members(opened.enter_context(open_zip(file.path, expect)[0]))
        return [
            (f"{file.name}/{x.name}", x.open) for x in members if x.open and not clutter(x.name)
        ]
    return []


def _if_metadata(name: str, data: bytes, others: list[str], context: Context) -> Metadata | None:
    """The table as metadata, if it has no text to count and its first column names the others."""
    from mapreduce.readers.records.columns import within  # It loads Arrow.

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
    from mapreduce.readers.records.reader import RowQuery, TableReader  # It loads Arrow.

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
    from mapreduce.sources.archives import open_zip

    format = identify(path, data[:HEAD])
    if format == "zip":
        archive, format = open_zip(data)
        archive.close()
    if format == "doc":  # An upload has no ending to tell it by.
        return "xls"
    return format if format in FORMATS and FORMATS[format].has_rows else "csv"
