"""Finds a job's table of metadata: the one that the options name, or one among its files."""

import filecmp
import io
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from operator import attrgetter
from typing import IO

from mapreduce.context import Context
from mapreduce.documents import Document, File, Input, Metadata
from mapreduce.readers.parsed import UnreadableError
from mapreduce.settings import KIB, MIB
from mapreduce.sources.fields import IS_METADATA
from mapreduce.sources.folders import clutter
from mapreduce.sources.streams import damage_reported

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
    from mapreduce.sources.metadata import read_metadata  # It loads Arrow.

    return read_metadata(path, context)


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
            from mapreduce.sources.metadata import as_metadata  # It loads Arrow.

            # The task that gets a damaged file will say so.
            with suppress(UnreadableError), damage_reported(), tables[name]() as file:
                data, others = file.read(largest), [x for x in names if x != name]
                if len(data) < largest and (found := as_metadata(name, data, others, context)):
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
