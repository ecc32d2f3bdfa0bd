"""The words among a table's rows, and which of them each run stands for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mapreduce.arrays import empty, extended, grown
from mapreduce.counts import Counts, Integers, Rows
from mapreduce.kernel.columns import take
from mapreduce.kernel.loader.compiler import compiled
from mapreduce.kernel.machine import U
from mapreduce.kernel.table import ROW_BYTES, Arrays, HashTable
from mapreduce.settings import MIB

_NO_WORD = -1
_UNREFINED, _NO_WORDS = -1, -2
_REFINED_TOGETHER = 2 * MIB
"""Bytes of runs refined by one call."""


class Vocabulary:
    """Words and their counts. Most runs are words as they stand, so both share one table.

    A word keeps its number when the table's other rows are dropped.
    """

    def __init__(self, table: HashTable) -> None:
        self._table = table
        self._numbers = self._rows = np.empty(0, np.int32)
        """Each row's number as a word, and each word's row."""
        self.counts = np.empty(0, np.int64)
        self._size = self._word_bytes = 0

    def __len__(self) -> int:
        return self._size

    @property
    def nbytes(self) -> int:
        """The words' part of the table's size."""
        return ROW_BYTES * self._size + self._word_bytes

    def contents(self, first: int = 0) -> Counts:
        words = take(self._table.contents(), self._rows[first : self._size])
        return Counts(words.data, words.offsets, self.counts[first : self._size])

    def add(self, words: Counts) -> Rows:
        """Each word's number. Their counts are not added."""
        return self.number(self._table.enter(words.data, words.offsets))

    def number(self, rows: Rows) -> Rows:
        """Replace rows of the table by their numbers as words, and give the array back."""
        self._numbers = extended(self._numbers, len(self._table), _NO_WORD)
        self._rows = grown(self._rows, self._size + len(rows), self._size)
        self.counts = grown(self.counts, self._size + len(rows), self._size)
        known = (self._numbers, self._rows, self.counts, self._size)
        self._size, more_bytes = _number(rows, self._table.arrays.offsets, *known)
        self._word_bytes += more_bytes
        return rows

    def drop_other_rows(self) -> None:
        words = self.contents()
        self._table.clear()
        self._rows = self._table.enter(words.data, words.offsets)
        self._numbers = self._rows.copy()


@compiled
def _number(
    rows: Rows, offsets: Integers, numbers: Rows, word_rows: Rows, counts: Integers, size: int
) -> tuple[int, int]:
    more_bytes = 0
    for i in range(len(rows)):
        row = U(rows[i])
        if numbers[row] == _NO_WORD:
            numbers[row], word_rows[U(size)], counts[U(size)] = size, row, 0
            size, more_bytes = size + 1, more_bytes + offsets[row + U(1)] - offsets[row]
        rows[i] = numbers[row]
    return size, more_bytes


class Lists(NamedTuple):
    """A list of words for each of some runs: `rows[firsts[i]:firsts[i] + lengths[i]]`."""

    firsts: Integers
    lengths: Rows
    rows: Rows


class Readings:
    """Which words each distinct run stands for, as one integer for each run.

    Nearly every run is one word, and then that is the word's number. For any other run it is
    `_NO_WORDS - at`, where `several[at]` says how many numbers follow in that array.
    """

    def __init__(self) -> None:
        self._heads, self._several, self._used = np.empty(0, np.int32), np.zeros(1, np.int32), 1

    def claim(self, candidates: Rows, table: HashTable) -> Iterator[tuple[Rows, int]]:
        """Batches of the candidates that have been seen but have no words yet, and their bytes."""
        self._heads = extended(self._heads, len(table), _UNREFINED)
        runs = empty(len(candidates), np.int32)
        while len(candidates):
            done, found, size = _claim(candidates, table.arrays, self._heads, runs)
            if found:
                yield runs[:found], size
            candidates = candidates[done:]

    def note(self, runs: Rows, words: Lists) -> None:
        self._heads = extended(self._heads, int(runs.max(initial=0)) + 1, _UNREFINED)
        self._several = grown(self._several, self._used + 2 * len(words.rows), self._used)
        self._used = _note(runs, words, self._heads, self._several, self._used)

    def expand(self, runs: Rows) -> tuple[Rows, Rows]:
        """The words of these runs end to end, and for each word its run's place in `runs`."""
        capacity = len(runs) + len(runs) // 4
        while True:
            words, places = empty(capacity, np.int32), empty(capacity, np.int32)
            total = _expand(runs, self._heads, self._several, words, places)
            if total <= capacity:
                return words[:total], places[:total]
            capacity = total

    def flush(self, run_counts: Integers, word_counts: Integers) -> None:
        """Add each run's count to those of its words, and set it to 0."""
        _flush(run_counts, self._heads, self._several, word_counts)


@compiled
def _claim(candidates: Rows, table: Arrays, heads: Rows, runs: Rows) -> tuple[int, int, int]:
    done = found = size = 0
    while done < len(candidates) and size < _REFINED_TOGETHER:
        row, done = candidates[U(done)], done + 1
        if heads[U(row)] == _UNREFINED and table.counts[U(row)]:
            heads[U(row)], runs[U(found)], found = _NO_WORDS, row, found + 1
            size += table.offsets[U(row + 1)] - table.offsets[U(row)]
    return done, found, size


@compiled
def _note(runs: Rows, words: Lists, heads: Rows, several: Rows, used: int) -> int:
    for i in range(len(runs)):
        first, length = words.firsts[i], words.lengths[i]
        if length < 2:
            heads[U(runs[i])] = words.rows[U(first)] if length > 0 else _NO_WORDS
            continue
        heads[U(runs[i])], several[U(used)] = _NO_WORDS - used, length
        for j in range(length):
            several[U(used + 1 + j)] = words.rows[U(first + j)]
        used += 1 + length
    return used


@compiled
def _expand(runs: Rows, heads: Rows, several: Rows, words: Rows, places: Rows) -> int:
    """List the words of these runs as far as they fit, and say how many there are."""
    total = 0
    for place in range(len(runs)):
        head = heads[U(runs[place])]
        if head >= 0:
            if total < len(words):
                words[U(total)], places[U(total)] = head, place
            total += 1
            continue
        at = _NO_WORDS - head
        for i in range(min(several[U(at)], len(words) - total)):
            words[U(total + i)], places[U(total + i)] = several[U(at + 1 + i)], place
        total += several[U(at)]
    return total


@compiled
def _flush(run_counts: Integers, heads: Rows, several: Rows, word_counts: Integers) -> None:
    for run in range(len(heads)):
        count, head, run_counts[run] = run_counts[run], heads[run], 0
        if head >= 0:
            word_counts[U(head)] += count
        elif count:
            at = _NO_WORDS - head
            for i in range(several[U(at)]):
                word_counts[U(several[U(at + 1 + i)])] += count
