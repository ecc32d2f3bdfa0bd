"""The kernel's map function: count the words, or phrases, of one split."""

from collections.abc import Callable, Iterator
from typing import Self

import numpy as np

from mapreduce.counting.indexing import Indexer
from mapreduce.counting.passages import Carried, Passage, cache_bytes_for, text_of
from mapreduce.counts import Counts, Index, Integers, Rows
from mapreduce.engine.job import NO_INTEGERS, Chunk, Counters, P, Resources
from mapreduce.kernel.columns import take
from mapreduce.kernel.phrases import Phrases
from mapreduce.kernel.scan import count_line_ends
from mapreduce.kernel.sieve import Sieve, hashes_of
from mapreduce.kernel.tokenizer import Tokenizer
from mapreduce.kernel.vocabulary import Vocabulary
from mapreduce.options import WordOptions

SINGLES = "single_phrases"
"""The counter of the phrases that a sieve showed to occur once."""


class Mapper:
    """One map task's tables. It sums each word's ones as it goes, which is local aggregation."""

    def __init__(
        self,
        words: WordOptions,
        ngram: int,
        resources: Resources,
        counters: Counters,
        indexer: Callable[[], Indexer] | None = None,
        sieve: Sieve | None = None,
    ) -> None:
        self._options, self._length, self._new_indexer = words, ngram, indexer
        self._resources, self._counters, self._sieve = resources, counters, sieve
        self._carried = Carried()
        self._start_afresh()

    def map(self, chunks: Iterator[Chunk], collect: Callable[[Self], P]) -> Iterator[P]:
        """Take the chunks. Yield what `collect` finds whenever the tables are full, and last."""
        for chunk in chunks:
            if self._is_full():
                yield collect(self)
                self._forget()
            self._take(chunk)
        last = [collect(self)]
        # Partitioning can use the tables' memory.
        del self._tokenizer, self._phrases, self._indexer
        yield last.pop()

    def words(self) -> Counts:
        """The words, or phrases, in the tables."""
        words = self._flush().contents()
        return self._phrases.spelled(words) if self._phrases else words

    def index(self) -> Index:
        """The same, with their counts by document."""
        assert self._indexer
        words = self.words()
        return Index(words, self._indexer.postings(len(words)))

    def _is_full(self) -> bool:
        # A table needs room for a copy as it grows, and for another as it is partitioned.
        size = self._tokenizer.nbytes + (self._phrases.nbytes if self._phrases else 0)
        if self._indexer:
            size = 0 if self._indexer.is_in_row else size + self._indexer.nbytes
        return size > self._resources.memory // 4

    def _take(self, chunk: Chunk) -> None:
        if not chunk.is_lead:
            lines = count_line_ends(*text_of(chunk)) - chunk.needless_line_feeds
            self._counters.totals["map_input_records"] += lines
            if chunk.ends_in_unit:  # Both parts will be reported as too long, and are one word.
                self._counters.add("too_long", chunk.documents[-1:], np.array([-1]))
        if self._may_skip_order(chunk):
            self._tokenizer.count(text_of(chunk))
            return
        passage = Passage(self._tokenizer, chunk, self._carried)
        self._carried = passage.carried(self._length - 1)
        if not chunk.is_lead:
            self._account_for(passage)
            self._enter(passage)

    def _forget(self) -> None:
        """Empty the tables, but for the last few words, with which a phrase may have begun."""
        spellings = take(self._tokenizer.words.contents(), self._carried.words)
        self._start_afresh()
        self._carried.words = self._tokenizer.words.add(spellings)

    def _start_afresh(self) -> None:
        cache_bytes = min(cache_bytes_for(self._resources.threads), self._resources.memory // 16)
        self._tokenizer = Tokenizer(self._options, self._resources.size, cache_bytes)
        self._phrases = Phrases(self._length) if self._length > 1 else None
        self._indexer = self._new_indexer() if self._new_indexer else None
        self._hashes = NO_INTEGERS
        """Each word's hash, for the sieve."""
        self._unordered: int | None = None
        """The document whose words are being counted without being listed."""
        self._accounted = np.zeros(3, np.int64)
        """The words, undecodable bytes and too long words that have been credited to documents."""

    def _may_skip_order(self, chunk: Chunk) -> bool:
        """Whether the words need no listing, as the tables' growth gives the document's total."""
        document = int(chunk.documents[0])
        if self._phrases or self._indexer or document != chunk.documents[-1]:
            return False
        if self._unordered not in (None, document):
            # A flush takes a pass over the tables, which pays only for a long document.
            if chunk.offset + chunk.size < self._tokenizer.nbytes // 16:
                return False
            self._flush()
        self._unordered = document
        return True

    def _flush(self) -> Vocabulary:
        tokenizer = self._tokenizer
        words = tokenizer.flush()
        if self._unordered is not None:
            total = words.counts[: len(words)].sum()
            totals = np.array([total, tokenizer.undecodable, tokenizer.too_long])
            self._add(np.array([self._unordered]), *(totals - self._accounted)[:, None])
        return words

    def _account_for(self, passage: Passage) -> None:
        chunk, (starts, amounts) = passage.chunk, self._tokenizer.flaws(passage.sequence)
        flaws = np.zeros((len(chunk.ends), 2), np.int64)
        np.add.at(flaws, chunk.ends.searchsorted(starts, "right"), amounts)
        firsts = np.flatnonzero(np.diff(chunk.documents, prepend=-1))
        sums = (np.add.reduceat(each, firsts) for each in (passage.record_words, *flaws.T))
        self._add(chunk.documents[firsts], *sums)

    def _add(self, documents: Integers, *amounts: Integers) -> None:
        for name, each in zip(("words", "undecodable", "too_long"), amounts, strict=True):
            if each.any():
                self._counters.add(name, documents, each)
        self._accounted += [each.sum() for each in amounts]

    def _enter(self, passage: Passage) -> None:
        rows, sizes = passage.words, passage.record_words
        if self._phrases:
            firsts = passage.phrase_starts(self._length)
            if self._sieve:
                firsts = self._sifted(self._sieve, passage.words, firsts)
            width = passage.chunk.size // (len(passage.words) + 1) + 1
            rows = self._phrases.add(passage.words, firsts, self._tokenizer.share_read(), width)
            if self._indexer:
                sizes = np.bincount(passage.records[firsts], minlength=len(sizes))
        if self._indexer:
            self._indexer.add(rows, passage.chunk, sizes)

    def _sifted(self, sieve: Sieve, words: Rows, firsts: Integers) -> Integers:
        new = self._tokenizer.words.contents(len(self._hashes))
        self._hashes = np.concatenate([self._hashes, hashes_of(new)])
        kept = sieve.sift(self._hashes, words, firsts, self._length)
        self._counters.totals[SINGLES] += len(firsts) - len(kept)
        return kept
