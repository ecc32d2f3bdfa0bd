"""Files, folders, uploads, pastes and standard input as documents, each accounted for."""

import io
import os
import re
import stat
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mapreduce.context import Context
from mapreduce.documents import Document, Text, Upload
from mapreduce.errors import InputError, LimitError
from mapreduce.options import Options, ReadOptions
from mapreduce.progress import Progress
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.text import UTF8, Encoding, read_text
from mapreduce.settings import Settings, format_size
from mapreduce.sources import folders, large_text
from mapreduce.sources.intake import Intake
from mapreduce.spool import Spool

Source = str | Path | Upload | Text


class _Pipe(NamedTuple):
    """What can be read only once: standard input, or a path such as a shell's <(...) gives."""

    path: str | None


def read_files(sources: Sequence[Source], context: Context) -> list[Document]:
    """One document for each file, archive member or paste, in order.

    A missing path raises InputError, and a limit on the whole job LimitError. Any other trouble
    costs only one file, and is told in its document.
    """
    reading, settings, spool, progress = (
        context.options.reading,
        context.settings,
        context.spool,
        context.progress,
    )
    # Listing comes first, so that a mistyped last path is refused before any long work.
    found = (item for source in sources for item in _found(source))
    items = list(islice(found, settings.max_documents + 1))
    progress.begin("Reading", len(items), "files")
    sent = any(isinstance(source, Upload) for source in sources)
    with Intake(reading, settings, spool, progress, sent) as intake:
        intake.ledger.expect(len(items))
        for item in items:
            _take(intake, item)
        return intake.ledger.documents()


def read_bytes(
    name: str, data: bytes, content_type: str | None, context: Context
) -> list[Document]:
    """The documents in what a site sent. Any thread may call this; it shows no progress."""
    reading, settings, spool = context.options.reading, context.settings, context.spool
    quiet = context.progress.silenced()
    with Intake(reading, settings, spool, quiet, True, charset_of(content_type)) as intake:
        intake.take_pipe(name, io.BytesIO(data))
        return intake.ledger.documents()


def charset_of(content_type: str | None) -> str | None:
    """The label of the encoding in a Content-Type header."""
    found = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", content_type or "", re.I)
    return found[1] if found else None


def reread(
    document: Document, reading: ReadOptions, settings: Settings, spool: Spool, progress: Progress
) -> Document:
    """Read again a document that was assumed to be UTF-8, once the count has found other bytes."""
    uncounted = document._replace(words=0, undecodable=0, assumed_utf8=False)
    try:
        return large_text.decoded(uncounted, reading.encoding, None, spool, progress)
    except UnreadableError:  # It starts as text, so it is text with some damage further on.
        return uncounted


def read_list(source: str | Path | Upload, notes: list[str] | None = None) -> str:
    """The text of an ignore list in any format or encoding. A guess is added to `notes`."""
    settings = Settings.from_environment()
    with Spool() as spool:
        documents = read_files([source], Context(Options.parse(as_="text"), settings, spool))
        for document in documents:
            if document.status == "failed":
                raise InputError(f"The list {document.name} cannot be read. {document.reason}")
            if notes is not None and document.reason == Encoding(str(document.encoding), True).note:
                guess = f"The list {document.name} was guessed to be in {document.encoding}."
                notes.append(f"{guess} If that is wrong, save it as UTF-8.")
        texts = [document.text for document in documents if document.text]
        if isinstance(source, Upload) and sum(text.size for text in texts) > settings.max_paste:
            raise LimitError(
                f"The list {source.name} is longer than {format_size(settings.max_paste)}. "
                "Shorten it, or raise LEXMILL_MAX_PASTE."
            )
        return "\n".join(text.read().decode(errors="replace") for text in texts)


def _found(source: Source) -> Iterator[str | Upload | Text | Document | _Pipe]:
    if isinstance(source, Upload) and (reason := folders.clutter(source.name)):
        # A folder that is dropped on the form comes as its files, the hidden ones too.
        yield Document(source.name, "skipped", reason=reason)
        return
    if isinstance(source, Upload | Text):
        yield source
        return
    if source == "-":
        yield _Pipe(None)
        return
    path = os.fspath(source)
    if path.startswith("~") and not os.path.lexists(path):
        path = os.path.expanduser(path)
    try:
        mode = os.stat(path).st_mode
    except PermissionError as error:
        yield folders.unopened(path, error)
        return
    except (OSError, ValueError):
        raise InputError(f"There is no file or folder called {folders.shown(path)}.") from None
    if stat.S_ISDIR(mode):
        files = folders.walk(path)
        yield next(files, Document(folders.shown(path), "skipped", reason="It holds no files."))
        yield from files
    else:
        yield path if stat.S_ISREG(mode) else _Pipe(path)


def _take(intake: Intake, item: str | Upload | Text | Document | _Pipe) -> None:
    match item:
        case str():
            intake.take_path(folders.shown(item), item)
        case Upload():
            intake.take_path(item.name, item.path)
        case Text():
            # A lone surrogate goes on as bytes that the count reports as undecodable.
            data = item.text.encode(errors="surrogatepass")
            intake.ledger.add_text(item.name, read_text(data, "text", UTF8))
        case Document():
            intake.ledger.add(item)
        case _Pipe(str(path)):
            with open(path, "rb") as pipe:
                intake.take_pipe(folders.shown(path), pipe)
        case _:
            if sys.stdin is None:
                raise InputError("Standard input is closed. Name a file instead of -.")
            intake.take_pipe("standard input", sys.stdin.buffer)
