"""What a job asks of an input: its size, where it can be cut, and a range of it or all of it."""

import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from mapreduce.context import Context
from mapreduce.documents import Document, Extent, File, Input, Pipe, Shelved
from mapreduce.formats import FORMATS
from mapreduce.readers.identify import COMPRESSED, identify
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.text import HEAD, Decoder
from mapreduce.sources.blocks import Stream
from mapreduce.sources.fields import FileFields
from mapreduce.sources.ranges import FileBytes, fetched_ahead, head_of
from mapreduce.sources.reader import Reader
from mapreduce.sources.tables import TableStream, batches_of
from mapreduce.sources.unpacking import Found, Unpacker

_TABLES_READ_BY_RANGE = ("jsonl", "csv", "tsv", "parquet")

PlainText = Extent | FileBytes


class Range(NamedTuple):
    """Some of an input's bytes."""

    start: int = 0
    stop: int | None = None
    first_row: int | None = None
    """Where the range's first row starts, if that is known. Otherwise a table's reader guesses."""


def length_of(input: Input) -> int:
    """Its size, with the line feed that follows it. Of a pipe, that is only its start's."""
    return 0 if isinstance(input, Document) and not input.text else input.size + 1


def examined(file: File, context: Context) -> File:
    """The file, marked as one that can be cut if a look at its start allows that.

    As in Hadoop, what is compressed or must be parsed goes whole to one task.
    """
    reading = context.options.reading
    if file.cut_as or not reading.wants(file.name):
        return file
    if file.is_remote and file.name.rpartition(".")[2] in COMPRESSED:
        return file  # A look at each of thousands of shards would hold up the whole cluster.
    fields = FileFields(reading, file.metadata)
    with suppress(OSError, UnreadableError):  # The task that gets it will say so.
        if not (head := head_of(file)[: file.size]):
            return file
        format = identify(file.name, head, reading.as_)
        shared = file._replace(checksum=zlib.crc32(head), examined=time.time_ns())
        if format in _TABLES_READ_BY_RANGE:
            table = shared._replace(cut_as="table")
            if file.size > HEAD and _shows_its_fields(FileBytes(table), format, fields, context):
                return table
        elif format in FORMATS and not FORMATS[format].reader:
            fields.check(file.name, format)
            if Decoder(head, reading.encoding_for(file.name)).can_start_anywhere:
                return shared._replace(cut_as="text")
    return file


def plain_text_of(input: Input) -> PlainText | None:
    """Its bytes, if they are plain text, in which the job says where to cut."""
    if isinstance(input, Document):
        return input.text if input.row_index is None else None
    return FileBytes(input) if isinstance(input, File) and input.cut_as == "text" else None


def peek(text: PlainText, offset: int, size: int) -> bytes:
    """Some of a text, or nothing if it cannot be read. The task that gets it will say why."""
    with suppress(OSError, UnreadableError):
        return text.read(offset, size)
    return b""


def boundary_near(input: Input, offset: int) -> int:
    """Where to cut an input that is no plain text: in a table, or else at its nearer edge."""
    if isinstance(input, Document):
        from mapreduce.sources.kept_rows import KeptRows  # It loads NumPy.

        return KeptRows(input).row_start(offset)
    if isinstance(input, File) and input.cut_as:
        return offset  # Any byte will do: each row belongs to the range in which it starts.
    return 0 if 2 * offset < length_of(input) else length_of(input)


def opened(input: Input, unpacker: Unpacker, range: Range) -> Iterable[Found]:
    """The documents in a range of an input."""
    if isinstance(input, File):
        return [unpacker.part(input, *range)] if input.cut_as else unpacker.file(input)
    if isinstance(input, Pipe):
        return unpacker.pipe(input)
    if isinstance(input, Shelved):
        return [Document(input.name, text=unpacker.scratch.add_stream(input.blocks()))]
    if input.text and (range.start or range.stop is not None):
        source, base, end = input.text
        end = end if range.stop is None else base + range.stop
        input = input.with_text(Extent(source, base + range.start, end))
    if input.row_index is None:
        return [input]
    from mapreduce.sources.kept_rows import KeptRows

    return [KeptRows(input, unpacker.whole_rows, unpacker.reading.group_by)]


def packed_size(inputs: Iterable[Input]) -> int:
    """The size of a job's files, by which the limits on unpacking are reckoned."""
    return sum(each.size for each in inputs if isinstance(each, File))


def read_inputs(
    inputs: Sequence[Input], context: Context, whole_rows: bool = False
) -> list[Document]:
    """Read inputs ahead of a job: a document for each file, member or paste, with its text kept.

    A limit on the whole job raises LimitError. Any other trouble is told in one document.
    """
    context.progress.begin("Reading", len(inputs), "files")
    with closing(Reader(context, packed_size(inputs), whole_rows)) as reader:

        def found() -> Iterator[Iterable[Found]]:
            for each in fetched_ahead(inputs):
                yield opened(each, reader.unpack, Range())
                context.progress.advance()

        return keep(reader, found(), context)


def keep(reader: Reader, found: Iterable[Iterable[Found]], context: Context) -> list[Document]:
    """Finish reading what was found, and put its text into the context's spool."""
    documents: list[Document] = []
    for _, item in reader.read(enumerate(found)):
        if isinstance(item, Stream):
            item = item.keep(context)
        elif item.text and isinstance(item.text.source, bytes):
            item = item.with_text(context.spool.add(item.text.read()))
        documents.append(item)
    return documents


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
