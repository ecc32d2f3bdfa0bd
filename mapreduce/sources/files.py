"""Files, uploads and pastes as documents."""

import codecs
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from mapreduce.documents import Document, Extent, Text, Upload
from mapreduce.errors import InputError
from mapreduce.options import ReadOptions
from mapreduce.progress import Progress
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.text import encoding_of as _encoding_of
from mapreduce.settings import Settings
from mapreduce.spool import Spool

HEAD = 200_000


def read_files(
    sources: Sequence[str | Path | Upload | Text],
    reading: ReadOptions,
    settings: Settings,
    spool: Spool,
    progress: Progress,
) -> list[Document]:
    """One document for each file."""
    progress.begin("Reading", len(sources), "files")
    documents = []
    for source in sources:
        documents.append(_read(source, reading, spool))
        progress.advance()
    return documents


def reread(
    document: Document, reading: ReadOptions, settings: Settings, spool: Spool, progress: Progress
) -> Document:
    """Read again a document that was assumed to be UTF-8 and is not."""
    assert document.text
    return _decoded(document.name, document.text.read(), reading, spool)


def read_list(source: str | Path | Upload) -> str:
    """The text of an ignore list."""
    data = Path(source.path if isinstance(source, Upload) else source).read_bytes()
    return data.decode(encoding_of(data) or "utf-8", "replace").removeprefix("\ufeff")


def _read(source: str | Path | Upload | Text, reading: ReadOptions, spool: Spool) -> Document:
    if isinstance(source, Text):
        return _decoded(source.name, source.text.encode(errors="replace"), ReadOptions(), spool)
    if source == "-":
        return _decoded("standard input", sys.stdin.buffer.read(), reading, spool)
    name, path = (source.name, source.path) if isinstance(source, Upload) else (str(source),) * 2
    if not os.path.isfile(path):
        raise InputError(f"There is no file or folder called {name}.")
    with open(path, "rb") as file:
        head = file.read(HEAD)
        size = os.path.getsize(path)
        if size <= HEAD or reading.encoding or encoding_of(head.rpartition(b" ")[0]) != "utf-8":
            return _decoded(name, head + file.read(), reading, spool)
    text = Extent(os.path.abspath(path), 3 * head.startswith(codecs.BOM_UTF8), size)
    preview = head[:200].decode("utf-8-sig", "ignore")
    return Document(name, "counted", text, "text", "utf-8", None, preview, 0, 0, head.isascii())


def _decoded(name: str, data: bytes, reading: ReadOptions, spool: Spool) -> Document:
    encoding = reading.encoding or encoding_of(data)
    if encoding is None:
        return Document(name, "failed", reason="It is binary data, not text.")
    text = data.decode(encoding, "replace").removeprefix("\ufeff")
    return Document(name, "counted", spool.add(text.encode()), "text", encoding, None, text[:200])


def encoding_of(data: bytes) -> str | None:
    try:
        return _encoding_of(data).name
    except UnreadableError:
        return None
