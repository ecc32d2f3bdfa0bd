"""Which files several map tasks can share, each reading a range."""

import zlib
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from mapreduce.context import Context
from mapreduce.documents import Extent, File
from mapreduce.readers import text
from mapreduce.readers.identify import identify
from mapreduce.readers.parsed import UnreadableError
from mapreduce.sources.fields import FileFields
from mapreduce.sources.large_text import shareable
from mapreduce.sources.ranges import head_of, open_range
from mapreduce.sources.tables import TableStream, batches_of

_SPLIT_BY_READER = ("jsonl", "csv", "tsv", "parquet")


class Shared(NamedTuple):
    file: File
    """With its checksum."""
    text: Extent | None
    """Plain text, in which the cuts must be found. A table finds its rows from any offset."""


class _Remote(Extent):
    """An object's bytes, for a look at the places where it might be cut."""

    def read(self, offset: int = 0, size: int | None = None) -> bytes:
        stop = self.end if size is None else offset + size
        with open_range(File("", str(self.source), self.end), offset, stop) as stream:
            return stream.read(stop - offset)


def shared(file: File, context: Context) -> Shared | None:
    """The file, if any range of it can be read by itself."""
    reading, fields = context.options.reading, FileFields(context.options.reading, file.metadata)
    with suppress(OSError, UnreadableError):  # The task that gets it will say so.
        if plain := shareable(file, reading):
            fields.check(file.name)
            return Shared(plain, (_Remote if file.is_remote else Extent)(file.path, 0, file.size))
        if file.size > text.HEAD and reading.wants(file.name):
            format = identify(file.name, head := head_of(file), reading.as_)
            if format in _SPLIT_BY_READER and _has_its_fields(file, format, fields, context):
                return Shared(file._replace(checksum=zlib.crc32(head)), None)
    return None


def _has_its_fields(file: File, format: str, fields: FileFields, context: Context) -> bool:
    """A key that the first rows lack may come later, which only a task that has them all knows."""
    reading = context.options.reading
    if format != "jsonl" or not (reading.field or reading.other_fields):
        return True
    batches = batches_of(format, partial(open_range, file, 0, text.HEAD * 4))
    table = TableStream(file.name, format, batches, context, fields.of(file.name), part=(0, 0))
    return not list(table) and not table.error
