"""The shuffle: pairs wait between tasks in memory or, when that runs short, on disk."""

import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from mapreduce.engine.job import Job, P

T = TypeVar("T")


class SpillFile(Generic[P]):
    """A temporary file that takes batches of pairs. It lasts as long as any of them is wanted.

    It has no name, so the system removes it however the process ends. Only in a worker process
    does it have one, by which it is handed to other processes.
    """

    shared_folder: ClassVar[str | None] = None

    def __init__(self, job: Job[P]) -> None:
        self._job, self._lock = job, threading.Lock()
        self._file: Any = None
        self.records = 0

    def put(self, pairs: P) -> "Spilled[P]":
        message = self._job.pack(pairs)
        self.records += len(pairs)
        return Spilled(self, *self.write(message), len(pairs), pairs.nbytes, pairs.total)

    def get(self, start: int, size: int) -> P:
        return self._job.unpack(self.read(start, size))

    def write(self, message: bytes) -> tuple[int, int]:
        """Give where it starts, and its size."""
        with self._lock:
            if self._file is None:
                self._keep(self._new_file())
            return self._file.seek(0, 2), self._file.write(message)

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            message: bytes = self._file.read(size)
        return message

    def _new_file(self) -> Any:
        if self.shared_folder:
            return tempfile.NamedTemporaryFile(dir=self.shared_folder, delete=False)
        return tempfile.TemporaryFile(prefix="lexmill-")

    def _keep(self, file: Any) -> None:
        self._file = file
        weakref.finalize(self, file.close)

    def __getstate__(self) -> tuple[Job[P], str]:
        self._file.flush()
        return self._job, self._file.name

    def __setstate__(self, state: tuple[Job[P], str]) -> None:
        self._job, self._lock, self.records = state[0], threading.Lock(), 0
        self._keep(open(state[1], "rb"))  # noqa: SIM115


@dataclass(frozen=True)
class Spilled(Generic[P]):
    """Where a batch of pairs lies in a spill file."""

    file: Any
    """A SpillFile, or whatever can `get` the batch from one on another machine."""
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
