"""Takes one split's text a chunk at a time, and keeps its words with their counts."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mapreduce.counts import Bytes, Counts, Integers, Rows
from mapreduce.kernel import scan
from mapreduce.kernel.compiler import compiled
from mapreduce.kernel.memory import U, grown
from mapreduce.kernel.refine import refine
from mapreduce.kernel.table import BATCH, Table
from mapreduce.options import WordOptions
from mapreduce.settings import MIB

_REFINED_TOGETHER = 1 << 15
"""Runs refined by one call, so that the buffers for their words stay small."""
_cuts_under = lru_cache(maxsize=16)(scan.Cuts.under)
_NO_ROWS, _NO_INTEGERS = np.empty(0, np.int32), np.empty(0, np.int64)


class Chunk(NamedTuple):
    """Text that starts and ends at a cut: `buffer[1:size + 1]`, with line feeds around it.

    There is one line feed before it, and `scan.MARGIN` after it.
    """

    buffer: Bytes
    size: int


class Sequence(NamedTuple):
    """The words of one chunk in the order of the text."""

    words: Rows
    """Each word's row in the tokenizer's words."""
    runs: Rows
    """For each word, which of the chunk's runs it is from."""
    run_starts: Rows
    run_rows: Rows


class Tokenizer:
    """Counts runs, and turns each distinct run into words only once.

    Distinct runs can far outnumber words, as lines of Chinese do, so they are only a cache:
    past `cache_bytes` their counts go to their words and they are forgotten.
    """

    def __init__(self, options: WordOptions, size: int, cache_bytes: int = 64 * MIB) -> None:
        self._options, self._cuts, self._cache_bytes = options, _cuts_under(options), cache_bytes
        self._expected_runs = min(size // 16, 1 << 14)
        self._blanked = np.empty(0, np.uint8)
        self._edges = np.empty(scan.BLOCK + 32, np.int64)
        self._rows, self._starts = np.empty(BATCH, np.int32), _NO_ROWS
        self.words = Table(self._expected_runs)
        self.undecodable = self.too_long = 0
        """Totals of the runs that have been settled."""
        self._forget_runs()

    def count(self, chunk: Chunk) -> None:
        """Count a chunk's words, which is all that a split of one document needs."""
        self._scan(chunk, _NO_ROWS)

    def read(self, chunk: Chunk) -> Sequence:
        """Count a chunk's words, and list them. The list is good until the next chunk."""
        self._rows = grown(self._rows, chunk.size // 2 + BATCH, 0)
        self._starts = grown(self._starts, chunk.size // 2 + BATCH, 0)
        seen = self._scan(chunk, self._starts)
        self._refine_new_runs()
        rows, room = self._rows[:seen], seen + seen // 4
        while True:
            words, runs = np.empty(room, np.int32), np.empty(room, np.int32)
            total = _expand(rows, self._firsts, self._lengths, self._word_rows, words, runs)
            if total <= room:
                return Sequence(words[:total], runs[:total], self._starts[:seen], rows)
            room = total

    def run_ends(self, sequence: Sequence, runs: Rows) -> Integers:
        offsets, rows = self._runs.arrays.offsets, sequence.run_rows[runs]
        ends: Integers = sequence.run_starts[runs] + offsets[rows + 1] - offsets[rows]
        return ends

    def flaws(self, sequence: Sequence) -> tuple[Rows, Integers]:
        """Where the chunk's flawed runs start, and their undecodable bytes and too long words."""
        if not self._flaws:
            return _NO_ROWS, _NO_INTEGERS.reshape(0, 2)
        flawed = np.flatnonzero(np.isin(sequence.run_rows, list(self._flaws)))
        amounts = [self._flaws[row] for row in sequence.run_rows[flawed].tolist()]
        return sequence.run_starts[flawed], np.array(amounts, np.int64).reshape(-1, 2)

    def settle(self) -> Counts:
        """Hand the runs' counts to their words, and give the words so far."""
        self._refine_new_runs()
        counts = self._runs.contents().counts
        _credit(counts, self._firsts, self._lengths, self._word_rows, self.words.arrays.counts)
        for row, (undecodable, too_long) in self._flaws.items():
            self.undecodable += undecodable * int(counts[row])
            self.too_long += too_long * int(counts[row])
        counts[:] = 0
        return self.words.contents()

    def _forget_runs(self) -> None:
        self._runs = Table(self._expected_runs)
        self._firsts, self._lengths, self._word_rows = _NO_INTEGERS, _NO_ROWS, _NO_ROWS
        self._refined = self._listed = 0
        self._flaws: dict[int, tuple[int, int]] = {}

    def _scan(self, chunk: Chunk, starts: Rows) -> int:
        if self._runs.nbytes > self._cache_bytes:
            self.settle()
            self._forget_runs()
        self._blanked = grown(self._blanked, chunk.size + scan.MARGIN, 0)
        at = seen = 0
        while at <= chunk.size:
            self._runs.reserve(scan.BLOCK // 2 + 1, chunk.size + scan.MARGIN)
            work = (self._blanked, self._edges, self._runs.arrays, self._rows, starts)
            at, seen = scan.scan(chunk.buffer, chunk.size, at, self._cuts, *work, seen)
        return seen

    def _refine_new_runs(self) -> None:
        runs = self._runs.contents()
        self._firsts = grown(self._firsts, len(runs), self._refined)
        self._lengths = grown(self._lengths, len(runs), self._refined)
        while (start := self._refined) < len(runs):
            end = min(start + _REFINED_TOGETHER, len(runs))
            found = refine(runs[start:end], self._options)
            unseen = np.zeros(len(found.offsets) - 1, np.int64)
            rows = self.words.add_spans(found.data, found.offsets, 1, unseen)
            self._word_rows = grown(self._word_rows, self._listed + len(rows), self._listed)
            self._word_rows[self._listed : self._listed + len(rows)] = rows
            self._firsts[start:end] = found.firsts + self._listed
            self._lengths[start:end] = found.lengths
            self._flaws |= {start + run: flaw for run, flaw in found.flaws.items()}
            self._refined, self._listed = end, self._listed + len(rows)


@compiled
def _credit(
    run_counts: Integers, firsts: Integers, lengths: Rows, word_rows: Rows, word_counts: Integers
) -> None:
    for run in range(len(run_counts)):
        for i in range(lengths[run]):
            word_counts[U(word_rows[U(firsts[run] + i)])] += run_counts[run]


@compiled
def _expand(
    rows: Rows, firsts: Integers, lengths: Rows, word_rows: Rows, words: Rows, runs: Rows
) -> int:
    """List the words of these runs as far as there is room, and say how many there are."""
    total = 0
    for run in range(len(rows)):
        first, length = firsts[U(rows[run])], lengths[U(rows[run])]
        if total + length <= len(words):
            if length == 1:
                words[U(total)], runs[U(total)] = word_rows[U(first)], run
            else:
                for i in range(length):
                    words[U(total + i)], runs[U(total + i)] = word_rows[U(first + i)], run
        total += length
    return total
