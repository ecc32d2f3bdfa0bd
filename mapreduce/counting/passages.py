"""A split's words in the order of the text, for whatever needs more than their counts."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mapreduce.counting.chunks import whole_chunk
from mapreduce.counts import Integers, Rows
from mapreduce.engine.namenode import Split
from mapreduce.kernel.tokenizer import Chunk, Tokenizer


class Passage:
    """The words of one chunk, after the last few words of the text before it.

    Carrying words over lets a phrase cross from chunk to chunk; `owns` keeps it from being
    counted twice. A passage is good until the next is read.
    """

    def __init__(self, reader: "Reader", chunk: Chunk, is_overlap: bool) -> None:
        self._reader, self._base, self._carried = reader, reader.position, reader.carried
        self.sequence = reader.tokenizer.read(chunk)
        self._new = len(self._carried.words)
        self.words = self.sequence.words
        if self._new:
            self.words = np.concatenate([self._carried.words, self.words])
        self._own = self._new if is_overlap else len(self.words)

        ends = reader.split.document_ends
        first, last = np.searchsorted(ends, [self._base, self._base + chunk.size - 1], "right")
        self.document_range = slice(first, last + 1)
        """Which of the split's documents the chunk has a part of."""
        inner_ends = (ends[first:last] - self._base).astype(np.int32)
        runs = np.searchsorted(self.sequence.run_starts, inner_ends).astype(np.int32)
        edges = np.searchsorted(self.sequence.runs, runs)
        self.document_words = np.diff(np.concatenate([[0], edges, [len(self.sequence.words)]]))

    @cached_property
    def documents(self) -> Rows:
        """Each word's document, as an index into the job's list."""
        new = np.repeat(self._reader.split.documents[self.document_range], self.document_words)
        return np.concatenate([self._carried.documents, new]) if self._new else new

    def owns(self, first: Integers, last: Integers) -> NDArray[np.bool_]:
        """Which stretches of words, from `first` to `last`, are this passage's to count."""
        owned = (first >= 0) & (first < self._own) & (last >= self._new) & (last < len(self.words))
        owned[owned] = self.documents[first[owned]] == self.documents[last[owned]]
        return owned

    def phrase_starts(self, length: int) -> Integers:
        """Where the phrases start that are this passage's, given `length - 1` carried words."""
        count = max(min(self._own, len(self.words) - length + 1), 0)
        return np.flatnonzero(self.documents[:count] == self.documents[length - 1 :][:count])

    def places(self, words: Integers) -> Integers:
        """For each of these words, in ascending order: its run's start and end in the job's text,
        and how many words of the run come before it."""
        new = words[words >= self._new] - self._new
        runs, base = self.sequence.runs[new], self._reader.split.start + self._base
        starts = self.sequence.run_starts[runs].astype(np.int64) + base
        ends = self._reader.tokenizer.run_ends(self.sequence, runs) + base
        places = np.column_stack([starts, ends, new - np.searchsorted(self.sequence.runs, runs)])
        return np.concatenate([self._carried.places[words[words < self._new]], places])


class Carried:
    """The last words of a passage, with what the next needs to know of them."""

    def __init__(self, passage: Passage | None = None, count: int = 0) -> None:
        self.words = self.documents = np.empty(0, np.int32)
        self.places = np.empty((0, 3), np.int64)
        if passage and count:
            last = np.arange(max(len(passage.words) - count, 0), len(passage.words))
            self.words, self.documents = passage.words[last], passage.documents[last]
            self.places = passage.places(last)


class Reader:
    """Reads a split's chunks, in order, as passages that each carry `reach` words to the next."""

    def __init__(self, split: Split, tokenizer: Tokenizer, reach: int) -> None:
        self.split, self.tokenizer, self._reach = split, tokenizer, reach
        self.position = 0
        self.carried = Carried()

    def read(self, chunk: Chunk) -> Passage:
        passage = Passage(self, chunk, is_overlap=False)
        self.position, self.carried = self.position + chunk.size, Carried(passage, self._reach)
        return passage

    def skip(self, chunk: Chunk) -> None:
        self.position, self.carried = self.position + chunk.size, Carried()

    def read_overlap(self) -> list[Passage]:
        """The passage that finishes phrases begun at the split's end, if there is one."""
        if self.split.overlap is None or not self.split.overlap.size:
            return []
        return [Passage(self, whole_chunk(self.split.overlap), is_overlap=True)]
