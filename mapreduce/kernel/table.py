"""The hash table that numbers distinct byte strings. Runs, words and reducers all use it."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mapreduce.arrays import empty, grown
from mapreduce.counts import PADDING, Bytes, Counts, Integers, Rows
from mapreduce.kernel.hashing import Seed, hash_of, same_long_word, write_key
from mapreduce.kernel.loader.compiler import compiled, inlined
from mapreduce.kernel.machine import U, copy_word, prefetch

BATCH = 1024
"""Words looked up together, so that their cache misses overlap."""
ROW_BYTES = 48
"""What a row takes besides its bytes."""
_SLOTS_PER_ROW = 4
_CACHED_ROWS = 1 << 18
_CACHED_SLOTS = 1 << 17
"""A table with no more stays in the core's own cache, and gains nothing from prefetching."""
_HUGE_ROWS = 1 << 20
"""A table with more gets all the rows that its slots allow. Unused ones cost only addresses."""
_MOST_GROWTH = 6
"""The rest of a text is expected to bring at most this many times the rows so far."""


class Arrays(NamedTuple):
    """A table as compiled code sees it.

    Rows are dense and in order of first sight, which puts common words side by side in the cache.
    """

    slots: Rows
    """Open addressing. Each slot has -1 or a row's number, with more of its hash in the bits above.
    That tag spares a search the cache miss of looking at each other row on its way."""
    keys: Integers
    """Two for each row."""
    counts: Integers
    offsets: Integers
    data: Bytes
    state: Integers
    """The number of rows, the two seeds, and then space for one batch's keys."""


class HashTable:
    """Distinct byte strings, each with a row number and a count."""

    def __init__(self, rows: int = 0, word_bytes: int = 0) -> None:
        state = np.empty(3 + 2 * BATCH, np.int64)
        # A secret seed keeps crafted words from all wanting one slot.
        state[0], state[1:3] = 0, np.frombuffer(os.urandom(16), np.int64)
        self.arrays = Arrays(_NO_SLOTS, _NOTHING, _NOTHING, _ZERO, _NO_BYTES, state)
        self.reserve(rows + BATCH, word_bytes)

    def __len__(self) -> int:
        return int(self.arrays.state[0])

    @property
    def nbytes(self) -> int:
        rows = len(self)
        return ROW_BYTES * rows + int(self.arrays.offsets[rows])

    def contents(self) -> Counts:
        """The rows so far, without a copy."""
        rows, table = len(self), self.arrays
        return Counts(table.data, table.offsets[: rows + 1], table.counts[:rows])

    def clear(self) -> None:
        """Forget every row, but keep the memory."""
        self.arrays.state[0] = 0
        _fill_slots(self.arrays)

    def add(self, words: Counts) -> Rows:
        """Add words with their counts, and give the row of each."""
        return self._add(words.data, words.offsets, words.counts)

    def enter(self, data: Bytes, offsets: Integers) -> Rows:
        """Add words without counting them, and give the row of each."""
        return self._add(data, offsets, np.zeros(len(offsets) - 1, np.int64))

    def _add(self, text: Bytes, edges: Integers, counts: Integers) -> Rows:
        rows = empty(len(counts), np.int32)
        done, size = 0, 0
        while done < len(rows):
            self.reserve(BATCH, size)
            done, size = _add(self.arrays, text, edges, counts, done, rows)
        return rows

    def reserve_for_rest(self, share: float, more_rows: int, more_bytes: int) -> None:
        """Also reserve for the rest of a text, of which `share` is read.

        Growing is a full copy, which would add over a tenth to the count of a million words.
        """
        # A twentieth to spare keeps it from growing again for the last few rows.
        times, rows = min(max(1.05 / share - 1, 0), _MOST_GROWTH), len(self)
        size = int(self.arrays.offsets[rows])
        self.reserve(int(times * rows) + more_rows, int(times * size) + more_bytes)

    def reserve(self, more_rows: int, more_bytes: int) -> None:
        """Grow to hold this many new rows, with this many bytes among them."""
        table, used = self.arrays, len(self)
        end, rows = int(table.offsets[used]), len(table.counts)
        if used + more_rows > rows:
            rows = max(used + more_rows, 2 * rows)
            # Large tables fill half their slots: rare words gain less from an empty next slot.
            slots = 1 << (rows * (_SLOTS_PER_ROW if rows <= _CACHED_ROWS else 2) - 1).bit_length()
            if rows > _HUGE_ROWS:
                rows, more_bytes = slots // 2, more_bytes * (slots // 2 - used) // more_rows
            table = table._replace(
                slots=empty(slots, np.int32),
                keys=grown(table.keys, 2 * rows, 2 * used),
                counts=grown(table.counts, rows, used),
                offsets=grown(table.offsets, rows + 1, used + 1),
            )
            _fill_slots(table)
        if end + more_bytes + PADDING > len(table.data):
            size = end + max(more_bytes, 8 * more_rows) + PADDING
            table = table._replace(data=grown(table.data, size, end))
        self.arrays = table


_NO_SLOTS, _NO_BYTES = np.empty(0, np.int32), np.empty(0, np.uint8)
_NOTHING, _ZERO = np.empty(0, np.int64), np.zeros(1, np.int64)


@inlined
def _seed(table: Arrays) -> Seed:
    return table.state[1], table.state[2]


@compiled
def _fill_slots(table: Arrays) -> None:
    slots, keys, seed, mask = table.slots, table.keys, _seed(table), len(table.slots) - 1
    for slot in range(len(slots)):
        slots[slot] = -1
    for row in range(table.state[0]):
        ahead = min(row + 16, table.state[0] - 1)
        prefetch(slots, hash_of(keys[U(2 * ahead)], keys[U(2 * ahead + 1)], seed) & mask)
        digest = hash_of(keys[2 * row], keys[2 * row + 1], seed)
        slot = digest & mask
        while slots[U(slot)] >= 0:
            slot = (slot + 1) & mask
        slots[U(slot)] = row | digest & _tag_bits(slots)


@inlined
def has_capacity(table: Arrays, more_rows: int, more_bytes: int) -> bool:
    used = table.state[0]
    bytes_fit = table.offsets[used] + more_bytes + PADDING <= len(table.data)
    return bool(used + more_rows <= len(table.counts) and bytes_fit)


@compiled
def _add(
    table: Arrays, text: Bytes, edges: Integers, counts: Integers, done: int, rows: Rows
) -> tuple[int, int]:
    """Add words from `done` on until the table is full. Say how far, and the bytes wanted next."""
    while done < len(rows):
        end = min(done + BATCH, len(rows))
        size = edges[end] - edges[done]
        if not has_capacity(table, end - done, size):
            return done, size
        look_up(table, text, edges[done:], 1, rows[done:end])
        for i in range(done, end):
            table.counts[U(rows[U(i)])] += counts[U(i)]
        done = end
    return done, 0


@inlined
def look_up(table: Arrays, text: Bytes, edges: Integers | Rows, step: int, rows: Rows) -> None:
    """Fill `rows` with the row of each span, at most a batch, adding new ones with a count of 0.

    Each step is a loop of its own, so that it is vectorised or its cache misses overlap.
    """
    slots, keys, seed, mask = table.slots, table.keys, _seed(table), len(table.slots) - 1
    wanted = table.state[3:]
    for i in range(len(rows)):
        start = edges[U(i * step)]
        write_key(text, start, edges[U(i * step + 1)] - start, seed, wanted, 2 * i)
    for i in range(len(rows)):
        rows[i] = hash_of(wanted[2 * i], wanted[2 * i + 1], seed) & mask
    is_large = len(slots) > _CACHED_SLOTS
    for i in range(len(rows) if is_large else 0):
        prefetch(slots, rows[i])
    for i in range(len(rows)):
        rows[i] = row = slots[U(rows[i])] & ~_tag_bits(slots)
        if is_large:
            prefetch(keys, 2 * row)
            prefetch(table.counts, row)
    for i in range(len(rows)):
        row, low, high = rows[i], wanted[2 * i], wanted[2 * i + 1]
        if row | high < 0 or keys[U(2 * row)] != low or keys[U(2 * row + 1)] != high:
            rows[i] = _search(table, low, high, text, edges[U(i * step)], edges[U(i * step + 1)])


@inlined
def _search(table: Arrays, low: int, high: int, text: Bytes, start: int, end: int) -> int:
    """Find or add a word that is long, or not in its first slot."""
    slots, mask = table.slots, len(table.slots) - 1
    digest = hash_of(low, high, _seed(table))
    slot, tag = digest & mask, digest & _tag_bits(slots)
    while slots[U(slot)] >= 0:
        row: int = slots[U(slot)] ^ tag
        if row <= mask and _holds(table, row, low, high, text, start):
            return row
        slot = (slot + 1) & mask
    row = _new_row(table, low, high, text, start, end - start)
    slots[U(slot)] = row | tag
    return row


@inlined
def _tag_bits(slots: Rows) -> int:
    return 0x7FFFFFFF & -len(slots)


@inlined
def _holds(table: Arrays, row: int, low: int, high: int, text: Bytes, start: int) -> bool:
    if table.keys[U(2 * row)] != low or table.keys[U(2 * row + 1)] != high:
        return False
    return high >= 0 or same_long_word(text, start, table.data, table.offsets[U(row)], -high)


@inlined
def _new_row(table: Arrays, low: int, high: int, text: Bytes, start: int, length: int) -> int:
    row: int = table.state[0]
    table.state[0] = row + 1
    table.keys[U(2 * row)], table.keys[U(2 * row + 1)] = low, high
    table.counts[U(row)] = 0
    table.offsets[U(row + 1)] = copy_word(text, start, length, table.data, table.offsets[U(row)])
    return row


def summed(lists: Sequence[Counts]) -> tuple[Counts, list[Rows]]:
    """Each word once, with the sum of its counts; and the rows that each list's words got."""
    # A table that has to grow copies itself, and rows that stay unused cost little.
    table = HashTable(sum(map(len, lists)), sum(len(words.word_bytes) for words in lists))
    rows = [table.add(words) for words in lists]
    return table.contents(), rows
