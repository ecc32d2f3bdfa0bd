"""Takes one split's text a chunk at a time, and keeps its words with their counts."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mapreduce.arrays import empty, grown
from mapreduce.counts import Bytes, Integers, Rows
from mapreduce.kernel import scan
from mapreduce.kernel.refine import Flaws, Refiner
from mapreduce.kernel.table import BATCH, HashTable
from mapreduce.kernel.vocabulary import Readings, Vocabulary
from mapreduce.options import WordOptions
from mapreduce.settings import MIB

CACHE_BYTES = 12 * MIB
"""More runs than this save less refining than they cost in cache misses and page faults."""
_LIST_BYTES = 24
"""What a row takes outside the table: its reading, its number and its count as a word."""
_scan_options_under = lru_cache(maxsize=16)(scan.ScanOptions.under)
_NO_ROWS, _NO_INTEGERS = np.empty(0, np.int32), np.empty(0, np.int64)


class PaddedText(NamedTuple):
    """Text that starts and ends at a cut: `buffer[1:size + 1]`, with line feeds around it.

    There is one line feed before it, and `scan.MARGIN` after it.
    """

    buffer: Bytes
    size: int


class Sequence(NamedTuple):
    """The words of one chunk in the order of the text."""

    words: Rows
    """Each word's number in the tokenizer's vocabulary."""
    runs: Rows
    """For each word, which of the chunk's runs it is from."""
    run_starts: Rows
    run_rows: Rows


class Tokenizer:
    """Counts runs, and turns each distinct run into words only once.

    Distinct runs can far outnumber words, as lines of Chinese do, so they are only a cache. Once
    they outweigh both `cache_bytes` and the words, they pass their counts on and are forgotten.
    """

    def __init__(self, options: WordOptions, size: int, cache_bytes: int = CACHE_BYTES) -> None:
        self.options, self._scan_options = options, _scan_options_under(options)
        self._cache_bytes = min(cache_bytes, CACHE_BYTES)
        # Heaps' law, roughly, and a block's worth to spare.
        self._table = HashTable(
            min(int(size**0.7), 1 << 14) + scan.BLOCK // 2, min(size, MIB) + scan.BLOCK
        )
        self._size, self._scanned = size, 0
        self._blanked = np.empty(16 * scan.BLOCK, np.uint8)
        self._edges = np.empty(scan.BLOCK + 32, np.int32)
        self._rows, self._starts = np.empty(BATCH, np.int32), _NO_ROWS
        self.words = Vocabulary(self._table)
        self._refiner = Refiner(self._table, self.words, options)
        self.undecodable = self.too_long = 0
        """Totals of the runs that have been flushed."""
        self._forget_runs()

    @property
    def nbytes(self) -> int:
        return self._table.nbytes + _LIST_BYTES * len(self._table)

    def share_read(self, more: int = 0) -> float:
        """About how much of the split has been read, once so many more bytes have."""
        return (self._scanned + more + 1) / (self._size + 1)

    def count(self, chunk: PaddedText) -> None:
        """Count a chunk's words, which is all that a split of one document needs."""
        self._scan(chunk, _NO_ROWS)

    def read(self, chunk: PaddedText) -> Sequence:
        """Count a chunk's words, and list them. The list is good until the next chunk."""
        self._rows = grown(self._rows, chunk.size // 2 + BATCH, 0)
        self._starts = grown(self._starts, chunk.size // 2 + BATCH, 0)
        seen = self._scan(chunk, self._starts)
        # Either list has all the new runs, and the table's is often much the shorter.
        every = len(self._table)
        self._refine(self._rows[:seen] if seen < every else np.arange(every, dtype=np.int32))
        words, runs = self._readings.expand(self._rows[:seen])
        return Sequence(words, runs, self._starts[:seen], self._rows[:seen])

    def run_ends(self, sequence: Sequence, runs: Rows) -> Integers:
        offsets, rows = self._table.arrays.offsets, sequence.run_rows[runs]
        ends: Integers = sequence.run_starts[runs] + offsets[rows + 1] - offsets[rows]
        return ends

    def flaws(self, sequence: Sequence) -> tuple[Rows, Integers]:
        """Where the chunk's flawed runs start, and their undecodable bytes and too long words."""
        if not self._flaws:
            return _NO_ROWS, _NO_INTEGERS.reshape(0, 2)
        flawed = np.flatnonzero(np.isin(sequence.run_rows, list(self._flaws)))
        amounts = [self._flaws[row] for row in sequence.run_rows[flawed].tolist()]
        return sequence.run_starts[flawed], np.array(amounts, np.int64).reshape(-1, 2)

    def flush(self) -> Vocabulary:
        """Add the runs' counts to their words', and give the words so far."""
        self._refine(np.arange(len(self._table), dtype=np.int32))
        counts = self._table.arrays.counts
        for row, (undecodable, too_long) in self._flaws.items():
            self.undecodable += undecodable * int(counts[row])
            self.too_long += too_long * int(counts[row])
        self._readings.flush(counts, self.words.counts)
        return self.words

    def _forget_runs(self) -> None:
        self._readings = Readings()
        self._flaws: Flaws = {}
        self._pruned_rows, self._pruned_bytes = len(self._table), self._table.nbytes

    def _scan(self, chunk: PaddedText, starts: Rows) -> int:
        if self._table.nbytes > self._pruned_bytes + self._cache_bytes and self._has_many_others():
            self._prune()
        at = seen = 0
        while True:
            work, start = (self._blanked, self._edges, self._table.arrays, self._rows, starts), at
            at, seen = scan.scan(chunk.buffer, chunk.size, at, self._scan_options, *work, seen)
            if at > chunk.size:
                self._scanned += chunk.size
                return seen
            if at == start:  # The next run may be too long for it.
                self._blanked = empty(2 * len(self._blanked), np.uint8)
            self._table.reserve_for_rest(self.share_read(at), scan.BLOCK, len(self._blanked))

    def _prune(self) -> None:
        """Find out which of the new runs are words, and forget the others if they are too many."""
        self._refine(np.arange(self._pruned_rows, len(self._table), dtype=np.int32))
        self._pruned_rows, self._pruned_bytes = len(self._table), self._table.nbytes
        if self._has_many_others():
            self.flush().drop_other_rows()
            self._forget_runs()

    def _has_many_others(self) -> bool:
        """Whether the rows that are not known to be words outweigh both the cache and the words."""
        return self._table.nbytes - self.words.nbytes > max(self._cache_bytes, self.words.nbytes)

    def _refine(self, candidates: Rows) -> None:
        self._flaws |= self._refiner.refine(candidates, self._readings)
