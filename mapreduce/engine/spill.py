"""Counts on disk, for a vocabulary that memory cannot hold.

The files have no names, so the system removes them however the process ends.
"""

import mmap
import tempfile
import threading
import weakref
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Self, TypeVar

import numpy as np

from mapreduce.counts import PADDING, Counts
from mapreduce.engine.scheduler import Try
from mapreduce.engine.shuffle import Pile, loaded, summed
from mapreduce.kernel.columns import partition
from mapreduce.kernel.ranking import merge
from mapreduce.settings import KIB, MIB

C = TypeVar("C", bound=Counts)


class SpillFile:
    """A temporary file that takes lists of words. It lasts as long as any of them is wanted."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="lexmill-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self.records = 0

    def put(self, words: Counts) -> "Spilled":
        with self._lock:
            start = self._file.seek(0, 2)
            columns = (words.offsets - words.offsets[0], words.counts, words.word_bytes)
            self._file.writelines(np.ascontiguousarray(column).data for column in columns)
            self.records += len(words)
        return Spilled(self, start, len(words), words.nbytes)

    def read_into(self, buffer: memoryview, start: int) -> None:
        with self._lock:
            self._file.seek(start)
            self._file.readinto(buffer)


@dataclass(frozen=True, slots=True)
class Spilled:
    """Where a list of words lies in a spill file."""

    file: SpillFile
    start: int
    rows: int
    nbytes: int

    def __len__(self) -> int:
        return self.rows

    def load(self) -> Counts:
        buffer = np.empty(8 + self.nbytes + PADDING, np.uint8)
        self.file.read_into(buffer[:-PADDING].data, self.start)
        return _laid_out(Counts, buffer.data, self.rows)


class Mapped(Counts):
    """Counts in a mapped file. Read a slice at a time, they never fill memory."""

    def __getitem__(self, rows: slice) -> Self:
        mapping = getattr(self.counts.base, "base", None)
        if isinstance(mapping, mmap.mmap) and hasattr(mapping, "madvise"):
            mapping.madvise(mmap.MADV_DONTNEED)  # Pages once read count as ours until then.
        return super().__getitem__(rows)

    @property
    def total(self) -> int:
        return sum(int(batch.counts.sum()) for batch in _batches(self, 4 * MIB))


def divided(pile: Pile, parts: int, reducers: int, attempt: Try) -> list[Pile]:
    """Share one reducer's words out again, on disk, into parts with no word in common."""
    disk, piles = SpillFile(), defaultdict[int, Pile](list)
    # Small lists are summed first, or each would be cut into crumbs.
    ends = list(accumulate(words.nbytes for words in pile))
    for _, group in groupby(range(len(pile)), lambda i: ends[i] * parts // (ends[-1] + 1)):
        attempt.tick()
        # This only divides the first partition further, so other reducers' parts stay empty.
        shares = partition(summed(loaded([pile[i] for i in group])), reducers * parts)
        for part, words in enumerate(shares):
            if len(words):
                piles[part].append(disk.put(words))
        del shares, words  # Or they would stay in memory while the next are summed.
    attempt.spilled_records += disk.records
    return list(piles.values())


def merge_on_disk(lists: Iterator[Counts], count: int, memory: int, attempt: Try) -> Counts:
    """Merge up to `count` ranked lists with no word in common. They are taken one at a time."""
    disk, size = SpillFile(), min(max(memory // (16 * count), 16 * KIB), MIB)
    runs: list[Iterator[Counts]] = []
    rows = nbytes = 0
    for words in lists:
        attempt.tick()
        batches = _batches(words, size)
        if not isinstance(words, Mapped):
            batches = map(Spilled.load, [disk.put(batch) for batch in batches])
        runs.append(batches)
        rows, nbytes = rows + len(words), nbytes + words.nbytes
        del words  # Or it would stay in memory while the next is made.
    attempt.spilled_records += disk.records
    return _mapped(_merged(runs), rows, nbytes, attempt)


def _merged(runs: Sequence[Iterator[Counts]]) -> Iterator[Counts]:
    """Merge ranked lists that come in batches, none of them empty."""
    if len(runs) == 1:
        yield from runs[0]
        return
    left, right = _merged(runs[0::2]), _merged(runs[1::2])
    a, b = next(left, None), next(right, None)
    while a and b:
        if _place(a, len(a) - 1) > _place(b, len(b) - 1):
            a, b, left, right = b, a, right, left
        # All of a can go now, and with it as much of b as comes before a's end.
        ready = _rows_up_to(b, _place(a, len(a) - 1))
        yield from _halved(merge(a, b[:ready]), max(len(a), len(b)))
        a, b = next(left, None), b[ready:] or next(right, None)
    yield from filter(None, (a, b))
    yield from left
    yield from right


def _halved(words: Counts, most: int) -> tuple[Counts, ...]:
    """Keeps batches from doubling with every round of merging."""
    return (words[: len(words) // 2], words[len(words) // 2 :]) if len(words) > most else (words,)


def _place(words: Counts, row: int) -> tuple[int, bytes]:
    return -int(words.counts[row]), words.data[
        words.offsets[row] : words.offsets[row + 1]
    ].tobytes()


def _rows_up_to(words: Counts, place: tuple[int, bytes]) -> int:
    return bisect_right(range(len(words)), place, key=lambda row: _place(words, row))


def _batches(words: Counts, size: int) -> Iterator[Counts]:
    """Slices of about `size` bytes."""
    step = max(len(words) * size // max(words.nbytes, 1), 1)
    return (words[start : start + step] for start in range(0, len(words), step))


def _mapped(batches: Iterator[Counts], rows: int, nbytes: int, attempt: Try) -> Mapped:
    """Write batches, of so many rows and bytes in all, as one list."""
    with tempfile.TemporaryFile(prefix="lexmill-") as file:
        file.truncate(8 + nbytes + PADDING)
        row = end = 0
        for words in batches:
            attempt.tick()
            for at, column in (
                (8 + 8 * row, words.offsets[1:] - words.offsets[0] + end),
                (8 + 8 * (rows + row), words.counts),
                (8 + 16 * rows + end, words.word_bytes),
            ):
                file.seek(at)
                file.write(column.data)
            row, end = row + len(words), end + len(words.word_bytes)
        file.flush()
        return _laid_out(Mapped, mmap.mmap(file.fileno(), 0), rows)


def _laid_out(kind: type[C], buffer: memoryview | mmap.mmap, rows: int) -> C:
    """See a buffer as offsets, then counts, then the words' bytes."""
    whole = np.ndarray(len(buffer), np.uint8, buffer)
    numbers = whole[: 8 + 16 * rows].view(np.int64)
    return kind(whole[8 + 16 * rows :], numbers[: rows + 1], numbers[rows + 1 :])
