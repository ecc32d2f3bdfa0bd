"""Which words each distinct run stands for."""

from typing import NamedTuple

import numpy as np

from mapreduce.counts import Integers, Rows
from mapreduce.kernel.loader.compiler import compiled
from mapreduce.kernel.memory import U, extended, grown
from mapreduce.kernel.table import Arrays
from mapreduce.settings import MIB

_UNREFINED, _NO_WORDS = -1, -2
_REFINED_TOGETHER = MIB
"""Bytes of runs refined by one call. The rule needs up to a hundred times their size."""


class Lists(NamedTuple):
    """A list of words for each of some runs: `rows[firsts[i]:firsts[i] + lengths[i]]`."""

    firsts: Integers
    lengths: Rows
    rows: Rows


class Readings:
    """Nearly every run is one word, so a run has one integer, which is then that word's number.

    For any other run it is `_NO_WORDS - at`, where `several[at]` says how many numbers follow.
    """

    def __init__(self) -> None:
        self._heads, self._several, self._used = np.empty(0, np.int32), np.zeros(1, np.int32), 1

    def claim(self, candidates: Rows, table: Arrays, runs: Rows) -> tuple[int, int, int]:
        """Fill `runs` with the next batch of candidates that have been seen but have no words yet.

        Say how many candidates that took, how many runs there are, and how many bytes they have.
        """
        self._heads = extended(self._heads, int(table.state[0]), _UNREFINED)
        return _claim(candidates, table, self._heads, runs)

    def note(self, runs: Rows, words: Lists) -> None:
        self._heads = extended(self._heads, int(runs.max(initial=0)) + 1, _UNREFINED)
        self._several = grown(self._several, self._used + 2 * len(words.rows), self._used)
        self._used = _note(runs, words, self._heads, self._several, self._used)

    def expand(self, runs: Rows) -> tuple[Rows, Rows]:
        """The words of these runs end to end, and for each word its run's place in `runs`."""
        room = len(runs) + len(runs) // 4
        while True:
            words, places = np.empty(room, np.int32), np.empty(room, np.int32)
            total = _expand(runs, self._heads, self._several, words, places)
            if total <= room:
                return words[:total], places[:total]
            room = total

    def hand_over(self, run_counts: Integers, word_counts: Integers) -> None:
        """Add each run's count to those of its words, and set it to 0."""
        _hand_over(run_counts, self._heads, self._several, word_counts)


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
            heads[U(runs[i])] = words.rows[U(first)] if length else _NO_WORDS
            continue
        heads[U(runs[i])], several[U(used)] = _NO_WORDS - used, length
        for j in range(length):
            several[U(used + 1 + j)] = words.rows[U(first + j)]
        used += 1 + length
    return used


@compiled
def _expand(runs: Rows, heads: Rows, several: Rows, words: Rows, places: Rows) -> int:
    """List the words of these runs as far as there is room, and say how many there are."""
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
def _hand_over(run_counts: Integers, heads: Rows, several: Rows, word_counts: Integers) -> None:
    for run in range(len(heads)):
        count, head, run_counts[run] = run_counts[run], heads[run], 0
        if head >= 0:
            word_counts[U(head)] += count
        elif count:
            at = _NO_WORDS - head
            for i in range(several[U(at)]):
                word_counts[U(several[U(at + 1 + i)])] += count
