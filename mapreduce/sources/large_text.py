"""Plain text too large to hold: counted where it lies if it is UTF-8, or else converted."""

import os
from collections.abc import Iterator
from typing import IO

from mapreduce.documents import Document, Extent
from mapreduce.progress import Progress
from mapreduce.readers.text import HEAD, UTF8, Transcoder, encoding_of, sample_of, without_mark
from mapreduce.settings import MIB
from mapreduce.spool import Spool


def in_place(name: str, format: str, path: str, head: bytes, assumed: bool) -> Document:
    """A file taken as UTF-8, of which only the head has been read."""
    text = Extent(os.path.abspath(path), len(head) - len(without_mark(head)), os.path.getsize(path))
    preview = UTF8.preview(head)
    return Document(name, "counted", text, format, "utf-8", None, preview, assumed_utf8=assumed)


def decoded(
    document: Document, chosen: str | None, label: str | None, spool: Spool, progress: Progress
) -> Document:
    """Settle the encoding of a document that is `in_place`, and convert it unless it is UTF-8."""
    assert document.text
    with open(document.text.source, "rb") as file:
        lines = _whole_lines(file, progress)
        sample = sample_of(next(lines, b""), lines)
        encoding = encoding_of(sample, chosen, label)
        if encoding == UTF8:
            return document._replace(assumed_utf8=False)
        file.seek(0)
        transcoder = Transcoder(encoding)
        text = spool.add_stream(_converted(file, transcoder, progress))
    return document._replace(
        text=text,
        encoding=encoding.name,
        reason=encoding.note,
        preview=encoding.preview(sample),
        undecodable=transcoder.undecodable,
        assumed_utf8=False,
    )


def _whole_lines(file: IO[bytes], progress: Progress) -> Iterator[bytes]:
    while block := file.read(HEAD):
        progress.check()
        yield block + file.readline(HEAD)


def _converted(file: IO[bytes], transcoder: Transcoder, progress: Progress) -> Iterator[bytes]:
    yield without_mark(transcoder.convert(file.read(HEAD)))
    while block := file.read(MIB):
        progress.check()
        yield transcoder.convert(block)
    yield transcoder.convert(b"", final=True)
