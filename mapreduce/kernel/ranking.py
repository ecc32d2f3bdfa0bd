"""Puts words in order: highest count first, ties in code point order, which is UTF-8's too."""

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import PADDING, Counts, Integers, Rows
from mapreduce.kernel.columns import Columns, columns_of, take
from mapreduce.kernel.loader.compiler import compiled, inlined
from mapreduce.kernel.machine import (
    bit_length,
    bits_equal16,
    load8,
    prefetch,
    reverse_bytes,
    trailing_zeros,
)
from mapreduce.kernel.memory import U, copy_word, empty

_STEP = 7
"""Bytes of a word that one sort key holds. Four more bits say how much of the word is left."""
_FEW = 24
_AHEAD = 64
_DIGIT_BITS = 14
_BY_COUNT = -_STEP
_SMALL_COUNTS, _SPREAD = 1 << 10, 48
Items = tuple[Rows, Integers]
"""Rows, each with its sort key."""


def rank(words: Counts) -> Counts:
    """Sort distinct words."""
    return take(words, ranking(words))


def ranking(words: Counts) -> Rows:
    """The rows of words, in their order. The sort is stable."""
    size = len(words)
    rows, keys = empty((2, size), np.int32), empty((2, size), np.int64)
    buckets, ends = empty((size // 2 + 1, 3), np.int32), empty(1 << _DIGIT_BITS, np.int32)
    _sort(columns_of(words), (rows[0], keys[0]), (rows[1], keys[1]), buckets, ends)
    order: Rows = rows[0]
    return order


def merge(a: Counts, b: Counts) -> tuple[Counts, NDArray[np.bool_]]:
    """Merge two ranked lists that have no word in common, and say which rows are the first's."""
    data = empty(len(a.word_bytes) + len(b.word_bytes) + PADDING, np.uint8)
    size = len(a) + len(b)
    merged = Counts(data, empty(size + 1, np.int64), empty(size, np.int64))
    sides = empty(size, np.bool_)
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
def _count_key(count: int) -> int:
    """The highest comes first. Most counts are small, so one radix pass must sort those."""
    return -(min(count, _SMALL_COUNTS) << _SPREAD) - max(count - _SMALL_COUNTS, 0)


@compiled
def _sort(words: Columns, items: Items, spare: Items, buckets: Rows, ends: Rows) -> None:
    """Radix sort from the top: split each bucket by the first bits in which its keys differ.

    `buckets` is a stack of those that are still to be sorted: their start, end and keys' depth.
    """
    rows, keys = items
    for row in range(len(rows)):
        rows[row], keys[row] = row, _count_key(words[2][row])
    waiting = _push(buckets, 0, 0, len(rows), _BY_COUNT) if len(rows) else 0
    while waiting:
        waiting -= 1
        start, end, depth = buckets[U(waiting), 0], buckets[U(waiting), 1], buckets[U(waiting), 2]
        bucket = rows[start:end], keys[start:end]
        low, high = _extremes(bucket[1])
        while low == high and _may_differ_later(low, depth):
            depth += _STEP
            _load_keys(words, bucket, depth)
            low, high = _extremes(bucket[1])
        if low == high:
            continue
        done, below = start, waiting
        if end - start > _FEW:
            bits = min(_DIGIT_BITS, bit_length(end - start))
            shift = max(bit_length(high - low) - bits, 0)
            bucket_ends, first = ends[: (high - low >> shift) + 1], 0
            _radix_pass(bucket, low, shift, spare, bucket_ends)
            for last in bucket_ends:
                if last - first > _FEW:
                    waiting = _sort_small(
                        words, items, done, start + first, depth, buckets, waiting
                    )
                    done = start + last
                    waiting = _push(buckets, waiting, start + first, done, depth)
                first = last
        waiting = _sort_small(words, items, done, end, depth, buckets, waiting)
        # A small bucket has too few words to overlap their cache misses, so all are fetched here.
        for tie in range(below, waiting):
            if buckets[U(tie), 1] - buckets[U(tie), 0] <= _FEW:
                for i in range(buckets[U(tie), 0], buckets[U(tie), 1]):
                    prefetch(words[0], words[1][U(rows[U(i)])] + depth + _STEP)


@inlined
def _may_differ_later(key: int, depth: int) -> bool:
    """Whether words with this key may differ further on."""
    return depth == _BY_COUNT or key & 15 > _STEP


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
def _sort_small(
    words: Columns, items: Items, start: int, end: int, depth: int, buckets: Rows, waiting: int
) -> int:
    """Sort some small buckets by insertion. Each set of equal keys goes on the stack."""
    rows, keys = items
    for i in range(start + 1, end):
        row, key, at = rows[U(i)], keys[U(i)], i
        while at > start and key < keys[U(at - 1)]:
            rows[U(at)], keys[U(at)] = rows[U(at - 1)], keys[U(at - 1)]
            at -= 1
        rows[U(at)], keys[U(at)] = row, key
    first = start
    for i in range(start + 1, end + 1):
        if i == end or keys[U(i)] != keys[U(first)]:
            if i - first > 1:
                waiting = _push(buckets, waiting, first, i, depth)
                for j in range(first, i):
                    prefetch(words[1], rows[U(j)])
            first = i
    return waiting


@compiled
def _merge(a: Columns, b: Columns, merged: Columns, sides: NDArray[np.bool_]) -> None:
    _choose_sides(a, b, sides)
    data, offsets, counts = merged
    offsets[0] = end = i = j = 0
    for row in range(len(counts)):
        from_a = sides[row]
        (source, edges, source_counts), at = (a, i) if from_a else (b, j)
        length = edges[U(at + 1)] - edges[U(at)]
        offsets[row + 1] = end = copy_word(source, edges[U(at)], length, data, end)
        counts[row] = source_counts[U(at)]
        i, j = i + from_a, j + 1 - from_a


@inlined
def _choose_sides(a: Columns, b: Columns, sides: NDArray[np.bool_]) -> None:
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
