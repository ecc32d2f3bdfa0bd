"""Sends each file its format's way: unpacked, handed to a parser, or taken as plain text."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from mapreduce.context import Context
from mapreduce.documents import DistinctNames, Document, Extent, File, Pipe, in_number_order
from mapreduce.formats import FORMATS
from mapreduce.readers.identify import identify
from mapreduce.readers.parsed import CHANGED, Attachment, Request, UnreadableError, preview_of
from mapreduce.readers.text import HEAD, Decoder, is_plain_ascii
from mapreduce.settings import MIB
from mapreduce.sources import folders
from mapreduce.sources.blocks import Stream
from mapreduce.sources.fields import IS_METADATA, FileFields
from mapreduce.sources.plain_text import TextStream, text_document
from mapreduce.sources.ranges import FileBytes, head_of
from mapreduce.sources.streams import Budget, damage_reported, prefetched, watched
from mapreduce.sources.tables import TableStream, batches_of
from mapreduce.spool import Spool

if TYPE_CHECKING:
    from mapreduce.sources.archives import Member

_HELD_IN_MEMORY = 2 * MIB
_TABLES = {name for name, format in FORMATS.items() if format.has_rows}
_INDEXED_AT_END = "parquet", "arrow", "orc"


class Unparsed(NamedTuple):
    """A file that waits for its parser."""

    request: Request
    depth: int
    is_copy: bool
    """Its content is the path of a temporary file, which can go once it is parsed."""


Found = Document | Unparsed | Stream
"""A document that is finished or has its text in memory, or one that is still to be read.

A stream is good only until the next is asked for.
"""


@dataclass(slots=True)
class _Entry:
    """A file on its way in."""

    name: str
    head: bytes
    stream: IO[bytes] | None = None
    """Open at its start. None if the head is all there is, or the file is on a disk."""
    file: FileBytes | None = None
    depth: int = 0
    """How many archives it is inside."""
    unpacked: bool = False
    """It is what a compressed file of the same name holds."""
    charset: str | None = None
    media_type: str | None = None

    @property
    def path(self) -> str | None:
        """Where it lies on this machine's disk, if it does."""
        return self.file.file.path if self.file and not self.file.file.is_remote else None

    def open(self, has_spare_thread: bool) -> IO[bytes]:
        if self.file:
            return self.file.open()
        if not self.stream:
            return io.BytesIO(self.head)
        # Most damage shows here, before any of the text has been counted.
        start = self.stream.read(_HELD_IN_MEMORY)
        if len(start) < _HELD_IN_MEMORY:
            return io.BytesIO(start)
        if has_spare_thread:
            return prefetched(start, self.stream)
        return watched(self.stream, most=sys.maxsize, start=start)


def unread(name: str, error: UnreadableError, format: str | None = None) -> Document:
    """The record of a file that could not be read."""
    return Document(name, error.status, format=error.format or format, reason=error.reason)


class Unpacker:
    """Finds the documents in files. Trouble with one costs only that one."""

    def __init__(self, context: Context, budget: Budget, scratch: Spool, whole_rows: bool) -> None:
        self.whole_rows = whole_rows
        self.fields = FileFields(context.options.reading)
        self._context, self.reading = context, context.options.reading
        self._budget, self.scratch = budget, scratch
        self.packed_read = 0
        """Bytes of compressed files on a disk, as a measure of progress."""

    def file(self, file: File) -> Iterable[Found]:
        """The documents of a file on a disk or on S3."""
        self.fields.metadata = file.metadata
        try:
            head = head_of(file)
        except OSError as error:
            return [folders.unopened(file.name, error)]
        except UnreadableError as error:
            return [unread(file.name, error)]
        content = FileBytes(file) if len(head) >= HEAD else None
        return self._take(_Entry(file.name, head, None, content))

    def part(self, file: File, start: int, stop: int | None, first_row: int | None) -> Found:
        """A range of a plain text or of a table, which several tasks share."""
        content = FileBytes(file)
        self.fields.metadata, stop = file.metadata, file.size if stop is None else stop
        try:
            entry = _Entry(file.name, head_of(file), None, content)
            if (format := identify(file.name, entry.head, self.reading.as_)) in _TABLES:
                return self._table(entry, format, part=(start, stop), first_row=first_row)
            decoder = self._decoder(entry)
            decoder.restart(at_start=not start)
            return TextStream(file.name, decoder, partial(content.open, start, stop), self.fields)
        except OSError as error:
            return folders.unopened(file.name, error)
        except UnreadableError as error:
            return unread(file.name, error if file.is_remote else UnreadableError(CHANGED))

    def pipe(self, pipe: Pipe) -> Iterable[Found]:
        def on_read(size: int) -> None:
            self._context.progress.check()
            self._budget.packed += size

        start = pipe.start
        stream = watched(pipe.stream, on_read, start=start)
        return self._take_stream(_Entry(pipe.name, b""), stream)

    def attachment(self, name: str, attachment: Attachment, depth: int) -> Iterable[Found]:
        """The documents in bytes that came with a type: in a mail, or from a site."""
        _, data, charset, media_type = attachment
        stream = io.BytesIO(data) if len(data) >= HEAD else None
        entry = _Entry(name, data[:HEAD], stream, None, depth, False, charset, media_type)
        return self._take(entry)

    def deeper(self, depth: int) -> int:
        if depth >= (limit := self._context.settings.max_archive_depth):
            raise UnreadableError(
                f"Archives are nested more than {limit} deep here. "
                "Unpack the outer ones, or raise LEXMILL_MAX_ARCHIVE_DEPTH."
            )
        return depth + 1

    def _take_stream(self, entry: _Entry, stream: "io.BufferedReader[Any]") -> Iterable[Found]:
        try:
            head = stream.peek()
        except UnreadableError as error:
            return [unread(entry.name, error)]
        entry.head, entry.stream = head, stream if len(head) >= HEAD else None
        return self._take(entry)

    def _take(self, entry: _Entry) -> Iterator[Found]:
        name, reading, format = entry.name, self.reading, None
        try:
            if reading.exclude and reading.excludes(name):
                yield _not_wanted(name)
            elif not entry.head:
                yield Document(name, "skipped", reason="It is empty.")
            elif (format := identify(name, entry.head, reading.as_, entry.media_type)) in FORMATS:
                yield self._document(entry, format)
            else:
                yield from self._unpack(entry, format)
        except UnreadableError as error:
            is_wanted = (format and format not in FORMATS) or reading.wants(name)
            yield unread(name, error, format) if is_wanted else _not_wanted(name)
        except OSError as error:
            if not entry.path or error.filename != entry.path:
                raise
            yield folders.unopened(name, error)

    def _document(self, entry: _Entry, format: str, content: bytes | str | None = None) -> Found:
        name, head, reading = entry.name, entry.head, self.reading
        if reading.include and not reading.wants(name):
            return _not_wanted(name)
        if format == "json" and reading.field and not reading.as_:
            format = "jsonl"  # One object is then a table of one row.
        if format in _TABLES:
            if self.fields.metadata and self.fields.metadata.found_as == name:
                return Document(name, "skipped", reason=IS_METADATA)
            return self._table(entry, format, content)
        if self.fields.in_use:
            self.fields.check(name, format)
        if FORMATS[format].reader:
            content, depth = content or self._content(entry), self._context.settings.max_html_depth
            request = Request(format, content, reading, name, entry.charset, depth)
            is_copy = isinstance(content, str) and content != entry.path
            return Unparsed(request, entry.depth, is_copy)
        if entry.file or entry.stream:
            opened = partial(entry.open, self._context.has_spare_thread)
            return TextStream(name, self._decoder(entry), opened, self.fields, entry.path)
        if is_plain_ascii(head, reading.encoding_for(name)):
            extent, preview = Extent(head, 0, len(head)), preview_of(head[:1000].decode())
            return Document(name, "counted", extent, "text", "utf-8", None, preview)
        decoder = self._decoder(entry)
        text = decoder.convert(head)
        return text_document(name, decoder, Extent(text, 0, len(text)))

    def _decoder(self, entry: _Entry) -> Decoder:
        chosen, strips_colours = self.reading.encoding_for(entry.name), self.reading.as_ != "text"
        return Decoder(entry.head, chosen, entry.charset, entry.file, strips_colours)

    def _table(
        self,
        entry: _Entry,
        format: str,
        content: bytes | str | None = None,
        part: tuple[int, int] | None = None,
        first_row: int | None = None,
    ) -> TableStream:
        if format in _INDEXED_AT_END and not entry.file:
            content = self._content(entry)

        def opened() -> IO[bytes]:
            if content:
                return io.BytesIO(content) if isinstance(content, bytes) else open(content, "rb")
            return entry.open(self._context.has_spare_thread)

        table = TableStream(
            entry.name,
            format,
            batches_of(format, opened),
            self._context,
            self.fields.of(entry.name),
            whole_rows=self.whole_rows,
            part=part,
            first_row=first_row,
            charset=entry.charset,
            file=entry.file,
        )
        if FORMATS[format].binary or format == "warc":  # These are compressed inside.
            table.on_text = partial(self._budget.add_unpacked, entry.name)
        return table

    def _content(self, entry: _Entry) -> bytes | str:
        """All of a file: its bytes, or its path if it is large, which a stream is copied to."""
        if entry.path:
            return entry.path
        if entry.file:
            with entry.file.open() as stream:
                return self._content(replace(entry, file=None, stream=stream))
        start = entry.stream.read(_HELD_IN_MEMORY) if entry.stream else entry.head
        if not entry.stream or len(start) < _HELD_IN_MEMORY:
            return start
        copy, path = self.scratch.new_file()
        with copy:
            copy.write(start)
            copy.writelines(iter(partial(entry.stream.read, MIB), b""))
        return path

    def _unpack(self, entry: _Entry, format: str) -> Iterator[Found]:
        from mapreduce.sources import archives

        if format == "zip":
            content = self._content(entry)
            archive, format = archives.open_zip(content, self._budget.expect_documents)
            with archive:
                if format != "zip":
                    yield self._document(entry, format, content)
                    return
                members = in_number_order(archives.zip_members(archive), attrgetter("name"))
                self._budget.expect_documents(len(members))
                yield from self._take_members(entry, members)
            return
        with self._packed(entry) as packed:
            if format == "tar":
                yield from self._take_members(entry, archives.tar_members(packed))
                return
            # Compression is no level of its own, as in tar.gz, unless it wraps more compression.
            depth = self.deeper(entry.depth) if entry.unpacked else entry.depth
            inside = replace(entry, file=None, depth=depth, unpacked=True, media_type=None)
            stream = self._budget.metered(archives.decompressed(format, packed), entry.name)
            yield from self._take_stream(inside, stream)

    @contextmanager
    def _packed(self, entry: _Entry) -> Iterator[IO[bytes]]:
        def on_read(size: int) -> None:
            self.packed_read += size

        if entry.file:
            with entry.file.open() as file:
                yield watched(file, on_read)
        else:
            yield entry.stream or io.BytesIO(entry.head)

    def _take_members(self, archive: _Entry, members: Iterable["Member"]) -> Iterator[Found]:
        depth, is_empty, distinct = self.deeper(archive.depth), True, DistinctNames()
        for member in members:
            name, is_empty = distinct(f"{archive.name}/{member.name}"), False
            reason = folders.clutter(member.name)
            if reason or not member.open:
                reason = reason or "It is a link or a device, and holds no text of its own."
                yield Document(name, "skipped", reason=reason)
                continue
            try:
                with damage_reported():
                    file = member.open()
            except UnreadableError as error:
                yield unread(name, error)
                continue
            with file:
                stream = self._budget.metered(file, name) if member.inflates else watched(file)
                yield from self._take_stream(_Entry(name, b"", depth=depth), stream)
        if is_empty:
            yield Document(archive.name, "skipped", reason="It holds no files.")


def _not_wanted(name: str) -> Document:
    """The record of a document that the options `include` and `exclude` leave out."""
    return Document(name, "skipped", reason="It was left out by the choice of documents.")
