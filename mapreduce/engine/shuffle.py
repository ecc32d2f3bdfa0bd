"""The shuffle: pairs wait between tasks in memory or, when that runs short, on disk."""

import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from mapreduce.engine.job import Job, P

T = TypeVar("T")


class SpillFile(Generic[P]):
    """A temporary file that takes batches of pairs. It lasts as long as any of them is wanted.

    It has no name, so the system removes it however the process ends.
    """

    def __init__(self, job: Job[P]) -> None:
        self._job, self._lock = job, threading.Lock()
        self._file: Any = None
        self.records = 0

    def put(self, pairs: P) -> "Spilled[P]":
        message = self._job.pack(pairs)
        with self._lock:
            if self._file is None:
                self._file = tempfile.TemporaryFile(prefix="lexmill-")  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            start = self._file.seek(0, 2)
            self._file.write(message)
            self.records += len(pairs)
        return Spilled(self, start, len(message), len(pairs), pairs.nbytes, pairs.total)

    def get(self, start: int, size: int) -> P:
        with self._lock:
            self._file.seek(start)
            message = self._file.read(size)
        return self._job.unpack(message)


@dataclass(frozen=True)
class Spilled(Generic[P]):
    """Where a batch of pairs lies in a spill file."""

    file: SpillFile[P]
    start: int
    size: int
    rows: int
    nbytes: int
    total: int

    def __len__(self) -> int:
        return self.rows


Batches = list[P | Spilled[P]]
"""Pairs on their way: one map task's for one reducer, or a reducer's sorted output."""


def loaded(batches: Iterable[P | Spilled[P]]) -> Iterator[P]:
    """Yield the batches in memory, one at a time."""
    for each in batches:
        yield each.file.get(each.start, each.size) if isinstance(each, Spilled) else each


def size_of(batches: Iterable[P | Spilled[P]]) -> int:
    return sum(each.nbytes for each in batches)


def shuffle(outputs: Sequence[Sequence[T]]) -> list[Sequence[T]]:
    """Each map task has a share for every reducer. Give each reducer its share from every task."""
    return list(zip(*outputs, strict=True))
