"""What a large result needs on its way out: its lines of text, and ICU's keys to sort it by."""

from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from mapreduce.counts import PADDING, Bytes, Counts, Integers, end_to_end
from mapreduce.kernel.columns import Columns, columns_of
from mapreduce.kernel.loader.compiler import compiled, operation
from mapreduce.kernel.memory import U, copy_word

_DIGITS = 19


def word_lines(words: Counts, before: str, between: str, after: str) -> bytes:
    """Each word and its count, with these before, between and after them."""
    fixed, edges = end_to_end([before, between, after])
    line = int(edges[-1]) + len(str(words.counts.max(initial=0)))
    out = np.empty(len(words.word_bytes) + len(words) * line + PADDING, np.uint8)
    ending = np.empty(line + _DIGITS + PADDING, np.uint8)
    return out[: _write_lines(columns_of(words), fixed, edges, ending, out)].tobytes()


@compiled
def _write_lines(words: Columns, fixed: Bytes, edges: Integers, ending: Bytes, out: Bytes) -> int:
    """Ranked words come in long runs of one count, so what follows a word is seldom made anew."""
    data, offsets, counts = words
    at = size = 0
    for row in range(len(counts)):
        if row == 0 or counts[row] != counts[U(row - 1)]:
            size = first = copy_word(fixed, edges[1], edges[2] - edges[1], ending, 0)
            rest = counts[row]
            while rest or size == first:
                size, rest = size + 1, rest // 10
            rest = counts[row]
            for place in range(size - 1, first - 1, -1):
                ending[U(place)], rest = ord("0") + rest % 10, rest // 10
            size = copy_word(fixed, edges[2], edges[3] - edges[2], ending, size)
        at = copy_word(fixed, 0, edges[1], out, at)
        at = copy_word(data, offsets[row], offsets[row + 1] - offsets[row], out, at)
        at = copy_word(ending, 0, size, out, at)
    return at


@operation
def _sort_key(code: Any, function: Any, *arguments: Any) -> Any:
    """Call `ucol_getSortKey(collator, text, length, key, room)` at an address."""
    pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
    kinds = [pointer, pointer, int32, pointer, int32]
    values = [
        code.inttoptr(value, kind) if kind is pointer else code.trunc(value, kind)
        for value, kind in zip(arguments, kinds, strict=True)
    ]
    target = code.inttoptr(function, ir.FunctionType(int32, kinds).as_pointer())
    return code.sext(code.call(target, values), ir.IntType(64))


@compiled
def write_sort_keys(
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
        start, length, room = edges[row], edges[row + 1] - edges[row], max(len(keys) - end, 0)
        end += _sort_key(function, collator, source + 2 * start, length, target + end, room)
        offsets[row + 1] = end
    return end
