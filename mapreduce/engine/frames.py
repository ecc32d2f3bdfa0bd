"""The compact form, in which pairs are written down for the disk or for another process.

A frame is the magic number, a CRC-32 of the rest, the number of sections, each one's size, and
the sections. A section is JSON, UTF-8 or an array of little-endian integers. Compiled code checks
no bounds, so whoever reads a frame checks all that such code will take for granted.
"""

import struct
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from isal.isal_zlib import crc32

from mapreduce.counts import Integers
from mapreduce.errors import LexmillError

COMPACT = "application/vnd.lexmill.compact"
MAX_COUNT = 1 << 53
"""The most that all counts in a message may add up to. JSON holds no more exactly."""
_MAGIC = b"LXM2"
_START = struct.Struct("<4sII")


class FormError(LexmillError):
    """A message is not what its form prescribes."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise FormError(f"The message is malformed: {otherwise}.")


def frame(sections: Sequence[Any]) -> bytes:
    views: list[Any] = [packed([memoryview(section).nbytes for section in sections]), *sections]
    checksum = 0
    for view in views:
        checksum = crc32(view, checksum)
    return b"".join([_START.pack(_MAGIC, checksum, len(sections)), *views])


def first_frame(message: bytes | memoryview) -> tuple[list[memoryview], memoryview]:
    """A frame's sections, and whatever follows it."""
    view = memoryview(message)
    require(len(view) >= _START.size and view[:4] == _MAGIC, "it is not in the compact form")
    _, checksum, count = _START.unpack_from(view)
    require(count <= 1 << 20, "it has too many sections")
    start = _START.size + 8 * count
    edges = list(accumulate(integers(view[_START.size : start], count).tolist(), initial=start))
    require(edges[-1] <= len(view), "it is cut short")
    require(crc32(view[_START.size : edges[-1]]) == checksum, "its checksum is wrong")
    return [view[start:end] for start, end in pairwise(edges)], view[edges[-1] :]


def sections_of(message: bytes | memoryview, count: int) -> list[memoryview]:
    """The sections of a message that is one frame with so many."""
    sections, rest = first_frame(message)
    require(not rest, "it goes on after its end")
    require(len(sections) == count, f"it must have {count} sections")
    return sections


def packed(numbers: Any) -> Integers:
    return np.ascontiguousarray(numbers, "<i8").ravel()


def integers(section: memoryview, length: int | None = None, below: int = MAX_COUNT) -> Integers:
    """Copy out numbers from 0 up to `below`. With the default, their sum cannot overflow."""
    length = len(section) // 8 if length is None else length
    require(len(section) == 8 * length, "an array has the wrong length")
    numbers = np.frombuffer(section, "<i8").astype(np.int64)
    require(
        not length or (numbers.min() >= 0 and numbers.max() < below), "a number is out of range"
    )
    require(below != MAX_COUNT or numbers.sum(dtype=float) < 1 << 62, "the numbers are too large")
    return numbers
