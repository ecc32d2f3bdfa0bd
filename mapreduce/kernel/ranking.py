"""Puts words in order: highest count first, ties in code point order, which is UTF-8's too."""

import numpy as np

from mapreduce.arrays import empty
from mapreduce.counts import Counts, Integers, Rows
from mapreduce.kernel.columns import Columns, columns_of, take
from mapreduce.kernel.loader.compiler import compiled, inlined
from mapreduce.kernel.machine import (
    U,
    bit_count,
    bit_length,
    bits_below,
    load8,
    prefetch,
    reverse_bytes,
)

_STEP = 7
"""Bytes of a word that one sort key holds. Four more bits say how much of the word is left."""
_REACH = 16
"""How many keys one comparison takes. A bucket of one more needs no further radix pass."""
_WAITING = 1024
"""The rows of small buckets are sorted together, so that their cache misses overlap."""
_PLACE, _ROW, _DEPTH, _SPAN, _NEXT_SPAN = range(5)
_AHEAD = 64
_DIGIT_BITS = 14
_BY_COUNT = -_STEP
_SMALL_COUNTS, _SPREAD = 1 << 10, 48
Items = tuple[Rows, Integers]
"""Rows, each with its sort key."""
Small = tuple[Integers, Rows]
"""The waiting rows of small buckets: their keys, with _REACH spare at each end, and five facts.

A row's span says how many rows of its bucket lie before it, and, from bit 8, how many after it.
"""


def rank(words: Counts) -> Counts:
    """Sort distinct words."""
    return take(words, ranking(words))


def ranking(words: Counts) -> Rows:
    """The rows of words, in their order. The sort is stable."""
    size = len(words)
    rows, keys = empty((2, size), np.int32), empty((2, size), np.int64)
    buckets, ends = (
        empty((size // _REACH + 1, 3), np.int32),
        empty(1 + (1 << _DIGIT_BITS), np.int32),
    )
    most = _WAITING + 2 * _REACH
    small = empty(most + 2 * _REACH, np.int64), empty((5, most), np.int32)
    _sort(columns_of(words), (rows[0], keys[0]), (rows[1], keys[1]), buckets, ends, small)
    order: Rows = rows[0]
    return order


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
def _count_key(count: int) -> int:
    """The highest comes first. Most counts are small, so one radix pass must sort those."""
    return -(min(count, _SMALL_COUNTS) << _SPREAD) - max(count - _SMALL_COUNTS, 0)


@compiled
def _sort(
    words: Columns, items: Items, spare: Items, buckets: Rows, ends: Rows, small: Small
) -> None:
    """Radix sort from the top: split each bucket by the first bits in which its keys differ.

    `buckets` is a stack of those that are still to be split: their start, end and keys' depth.
    """
    (rows, keys), (small_keys, facts) = items, small
    for row in range(len(rows)):
        rows[row], keys[row] = row, _count_key(words[2][row])
    stacked, waiting = _push(buckets, 0, 0, len(rows), _BY_COUNT) if len(rows) > 1 else 0, 0
    while stacked:
        stacked -= 1
        start, end, depth = buckets[U(stacked), 0], buckets[U(stacked), 1], buckets[U(stacked), 2]
        bucket = rows[start:end], keys[start:end]
        low, high = _extremes(bucket[1])
        while low == high and _may_differ_later(low, depth):
            depth += _STEP
            _load_keys(words, bucket, depth)
            low, high = _extremes(bucket[1])
        if low == high:
            continue
        shift = max(bit_length(high - low) - min(_DIGIT_BITS, bit_length(end - start)), 0)
        ends[0] = 0
        _radix_pass(bucket, low, shift, spare, ends[1 : (high - low >> shift) + 2])
        place = start + 0
        while place < end:
            digit = keys[U(place)] - low >> shift
            first, last = start + ends[U(digit)], start + ends[U(digit + 1)] - 1
            if last - first > _REACH:
                stacked, place = _push(buckets, stacked, first, last + 1, depth), last + 1
                continue
            if waiting >= _WAITING and place == first:
                _sort_small(words, rows, small, waiting)
                waiting = 0
            at = U(waiting)
            small_keys[U(_REACH + waiting)], facts[_ROW, at] = keys[U(place)], rows[U(place)]
            facts[_PLACE, at], facts[_DEPTH, at] = place, depth
            facts[_SPAN, at] = place - first | last - place << 8
            place, waiting = place + 1, waiting + (first < last)
    _sort_small(words, rows, small, waiting)


@inlined
def _may_differ_later(key: int, depth: int) -> bool:
    """Whether words with this key may differ further on."""
    return (depth == _BY_COUNT) | (key & 15 > _STEP)


@inlined
def _push(buckets: Rows, waiting: int, start: int, end: int, depth: int) -> int:
    buckets[U(waiting), 0], buckets[U(waiting), 1], buckets[U(waiting), 2] = start, end, depth
    return waiting + 1


@inlined
def _extremes(keys: Integers) -> tuple[int, int]:
    low = high = keys[0]
    for i in range(len(keys)):
        low, high = min(low, keys[i]), max(high, keys[i])
    return low, high


@inlined
def _load_keys(words: Columns, bucket: Items, depth: int) -> None:
    rows, keys = bucket
    for first in range(0, len(rows), _AHEAD):
        for i in range(first, min(first + _AHEAD, len(rows))):
            prefetch(words[0], words[1][U(rows[U(i)])] + depth)
        for i in range(first, min(first + _AHEAD, len(rows))):
            keys[U(i)] = _key(words, rows[U(i)], depth)


@inlined
def _radix_pass(bucket: Items, low: int, shift: int, spare: Items, ends: Rows) -> None:
    """Order a bucket by `(key - low) >> shift`, and note where each value's rows end."""
    (rows, keys), (spare_rows, spare_keys) = bucket, spare
    for digit in range(len(ends)):
        ends[digit] = 0
    for i in range(len(keys)):
        spare_rows[i], spare_keys[i] = rows[i], keys[i]
    for i in range(len(keys)):
        ends[U(keys[i] - low >> shift)] += 1
    start = 0
    for digit in range(len(ends)):
        ends[digit], start = start, start + ends[digit]
    for i in range(len(keys)):
        row, key = spare_rows[i], spare_keys[i]
        at = ends[U(key - low >> shift)]
        ends[U(key - low >> shift)], rows[U(at)], keys[U(at)] = at + 1, row, key


@inlined
def _sort_small(words: Columns, rows: Rows, small: Small, waiting: int) -> None:
    """Move each waiting row past the neighbours that belong on its other side.

    Those that tie go round again with their next bytes. Nothing branches on a comparison, which
    would be mispredicted every other time.
    """
    keys, facts = small
    while waiting:
        for i in range(waiting):
            key, span = keys[_REACH + i], facts[_SPAN, i]
            before, after = -1 << _REACH - (span & 255) & 0xFFFF, (1 << (span >> 8)) - 1
            lower_before = bits_below(keys, i, key)
            higher_before = ~bits_below(keys, i, key + 1)
            lower_after = bits_below(keys, _REACH + i + 1, key)
            higher_after = ~bits_below(keys, _REACH + i + 1, key + 1)
            move = bit_count(lower_after & after) - bit_count(higher_before & before)
            rows[U(facts[_PLACE, i] + move)] = facts[_ROW, i]
            tied = bit_count(before & ~(lower_before | higher_before))
            tied |= bit_count(after & ~(lower_after | higher_after)) << 8
            facts[_NEXT_SPAN, U(i + move)] = tied * _may_differ_later(key, facts[_DEPTH, i])
        left = 0
        for i in range(waiting):
            at, span = U(left), facts[_NEXT_SPAN, i]
            facts[_PLACE, at], facts[_DEPTH, at] = facts[_PLACE, i], facts[_DEPTH, i] + _STEP
            facts[_SPAN, at], left = span, left + (span > 0)
        waiting = left
        for i in range(waiting):
            facts[_ROW, i] = row = rows[U(facts[_PLACE, i])]
            prefetch(words[1], row)
        for i in range(waiting):
            prefetch(words[0], words[1][U(facts[_ROW, i])] + facts[_DEPTH, i])
        for i in range(waiting):
            keys[_REACH + i] = _key(words, facts[_ROW, i], facts[_DEPTH, i])
