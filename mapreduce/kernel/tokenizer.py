"""Takes one split's text a chunk at a time, and keeps its words with their counts."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mapreduce.counts import Bytes, Counts, Integers, Rows
from mapreduce.kernel import scan
from mapreduce.kernel.compiler import compiled
from mapreduce.kernel.memory import U, grown
from mapreduce.kernel.refine import Flaws, Lists, refine
from mapreduce.kernel.table import BATCH, Table
from mapreduce.options import WordOptions
from mapreduce.settings import MIB

CACHE_BYTES = 12 * MIB
"""A larger cache of runs saves less refining than it costs in cache misses and page faults."""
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

    def __init__(self, options: WordOptions, size: int, cache_bytes: int = CACHE_BYTES) -> None:
        self._options, self._cuts = options, _cuts_under(options)
        self._cache_bytes = min(cache_bytes, CACHE_BYTES)
        # Heaps' law, roughly, and a block's worth to spare.
        expected = min(int(size**0.7), 1 << 14)
        self._runs = Table(expected + scan.BLOCK // 2)
        self._blanked = np.empty(0, np.uint8)
        self._edges = np.empty(scan.BLOCK + 32, np.int64)
        self._rows, self._starts = np.empty(BATCH, np.int32), _NO_ROWS
        self.words = Table(expected)
        self.undecodable = self.too_long = 0
        """Totals of the runs that have been settled."""
        self._forget_runs()

    def count(self, chunk: Chunk) -> None:
        """Count a chunk's words, which is all that a split of one document needs."""
        self._scan(chunk, _NO_ROWS)
        # Refining can be the slow part, as in Chinese, and must keep pace with the progress bar.
        if len(self._runs.contents()[self._refined :].word_bytes) > 8 * MIB:
            self._refine_new_runs()

    def read(self, chunk: Chunk) -> Sequence:
        """Count a chunk's words, and list them. The list is good until the next chunk."""
        self._rows = grown(self._rows, chunk.size // 2 + BATCH, 0)
        self._starts = grown(self._starts, chunk.size // 2 + BATCH, 0)
        seen = self._scan(chunk, self._starts)
        self._refine_new_runs()
        words, runs = self._lists.expand(self._rows[:seen])
        return Sequence(words, runs, self._starts[:seen], self._rows[:seen])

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
        _credit(counts, *self._lists, self.words.arrays.counts)
        for row, (undecodable, too_long) in self._flaws.items():
            self.undecodable += undecodable * int(counts[row])
            self.too_long += too_long * int(counts[row])
        counts[:] = 0
        return self.words.contents()

    def _forget_runs(self) -> None:
        self._lists = Lists(_NO_INTEGERS, _NO_ROWS, _NO_ROWS)
        self._refined = self._listed = 0
        self._flaws: Flaws = {}

    def _scan(self, chunk: Chunk, starts: Rows) -> int:
        if self._runs.nbytes > self._cache_bytes:
            self.settle()
            self._runs.clear()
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
        firsts, lengths, rows = self._lists
        firsts = grown(firsts, len(runs), self._refined)
        lengths = grown(lengths, len(runs), self._refined)
        self.words.reserve(len(runs) - self._refined, len(runs[self._refined :].word_bytes))
        while (start := self._refined) < len(runs):
            end = min(start + _REFINED_TOGETHER, len(runs))
            new, flaws = refine(runs[start:end], self._options, self.words)
            firsts[start:end], lengths[start:end] = new.firsts + self._listed, new.lengths
            rows = grown(rows, self._listed + len(new.rows), self._listed)
            rows[self._listed : self._listed + len(new.rows)] = new.rows
            self._flaws |= {start + run: flaw for run, flaw in flaws.items()}
            self._refined, self._listed = end, self._listed + len(new.rows)
        self._lists = Lists(firsts, lengths, rows)


@compiled
def _credit(
    run_counts: Integers, firsts: Integers, lengths: Rows, word_rows: Rows, word_counts: Integers
) -> None:
    for run in range(len(run_counts)):
        for i in range(lengths[run]):
            word_counts[U(word_rows[U(firsts[run] + i)])] += run_counts[run]
