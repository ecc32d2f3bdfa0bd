"""The map task: count one split's words, and share the counts out among the reducers."""

import numpy as np

from mapreduce.counts import Counts
from mapreduce.engine.chunks import read_chunks
from mapreduce.engine.passages import Passage, Reader
from mapreduce.engine.tasks import (
    MapOutput,
    MapReport,
    MapTask,
    Tick,
    cache_bytes_for,
    chunk_bytes_for,
)
from mapreduce.kernel.columns import partition, row_of
from mapreduce.kernel.phrases import Phrases
from mapreduce.kernel.postings import Ledger
from mapreduce.kernel.skim import count_line_ends
from mapreduce.kernel.tokenizer import Chunk, Tokenizer
from mapreduce.trace import Sample

SAMPLE_SIZE = 8


def map_split(task: MapTask, tick: Tick) -> MapOutput[Counts]:
    mapper = _Mapper(task)
    for chunk in read_chunks(task.split, task.words, chunk_bytes_for(task.threads)):
        mapper.take(chunk)
        tick(chunk.size)
    return mapper.finish()


def sample_of(words: Counts, follow: tuple[str, ...]) -> Sample:
    """The followed words that are among these, and then the first few others."""
    if not follow:
        return {}
    followed = {
        word: int(words.counts[row]) for word in follow if (row := row_of(words, word)) >= 0
    }
    return dict(list((followed | dict(words[:SAMPLE_SIZE])).items())[:SAMPLE_SIZE])


class _Mapper:
    """One map task's tallies."""

    def __init__(self, task: MapTask) -> None:
        self._task = task
        split, length = task.split, task.counting.ngram
        self._tokenizer = Tokenizer(task.words, split.size, cache_bytes_for(task.threads))
        self._reader = Reader(split, self._tokenizer, length - 1)
        self._phrases = Phrases(length) if length > 1 else None
        self._ledger = Ledger() if task.counting.by_document else None
        self._in_order = bool(self._phrases or self._ledger or len(split.documents) != 1)
        self._words = np.zeros(len(split.documents), np.int64)
        self._flaws = np.zeros((len(split.documents), 2), np.int64)
        self._lines = 0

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
        self._tally(passage)

    def finish(self) -> MapOutput[Counts]:
        for passage in self._reader.read_overlap():
            self._tally(passage)
        words = self._tokenizer.settle()
        if not self._in_order:
            self._words[0] = words.total
            self._flaws[0] = self._tokenizer.undecodable, self._tokenizer.too_long
        if self._phrases:
            words = self._phrases.spelled(words)
        shares = partition(words, self._task.reducers)
        report = MapReport(
            lines=self._lines,
            records=words.total,
            pairs=[len(share) for share in shares],
            shuffle_bytes=words.nbytes,
            too_long=int(self._flaws[:, 1].sum()),
            document_words=self._words,
            document_undecodable=self._flaws[:, 0],
            sample=sample_of(words, self._task.follow),
            entries=self._ledger.entries(words) if self._ledger else None,
        )
        return MapOutput(report, shares)

    def _tally(self, passage: Passage) -> None:
        if self._phrases:
            firsts = passage.phrase_starts(self._task.counting.ngram)
            rows = self._phrases.add(passage.words, firsts)
            if self._ledger:
                self._ledger.add(rows, passage.documents[firsts])
        elif self._ledger:
            self._ledger.add(passage.words, passage.documents)
