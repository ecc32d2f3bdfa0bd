"""Counts phrases as short lists of word numbers, and spells out only the distinct ones."""

import numpy as np

from mapreduce.arrays import empty
from mapreduce.counts import PADDING, Bytes, Counts, Integers, Rows
from mapreduce.kernel.loader.compiler import compiled
from mapreduce.kernel.machine import U, copy_word
from mapreduce.kernel.table import BATCH, Arrays, HashTable, has_capacity, look_up


class Phrases:
    """The phrases of `length` words that one map task has seen."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._table, self._spelled_bytes = HashTable(), 0

    @property
    def nbytes(self) -> int:
        """What the table takes now, and its spelling later."""
        return self._table.nbytes + self._spelled_bytes

    def add(self, words: Rows, firsts: Integers, share: float = 1, width: int = 8) -> Rows:
        """Count the phrase that starts at each of `firsts`, and give its row.

        `share` is how much of the task's text has been read, and `width` the bytes of a word.
        """
        numbers = np.concatenate([words.view(np.uint8), np.zeros(PADDING, np.uint8)])
        size, edges = words.itemsize * self._length, np.empty(2 * BATCH, np.int64)
        rows, done, before = empty(len(firsts), np.int32), 0, len(self._table)
        while True:
            done = _count(self._table.arrays, numbers, size, firsts, done, edges, rows)
            if done == len(rows):
                self._spelled_bytes += (len(self._table) - before) * self._length * width
                return rows
            self._table.reserve_for_rest(share, BATCH, BATCH * size)

    def spelled(self, words: Counts) -> Counts:
        """Each row's words, joined by one space."""
        phrases = self._table.contents()
        numbers = phrases.word_bytes.view(np.int32)
        size = _spelled_size(numbers, np.diff(words.offsets).astype(np.int32))
        data, offsets = empty(size + PADDING, np.uint8), empty(len(phrases) + 1, np.int64)
        _spell(numbers, self._length, words.data, words.offsets, data, offsets)
        return Counts(data, offsets, phrases.counts)


@compiled
def _count(
    table: Arrays,
    numbers: Bytes,
    size: int,
    firsts: Integers,
    done: int,
    edges: Integers,
    rows: Rows,
) -> int:
    """Count the phrases of `size` bytes from `done` on until the table is full. Say how far.

    Gathering them with NumPy for `HashTable.add` would add about 15% to a count of phrases.
    """
    while done < len(rows) and has_capacity(table, BATCH, BATCH * size):
        batch = rows[done : done + BATCH]
        for i in range(len(batch)):
            start = rows.itemsize * firsts[U(done + i)]
            edges[2 * i], edges[2 * i + 1] = start, start + size
        look_up(table, numbers, edges, 2, batch)
        for i in range(len(batch)):
            table.counts[U(batch[i])] += 1
        done += len(batch)
    return done


@compiled
def _spelled_size(numbers: Rows, sizes: Rows) -> int:
    size = len(numbers)
    for word in numbers:
        size += sizes[U(word)]
    return size


@compiled
def _spell(
    numbers: Rows, length: int, words: Bytes, edges: Integers, data: Bytes, offsets: Integers
) -> None:
    offsets[0] = end = 0
    for phrase in range(len(offsets) - 1):
        for i in range(length):
            word = numbers[U(phrase * length + i)]
            end = copy_word(words, edges[U(word)], edges[U(word + 1)] - edges[U(word)], data, end)
            data[U(end)] = 32
            end += 1
        offsets[phrase + 1] = end = end - 1
