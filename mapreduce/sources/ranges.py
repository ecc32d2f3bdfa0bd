"""The bytes of a listed file, on a disk or on S3. Reading them fails if the file has changed."""

import io
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import lru_cache
from itertools import chain
from typing import IO, Any, NamedTuple, TypeVar, cast

from isal.isal_zlib import crc32

from mapreduce.documents import File, Input
from mapreduce.process import fork_safe_lock
from mapreduce.readers.parsed import CHANGED, UnreadableError
from mapreduce.readers.text import HEAD

T = TypeVar("T")

_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_SMALL = HEAD // 4
_RUN = 128
_SECONDS_IF_CACHED = 50e-6
_TURN = fork_safe_lock()


class FileBytes(NamedTuple):
    """A file's content. Tasks that share one read it as it was when the NameNode looked."""

    file: File

    def open(self, start: int = 0, stop: int | None = None) -> IO[bytes]:
        """Some of its bytes, or all from `start`."""
        if self.file.is_remote:
            from mapreduce.sources.s3 import open_object  # It loads Arrow.

            return open_object(self.file, start, stop)
        return io.BufferedReader(_Range(self.file, start, stop))

    def read(self, offset: int, size: int) -> bytes:
        with self.open(offset, min(offset + size, self.file.size)) as stream:
            return stream.read(size)

    def once(self, topic: str, judge: Callable[[], T]) -> T:
        """What `judge` finds. Of a process's tasks that share the file, only the first asks it."""
        if self.file.examined is None:
            return judge()
        lock, known = _judgements(self.file.name, self.file.examined)
        with lock:
            if topic not in known:
                known[topic] = judge()
            return cast(T, known[topic])


@lru_cache(maxsize=16)
def _judgements(name: str, examined: int) -> tuple["threading.RLock", dict[str, object]]:
    return threading.RLock(), {}


def head_of(file: File) -> bytes:
    """A small file whole, or a large one's start, with half the system calls of `open`."""
    if file.content is not None:
        return file.content[:HEAD]
    if file.is_remote:
        return FileBytes(file).read(0, HEAD)
    descriptor = os.open(file.path, _FLAGS)
    try:
        head = os.read(descriptor, min(file.size + 1, HEAD))
        while file.size != len(head) < HEAD and (more := os.read(descriptor, HEAD - len(head))):
            head += more
        return head
    finally:
        os.close(descriptor)


def fetched_ahead(inputs: Sequence[Input]) -> Iterable[Input]:
    """The inputs in order, with the small files fetched ahead of their turn."""
    if len(inputs) > 1 and any(isinstance(each, File) and each.is_remote for each in inputs):
        from mapreduce.sources import s3

        return s3.fetched_ahead(inputs)
    return chain.from_iterable(_runs(inputs)) if len(inputs) > _RUN else inputs


def _runs(inputs: Sequence[Input]) -> Iterator[list[Input]]:
    """Tasks take turns to read a run of files, unless the disk is slow enough to share the wait.

    Each system call lets go of the GIL. Two tasks that read cached files at once spend a third of
    their time handing it to each other, and eight spend half.
    """
    is_cached = True
    for start in range(0, len(inputs), _RUN):
        with _TURN if is_cached else nullcontext():
            began = time.perf_counter()
            run = list(map(_with_content, inputs[start : start + _RUN]))
            is_cached = time.perf_counter() - began < _RUN * _SECONDS_IF_CACHED
        yield run


def _with_content(input: Input) -> Input:
    if not isinstance(input, File) or input.size > _SMALL or input.cut_as:
        return input
    try:
        head = head_of(input)
    except OSError:  # It is tried again in its turn, and reported then.
        return input
    return input.with_content(head)


class _Range(io.RawIOBase):
    def __init__(self, file: File, start: int, stop: int | None) -> None:
        try:
            self._raw = io.FileIO(file.path)
        except OSError:
            raise UnreadableError(CHANGED) from None
        self._at = start
        if file.checksum is None:  # A file that one task has to itself is read as it is now.
            size = os.fstat(self._raw.fileno()).st_size
        else:
            size, stop = file.size, file.size if stop is None else stop
        self._head_size, self._stop = min(size, HEAD), stop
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
        space = memoryview(buffer)[: None if self._stop is None else max(self._stop - self._at, 0)]
        got = self._raw.readinto(space) or 0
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
        checksum = crc32(self._raw.read(self._head_size))
        self._raw.seek(self._at)
        return checksum
