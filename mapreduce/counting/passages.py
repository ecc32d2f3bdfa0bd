"""A split's words in the order of the text, for whatever needs more than their counts."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Integers, Rows
from mapreduce.engine.job import Chunk
from mapreduce.kernel import tokenizer
from mapreduce.kernel.tokenizer import Tokenizer
from mapreduce.settings import MIB


def cache_bytes_for(threads: int) -> int:
    """How much memory each of so many tasks may spend on remembering runs."""
    return max(8 * MIB, 128 * MIB // threads)


def text_of(chunk: Chunk) -> tokenizer.Chunk:
    """A chunk as the kernel takes it."""
    return tokenizer.Chunk(np.frombuffer(chunk.buffer, np.uint8), chunk.size)


class Passage:
    """The words of one chunk, after the last few words of the same record before it.

    Carrying words over lets a phrase cross from chunk to chunk, and from split to split. It
    belongs to the passage in which it ends. A passage is good until the next is read.
    """

    def __init__(self, tokenizer: Tokenizer, chunk: Chunk, carried: "Carried") -> None:
        self._tokenizer, self.chunk, self._carried = tokenizer, chunk, carried
        self.sequence = tokenizer.read(text_of(chunk))
        self._new = len(carried.words)
        self.words = self.sequence.words
        if self._new:
            self.words = np.concatenate([carried.words, self.words])
        runs = np.searchsorted(self.sequence.run_starts, chunk.ends[:-1].astype(np.int32))
        edges = np.searchsorted(self.sequence.runs, runs.astype(np.int32))
        self.record_words = np.diff(np.concatenate([[0], edges, [len(self.sequence.words)]]))
        """How many words each of the chunk's records has in it."""

    @cached_property
    def records(self) -> Rows:
        """Which of the chunk's records each word is in."""
        sizes = self.record_words.copy()
        sizes[0] += self._new
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    def owns(self, first: Integers, last: Integers) -> NDArray[np.bool_]:
        """Which stretches of words, from `first` to `last`, are this passage's to count."""
        owned = (first >= 0) & (last >= self._new) & (last < len(self.words))
        owned[owned] = self.records[first[owned]] == self.records[last[owned]]
        return owned

    def phrase_starts(self, length: int) -> Integers:
        """Where the phrases start that are this passage's, given `length - 1` carried words."""
        count = max(len(self.words) - length + 1, 0)
        return np.flatnonzero(self.records[:count] == self.records[length - 1 :][:count])

    def places(self, words: Integers) -> Integers:
        """For each of these words, in ascending order: its run's start and end in its record, and
        how many words of the run come before it."""
        new, chunk = words[words >= self._new] - self._new, self.chunk
        runs = self.sequence.runs[new]
        starts = self.sequence.run_starts[runs]
        bases = np.concatenate([[-chunk.offset], chunk.ends])[
            chunk.ends.searchsorted(starts, "right")
        ]
        ends = self._tokenizer.run_ends(self.sequence, runs)
        before = new - np.searchsorted(self.sequence.runs, runs)
        places = np.column_stack([starts - bases, ends - bases, before])
        return np.concatenate([self._carried.places[words[words < self._new]], places])

    def carried(self, count: int) -> "Carried":
        """Up to so many last words, if their record goes on."""
        if not count or self.chunk.ends[-1] <= self.chunk.size:
            return Carried()
        in_record = self.record_words[-1] + self._new * (len(self.record_words) == 1)
        last = np.arange(len(self.words) - min(count, in_record), len(self.words))
        return Carried(self.words[last], self.places(last))


class Carried:
    """The last words of a passage, with their places."""

    def __init__(self, words: Rows | None = None, places: Integers | None = None) -> None:
        self.words = np.empty(0, np.int32) if words is None else words
        self.places = np.empty((0, 3), np.int64) if places is None else places
