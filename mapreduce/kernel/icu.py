"""ICU's C functions, called without the GIL: for a text's segments, and for dictionary order.

icu4py brings the library, but wraps no collator. It also holds the GIL and makes a string of every
segment, so Chinese, Japanese and Thai would gain nothing from threads.
"""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

import icu4py
import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import PADDING, Bytes, Counts, Integers, end_to_end
from mapreduce.errors import LexmillError
from mapreduce.kernel.loader.compiler import compiled
from mapreduce.kernel.machine import call
from mapreduce.options import WordOptions
from mapreduce.rules import segmentation

_POINTER = ctypes.c_void_p
_UBRK_WORD = 1
_HYPHEN = ord("-")


def segment(text: str, options: WordOptions) -> tuple[Bytes, Integers]:
    """What `segmentation.segments` gives, as UTF-8 end to end and the edges between segments."""
    if not segmentation.uses_icu(options):
        return end_to_end(segmentation.segments(text, options))
    text = segmentation.primed(text)
    encoded = bytearray(text.encode() + bytes(PADDING))
    data, edges = np.frombuffer(encoded, np.uint8), _boundaries(text)
    edges = edges[np.searchsorted(edges, encoded.index(b"\n") + 1) :]
    if options.split_hyphens or _HYPHEN not in encoded:
        return data, edges

    def piece(i: int) -> str:
        return encoded[edges[i] : edges[i + 1]].decode()

    hyphens = 1 + np.flatnonzero(data[edges[1:-2]] == _HYPHEN)
    joints = [
        i for i in hyphens.tolist() if segmentation.compounds(piece(i - 1), piece(i), piece(i + 1))
    ]
    return data, np.delete(edges, joints + [i + 1 for i in joints])


def _boundaries(text: str) -> Integers:
    """Where the text's segments end in its UTF-8.

    ICU is given UTF-16, as icu4py gives it: it cuts short Khmer and Burmese otherwise in UTF-8.
    """
    units, status = np.frombuffer(text.encode("utf-16-le"), np.uint16), ctypes.c_int32()
    arguments = _UBRK_WORD, b"en", _POINTER(units.ctypes.data), len(units), ctypes.byref(status)
    breaker = _function("ubrk_open")(*arguments)
    if status.value > 0:
        raise LexmillError(f"ICU could not cut {len(text):,} characters (error {status.value}).")
    try:
        edges = np.empty(len(units), np.int64)
        return edges[: _write_boundaries(_address("ubrk_next"), breaker, units, edges)]
    finally:
        _function("ubrk_close")(_POINTER(breaker))


@compiled
def _write_boundaries(step: int, breaker: int, units: NDArray[np.uint16], edges: Integers) -> int:
    found = start = size = 0
    while start < len(units):
        end = call(step, breaker)
        if end < 0:
            break
        for unit in units[start:end]:
            size += 1 if unit < 0x80 else 2 if unit < 0x800 or 0xD800 <= unit < 0xE000 else 3
        edges[found], found, start = size, found + 1, end
    return found


def sort_keys(words: Counts, language: str) -> Counts:
    """For each word, bytes that sort as that language's dictionaries would sort it."""
    data = words.word_bytes
    units = np.frombuffer(data.tobytes().decode().encode("utf-16-le") + bytes(2), np.uint16)
    edges = words.offsets - words.offsets[0]
    if len(units) <= len(data):
        # A character's first byte stands for one UTF-16 unit, or for two if it has four bytes.
        widths = ((data & 0xC0) != 0x80).view(np.uint8) + (data >= 0xF0)
        edges = np.concatenate([[0], np.cumsum(widths, dtype=np.int64)])[edges]
    function, collator = _address("ucol_getSortKey"), _collator(language)
    offsets, size = np.zeros(len(words) + 1, np.int64), 2 * len(units) + 8 * len(words)  # A guess.
    while True:
        keys = np.empty(size + PADDING, np.uint8)
        needed = _write_sort_keys(function, collator, units, edges, keys[:size], offsets)
        if needed <= size:
            return Counts(keys, offsets, words.counts)
        size = needed


@compiled
def _write_sort_keys(
    function: int,
    collator: int,
    units: NDArray[np.uint16],
    edges: Integers,
    keys: Bytes,
    offsets: Integers,
) -> int:
    """Write the keys end to end, and give the size that they need, whether or not they fit."""
    source, target, end = np.int64(units.ctypes.data), np.int64(keys.ctypes.data), 0
    for row in range(len(edges) - 1):
        start, length, free = edges[row], edges[row + 1] - edges[row], max(len(keys) - end, 0)
        end += call(function, collator, source + 2 * start, length, target + end, free)
        offsets[row + 1] = end
    return end


@cache
def _collator(language: str) -> int:
    """ICU falls back on the common order for a language that it does not know."""
    return int(_function("ucol_open")(language.encode(), ctypes.byref(ctypes.c_int32())))


def _address(name: str) -> int:
    return ctypes.cast(_function(name), _POINTER).value or 0


@cache
def _function(name: str) -> Any:
    """One of ICU's functions, taken to give a pointer."""
    package = Path(icu4py.__file__).parent
    # Windows finds a symbol only in the library that defines it, not in one that uses it.
    part = "icuin" if name.startswith("ucol") else "icuuc"
    user = next(x for x in package.glob("messageformat.*") if x.suffix in (".so", ".pyd"))
    library = ctypes.CDLL(str(next(package.parent.glob(f"icu4py.libs/{part}*.dll"), user)))
    function = library[f"{name}_{icu4py.icu_version_info[0]}"]
    function.restype = _POINTER
    return function
