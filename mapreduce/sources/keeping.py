"""Reads inputs ahead of a job and keeps their text, for views and timings that read it again."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from mapreduce.context import Context
from mapreduce.documents import Document, Input
from mapreduce.settings import KIB
from mapreduce.sources.blocks import Stream
from mapreduce.sources.inputs import Range, packed_size, splittable
from mapreduce.sources.reader import Reader
from mapreduce.sources.unpacking import Found
from mapreduce.spool import Spool

# Larger batches live long enough to set off full garbage collections, which cost more than writes.
_BATCH = 128 * KIB


def read_inputs(
    inputs: Sequence[Input], context: Context, whole_rows: bool = False
) -> list[Document]:
    """One document for each file, archive member or paste, in order, each with its text.

    A limit on the whole job raises LimitError. Any other trouble is told in one document.
    """
    context.progress.begin("Reading", len(inputs), "files")
    with closing(Reader(context, packed_size(inputs), whole_rows)) as reader:

        def found() -> Iterator[Iterable[Found]]:
            for each in inputs:
                yield splittable(each).open(reader.unpack, Range())
                context.progress.advance()

        return keep(reader, found(), context)


def keep(reader: Reader, found: Iterable[Iterable[Found]], context: Context) -> list[Document]:
    """Finish reading what was found, and put its text into the context's spool."""
    documents: list[Document] = []
    held: dict[int, bytes] = {}
    size = 0
    for _, item in reader.read(enumerate(found)):
        if isinstance(item, Stream):
            item = item.keep(context)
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
        documents[place] = documents[place]._replace(text=text)
