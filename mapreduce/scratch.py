"""Arrays that may be larger than memory: written a batch at a time, and then mapped.

A mapped page counts as the process's memory once it is read, so whatever passes over such an
array releases its pages after each batch.
"""

import mmap
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mapreduce.counts import PADDING, Counts, Integers
from mapreduce.options import Options
from mapreduce.settings import MIB

SLICE_BYTES = 4 * MIB
"""How much of a mapped array is read between two releases."""


def memory_budget(options: Options) -> int:
    """How many bytes of rows to hold at once. Sorting them takes several times as much."""
    return options.engine.memory // 128 if options.engine.memory else 128 * MIB


def release(*arrays: object) -> None:
    """Free the pages of any array that is mapped. The system reads them again on demand."""
    for owner in arrays:
        if isinstance(owner, Counts):
            release(*vars(owner).values())
        while isinstance(owner, np.ndarray | memoryview):
            owner = owner.obj if isinstance(owner, memoryview) else owner.base
        if isinstance(owner, mmap.mmap) and hasattr(owner, "madvise"):
            owner.madvise(mmap.MADV_DONTNEED)


def in_slices(array: NDArray[Any], items: int | None = None) -> Iterator[NDArray[Any]]:
    """The array from end to end, so many items at a time."""
    items = items or SLICE_BYTES // array.itemsize
    for start in range(0, len(array), items):
        yield array[start : start + items]
        release(array)


def pick(array: NDArray[Any], places: Integers) -> NDArray[Any]:
    """`array[places]`. If they are scattered over a large file, it is read a slice at a time."""
    reach = np.ptp(places) * array.itemsize if len(places) and array.base is not None else 0
    groups: list[Any] = [slice(None)]
    if reach > 4 * SLICE_BYTES:
        order = np.argsort(places)
        part = places[order] * array.itemsize // (4 * SLICE_BYTES)
        groups = np.split(order, np.flatnonzero(np.diff(part)) + 1)
    picked = np.empty(len(places), array.dtype)
    for group in groups:
        picked[group] = array[places[group]]
        release(array)
    return picked


class ArrayWriter:
    """Collects an array, on the disk if it outgrows `budget` bytes."""

    def __init__(self, dtype: DTypeLike, budget: int) -> None:
        self._dtype, self._budget = np.dtype(dtype), budget
        self._held = [np.empty(0, dtype)]
        self._file: IO[bytes] | None = None

    def add(self, items: Any) -> None:
        self._held.append(np.ascontiguousarray(items, self._dtype))
        self._budget -= self._held[-1].nbytes
        if self._budget < 0:
            self._file = self._file or TemporaryFile(prefix="lexmill-")  # noqa: SIM115
            self._file.writelines(part.data for part in self._held)
            self._held.clear()

    def finish(self) -> NDArray[Any]:
        if self._file is None:
            return np.concatenate(self._held)
        with self._file as file:
            file.flush()
            return np.frombuffer(mmap.mmap(file.fileno(), 0), self._dtype)


class CountsWriter:
    """Collects words and their counts in the same way."""

    def __init__(self, budget: int) -> None:
        self._data, self._end = ArrayWriter(np.uint8, budget), 0
        self._offsets, self._counts = ArrayWriter(np.int64, budget), ArrayWriter(np.int64, budget)
        self._offsets.add([0])

    def add(self, words: Counts) -> None:
        self._data.add(words.word_bytes)
        self._offsets.add(words.offsets[1:] - words.offsets[0] + self._end)
        self._counts.add(words.counts)
        self._end += len(words.word_bytes)

    def finish(self) -> Counts:
        self._data.add(np.zeros(PADDING))
        return Counts(self._data.finish(), self._offsets.finish(), self._counts.finish())


def true_places(masks: Iterable[NDArray[np.bool_]], budget: int) -> Integers:
    """The places that are true, in masks that are put end to end."""
    places, start = ArrayWriter(np.int64, budget), 0
    for mask in masks:
        places.add(np.flatnonzero(mask) + start)
        start += len(mask)
    return places.finish()
