"""Large working arrays: their reuse and their growth."""

import math
import weakref
from bisect import bisect_left
from contextlib import suppress
from operator import mul
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mapreduce import process
from mapreduce.counts import Bytes
from mapreduce.settings import KIB, MIB

A = TypeVar("A", bound=NDArray[Any])

_SIZES = [step * 256 * KIB << doublings for doublings in range(5) for step in (5, 6, 7, 8)]
"""Those of the pool's blocks: four steps to each doubling, from 1.25 MiB to 32 MiB."""
_SMALL = MIB
"""Up to this size, lending a block costs more Python than it saves in page faults."""
_POOL_BYTES = 256 * MIB
"""About what a count of a million distinct words uses."""
_pool: list[list[Bytes]] = [[] for _ in _SIZES]
"""The free blocks of each size. It takes no lock, since finalizers write to it."""


def empty(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """As `np.empty`, but in memory that an earlier array has used, if there is some.

    Page faults on fresh memory would add about 15% to a count's time. In a process of our own,
    the allocator is tuned to keep freed memory instead.
    """
    items = math.prod(shape) if isinstance(shape, tuple) else int(shape)
    needed = items * np.dtype(dtype).itemsize
    if process.is_tuned or not _SMALL < needed <= _SIZES[-1]:
        return np.empty(shape, dtype)
    block = _take_block(needed)
    array = np.frombuffer(block.data, dtype, items)
    weakref.finalize(array, _give_back, block)  # Each view keeps this array alive, as its base.
    return array.reshape(shape)


def _take_block(needed: int) -> Bytes:
    first = bisect_left(_SIZES, needed)
    for blocks in filter(None, _pool[first : first + 4]):
        with suppress(IndexError):  # Another thread may have been quicker.
            return blocks.pop()
    return np.empty(_SIZES[first], np.uint8)


def _give_back(block: Bytes) -> None:
    _pool[bisect_left(_SIZES, len(block))].append(block)
    while sum(totals := list(map(mul, _SIZES, map(len, _pool)))) > _POOL_BYTES:
        del _pool[totals.index(max(totals))][:1]


def grown(array: A, size: int, used: int) -> A:
    """The array, or a larger one that starts with its `used` items, if it is under `size`.

    It grows by little, since fresh memory is slow to fetch.
    """
    if len(array) >= size:
        return array
    larger = empty(max(size, len(array) * 3 // 2), array.dtype)
    larger[:used] = array[:used]
    return cast(A, larger)


def extended(array: A, size: int, filler: int) -> A:
    """The array, lengthened to `size` with a filler. If it is a view, it must start its base."""
    if len(array) >= size:
        return array
    whole = grown(array.base if isinstance(array.base, np.ndarray) else array, size, len(array))
    whole[len(array) : size] = filler
    return cast(A, whole[:size])
