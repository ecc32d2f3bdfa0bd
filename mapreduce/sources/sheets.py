"""A job's table of metadata: the one that the options name, or one among its files."""

import filecmp
import io
import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import IO, Any

from mapreduce.context import Context
from mapreduce.documents import Document, File, Input, Metadata
from mapreduce.errors import InputError
from mapreduce.formats import FORMATS
from mapreduce.options.parts import as_whole
from mapreduce.readers.identify import ending_of, identify
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.text import HEAD
from mapreduce.settings import KIB, MIB
from mapreduce.sources.fields import IS_METADATA, as_key, key_for, ways_to_name
from mapreduce.sources.folders import clutter
from mapreduce.sources.streams import damage_reported
from mapreduce.sources.tables import parsed

_SHEETS = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_MEDIA = re.compile(
    r"\.(?:png|jpe?g|gif|webp|bmp|tiff?|heic|avif|wav|mp3|flac|ogg|opus|m4a|mp4|mov|avi|mkv|webm)$",
    re.IGNORECASE,
)
"""A table that names these holds their captions or transcripts, which are the text to count."""
_MOST_TRIED = 4
"""How many tables are read to find out, the smallest first, and how many zips are looked into."""
_MOST_MEMBERS = 20_000
"""A longer zip is not looked into, as listing it twice would be felt."""
_SAMPLE_ROWS = 200
"""How many rows show which column names the files."""

Opener = Callable[[], IO[bytes]]
Rows = list[dict[str, Any]]


class _Files:
    """The files that a table may name."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._ways = {way for name in names for way in ways_to_name(name)}

    def named_by(self, rows: Rows, column: str) -> set[str]:
        return self._ways & {as_key(_cell(row.get(column))) for row in rows}


def metadata_of(context: Context, files: Sequence[str] = ()) -> Metadata | None:
    """Read the table that the options name, if they name one. `files` are what it may name."""
    if not (path := context.options.reading.metadata):
        return None
    try:
        rows = _rows(path, Path(os.path.expanduser(path)).read_bytes(), context)
        return _metadata(rows, _names_first(rows, _Files(files)))
    except OSError as error:
        raise InputError(f"The metadata {path} cannot be opened: {error.strerror}.") from None
    except UnreadableError as error:
        raise InputError(f"The table of metadata cannot be used. {error.reason}") from None


def with_sheet(inputs: list[Input], context: Context) -> list[Input]:
    """The inputs, of which each file has the metadata, and the table itself is skipped."""
    path = context.options.reading.metadata
    if not (metadata := _metadata_for(inputs, context)):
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


def _metadata_for(inputs: list[Input], context: Context) -> Metadata | None:
    reading = context.options.reading
    if not reading.metadata and (reading.no_metadata or reading.as_):
        return None
    endings = (".zip", *_SHEETS)
    likely = [x for x in inputs if x.name.lower().endswith(endings)]
    files = [x for x in likely if isinstance(x, File) and not x.is_remote]
    zips = [file for file in files if file.name.lower().endswith(".zip")]
    sheets = sorted((x for x in files if x.name.lower().endswith(_SHEETS)), key=attrgetter("size"))
    with ExitStack() as opened:
        members = dict(x for file in zips[:_MOST_TRIED] for x in _members(file, opened))
        names = [each.name for each in inputs] + list(members)
        if reading.metadata:
            return metadata_of(context, names)
        largest = MIB + KIB * len(names)
        tables: dict[str, Opener] = {x: members[x] for x in members if x.lower().endswith(_SHEETS)}
        tables |= {x.name: partial(io.FileIO, x.path) for x in sheets if x.size < largest}
        if not tables:
            return None
        nameable = _Files([name for name in names if not _MEDIA.search(name)])
        for name in [x for x in tables if names[1:] and not reading.excludes(x)][:_MOST_TRIED]:
            # The task that gets a damaged file will say so.
            with suppress(UnreadableError), damage_reported(), tables[name]() as file:
                if len(data := file.read(largest)) == largest:
                    continue
                if found := _if_metadata(name, _rows(name, data, context), nameable, context):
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


def _if_metadata(name: str, rows: Rows, files: _Files, context: Context) -> Metadata | None:
    """The table as metadata, if it has no text to count and a column names the other files."""
    from mapreduce.readers.records.columns import within  # It loads Arrow.

    naming, *fields = columns = _names_first(rows, files)
    has_text = any(within(field, fields) for field in ("text", *context.options.reading.field))
    if has_text or not files.named_by(rows, naming):
        return None
    metadata, others = _metadata(rows, columns), [x for x in files.names if x != name]
    keys = [(key, other) for other in others if (key := key_for(other, metadata))]
    in_full = [key for key, other in keys if as_key(other).endswith(key)]
    # The ids in the shard 1.csv do not name the shards 2.csv and 3.csv.
    named = {*in_full, *(key for key, other in keys if ending_of(other) != ending_of(name))}
    fits = named and (2 * len(named) >= len(metadata.rows) or 2 * len(in_full) > len(others))
    return replace(metadata, found_as=name) if fits else None


def _rows(name: str, data: bytes, context: Context) -> Rows:
    from mapreduce.readers.records.reader import RowQuery, TableReader  # It loads Arrow.

    reader = TableReader(RowQuery(dicts=True), parse=partial(parsed, context))
    batches = reader.batches(_format(name, data), io.BytesIO(data))
    rows = [row for batch in batches for row in batch.dicts or ()]
    if problem := reader.summary.problem:
        raise UnreadableError(problem)
    if max(map(len, rows), default=0) < 2:
        raise UnreadableError("It needs a column of file names, and then one for each field.")
    return rows


def _names_first(rows: Rows, files: _Files) -> list[str]:
    """The columns, led by the one that names the most files. pandas and R number the rows first."""

    def fit(column: str) -> tuple[int, int]:
        """Of two that name as many, `2.txt` is a likelier name than `2`."""
        named = files.named_by(rows[:_SAMPLE_ROWS], column)
        return len(named), sum("." in name for name in named)

    # A workbook's sheets may differ in their columns. The first may be a cover.
    layouts = [x for x in dict.fromkeys(map(tuple, rows)) if len(x) > 1]
    best = max(dict.fromkeys(chain.from_iterable(layouts)), key=fit)
    return list(dict.fromkeys(chain([best], *(x for x in layouts if best in x))))


def _metadata(rows: Rows, columns: list[str]) -> Metadata:
    """The first of these columns names the files."""
    values_of: dict[str, tuple[str, ...]] = {}
    for row in rows:
        file, *cells = (_cell(row.get(column)) for column in columns)
        values = tuple(map(as_whole, cells))
        if file and values_of.setdefault(as_key(file), values) != values:
            raise UnreadableError(f"Its column of file names has two different rows for {file}.")
    return Metadata(tuple(columns[1:]), values_of)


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
