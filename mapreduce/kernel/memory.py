"""The kernel's arrays: their reuse, their growth, and the copying of bytes between them."""

import math
import weakref
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mapreduce import process
from mapreduce.counts import Bytes
from mapreduce.kernel.loader.compiler import inlined
from mapreduce.kernel.machine import copy16
from mapreduce.settings import KIB, MIB

A = TypeVar("A", bound=NDArray[Any])

U = np.uint64
"""Hot loops index with U(i): Numba tests every signed index for Python's negative meaning."""

_POOLED_BYTES = range(64 * KIB, 32 * MIB)
_POOL_BYTES = 96 * MIB
_pool: dict[tuple[int, int], Bytes] = {}
"""Free blocks by their size and id, oldest first. It takes no lock, as finalizers write to it."""


def empty(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """As `np.empty`, but in memory that an earlier array has used, if there is some.

    Page faults on fresh memory would take a fifth of a count's time. In a process of our own,
    the allocator is tuned to keep freed memory instead.
    """
    items = math.prod(shape) if isinstance(shape, tuple) else int(shape)
    needed = items * np.dtype(dtype).itemsize
    if process.is_tuned or needed not in _POOLED_BYTES:
        return np.empty(shape, dtype)
    block = _take_block(needed)
    array = np.frombuffer(block.data, dtype, items)
    weakref.finalize(array, _give_back, block)  # Each view keeps this array alive, as its base.
    return array.reshape(shape)


def _take_block(needed: int) -> Bytes:
    for key in sorted(_pool):
        if needed <= key[0] <= 2 * needed and (block := _pool.pop(key, None)) is not None:
            return block
    return np.empty(needed + needed // 8, np.uint8)  # Later arrays may be a little larger.


def _give_back(block: Bytes) -> None:
    _pool[len(block), id(block)] = block
    kept = 0
    for key in reversed(list(_pool)):
        if (kept := kept + key[0]) > _POOL_BYTES:
            _pool.pop(key, None)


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


@inlined
def copy_word(source: Bytes, start: int, length: int, target: Bytes, at: int) -> int:
    """Copy bytes to another array, touching up to 16 more, and say where they end there."""
    copy16(source, start, target, at)
    # A short word is copied twice, which is cheaper than a branch on its length.
    done = 16 * (length > 16)
    copy16(source, start + done, target, at + done)
    done = 32
    while done < length:
        copy16(source, start + done, target, at + done)
        done += 16
    return at + length
