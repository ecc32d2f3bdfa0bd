"""Writes a large result's words and counts as lines of text."""

import numpy as np

from mapreduce.counts import PADDING, Bytes, Counts, Integers, end_to_end
from mapreduce.kernel.columns import Columns, columns_of
from mapreduce.kernel.loader.compiler import compiled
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
    """Most ranked words have the same count as the last, so the line's ending is reused."""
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
