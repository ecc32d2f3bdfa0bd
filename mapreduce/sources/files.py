"""Lists a job's files, folders, uploads, pastes and standard input. Nothing is read yet."""

import glob
import os
import re
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import IO, Any

from mapreduce.context import Context
from mapreduce.documents import (
    DistinctNames,
    Document,
    Extent,
    File,
    Input,
    Metadata,
    Pipe,
    Text,
    Upload,
    in_number_order,
)
from mapreduce.errors import InputError, LimitError
from mapreduce.options import Options
from mapreduce.readers.parsed import Attachment, UnreadableError, preview_of
from mapreduce.settings import Settings, format_size
from mapreduce.sources import folders
from mapreduce.sources.fields import FileFields
from mapreduce.sources.inputs import keep, read_inputs
from mapreduce.sources.reader import Reader
from mapreduce.sources.sheets import metadata_of, with_sheet
from mapreduce.sources.streams import Budget
from mapreduce.sources.tables import TableStream
from mapreduce.sources.unpacking import unread
from mapreduce.spool import Spool

Source = str | Path | Upload | Text


def list_inputs(sources: Sequence[Source], context: Context) -> list[Input]:
    """Raises InputError for a missing path, so that a mistyped one is refused before any work."""
    if all(isinstance(source, Upload) for source in sources):  # A browser chose their order.
        sources = in_number_order(sources, attrgetter("name"))
    found = (item for source in sources for item in _listed(source, context))
    inputs = list(islice(found, context.settings.max_documents + 1))
    if context.trusted and not context.options.reading.as_:
        inputs += list(_pulled_in([x for x in sources if isinstance(x, str | Path)], inputs))
    Budget(context, 0).expect_documents(len(inputs))
    if tables := folders.versioned_tables(each.name for each in inputs):
        inputs = [_unless_in(tables, each, context.options) for each in inputs]
    return with_sheet(_distinctly_named(inputs), context)


def with_fields(documents: Sequence[Document], context: Context) -> list[Document]:
    """Choose and group documents that did not come as files, such as pastes and crawled pages."""
    fields = FileFields(context.options.reading, metadata_of(context))

    def chosen(document: Document) -> Document:
        try:
            if document.status == "counted" and document.rows is None:
                fields.check(document.name, document.format)
        except UnreadableError as error:
            return unread(document.name, error, document.format)
        return fields.described(document)

    return list(map(chosen, documents) if fields.in_use else documents)


def read_files(sources: Sequence[Source], context: Context) -> list[Document]:
    """List the sources, read them now, and keep their text."""
    return read_inputs(list_inputs(sources, context), context)


def read_bytes(
    name: str,
    data: bytes,
    content_type: str | None,
    context: Context,
    metadata: Metadata | None = None,
) -> list[Document]:
    """The documents in what a site sent. Any thread may call this; it shows no progress."""
    context = replace(context.silenced(), trusted=False)
    sent = Attachment(name, data, charset_of(content_type), content_type)
    with closing(Reader(context, len(data))) as reader:
        reader.unpack.fields.metadata = metadata
        return keep(reader, [reader.unpack.attachment(name, sent, 0)], context)


def charset_of(content_type: str | None) -> str | None:
    """The label of the encoding in a Content-Type header."""
    found = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", content_type or "", re.I)
    return found[1] if found else None


def read_list(source: str | Path | Upload, notes: list[str] | None = None) -> str:
    """The text of an ignore list in any format or encoding. A guess is added to `notes`."""
    settings, trusted = Settings.from_environment(), not isinstance(source, Upload)
    with Spool() as spool:
        context = Context(Options.parse(as_="text"), settings, spool, trusted=trusted)
        documents = read_files([source], context)
        for document in documents:
            if document.status == "failed":
                raise InputError(f"The list {document.name} cannot be read. {document.reason}")
            if notes is not None and document.guessed:
                guess = f"The list {document.name} was guessed to be in {document.encoding}."
                notes.append(f"{guess} If that is wrong, save it as UTF-8.")
        texts = [document.text for document in documents if document.text]
        if isinstance(source, Upload) and sum(text.size for text in texts) > settings.max_paste:
            raise LimitError(
                f"The list {source.name} is longer than {format_size(settings.max_paste)}. "
                "Shorten it, or raise LEXMILL_MAX_PASTE."
            )
        return "\n".join(text.read().decode(errors="replace") for text in texts)


def list_texts(given: Any, notes: list[str]) -> list[str] | None:
    """The value of an option that takes a list's path, or entries and paths in a collection."""
    if given is None:
        return None
    entries = [Path(given)] if isinstance(given, str | os.PathLike) else given
    return [read_list(Path(x), notes) if isinstance(x, os.PathLike) else x for x in entries]


def _distinctly_named(inputs: list[Input]) -> list[Input]:
    """Two uploads may have one name, and options and jobs must be able to tell them apart."""
    if len({each.name for each in inputs}) == len(inputs):
        return inputs
    distinct = DistinctNames(each.name for each in inputs)
    return [
        replace(x, name=distinct(x.name))
        if isinstance(x, Pipe)
        else x._replace(name=distinct(x.name))
        for x in inputs
    ]


def _pulled_in(sources: Sequence[str | Path], listed: list[Input]) -> Iterator[Input]:
    """The files that a LaTeX source takes from its own folder, if they are not listed already."""
    if roots := [path for path in map(str, sources) if path.lower().endswith(".tex")]:
        from mapreduce.readers.latex import inputs_of

        known = {os.path.realpath(each.path) for each in listed if isinstance(each, File)}
        for path in (path for root in filter(os.path.isfile, roots) for path in inputs_of(root)):
            if os.path.realpath(path) not in known:
                known.add(os.path.realpath(path))
                yield folders.listed(path, os.path.abspath(path))


def _given(source: Text, context: Context) -> Document:
    """Text that is in memory, or that a program makes as it is asked."""
    if not isinstance(source.text, str):
        from mapreduce.sources.columns import batches_in

        rows = TableStream(source.name, "text", partial(batches_in, source.text), context, {})
        return rows.keep(context)
    # A lone surrogate goes on as bytes that the count reports as undecodable.
    data = source.text.removeprefix("\ufeff").encode(errors="surrogatepass")
    text, preview = Extent(data, 0, len(data)), preview_of(data[:2000].decode(errors="ignore"))
    document = Document(source.name, "counted", text, "text", "utf-8", preview=preview)
    return with_fields([document], context)[0]


def _listed(source: Source, context: Context) -> Iterator[Input]:
    if isinstance(source, Text):
        yield _given(source, context)
    elif isinstance(source, str) and source.startswith("s3://"):
        if not context.trusted:
            raise InputError("Only the command and Python can read from S3.")
        from mapreduce.sources import s3

        yield from s3.listed(source)
    elif isinstance(source, Upload):
        # A folder that is dropped on the form comes as its files, the hidden ones too.
        if reason := folders.clutter(source.name):
            yield Document(source.name, "skipped", reason=reason)
        else:
            yield folders.listed(source.name, os.path.abspath(source.path))
    elif source != "-":
        yield from _at_path(os.fspath(source))
    elif sys.stdin is None:
        raise InputError("Standard input is closed. Name a file instead of -.")
    else:
        yield _standard_input("standard input", sys.stdin.buffer)


def _standard_input(name: str, stream: IO[bytes]) -> File | Pipe:
    """After `< book.txt` it is that file, which several tasks can share, if the system says so."""
    with suppress(OSError):
        status, path = os.fstat(stream.fileno()), os.readlink(f"/proc/self/fd/{stream.fileno()}")
        is_file = stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.stat(path))
        if is_file and status.st_size and not stream.tell() and os.access(path, os.R_OK):
            stream.seek(0, os.SEEK_END)  # It is used up, as by any other reader.
            return File(name, path, status.st_size, status.st_mtime_ns)
    return Pipe(name, stream)


def _unless_in(tables: tuple[str, ...], input: Input, options: Options) -> Input:
    """The input, or its refusal if it is a file of one of these Delta tables or their like."""
    is_inside = input.name.replace(os.sep, "/").startswith(tables)
    if is_inside and isinstance(input, File) and options.reading.wants(input.name):
        return Document(input.name, "failed", reason=folders.VERSIONED)
    return input


def _matched(pattern: str, path: str) -> Iterator[Input]:
    """A glob's match is taken as a folder's entry would be, below the folder that was named."""
    named = os.path.dirname(re.split(r"[*?\[]", pattern)[0])
    if reason := folders.clutter(path[len(named) :].replace(os.sep, "/")):
        yield Document(folders.shown(path), "skipped", reason=reason)
    elif os.path.isdir(path):
        yield from folders.walk(path)
    else:
        yield folders.listed(path, os.path.abspath(path))


def _at_path(path: str) -> Iterator[Input]:
    if path.startswith("~") and not os.path.lexists(path):
        path = os.path.expanduser(path)
    try:
        status = os.stat(path)
    except PermissionError as error:
        yield folders.unopened(path, error)
        return
    except (OSError, ValueError):
        if matches := sorted(glob.glob(path, recursive=True)) if "\0" not in path else ():
            # With **, a folder's files are among the matches already.
            found = (
                x for x in in_number_order(matches, str) if "**" not in path or not os.path.isdir(x)
            )
            yield from chain.from_iterable(_matched(path, x) for x in found)
            return
        raise InputError(f"There is no file or folder called {folders.shown(path)}.") from None
    name = folders.shown(path)
    if stat.S_ISDIR(status.st_mode):
        files = folders.walk(path)
        yield next(files, Document(name, "skipped", reason="It holds no files."))
        yield from files
    elif stat.S_ISREG(status.st_mode):
        yield File(name, os.path.abspath(path), status.st_size, status.st_mtime_ns)
    else:
        yield Pipe(name, open(path, "rb"))  # noqa: SIM115
