"""A split's words in the order of the text, for whatever needs more than their counts."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Integers, Rows
from mapreduce.engine.job import Chunk
from mapreduce.kernel import matching, tokenizer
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
        self.first_new = len(carried.words)
        self.words = self.sequence.words
        if self.first_new:
            self.words = np.concatenate([carried.words, self.words])
        runs = np.searchsorted(self.sequence.run_starts, chunk.ends[:-1].astype(np.int32))
        edges = np.searchsorted(self.sequence.runs, runs.astype(np.int32))
        self.record_words = np.diff(np.concatenate([[0], edges, [len(self.sequence.words)]]))
        """How many words each of the chunk's records has in it."""

    @property
    def record_ends(self) -> Integers:
        """Where each record's words end."""
        return np.asarray(self.record_words.cumsum() + self.first_new)

    @cached_property
    def records(self) -> Rows:
        """Which of the chunk's records each word is in."""
        sizes = self.record_words.copy()
        sizes[0] += self.first_new
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    def owns(self, first: Integers, last: Integers) -> NDArray[np.bool_]:
        """Which stretches of words, from `first` to `last`, are this passage's to count."""
        owned = (first >= 0) & (last >= self.first_new) & (last < len(self.words))
        owned[owned] = self.records[first[owned]] == self.records[last[owned]]
        return owned

    def phrase_starts(self, length: int) -> Integers:
        """Where the phrases start that are this passage's, given `length - 1` carried words."""
        count = max(len(self.words) - length + 1, 0)
        return np.flatnonzero(self.records[:count] == self.records[length - 1 :][:count])

    def places(self, words: Integers) -> Integers:
        """For each of these words, in ascending order: its record, its run's start and end in
        that, and how many words of the run come before it."""
        old = int(words.searchsorted(self.first_new))
        new, places = words[old:] - self.first_new, np.empty((len(words), 4), np.int64)
        runs, starts, chunk = self.sequence.runs, self.sequence.run_starts, self.chunk
        places[:old] = self._carried.places[words[:old]]
        places[old:, 2] = self._tokenizer.run_ends(self.sequence, runs[new])
        matching.locate(new, runs, starts, chunk.ends, chunk.offset, places[old:])
        return places

    def carried(self, count: int) -> "Carried":
        """Up to so many last words, if their record goes on."""
        if not count or self.chunk.ends[-1] <= self.chunk.size:
            return Carried()
        in_record = self.record_words[-1] + self.first_new * (len(self.record_words) == 1)
        last = np.arange(len(self.words) - min(count, in_record), len(self.words))
        places = self.places(last)
        places[:, 0] = 0  # It is the next chunk's first record.
        return Carried(self.words[last], places)


class Carried:
    """The last words of a passage, with their places."""

    def __init__(self, words: Rows | None = None, places: Integers | None = None) -> None:
        self.words = np.empty(0, np.int32) if words is None else words
        self.places = np.empty((0, 4), np.int64) if places is None else places
