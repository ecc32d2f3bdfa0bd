"""Picks, finds and partitions the rows of counted words, and writes them as lines."""

from itertools import pairwise

import numpy as np

from mapreduce.arrays import empty
from mapreduce.counts import PADDING, Bytes, Counts, Integers, Rows, end_to_end
from mapreduce.kernel.hashing import hash_of, write_key
from mapreduce.kernel.loader.compiler import compiled, inlined
from mapreduce.kernel.machine import U, copy_word, prefetch

# Every map task, on every machine, must send a word to the same reducer.
_PARTITION_SEED = (0x243F6A8885A308D3, 0x13198A2E03707344)
_AHEAD = 16
_DIGITS = 19
Columns = tuple[Bytes, Integers, Integers]


def columns_of(words: Counts) -> Columns:
    """Counts as compiled code sees them."""
    return words.data, words.offsets, words.counts


def take(words: Counts, rows: Integers | Rows) -> Counts:
    """These rows, in this order."""
    rows = np.ascontiguousarray(rows, np.int32)
    offsets, counts = empty(len(rows) + 1, np.int64), empty(len(rows), np.int64)
    # A guess at the size. Long words, or rows that repeat, can outgrow it.
    data = empty(min(len(words.word_bytes), 64 * len(rows)) + PADDING, np.uint8)
    while not _take(columns_of(words), rows, (data, offsets, counts)):
        data = empty(4 * len(data), np.uint8)
    return Counts(data, offsets, counts)


def row_of(words: Counts, word: str) -> int:
    """One word's row, or -1, by a linear search."""
    return _row_of(words.data, words.offsets, np.frombuffer(bytearray(word.encode()), np.uint8))


def partition(words: Counts, parts: int) -> list[Counts]:
    """Share the words out among reducers, by a hash of each."""
    # Each part is followed by padding, and by a spare row for its last offset.
    data = empty(len(words.word_bytes) + parts * PADDING, np.uint8)
    offsets, counts = empty(len(words) + parts, np.int64), empty(len(words) + parts, np.int64)
    shares, ends = empty(len(words), np.int32), np.zeros((parts, 2), np.int64)
    _partition(columns_of(words), shares, ends, (data, offsets, counts))
    edges = pairwise([-1, *ends[:, 0].tolist()])
    return [Counts(data, offsets[gap + 1 : end + 1], counts[gap + 1 : end]) for gap, end in edges]


@compiled
def _take(words: Columns, rows: Rows, taken: Columns) -> bool:
    (source, edges, source_counts), (data, offsets, counts) = words, taken
    offsets[0] = end = 0
    for i in range(len(rows)):
        if i + 2 * _AHEAD < len(rows):
            prefetch(edges, rows[i + 2 * _AHEAD])
            prefetch(source_counts, rows[i + 2 * _AHEAD])
            prefetch(source, edges[U(rows[i + _AHEAD])])
        row = rows[i]
        start, length = edges[U(row)], edges[U(row + 1)] - edges[U(row)]
        if end + length + PADDING > len(data):
            return False
        offsets[i + 1] = end = copy_word(source, start, length, data, end)
        counts[i] = source_counts[U(row)]
    return True


@compiled
def _row_of(data: Bytes, offsets: Integers, word: Bytes) -> int:
    for row in range(len(offsets) - 1):
        if offsets[row + 1] - offsets[row] == len(word):
            same = 0
            while same < len(word) and data[offsets[row] + same] == word[same]:
                same += 1
            if same == len(word):
                return row
    return -1


@inlined
def stable_hash(text: Bytes, start: int, length: int, scratch: Integers) -> int:
    """32 bits that are the same in every task. It overwrites two integers of `scratch`."""
    write_key(text, start, length, _PARTITION_SEED, scratch, 0)
    return hash_of(scratch[0], scratch[1], _PARTITION_SEED)


@compiled
def _partition(words: Columns, shares: Rows, ends: Integers, parts: Columns) -> None:
    """`ends` has each part's rows and bytes: first how many, and then where the next one goes."""
    (source, edges, source_counts), (data, offsets, counts) = words, parts
    for i in range(len(shares)):
        length = edges[i + 1] - edges[i]
        digest = stable_hash(source, edges[i], length, counts)  # `counts` is still free.
        shares[i] = part = digest * len(ends) >> 32
        ends[U(part), 0], ends[U(part), 1] = ends[U(part), 0] + 1, ends[U(part), 1] + length
    row = at = 0
    for part in range(len(ends)):
        rows, size = ends[part, 0], ends[part, 1]
        ends[part, 0], ends[part, 1], offsets[row] = row, at, at
        row, at = row + rows + 1, at + size + PADDING
    for i in range(len(shares)):
        row, at = ends[U(shares[i]), 0], ends[U(shares[i]), 1]
        at = copy_word(source, edges[i], edges[i + 1] - edges[i], data, at)
        offsets[U(row + 1)], counts[U(row)] = at, source_counts[i]
        ends[U(shares[i]), 0], ends[U(shares[i]), 1] = row + 1, at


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
