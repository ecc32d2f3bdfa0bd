"""A split's words in the order of the text, for whatever needs more than their counts."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from mapreduce.counting.sentences import ends_after_line, sentence_ends
from mapreduce.counts import Integers, Rows
from mapreduce.engine.job import Chunk
from mapreduce.kernel import matching, tokenizer
from mapreduce.kernel.tokenizer import Tokenizer
from mapreduce.settings import MIB


def cache_bytes_for(threads: int) -> int:
    """How much memory each of so many tasks may spend on remembering runs."""
    return max(8 * MIB, 128 * MIB // threads)


def text_of(chunk: Chunk) -> tokenizer.PaddedText:
    """A chunk as the kernel takes it."""
    return tokenizer.PaddedText(chunk.buffer, chunk.size)


class Passage:
    """The words of one chunk, after the last few words of the same record before it.

    Carrying words over lets a phrase cross from chunk to chunk, and from split to split. It
    belongs to the passage in which it ends. A passage is good until the next is read.
    """

    def __init__(self, tokenizer: Tokenizer, chunk: Chunk, carried: "Carried") -> None:
        self._tokenizer, self.chunk, self._carried = tokenizer, chunk, carried
        stops, self._after_line = np.empty(0, np.int64), False
        if tokenizer.options.within_sentences:
            self._after_line = ends_after_line(chunk, carried.after_line)
            stops = sentence_ends(chunk, tokenizer.options, carried.after_line)
        if len(chunk.field_ends):
            stops = np.concatenate([stops, chunk.field_ends])
        self.sequence = tokenizer.read(text_of(chunk))
        self.first_new = len(carried.words)
        self.words = self.sequence.words
        if self.first_new:
            self.words = np.concatenate([carried.words, self.words])
        record_ends = np.append(self._words_before(chunk.ends[:-1]), len(self.words))
        self.record_words = np.diff(record_ends, prepend=self.first_new)
        """How many words each of the chunk's records has in it."""
        self.breaks = np.sort(np.append(record_ends, self._words_before(stops)))
        """Where among the words no phrase crosses: at ends of records, fields and sentences."""

    def _words_before(self, offsets: Integers) -> Integers:
        if not len(offsets):
            return offsets
        runs = np.searchsorted(self.sequence.run_starts, offsets.astype(np.int32))
        return np.searchsorted(self.sequence.runs, runs.astype(np.int32)) + self.first_new

    def _spans(self) -> Rows:
        """How many breaks come before each word."""
        return np.repeat(
            np.arange(len(self.breaks), dtype=np.int32), np.diff(self.breaks, prepend=0)
        )

    @property
    def records(self) -> Rows:
        """Which of the chunk's records each word is in."""
        sizes = self.record_words.copy()
        sizes[0] += self.first_new
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    def owns(self, first: Integers, last: Integers) -> NDArray[np.bool_]:
        """Which ranges of words, from `first` to `last`, are this passage's to count."""
        owned = (first >= 0) & (last >= self.first_new) & (last < len(self.words))
        spans = self._spans()
        owned[owned] = spans[first[owned]] == spans[last[owned]]
        return owned

    def phrase_starts(self, length: int) -> Integers:
        """Where this passage's phrases start. It must have `length - 1` carried words."""
        spans, count = self._spans(), max(len(self.words) - length + 1, 0)
        return np.flatnonzero(spans[:count] == spans[length - 1 :][:count])

    def places(self, words: Integers) -> Integers:
        """For each of these words, in ascending order: its record, its run's start and end in
        its document, and how many words of the run come before it."""
        old = int(words.searchsorted(self.first_new))
        new, places = words[old:] - self.first_new, np.empty((len(words), 4), np.int64)
        runs, starts, chunk = self.sequence.runs, self.sequence.run_starts, self.chunk
        places[:old] = self._carried.places[words[:old]]
        places[old:, 2] = self._tokenizer.run_ends(self.sequence, runs[new])
        # A table's rows are records of one document, and offsets count from that one's start.
        bases = np.append(-chunk.offset, chunk.ends[:-1])[
            chunk.documents.searchsorted(chunk.documents)
        ]
        matching.locate(new, runs, starts, chunk.ends, bases, places[old:])
        return places

    def carried(self, count: int) -> "Carried":
        """Up to so many last words, if no break follows them."""
        if not count or self.chunk.ends[-1] <= self.chunk.size:
            return Carried()
        last = np.arange(
            self.breaks[:-1].max(initial=max(len(self.words) - count, 0)), len(self.words)
        )
        places = self.places(last)
        places[:, 0] = 0  # It is the next chunk's first record.
        return Carried(self.words[last], places, self._after_line)


@dataclass
class Carried:
    """The last words of a passage, with their places."""

    words: Rows = field(default_factory=lambda: np.empty(0, np.int32))
    places: Integers = field(default_factory=lambda: np.empty((0, 4), np.int64))
    after_line: bool = False
    """A line ended after them, so one more line feed ends their paragraph."""
