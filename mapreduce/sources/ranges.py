"""The bytes of a listed file, on a disk or on S3. Reading them fails if the file has changed."""

import io
import os
import zlib
from typing import IO, Any

from mapreduce.documents import File
from mapreduce.readers.parsed import CHANGED, UnreadableError
from mapreduce.readers.text import HEAD

_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def head_of(file: File) -> bytes:
    """A small file whole, or a large one's start, with half the system calls of `open`."""
    if file.is_remote:
        with open_range(file, 0, HEAD) as stream:
            return stream.read(HEAD)
    descriptor = os.open(file.path, _FLAGS)
    try:
        head = os.read(descriptor, HEAD)
        while file.size != len(head) < HEAD and (more := os.read(descriptor, HEAD - len(head))):
            head += more
        return head
    finally:
        os.close(descriptor)


def open_range(file: File, start: int, stop: int | None) -> IO[bytes]:
    """Some bytes of a file, or all from `start`."""
    if file.is_remote:
        from mapreduce.sources.s3 import open_object

        return open_object(file, start, stop)
    return io.BufferedReader(_Range(file, start, stop))


class _Range(io.RawIOBase):
    def __init__(self, file: File, start: int, stop: int | None) -> None:
        try:
            self._raw = io.FileIO(file.path)
        except OSError:
            raise UnreadableError(CHANGED) from None
        size = file.size if file.checksum is not None else os.fstat(self._raw.fileno()).st_size
        self._head_size, self._at, self._stop = min(size, HEAD), start, stop
        self._least = size if stop is None else stop
        self._checksum = self._head_checksum() if file.checksum is None else file.checksum
        self._raw.seek(start)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = self._raw.seek(offset, whence)
        return self._at

    def readinto(self, buffer: Any) -> int:
        room = memoryview(buffer)[: None if self._stop is None else max(self._stop - self._at, 0)]
        got = self._raw.readinto(room) or 0
        self._at += got
        # A log that only grows keeps its head. One that is rotated does not.
        if not got and (self._at < self._least or self._head_checksum() != self._checksum):
            raise UnreadableError(CHANGED)
        return got

    def close(self) -> None:
        if not self.closed and hasattr(self, "_raw"):
            self._raw.close()
        super().close()

    def _head_checksum(self) -> int:
        self._raw.seek(0)
        checksum = zlib.crc32(self._raw.read(self._head_size))
        self._raw.seek(self._at)
        return checksum
