"""Finds a word or phrase in the text, and the words around it, with the tokenizer of the count."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from mapreduce.backends import opened
from mapreduce.context import Context
from mapreduce.counting.count import counts_of
from mapreduce.counting.cuts import WordCuts
from mapreduce.counting.passages import Carried, Passage, cache_bytes_for, text_of
from mapreduce.counting.word_count import SummingJob
from mapreduce.counts import Counts, Integers, Rows
from mapreduce.documents import Document
from mapreduce.engine import frames
from mapreduce.engine.job import UNLIMITED, Chunk, Counters, Room
from mapreduce.engine.jobtracker import JobTracker
from mapreduce.engine.records import MEMBER_BITS
from mapreduce.engine.run import run
from mapreduce.engine.shuffle import shuffle
from mapreduce.kernel.columns import take
from mapreduce.kernel.skim import may_contain
from mapreduce.kernel.tokenizer import Tokenizer
from mapreduce.options import WordOptions
from mapreduce.progress import Progress
from mapreduce.settings import MIB
from mapreduce.trace import Sample

_SPLIT_BYTES = 8 * MIB


def places(
    documents: Sequence[Document], phrase: list[str], context: Context
) -> Generator[Integers, None, None]:
    """Yield blocks of rows (document, start, end, skip), searching only as far as they are taken.

    Each occurrence is in that document, between those bytes of its text, and after the first
    `skip` words of that stretch. A common word has too many to hold, and a page needs only a few.
    """
    job = Search(context.options.words, tuple(phrase))
    with opened(context) as (backend, context):
        n, context = context.options.engine.threads, _with_one_reducer(context)
        with JobTracker(job, context, backend) as tracker:
            splits = tracker.split(documents, _SPLIT_BYTES)
            for first in range(0, len(splits), n):
                mapped = tracker.map(splits[first : first + n])
                for found in tracker.combine(tracker.reduce(shuffle(mapped))):
                    yield found.rows


def neighbours(
    documents: Sequence[Document], phrase: list[str], window: int, context: Context
) -> Counts:
    """Count and rank the words within `window` words before or after each occurrence."""
    job = Neighbours(context.options.words, tuple(phrase), window)
    with opened(context) as (backend, context):
        return counts_of(run(job, documents, context, backend))


def _with_one_reducer(context: Context) -> Context:
    """Map tasks find places in the order of the text, so there is nothing to share out."""
    return context.with_options(context.options.replace(reducers=1))


@dataclass(frozen=True, eq=False)
class Places:
    """Rows of (document, start, end, skip)."""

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
class Search:
    """The job that finds every place of a phrase, in the order of the text."""

    words: WordOptions
    phrase: Sequence[str]
    doing: ClassVar[str] = "Searching"

    @property
    def cuts(self) -> WordCuts:
        return WordCuts(self.words, len(self.phrase) - 1)

    def prepare(self, progress: Progress) -> None:
        SummingJob(self.words).prepare(progress)

    def map(self, chunks: Iterator[Chunk], room: Room, counters: Counters) -> Iterator[Places]:
        last, found, size = len(self.phrase) - 1, [], 0
        for passage, hits in _Finder(self.words, self.phrase, room).hits(chunks, last, skim=True):
            hits = hits[passage.owns(hits, hits + last)]
            rows = passage.places(hits)
            if last:
                rows[:, 1] = passage.places(hits + last)[:, 1]
            ends = passage.record_words.cumsum() + len(passage.words) - passage.record_words.sum()
            documents = passage.chunk.documents[ends.searchsorted(hits, "right")] >> MEMBER_BITS
            found.append(Places(np.column_stack([documents, rows])))
            if (size := size + found[-1].nbytes) > room.memory // 8:
                yield self.aggregate(found)
                found, size = [], 0
        yield self.aggregate(found)

    def partition(self, pairs: Places, parts: int) -> list[Places]:
        if parts == 1:
            return [pairs]
        part = (pairs.rows[:, 0] + pairs.rows[:, 1] // 4096) % parts
        return [Places(pairs.rows[part == number]) for number in range(parts)]

    def aggregate(self, batches: Sequence[Places]) -> Places:
        return Places(np.concatenate([np.empty((0, 4), np.int64), *(x.rows for x in batches)]))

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
        return Places(frames.integers(section, len(section) // 32 * 4, UNLIMITED).reshape(-1, 4))

    def sample(self, pairs: Places, follow: Sequence[str]) -> Sample:
        return {}


@dataclass(frozen=True)
class Neighbours(SummingJob):
    """The job that counts the words near each place of a phrase."""

    phrase: Sequence[str]
    window: int
    doing: ClassVar[str] = Search.doing

    @property
    def cuts(self) -> WordCuts:
        return WordCuts(self.words, len(self.phrase) - 1 + self.window)

    def map(self, chunks: Iterator[Chunk], room: Room, counters: Counters) -> Iterator[Counts]:
        finder, last = _Finder(self.words, self.phrase, room), len(self.phrase) - 1
        distances = [*range(-self.window, 0), *range(last + 1, last + self.window + 1)]
        counts = np.zeros(0, np.int64)
        for passage, hits in finder.hits(chunks, self.cuts.reach, skim=False):
            near = [
                hits[passage.owns(hits + min(distance, 0), hits + max(distance, last))] + distance
                for distance in distances
            ]
            more = np.bincount(passage.words[np.concatenate(near)], minlength=len(counts))
            more[: len(counts)] += counts
            counts = more
        words = finder.tokenizer.words.contents()
        yield take(Counts(words.data, words.offsets, counts), np.flatnonzero(counts))


class _Finder:
    """One split, searched for one phrase."""

    def __init__(self, options: WordOptions, phrase: Sequence[str], room: Room) -> None:
        self.tokenizer = Tokenizer(options, room.size, cache_bytes_for(room.threads))
        self._phrase = self.tokenizer.words.add(Counts.from_pairs((word, 0) for word in phrase))
        # The only ASCII that becomes anything else is the I that Turkish lowers to ı.
        self._first_word = np.frombuffer(bytearray(phrase[0].replace("ı", "i").encode()), np.uint8)

    def hits(
        self, chunks: Iterator[Chunk], reach: int, skim: bool
    ) -> Iterator[tuple[Passage, Integers]]:
        """Yield passages with where the phrase starts in each. `skim` skips hopeless chunks."""
        carried = Carried()
        for chunk in chunks:
            begun = self._phrase[0] in carried.words
            if skim and not begun and not may_contain(*text_of(chunk), self._first_word):
                carried = Carried()
                continue
            passage = Passage(self.tokenizer, chunk, carried)
            carried = passage.carried(reach)
            if not chunk.is_lead:
                yield passage, self._hits_in(passage.words)

    def _hits_in(self, words: Rows) -> Integers:
        phrase = self._phrase
        hits = np.flatnonzero(words[: max(len(words) - len(phrase) + 1, 0)] == phrase[0])
        for distance in range(1, len(phrase)):
            hits = hits[words[hits + distance] == phrase[distance]]
        return hits
