"""Sends each file its format's way: unpacked, parsed in a process, or taken as plain text."""

import io
import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import IO, TYPE_CHECKING, Any, NamedTuple, Self

from mapreduce.documents import Document
from mapreduce.formats import FORMATS
from mapreduce.options import ReadOptions
from mapreduce.progress import Progress
from mapreduce.readers import text
from mapreduce.readers.identify import COMPRESSED, identify
from mapreduce.readers.parsed import Request, UnreadableError
from mapreduce.readers.text import HEAD, UTF8
from mapreduce.settings import MIB, Settings
from mapreduce.sources import folders, large_text
from mapreduce.sources.ledger import Ledger, failed
from mapreduce.sources.streams import Budget, damage_reported, read_ahead, watched
from mapreduce.spool import Spool

if TYPE_CHECKING:
    from mapreduce.sources.archives import Member

_HELD_IN_MEMORY = 2 * MIB
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class Entry(NamedTuple):
    """A file on its way in."""

    name: str
    head: bytes
    file: IO[bytes] | None = None
    """Open at its start. None if the head is all there is."""
    path: str | None = None
    """Where it lies, if it is a file on a disk."""
    depth: int = 0
    """How many archives it is inside."""
    unpacked: bool = False
    """It is what a gz, bz2 or xz file of the same name holds."""


class Intake:
    """Turns one job's files into entries in a Ledger.

    `sent` says that a visitor or a site sent them. `charset` is what the site said.
    """

    def __init__(
        self,
        reading: ReadOptions,
        settings: Settings,
        spool: Spool,
        progress: Progress,
        sent: bool,
        charset: str | None = None,
    ) -> None:
        self._reading = reading
        self._settings = settings
        self._spool = spool
        self._progress = progress
        self._charset = charset
        self._budget = Budget(settings, progress, sent)
        self._temporary: list[str] = []
        self.ledger = Ledger(settings, spool, progress, self._budget.add_unpacked)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.ledger.close()
        for path in self._temporary:
            with suppress(OSError):
                os.unlink(path)

    def take_path(self, name: str, path: str) -> None:
        """Take a file on a disk."""
        try:
            head = _head_of(path)
            file = open(path, "rb") if len(head) >= HEAD else None  # noqa: SIM115
        except OSError as error:
            return self.ledger.add(folders.unopened(name, error))
        if file is None:
            self._budget.add_packed(len(head))
            return self._take(Entry(name, head))
        with file:
            self._budget.add_packed(os.fstat(file.fileno()).st_size)
            return self._take(Entry(name, head, file, path))

    def take_pipe(self, name: str, stream: IO[bytes]) -> None:
        """Take what can be read only once, such as standard input."""

        def on_read(size: int) -> None:
            self._progress.check()
            self._budget.add_packed(size)

        self._take_stream(name, watched(stream, on_read), depth=0)

    def _take_stream(
        self, name: str, file: "io.BufferedReader[Any]", depth: int, unpacked: bool = False
    ) -> None:
        try:
            head = file.peek()
        except UnreadableError as error:
            return self.ledger.add(failed(name, error))
        whole = len(head) < HEAD
        return self._take(Entry(name, head, None if whole else file, None, depth, unpacked))

    def _take(self, entry: Entry) -> None:
        if not entry.head:
            return self.ledger.add(Document(entry.name, "skipped", reason="It is empty."))
        format = None
        try:
            format = identify(entry.name, entry.head)
            if self._reading.as_ and format in ("text", "markdown", "html"):
                format = self._reading.as_
            if format in FORMATS and not FORMATS[format].reader:
                self._take_text(entry, format)
            elif format in COMPRESSED or format in ("zip", "tar"):
                self._unpack(entry, format)
            else:
                self._parse(entry.name, format, self._content(entry))
        except UnreadableError as error:
            self.ledger.add(failed(entry.name, error, format))
        return None

    def _take_text(self, entry: Entry, format: str) -> None:
        name, head = entry.name, entry.head
        chosen, label = self._reading.encoding_for(name), self._charset
        # This comes first so that binary data is refused before any more of it is unpacked.
        encoding = text.encoding_of(head, chosen, label)
        content = self._content(entry)
        if isinstance(content, bytes):
            if entry.file:
                encoding = text.encoding_of(content, chosen, label)
            return self.ledger.add_text(name, text.read_text(content, format, encoding))
        document = large_text.in_place(name, format, content, head, not chosen and head.isascii())
        if encoding != UTF8 or label:
            document = large_text.decoded(document, chosen, label, self._spool, self._progress)
        if not entry.path and document.encoding == "utf-8":
            self._temporary.pop()  # The copy is its text now.
        return self.ledger.add(document)

    def _parse(self, name: str, format: str, content: bytes | str) -> None:
        depth = self._settings.max_html_depth
        self.ledger.add_task(
            name, Request(format, content, self._reading, name, self._charset, depth)
        )

    def _content(self, entry: Entry) -> bytes | str:
        """All of a file: its bytes, or its path if it is large, which a stream is copied to."""
        if entry.path:
            return os.path.abspath(entry.path)
        if entry.file is None:
            return entry.head
        start = entry.file.read(_HELD_IN_MEMORY)
        if len(start) < _HELD_IN_MEMORY:
            return start
        copy = self._spool.add_stream(chain([start], read_ahead(entry.file)))
        self._temporary.append(str(copy.source))
        return copy.source

    def _unpack(self, entry: Entry, format: str) -> None:
        from mapreduce.sources import archives

        name, file = entry.name, entry.file or io.BytesIO(entry.head)
        if format in COMPRESSED:
            # Compression is no level of its own, as in tar.gz, unless it wraps more compression.
            depth = self._deeper(entry) if entry.unpacked else entry.depth
            stream = self._budget.metered(archives.decompressed(format, file), name)
            return self._take_stream(name, stream, depth, unpacked=True)
        if format == "tar":
            return self._take_members(entry, archives.tar_members(file))
        content = self._content(entry)
        archive, format = archives.open_zip(
            io.BytesIO(content) if isinstance(content, bytes) else content, self.ledger.expect
        )
        with archive:
            if format != "zip":
                return self._parse(name, format, content)
            members = archives.zip_members(archive)
            self.ledger.expect(len(members))
            return self._take_members(entry, members)

    def _deeper(self, entry: Entry) -> int:
        if entry.depth >= (limit := self._settings.max_archive_depth):
            raise UnreadableError(
                f"Archives are nested more than {limit} deep here. "
                "Unpack the outer ones, or raise LEXMILL_MAX_ARCHIVE_DEPTH."
            )
        return entry.depth + 1

    def _take_members(self, archive: Entry, members: Iterable["Member"]) -> None:
        depth = self._deeper(archive)
        self._progress.total = None
        before = len(self.ledger)
        for member in members:
            name = f"{archive.name}/{member.name}"
            reason = folders.clutter(member.name)
            if reason or not member.open:
                reason = reason or "It is a link or a device, and holds no text of its own."
                self.ledger.add(Document(name, "skipped", reason=reason))
                continue
            try:
                with damage_reported():
                    file = member.open()
            except UnreadableError as error:
                self.ledger.add(failed(name, error))
                continue
            with file:
                stream = self._budget.metered(file, name) if member.inflates else watched(file)
                self._take_stream(name, stream, depth)
        if len(self.ledger) == before:
            self.ledger.add(Document(archive.name, "skipped", reason="It holds no files."))


def _head_of(path: str) -> bytes:
    """A small file whole, or a large one's start, with half the system calls of `open`."""
    descriptor = os.open(path, _READ_BYTES)
    try:
        head = os.read(descriptor, HEAD)
        while len(head) < HEAD and (more := os.read(descriptor, HEAD)):
            head += more
        return head
    finally:
        os.close(descriptor)
