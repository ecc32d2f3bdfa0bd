"""Arrays that grow, and bytes that move between them."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Bytes
from mapreduce.kernel.loader.compiler import inlined
from mapreduce.kernel.machine import copy16
from mapreduce.settings import KIB, MIB

A = TypeVar("A", bound=NDArray[Any])

U = np.uint64
"""Hot loops index with U(i): Numba tests every signed index for Python's negative meaning."""

# glibc hands freed memory straight back to the system, and each phase would spend a fifth of its
# time on page faults to get it again. Once it has seen a block this large freed, it keeps up to
# twice as much for each thread. The block is never touched, so it costs nothing elsewhere.
np.empty(32 * MIB - 64 * KIB, np.uint8)


def grown(array: A, size: int, used: int) -> A:
    """The array, or a larger one that starts with its `used` items, if it is under `size`.

    It grows by little, since what does not fit in the memory that glibc keeps is dear to fetch.
    """
    if len(array) >= size:
        return array
    larger = np.empty(max(size, len(array) * 3 // 2), array.dtype)
    larger[:used] = array[:used]
    return cast(A, larger)


def extended(array: A, size: int, filler: int) -> A:
    """The array, lengthened to `size` with a filler. If it is a view, it must start its base."""
    if len(array) >= size:
        return array
    whole = grown(array if array.base is None else array.base, size, len(array))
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
