"""The MapReduce jobs that find a query's places, their survey, its matches and its neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from mapreduce.arrays import extended, grown
from mapreduce.counting.passages import Carried, Passage, cache_bytes_for, text_of
from mapreduce.counting.word_count import KernelJob, SummingJob
from mapreduce.counts import Counts, Integers, Rows
from mapreduce.engine import frames
from mapreduce.engine.job import UNLIMITED, Chunk, Counters, P, Resources
from mapreduce.kernel import matching
from mapreduce.kernel.columns import take
from mapreduce.kernel.phrases import Phrases
from mapreduce.kernel.scan import may_contain
from mapreduce.kernel.tokenizer import Tokenizer
from mapreduce.lemmas import lemmas_of, rule_for_forms
from mapreduce.options import WordOptions
from mapreduce.rules.cuts import WordCuts
from mapreduce.sources.splits import MEMBER_BITS
from mapreduce.terms import Term
from mapreduce.trace import Sample


@dataclass(frozen=True, eq=False)
class Places:
    """Rows of numbers that begin with a document and an offset into its text."""

    rows: Integers

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(self.rows[rows])

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes

    @property
    def total(self) -> int:
        return len(self)


@dataclass(frozen=True)
class QueryJob(KernelJob[P]):
    """A job that looks for a word or a phrase."""

    terms: Sequence[Term]
    doing: ClassVar[str] = "Searching"

    @property
    def cuts(self) -> WordCuts:
        return WordCuts(self.words, len(self.terms) - 1)


class Search(QueryJob[Places]):
    """Finds each occurrence as (document, start, end, skip), in the order of the text."""

    columns: ClassVar[int] = 4

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Places]:
        last, found, size = len(self.terms) - 1, [], 0
        for passage, hits in _Finder(self.words, self.terms, resources).occurrences(chunks):
            rows = passage.places(hits)
            if last:
                rows[:, 2] = passage.places(hits + last)[:, 2]
            documents = passage.chunk.documents >> MEMBER_BITS
            rows[:, 0] = documents[rows[:, 0]] if len(documents) > 1 else documents
            found.append(Places(self._kept(rows)))
            if (size := size + found[-1].nbytes) > resources.memory // 8:
                yield self.aggregate(found)
                found, size = [], 0
        yield self.aggregate(found)

    def _kept(self, places: Integers) -> Integers:
        return places

    def partition(self, pairs: Places, parts: int) -> list[Places]:
        if parts == 1:
            return [pairs]
        part = (pairs.rows[:, 0] + pairs.rows[:, 1] // 4096) % parts
        return [Places(pairs.rows[part == number]) for number in range(parts)]

    def aggregate(self, batches: Sequence[Places]) -> Places:
        none = np.empty((0, self.columns), np.int64)
        return Places(np.concatenate([none, *(batch.rows for batch in batches)]))

    reduce = aggregate

    def merge(self, left: Places, right: Places) -> Places:
        rows = np.concatenate([left.rows, right.rows])
        return Places(rows[np.lexsort((rows[:, 3], rows[:, 1], rows[:, 0]))])

    def sort_key(self, pairs: Places, row: int) -> list[int]:
        return list(pairs.rows[row, [0, 1, 3]])

    def pack(self, pairs: Places) -> bytes:
        return frames.frame([frames.packed(pairs.rows)])

    def unpack(self, message: bytes | memoryview) -> Places:
        [section] = frames.sections_of(message, 1)
        size = len(section) // (8 * self.columns) * self.columns
        return Places(frames.integers(section, size, UNLIMITED).reshape(-1, self.columns))

    def sample(self, pairs: Places, follow: Sequence[str]) -> Sample:
        return {}


@dataclass(frozen=True)
class Survey(Search):
    """Sums the occurrences up as `search.STRETCH` describes, so that a few rows stand for all."""

    parts: Sequence[int]
    """Where each part starts, but for the first: places as `matching.OFFSET_BITS` describes."""
    columns: ClassVar[int] = 6

    def _kept(self, places: Integers) -> Integers:
        rows = np.empty((len(places), self.columns), np.int64)
        return rows[: matching.gather(places, np.array(self.parts, np.int64), rows)].copy()


class Matches(QueryJob[Counts], SummingJob):
    """Counts the words or phrases that the query matches."""

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Counts]:
        finder, phrases = _Finder(self.words, self.terms, resources), Phrases(len(self.terms))
        for passage, hits in finder.occurrences(chunks):
            phrases.add(passage.words, hits)
            if phrases.nbytes > resources.memory // 4:
                yield phrases.spelled(finder.tokenizer.words.contents())
                phrases = Phrases(len(self.terms))
        yield phrases.spelled(finder.tokenizer.words.contents())


@dataclass(frozen=True)
class Neighbours(QueryJob[Counts], SummingJob):
    """Counts the words near each occurrence."""

    window: int

    @property
    def cuts(self) -> WordCuts:
        return WordCuts(self.words, len(self.terms) - 1 + self.window)

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Counts]:
        finder, counts = _Finder(self.words, self.terms, resources), np.zeros(0, np.int64)
        for passage, hits in finder.hits(chunks, self.cuts.reach, skim=False):
            counts = extended(counts, len(finder.bits), 0)
            text = passage.words, passage.first_new, passage.breaks
            matching.count_near(*text, hits, len(self.terms), self.window, counts)
        words = finder.tokenizer.words.contents()
        yield take(Counts(words.data, words.offsets, counts), np.flatnonzero(counts))


class _Finder:
    """Reads one split, and notes for each of its distinct words which terms it matches."""

    def __init__(self, options: WordOptions, terms: Sequence[Term], resources: Resources) -> None:
        self._options, self._language = options, terms[0].lemmas
        if self._language:
            options = rule_for_forms(self._language, options)
        self.tokenizer = Tokenizer(options, resources.size, cache_bytes_for(resources.threads))
        self.bits = np.zeros(0, np.int32)
        """Bit i of a word is set if it matches term i."""
        self._terms, self._hits = terms, np.empty(0, np.int64)
        # The only ASCII that becomes anything else is the I that Turkish lowers to ı.
        self._clue = np.frombuffer(bytearray(terms[0].clue.replace("ı", "i").encode()), np.uint8)

    def occurrences(self, chunks: Iterator[Chunk]) -> Iterator[tuple[Passage, Integers]]:
        """Yield each passage with the hits that end in it and cross no break."""
        last = len(self._terms) - 1
        for passage, hits in self.hits(chunks, last, skim=True):
            yield passage, hits[passage.owns(hits, hits + last)] if last else hits

    def hits(
        self, chunks: Iterator[Chunk], reach: int, skim: bool
    ) -> Iterator[tuple[Passage, Integers]]:
        """Yield passages with where the query starts in each. `skim` skips chunks without it."""
        carried = Carried()
        for chunk in chunks:
            begun = (self.bits[carried.words] & 1).any()
            if skim and not begun and not may_contain(*text_of(chunk), self._clue):
                carried = Carried()
                continue
            passage = Passage(self.tokenizer, chunk, carried)
            carried, hits = passage.carried(reach), self._hits_in(passage.words)
            if not chunk.is_lead:
                yield passage, hits

    def _hits_in(self, words: Rows) -> Integers:
        if len(new := self.tokenizer.words.contents(judged := len(self.bits))):
            self.bits = extended(self.bits, judged + len(new), 0)
            lemmas = lemmas_of(new, self._language, self._options) if self._language else new
            for bit, term in enumerate(self._terms):
                matches = term.matches(new if term.as_written else lemmas)
                self.bits[judged:] |= matches.astype(np.int32) << bit
        self._hits = grown(self._hits, len(words) + 1, 0)
        return self._hits[: matching.find(words, self.bits, len(self._terms), self._hits)]
