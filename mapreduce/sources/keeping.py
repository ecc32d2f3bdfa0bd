"""Reads inputs ahead of a job and keeps their text, for views and timings that read it again."""

from collections.abc import Iterable, Iterator, Sequence

from mapreduce.context import Context
from mapreduce.documents import Document, Extent, File, Input
from mapreduce.settings import KIB
from mapreduce.sources.large_text import TextStream
from mapreduce.sources.reader import Reader
from mapreduce.sources.spool import Spool
from mapreduce.sources.tables import TableStream
from mapreduce.sources.unpacking import Found

# Larger batches live long enough to set off full garbage collections, which cost more than writes.
_BATCH = 128 * KIB
_BLOCK = 512 * KIB


def read_inputs(
    inputs: Sequence[Input], context: Context, whole_rows: bool = False
) -> list[Document]:
    """One document for each file, archive member or paste, in order, each with its text.

    A limit on the whole job raises LimitError. Any other trouble is told in one document.
    """
    context.progress.begin("Reading", len(inputs), "files")
    with Reader(context, packed_size(inputs), whole_rows) as reader:

        def found() -> Iterator[Iterable[Found]]:
            for each in inputs:
                if isinstance(each, Document):
                    yield [each]
                elif isinstance(each, File):
                    yield reader.unpack.file(each)
                else:
                    yield reader.unpack.pipe(each)
                context.progress.advance()

        return keep(reader, found(), context)


def packed_size(inputs: Iterable[Input]) -> int:
    return sum(each.size for each in inputs if isinstance(each, File))


def keep(reader: Reader, found: Iterable[Iterable[Found]], context: Context) -> list[Document]:
    """Finish reading what was found, and put its text into the context's spool."""
    documents: list[Document] = []
    held: dict[int, bytes] = {}
    size = 0
    for _, item in reader.read(enumerate(found)):
        if isinstance(item, TextStream):
            item = _kept_stream(item, context)
        elif isinstance(item, TableStream):
            from mapreduce.sources.kept_rows import keep_rows

            item = keep_rows(item, context.spool)
        elif item.text and isinstance(item.text.source, bytes):
            held[len(documents)] = item.text.read()
            size += item.text.size + 100
        documents.append(item)
        if size > _BATCH:
            _write(held, documents, context.spool)
            held, size = {}, 0
    if held:
        _write(held, documents, context.spool)
    return documents


def _write(held: dict[int, bytes], documents: list[Document], spool: Spool) -> None:
    for place, text in zip(held, spool.add_many(list(held.values())), strict=True):
        documents[place] = documents[place].with_text(text)


def _kept_stream(stream: TextStream, context: Context) -> Document:
    """A file that is UTF-8 as it stands is left where it lies."""
    buffer = bytearray(_BLOCK)

    def blocks() -> Iterator[memoryview]:
        while got := stream.fill(buffer, 0, _BLOCK):
            context.progress.check()
            yield memoryview(buffer)[:got]

    text = None
    if stream.file and not stream.file.is_remote:
        size = 0
        for block in blocks():
            size += len(block)
            if not stream.is_verbatim:
                break
        if stream.is_verbatim:
            text = Extent(stream.file.path, stream.mark_size, stream.mark_size + size)
        else:
            stream.rewind()
    text = text or context.spool.add_stream(blocks())
    return stream.document()._replace(text=None if stream.error else text)
