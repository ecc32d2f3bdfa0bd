"""Streams that can be read only once, and the limits on how much of them is unpacked."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from mapreduce.errors import LexmillError, LimitError
from mapreduce.progress import Progress
from mapreduce.readers.parsed import DAMAGED, UnreadableError
from mapreduce.readers.text import HEAD
from mapreduce.settings import MIB, Settings, format_size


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
    def __init__(self, stream: IO[bytes], on_read: Callable[[int], object], most: int) -> None:
        self._stream = stream
        self._on_read = on_read
        self._most = most

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with damage_reported():
            data = self._stream.read(min(len(buffer), self._most))
        self._on_read(len(data))
        buffer[: len(data)] = data
        return len(data)


def watched(
    stream: IO[bytes], on_read: Callable[[int], object] = int, most: int = MIB
) -> "io.BufferedReader[_Watched]":
    """The stream with a head to `peek` at. It is read `most` bytes at a time, and tells of each."""
    return io.BufferedReader(_Watched(stream, on_read, most), HEAD)


def read_ahead(stream: IO[bytes]) -> Iterator[bytes]:
    """The rest of a stream, each block unpacked on another thread while the last is written."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1, "unpack") as thread:
        coming = thread.submit(stream.read, MIB)
        while block := coming.result():
            coming = thread.submit(stream.read, MIB)
            yield block


class Budget:
    """Adds up what one job unpacks, by bytes really inflated, and refuses at the limits.

    The size limit is for what visitors and sites send. The ratio guards local disks too.
    """

    def __init__(self, settings: Settings, progress: Progress, sent: bool) -> None:
        self._settings = settings
        self._progress = progress
        self._sent = sent
        self._packed = 0
        self._unpacked = 0

    def add_packed(self, size: int) -> None:
        self._packed += size

    def add_unpacked(self, name: str, size: int) -> None:
        self._progress.check()
        self._unpacked += size
        settings = self._settings
        if self._sent and self._unpacked > settings.max_unpacked:
            raise LimitError(
                f"With {name}, the upload unpacks to more than "
                f"{format_size(settings.max_unpacked)}. Send less, or raise LEXMILL_MAX_UNPACKED."
            )
        if self._unpacked > max(
            settings.unpack_ratio_from, settings.max_unpack_ratio * self._packed
        ):
            raise LimitError(
                f"With {name}, the input unpacks to more than {settings.max_unpack_ratio} times "
                "its packed size. Unpack it first, or raise LEXMILL_MAX_UNPACK_RATIO."
            )
        if size >= HEAD:
            self._progress.detail = f"{format_size(self._unpacked)} unpacked"

    def metered(self, stream: IO[bytes], name: str) -> "io.BufferedReader[_Watched]":
        """The stream, with each byte that is read from it counted as unpacked."""
        return watched(stream, lambda size: self.add_unpacked(name, size))
