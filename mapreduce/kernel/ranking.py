"""Puts words in order: highest count first, ties in code point order, which is UTF-8's too."""

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import PADDING, Counts, Integers
from mapreduce.kernel.columns import Columns, columns_of, take
from mapreduce.kernel.compiler import compiled, inlined
from mapreduce.kernel.machine import bit_length, load8, prefetch, reverse_bytes
from mapreduce.kernel.memory import U, copy_word

_STEP = 7
"""Bytes of a word that one sort key holds. Four more bits say how much of the word is left."""
_FEW = 24
_AHEAD = 16
_DIGIT_BITS = 11
_BY_COUNT = -_STEP


def rank(words: Counts) -> Counts:
    """Sort distinct words."""
    return take(words, ranking(words))


def ranking(words: Counts) -> Integers:
    """The rows of distinct words, in their order."""
    size = len(words)
    rows, work = np.empty(size, np.int64), np.empty((3, size), np.int64)
    piles, ends = np.empty(3 * (size // 2 + 1), np.int64), np.empty(1 << _DIGIT_BITS, np.int64)
    _sort(columns_of(words), rows, work[0], work[1], work[2], piles, ends)
    return rows


def merge(a: Counts, b: Counts) -> tuple[Counts, NDArray[np.bool_]]:
    """Merge two ranked lists that have no word in common, and say which rows are the first's."""
    data = np.empty(len(a.word_bytes) + len(b.word_bytes) + PADDING, np.uint8)
    size = len(a) + len(b)
    merged = Counts(data, np.empty(size + 1, np.int64), np.empty(size, np.int64))
    sides = np.empty(size, np.bool_)
    _merge(columns_of(a), columns_of(b), columns_of(merged), sides)
    return merged, sides


@inlined
def _key(words: Columns, row: int, depth: int) -> int:
    """An integer that sorts as the word's bytes from `depth` on do, as far as it holds them."""
    data, offsets, _ = words
    start = offsets[U(row)] + depth
    left = min(offsets[U(row + 1)] - start, _STEP + 1)
    prefix = reverse_bytes(load8(data, start)) >> 8 & (1 << 56) - 1
    beyond = 8 * max(_STEP - left, 0)
    key: int = prefix >> beyond << beyond << 4 | left
    return key


@inlined
def _spelled_before(a: Columns, i: int, b: Columns, j: int, depth: int) -> bool:
    """Compare two words that are the same up to `depth`."""
    while True:
        mine, theirs = _key(a, i, depth), _key(b, j, depth)
        if mine != theirs or mine & 15 <= _STEP:
            return mine < theirs
        depth += _STEP


@compiled
def _sort(
    words: Columns,
    rows: Integers,
    keys: Integers,
    spare_rows: Integers,
    spare_keys: Integers,
    piles: Integers,
    ends: Integers,
) -> None:
    """Radix sort from the top: deal each pile into smaller ones by its first bits that differ."""
    for row in range(len(rows)):
        rows[row], keys[row] = row, -words[2][row]
    piles[0], piles[1], piles[2] = 0, len(rows), _BY_COUNT
    waiting = 3 if len(rows) > 1 else 0
    while waiting:
        waiting -= 3
        start, end, depth = piles[waiting], piles[waiting + 1], piles[waiting + 2]
        pile_rows, pile_keys = rows[start:end], keys[start:end]
        if end - start <= _FEW:
            _fetch_next_piles(words, rows, start, end)
        low, high = _extremes(pile_keys)
        while low == high and (depth == _BY_COUNT or low & 15 > _STEP):
            depth += _STEP
            _load_keys(words, pile_rows, depth, pile_keys)
            low, high = _extremes(pile_keys)
        if end - start <= _FEW or low == high:
            _insertion_sort(words, pile_rows, pile_keys, depth)
            continue
        bits = min(_DIGIT_BITS, bit_length(end - start) - 1)
        shift = max(bit_length(high - low) - bits, 0)
        pile_ends = ends[: (high - low >> shift) + 1]
        _deal(pile_rows, pile_keys, low, shift, spare_rows, spare_keys, pile_ends)
        first = 0
        for last in pile_ends:
            if last - first > 1:
                piles[waiting], piles[waiting + 1] = start + first, start + last
                piles[waiting + 2] = depth
                waiting += 3
            first = last


@inlined
def _fetch_next_piles(words: Columns, rows: Integers, start: int, end: int) -> None:
    """Piles are taken from the last, and a small one has too few words to overlap their misses."""
    for i in range(max(start, 3 * _AHEAD), end):
        prefetch(words[1], rows[U(i - 3 * _AHEAD)])
        prefetch(words[0], words[1][U(rows[U(i - _AHEAD)])] + _STEP)


@inlined
def _extremes(keys: Integers) -> tuple[int, int]:
    low = high = keys[0]
    for i in range(len(keys)):
        low, high = min(low, keys[i]), max(high, keys[i])
    return low, high


@inlined
def _load_keys(words: Columns, rows: Integers, depth: int, keys: Integers) -> None:
    for i in range(len(rows)):
        prefetch(words[1], rows[U(min(i + _AHEAD, len(rows) - 1))])
        keys[i] = _key(words, rows[i], depth)


@inlined
def _deal(
    rows: Integers,
    keys: Integers,
    low: int,
    shift: int,
    spare_rows: Integers,
    spare_keys: Integers,
    ends: Integers,
) -> None:
    """Order a pile by `(key - low) >> shift`, and note where each value's rows end."""
    for digit in range(len(ends)):
        ends[digit] = 0
    for i in range(len(keys)):
        ends[U(keys[i] - low >> shift)] += 1
        spare_rows[i], spare_keys[i] = rows[i], keys[i]
    start = 0
    for digit in range(len(ends)):
        ends[digit], start = start, start + ends[digit]
    for i in range(len(keys)):
        at = ends[U(spare_keys[i] - low >> shift)]
        ends[U(spare_keys[i] - low >> shift)] = at + 1
        rows[U(at)], keys[U(at)] = spare_rows[i], spare_keys[i]


@inlined
def _insertion_sort(words: Columns, rows: Integers, keys: Integers, depth: int) -> None:
    for i in range(1, len(rows)):
        row, key, at = rows[i], keys[i], i
        while at and key <= keys[U(at - 1)]:
            tie = key == keys[U(at - 1)]
            if tie and not _spelled_before(words, row, words, rows[U(at - 1)], max(depth, 0)):
                break
            rows[U(at)], keys[U(at)] = rows[U(at - 1)], keys[U(at - 1)]
            at -= 1
        rows[U(at)], keys[U(at)] = row, key


@compiled
def _merge(a: Columns, b: Columns, merged: Columns, sides: NDArray[np.bool_]) -> None:
    data, offsets, counts = merged
    offsets[0] = end = i = j = 0
    for row in range(len(counts)):
        if i == len(a[2]) or j == len(b[2]):
            from_a = j == len(b[2])
        elif a[2][U(i)] != b[2][U(j)]:
            from_a = a[2][U(i)] > b[2][U(j)]
        else:
            from_a = _spelled_before(a, i, b, j, 0)
        (source, edges, source_counts), at = (a, i) if from_a else (b, j)
        length = edges[U(at + 1)] - edges[U(at)]
        offsets[row + 1] = end = copy_word(source, edges[U(at)], length, data, end)
        counts[row], sides[row] = source_counts[U(at)], from_a
        i, j = i + from_a, j + (not from_a)
