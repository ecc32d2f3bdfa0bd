"""Streams that can be read only once, and the limits on how much of them is unpacked."""

import io
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO, Any

from mapreduce.context import Context
from mapreduce.errors import LexmillError, LimitError
from mapreduce.readers.parsed import DAMAGED, UnreadableError
from mapreduce.readers.text import HEAD
from mapreduce.settings import MIB, format_size
from mapreduce.sources.blocks import fill_from_memory

_MOST_AT_ONCE = 8 * MIB
"""What is unpacked in one step: as much as a block of a table."""


@contextmanager
def damage_reported() -> Iterator[None]:
    """Report a decompressor's failure, which each library spells its own way, as one kind."""
    try:
        yield
    except (LexmillError, UnreadableError):
        raise
    except Exception:
        raise UnreadableError(DAMAGED) from None


class _Watched(io.RawIOBase):
    def __init__(
        self, stream: Any, on_read: Callable[[int], object], most: int, start: bytes
    ) -> None:
        self._stream, self._on_read, self._most = stream, on_read, most
        self._start = io.BytesIO(start)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        space = memoryview(buffer)[: self._most]
        with damage_reported():
            got: int = self._start.readinto(space) or self._stream.readinto(space)
        self._on_read(got)
        return got


def watched(
    stream: IO[bytes], on_read: Callable[[int], object] = int, most: int = MIB, start: bytes = b""
) -> "io.BufferedReader[_Watched]":
    """The stream with a head to `peek` at. It is read `most` bytes at a time, and tells of each.

    `start` is what has been taken from the stream already.
    """
    return io.BufferedReader(_Watched(stream, on_read, most, start), HEAD)


class _Prefetched(io.RawIOBase):
    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._fill, self._rest, self._size = fill_from_memory(start), rest, MIB // 2
        self._thread = ThreadPoolExecutor(1, "unpack")
        self._coming = self._thread.submit(rest.read, self._size)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._size = min(
            max(self._size, len(buffer)), _MOST_AT_ONCE
        )  # As much as its reader takes.
        while not (got := self._fill(buffer)) and (block := self._coming.result()):
            self._fill = fill_from_memory(block)
            self._coming = self._thread.submit(self._rest.read, self._size)
        return got

    def close(self) -> None:
        self._thread.shutdown()
        super().close()


def prefetched(start: bytes, rest: IO[bytes]) -> IO[bytes]:
    """A stream's start and its rest. Each block is unpacked on a thread while the last is used."""
    return io.BufferedReader(_Prefetched(start, rest))


class Budget:
    """Adds up what is unpacked, by bytes really inflated, and refuses at the limits.

    The size limit is for what visitors and sites send. The ratio guards local disks too.
    """

    def __init__(self, context: Context, packed: int) -> None:
        self._context = context
        self.packed = packed
        """The size of all the job's files."""
        self.unpacked = 0

    def add_unpacked(self, name: str, size: int) -> None:
        settings, progress = self._context.settings, self._context.progress
        progress.check()
        self.unpacked += size
        if not self._context.trusted and self.unpacked > settings.max_unpacked:
            raise LimitError(
                f"With {name}, the upload unpacks to more than "
                f"{format_size(settings.max_unpacked)}. Send less, or raise LEXMILL_MAX_UNPACKED."
            )
        if self.unpacked > max(settings.unpack_ratio_from, settings.max_unpack_ratio * self.packed):
            raise LimitError(
                f"With {name}, the input unpacks to more than {settings.max_unpack_ratio} times "
                "its packed size. Unpack it first, or raise LEXMILL_MAX_UNPACK_RATIO."
            )
        if size >= HEAD:
            progress.detail = f"{format_size(self.unpacked)} unpacked"

    def expect_documents(self, count: int) -> None:
        """Refuse if so many documents pass the limit."""
        if count > (limit := self._context.settings.max_documents):
            raise LimitError(
                f"There are more than {limit:,} documents. "
                "Count fewer at a time, or raise LEXMILL_MAX_DOCUMENTS."
            )

    def metered(self, stream: IO[bytes], name: str) -> "io.BufferedReader[_Watched]":
        """The stream, with each byte that is read from it counted as unpacked."""
        return watched(stream, lambda size: self.add_unpacked(name, size), most=_MOST_AT_ONCE)
