"""Counts by document or by group: word count in which each word takes its postings along."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import ClassVar

import numpy as np

from mapreduce.counting import plain, wire
from mapreduce.counting.indexing import By, Indexer
from mapreduce.counting.mapper import Mapper
from mapreduce.counting.word_count import KernelJob, WordCount
from mapreduce.counts import Counts, Index, Integers, Rows
from mapreduce.engine.job import Chunk, Counters, Resources
from mapreduce.kernel.columns import partition, take
from mapreduce.kernel.merging import merge
from mapreduce.kernel.postings import gathered
from mapreduce.kernel.ranking import ranking
from mapreduce.kernel.table import summed
from mapreduce.rules.cuts import WordCuts
from mapreduce.trace import Sample


@dataclass(frozen=True)
class CountByDocument(KernelJob[Index]):
    ngram: int = 1
    by: By = "document"
    range: bool = False
    only_sums: ClassVar[bool] = True

    @property
    def cuts(self) -> WordCuts:
        return WordCuts(self.words, self.ngram - 1)

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Index]:
        indexer = partial(Indexer, self.by, self.range, resources.memory)
        return Mapper(self.words, self.ngram, resources, counters, indexer).map(
            chunks, Mapper.index
        )

    def partition(self, pairs: Index, parts: int) -> list[Index]:
        if parts == 1:
            return [pairs]
        # Row numbers travel in the place of counts, to show where each word went.
        shares = partition(replace(pairs.words, counts=np.arange(len(pairs))), parts)
        order = np.concatenate([share.counts for share in shares])
        postings = gathered([(_inverse(order), pairs.postings)], len(pairs))
        edges = pairwise(accumulate(map(len, shares), initial=0))
        return [
            Index(replace(share, counts=pairs.words.counts[share.counts]), postings[start:end])
            for share, (start, end) in zip(shares, edges, strict=True)
        ]

    def aggregate(self, batches: Sequence[Index]) -> Index:
        words, rows = summed([batch.words for batch in batches])
        return _index(words, [each.astype(np.int64) for each in rows], batches)

    def reduce(self, batches: Sequence[Index]) -> Index:
        words, rows = summed([batch.words for batch in batches])
        order = ranking(words)
        ranks = _inverse(order)
        return _index(take(words, order), [ranks[each] for each in rows], batches)

    def merge(self, left: Index, right: Index) -> Index:
        words, is_left = merge(left.words, right.words)
        return _index(words, [np.flatnonzero(is_left), np.flatnonzero(~is_left)], [left, right])

    def sort_key(self, pairs: Index, row: int) -> tuple[int, bytes]:
        return pairs.words.sort_key(row)

    def pack(self, pairs: Index) -> bytes:
        return wire.pack_index(pairs)

    def unpack(self, message: bytes | memoryview) -> Index:
        return wire.unpack_index(message)

    def sample(self, pairs: Index, follow: Sequence[str]) -> Sample:
        return WordCount(self.words).sample(pairs.words, follow)

    @property
    def plain_form(self) -> plain.PlainForm | None:
        by_document_only = self.by == "document" and not self.range
        return plain.PlainForm(self.words, self.ngram, True) if by_document_only else None


def _index(words: Counts, rows: Sequence[Integers], batches: Sequence[Index]) -> Index:
    parts = [(each, batch.postings) for each, batch in zip(rows, batches, strict=True)]
    return Index(words, gathered(parts, len(words)))


def _inverse(order: Integers | Rows) -> Integers:
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order))
    return places
