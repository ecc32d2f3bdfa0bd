"""Merges two ranked lists that have no word in common, at once or on several threads."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mapreduce.arrays import empty
from mapreduce.counts import PADDING, Counts
from mapreduce.kernel.columns import Columns, columns_of
from mapreduce.kernel.loader.compiler import compiled, inlined
from mapreduce.kernel.machine import U, bits_equal16, copy_word, trailing_zeros

Sides = NDArray[np.bool_]
"""For each merged row, whether it came from the first list."""


def merge(a: Counts, b: Counts) -> tuple[Counts, Sides]:
    merged, sides, [fill] = merge_in_ranges(a, b, 1)
    fill()
    return merged, sides


def merge_in_ranges(
    a: Counts, b: Counts, count: int
) -> tuple[Counts, Sides, list[Callable[[], None]]]:
    """Room for the merged list, and so many functions that each fill one range of its rows."""
    size = len(a) + len(b)
    data = empty(len(a.word_bytes) + len(b.word_bytes) + PADDING, np.uint8)
    merged = Counts(data, empty(size + 1, np.int64), empty(size, np.int64))
    merged.offsets[0], sides = 0, empty(size, np.bool_)
    rows_of_a = (len(a) * part // count for part in range(1, count if len(a) else 0))
    cuts = [(i, bisect_left(range(len(b)), a.sort_key(i), key=b.sort_key)) for i in rows_of_a]
    fills: list[Callable[[], None]] = []
    for (i, j), (next_i, next_j) in pairwise([(0, 0), *cuts, (len(a), len(b))]):
        rows, start = slice(i + j, next_i + next_j), len(a[:i].word_bytes) + len(b[:j].word_bytes)
        left, right, target = map(columns_of, (a[i:next_i], b[j:next_j], merged[rows]))
        fills.append(partial(_merge, left, right, target, sides[rows], start))
    return merged, sides, fills


@compiled
def _merge(a: Columns, b: Columns, merged: Columns, sides: Sides, end: int) -> None:
    """`end` is where the words before these end."""
    _choose_sides(a, b, sides)
    data, offsets, counts = merged
    stop = end + a[1][-1] - a[1][0] + b[1][-1] - b[1][0]
    i = j = 0
    for row in range(len(counts)):
        from_a = sides[row]
        (source, edges, source_counts), at = (a, i) if from_a else (b, j)
        start, length = edges[U(at)], edges[U(at + 1)] - edges[U(at)]
        if end + length + PADDING <= stop:
            copy_word(source, start, length, data, end)
        else:  # That would touch the next range, which another thread may have filled.
            for byte in range(length):
                data[U(end + byte)] = source[U(start + byte)]
        offsets[row + 1] = end = end + length
        counts[row] = source_counts[U(at)]
        i, j = i + from_a, j + 1 - from_a


@inlined
def _choose_sides(a: Columns, b: Columns, sides: Sides) -> None:
    """Each step waits for the last one's answer, so this works from both ends at once."""
    i = j = 0
    last_i, last_j = len(a[2]) - 1, len(b[2]) - 1
    while i <= last_i and j <= last_j:
        sides[U(i + j)] = first = _comes_before(a, i, b, j)
        i, j = i + first, j + 1 - first
        if i <= last_i and j <= last_j:
            sides[U(last_i + last_j + 1)] = last = not _comes_before(a, last_i, b, last_j)
            last_i, last_j = last_i - last, last_j - 1 + last
    for row in range(i + j, last_i + last_j + 2):
        sides[U(row)] = i <= last_i


@inlined
def _comes_before(a: Columns, i: int, b: Columns, j: int) -> bool:
    """This has no branch on its answer, which would be mispredicted every other time."""
    mine, theirs = a[1][U(i)], b[1][U(j)]
    my_size, their_size = a[1][U(i + 1)] - mine, b[1][U(j + 1)] - theirs
    shorter, done = min(my_size, their_size), 0
    same = trailing_zeros(~bits_equal16(a[0], mine, b[0], theirs))
    while same == 16 and done + 16 < shorter:
        done += 16
        same = trailing_zeros(~bits_equal16(a[0], mine + done, b[0], theirs + done))
    at = min(done + same, shorter)
    my_byte = a[0][U(mine + at)] + 1 & at - my_size >> 63
    their_byte = b[0][U(theirs + at)] + 1 & at - their_size >> 63
    return bool((b[2][U(j)] - a[2][U(i)] << 9) + my_byte - their_byte < 0)
