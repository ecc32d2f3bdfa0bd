"""The kinds of input. Each knows its size, where it can be cut, and how to read a range of it."""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from mapreduce.context import Context
from mapreduce.documents import Document, Extent, File, Input, Pipe
from mapreduce.formats import FORMATS
from mapreduce.readers.identify import identify
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.text import HEAD, Decoder
from mapreduce.sources.fields import FileFields
from mapreduce.sources.ranges import FileBytes
from mapreduce.sources.tables import TableStream, batches_of
from mapreduce.sources.unpacking import Found, Unpacker

_TABLES_READ_BY_RANGE = ("jsonl", "csv", "tsv", "parquet")


class Range(NamedTuple):
    """Some of an input's bytes."""

    start: int = 0
    stop: int | None = None
    first_row: int | None = None
    """Where the range's first row starts, if that is known. Otherwise a table's reader guesses."""


class Splittable:
    """An input as the NameNode and the map tasks see it. Unless its kind says so, it is not cut."""

    can_be_cut = False
    can_be_read_twice = True
    guesses_first_row = False
    text: Extent | FileBytes | None = None
    """Its bytes, if they are plain text, in which the job says where to cut."""
    document: Document | None = None
    """Its record, if it has been read already."""

    def __init__(self, input: Input) -> None:
        self.input = input
        self.size = input.size + 1
        """With the line feed that follows it."""

    def examined(self, context: Context) -> "Splittable":
        """This input, as a kind that can be cut if a look at its start allows that."""
        return self

    def boundary_near(self, offset: int) -> int:
        """Where to cut an input that has no `text`."""
        return 0 if 2 * offset < self.size else self.size

    def open(self, unpacker: Unpacker, range: Range) -> Iterable[Found]:
        raise NotImplementedError


class WholeFile(Splittable):
    """As in Hadoop, what is compressed or must be parsed goes whole to one task."""

    input: File

    def examined(self, context: Context) -> Splittable:
        file, reading = self.input, context.options.reading
        fields = FileFields(reading, file.metadata)
        with suppress(OSError, UnreadableError):  # The task that gets it will say so.
            if not reading.wants(file.name) or not (head := FileBytes(file).head()[: file.size]):
                return self
            format = identify(file.name, head, reading.as_)
            content = FileBytes(file, zlib.crc32(head))
            if format in _TABLES_READ_BY_RANGE:
                if file.size > HEAD and _shows_its_fields(content, format, fields, context):
                    return TableFile(content)
            elif format in FORMATS and not FORMATS[format].reader:
                fields.check(file.name)
                if Decoder(head, reading.encoding_for(file.name)).can_start_anywhere:
                    return TextFile(content)
        return self

    def open(self, unpacker: Unpacker, range: Range) -> Iterable[Found]:
        return unpacker.file(self.input)


class TextFile(Splittable):
    """Plain text on a disk or on S3."""

    can_be_cut = True
    text: FileBytes

    def __init__(self, content: FileBytes) -> None:
        super().__init__(content.file)
        self.text = content

    def open(self, unpacker: Unpacker, range: Range) -> Iterable[Found]:
        return [unpacker.part(self.text, *range)]


class TableFile(Splittable):
    """A table can be cut at any byte: each row belongs to the range in which it starts."""

    can_be_cut = True
    guesses_first_row = True

    def __init__(self, content: FileBytes) -> None:
        super().__init__(content.file)
        self._content = content

    def boundary_near(self, offset: int) -> int:
        return offset

    def open(self, unpacker: Unpacker, range: Range) -> Iterable[Found]:
        return [unpacker.part(self._content, *range)]


class Piped(Splittable):
    """Its size is only that of its start."""

    input: Pipe
    can_be_read_twice = False

    def open(self, unpacker: Unpacker, range: Range) -> Iterable[Found]:
        return unpacker.pipe(self.input)


class KeptText(Splittable):
    """A document that has been read: a paste, a crawled page, or a file that was read ahead."""

    can_be_cut = True
    document: Document

    def __init__(self, document: Document) -> None:
        self.input = self.document = document
        self.text = text = document.text
        self.size = text.end - text.start + 1 if text else 0

    def open(self, unpacker: Unpacker, range: Range) -> Iterable[Found]:
        return (self._within(range),)

    def _within(self, range: Range) -> Document:
        if not self.document.text or (not range.start and range.stop is None):
            return self.document
        source, base, end = self.document.text
        end = end if range.stop is None else base + range.stop
        return self.document._replace(text=Extent(source, base + range.start, end))


class KeptTable(KeptText):
    """A table that has been read. Its index says where each row starts."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.text = None

    def boundary_near(self, offset: int) -> int:
        from mapreduce.sources.kept_rows import KeptRows  # It loads NumPy.

        return KeptRows(self.document).row_start(offset)

    def open(self, unpacker: Unpacker, range: Range) -> Iterable[Found]:
        from mapreduce.sources.kept_rows import KeptRows

        is_grouped = bool(unpacker.reading.group_by)
        return [KeptRows(self._within(range), unpacker.whole_rows, is_grouped)]


def splittable(input: Input) -> Splittable:
    """The one place that asks what kind an input is."""
    if isinstance(input, Document):
        return KeptText(input) if input.row_index is None else KeptTable(input)
    return WholeFile(input) if isinstance(input, File) else Piped(input)


def packed_size(inputs: Iterable[Input]) -> int:
    """The size of a job's files, by which the limits on unpacking are reckoned."""
    return sum(each.size for each in inputs if isinstance(each, File))


def _shows_its_fields(
    content: FileBytes, format: str, fields: FileFields, context: Context
) -> bool:
    """A key that the first rows lack may come later, which only a task that has them all knows."""
    name, reading = content.file.name, context.options.reading
    if format != "jsonl" or not (reading.field or reading.other_fields):
        return True
    batches = batches_of(format, content.open)
    table = TableStream(name, format, batches, context, fields.of(name), part=(0, 0), file=content)
    return not list(table) and not table.error
