"""The rule's segments of a long text, as offsets, and without the GIL where that can be had.

icu4py holds the GIL and makes a string of every segment, so Chinese, Japanese and Thai would gain
nothing from threads. The ICU that it has loaded also has a C API, which compiled code can call.
"""

import ctypes
from functools import cache
from typing import Any

import icu4py
import numpy as np
from icu4py import breakers
from numpy.typing import NDArray

from mapreduce.counts import PADDING, Bytes, Integers, end_to_end
from mapreduce.errors import LexmillError
from mapreduce.kernel.loader.compiler import compiled
from mapreduce.kernel.machine import call
from mapreduce.options import WordOptions
from mapreduce.rules import segmentation

_POINTER, _INT32 = ctypes.c_void_p, ctypes.c_int32
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "ubrk_open": (_POINTER, _INT32, ctypes.c_char_p, _POINTER, _INT32, _POINTER),
    "ubrk_next": (_INT32, _POINTER),
    "ubrk_close": (None, _POINTER),
}
_UBRK_WORD = 1
_HYPHEN = ord("-")


def segment(text: str, options: WordOptions) -> tuple[Bytes, Integers]:
    """What `segmentation.segments` gives, as UTF-8 end to end and the edges between segments."""
    if not segmentation.uses_icu(options) or not _icu():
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


@cache
def _icu() -> dict[str, Any]:
    """ICU's C functions, or none on a system that does not show a library's dependencies."""
    library, functions = ctypes.CDLL(breakers.__file__), {}
    for name, (returns, *arguments) in _SIGNATURES.items():
        symbol = f"{name}_{icu4py.icu_version_info[0]}"
        if not hasattr(library, symbol):
            return {}
        functions[name] = ctypes.CFUNCTYPE(returns, *arguments)((symbol, library))
    return functions


def _boundaries(text: str) -> Integers:
    """Where the text's segments end in its UTF-8.

    ICU is given UTF-16, as icu4py gives it: it cuts short Khmer and Burmese otherwise in UTF-8.
    """
    icu, status = _icu(), _INT32(0)
    units = np.frombuffer(text.encode("utf-16-le"), np.uint16)
    breaker = icu["ubrk_open"](
        _UBRK_WORD, b"en", units.ctypes.data, len(units), ctypes.byref(status)
    )
    if status.value > 0:
        raise LexmillError(f"ICU could not cut {len(text):,} characters (error {status.value}).")
    try:
        edges = np.empty(len(units), np.int64)
        step = ctypes.cast(icu["ubrk_next"], _POINTER).value or 0
        return edges[: _drain(step, breaker, units, edges)]
    finally:
        icu["ubrk_close"](breaker)


@compiled
def _drain(step: int, breaker: int, units: NDArray[np.uint16], edges: Integers) -> int:
    found = start = size = 0
    while start < len(units):
        end = call(step, breaker)
        if end < 0:
            break
        for unit in units[start:end]:
            size += 1 if unit < 0x80 else 2 if unit < 0x800 or 0xD800 <= unit < 0xE000 else 3
        edges[found], found, start = size, found + 1, end
    return found
