"""The map task: count one split's words."""

from collections.abc import Iterator

import numpy as np

from mapreduce.counting.chunks import read_chunks
from mapreduce.counting.passages import Passage, Reader
from mapreduce.engine.tasks import MapTask, Tally, Tick, cache_bytes_for, chunk_bytes_for
from mapreduce.kernel.columns import take
from mapreduce.kernel.phrases import Phrases
from mapreduce.kernel.postings import Ledger
from mapreduce.kernel.skim import count_line_ends
from mapreduce.kernel.tokenizer import Chunk, Tokenizer

_PHRASE_BYTES = 96
"""A phrase's row in its table and, later, its spelling."""


def map_split(task: MapTask, tick: Tick = lambda _: None) -> Iterator[Tally]:
    """Yield a tally whenever the task's memory is full, and one at the end."""
    mapper = _Mapper(task)
    size = min(chunk_bytes_for(task.threads), task.memory // 64)
    for chunk in read_chunks(task.split, task.words, size):
        if mapper.is_full:
            yield mapper.tally()
            mapper.forget()
        mapper.take(chunk)
        tick(chunk.size)
    mapper.take_overlap()
    yield mapper.tally()


class _Mapper:
    """One map task's tables."""

    def __init__(self, task: MapTask) -> None:
        self._task, self._length = task, task.counting.ngram
        several = len(task.split.documents) != 1
        self._in_order = self._length > 1 or task.counting.by_document or several
        self._start_afresh()
        self._reader = Reader(task.split, self._tokenizer, self._length - 1)

    @property
    def is_full(self) -> bool:
        # A table needs room for a copy as it grows, and for another as it is partitioned.
        size = self._tokenizer.nbytes + _PHRASE_BYTES * self._distinct_phrases
        return size > self._task.memory // 4

    def take(self, chunk: Chunk) -> None:
        ends = self._task.split.document_ends - self._reader.position
        # The line feed after a document ends a line only if the document left one open.
        added_feeds = ends[(ends > 0) & (ends <= chunk.size)]
        needless = np.count_nonzero(chunk.buffer[added_feeds - 1] == 10) if len(added_feeds) else 0
        self._lines += count_line_ends(chunk.buffer, chunk.size) - int(needless)
        if not self._in_order:
            self._tokenizer.count(chunk)
            self._reader.skip(chunk)
            return
        passage = self._reader.read(chunk)
        self._words[passage.document_range] += passage.document_words
        starts, flaws = self._tokenizer.flaws(passage.sequence)
        np.add.at(self._flaws, np.searchsorted(ends, starts, "right"), flaws)
        self._enter(passage)

    def take_overlap(self) -> None:
        for passage in self._reader.read_overlap():
            self._enter(passage)

    def tally(self) -> Tally:
        words = self._tokenizer.settle().contents()
        if not self._in_order:
            self._words[0] = words.total
            self._flaws[0] = self._tokenizer.undecodable, self._tokenizer.too_long
        if self._phrases:
            words = self._phrases.spelled(words)
        return Tally(
            words,
            lines=self._lines,
            too_long=int(self._flaws[:, 1].sum()),
            documents=self._task.split.documents,
            document_words=self._words,
            document_undecodable=self._flaws[:, 0],
            entries=self._ledger.entries(words) if self._ledger else None,
        )

    def forget(self) -> None:
        """Empty the tables, but for the last few words, with which a phrase may have begun."""
        carried = self._reader.carried
        spellings = take(self._tokenizer.words.contents(), carried.words)
        self._start_afresh()
        self._reader.tokenizer = self._tokenizer
        carried.words = self._tokenizer.words.add(spellings)

    def _start_afresh(self) -> None:
        task = self._task
        cache_bytes = min(cache_bytes_for(task.threads), task.memory // 16)
        self._tokenizer = Tokenizer(task.words, task.split.size, cache_bytes)
        self._phrases = Phrases(self._length) if self._length > 1 else None
        self._ledger = Ledger() if task.counting.by_document else None
        self._words = np.zeros(len(task.split.documents), np.int64)
        self._flaws = np.zeros((len(task.split.documents), 2), np.int64)
        self._lines = self._distinct_phrases = 0

    def _enter(self, passage: Passage) -> None:
        if self._phrases:
            firsts = passage.phrase_starts(self._length)
            rows = self._phrases.add(passage.words, firsts)
            self._distinct_phrases = max(self._distinct_phrases, int(rows.max(initial=0)))
            if self._ledger:
                self._ledger.add(rows, passage.documents[firsts])
        elif self._ledger:
            self._ledger.add(passage.words, passage.documents)
