"""Finds a word or phrase in the text, and the words around it, with the tokenizer of the count."""

from collections.abc import Generator, Iterator, Sequence

import numpy as np

from mapreduce.context import Context
from mapreduce.counting.chunks import read_chunks
from mapreduce.counting.passages import Passage, Reader
from mapreduce.counting.warm import compile_once
from mapreduce.counts import Counts, Integers
from mapreduce.documents import Document
from mapreduce.engine.namenode import NameNode, Split
from mapreduce.engine.scheduler import Scheduler
from mapreduce.engine.tasks import cache_bytes_for, chunk_bytes_for
from mapreduce.engine.tasktracker import reduce_shares
from mapreduce.kernel.columns import take
from mapreduce.kernel.skim import may_contain
from mapreduce.kernel.tokenizer import Tokenizer
from mapreduce.options import Options
from mapreduce.progress import Progress
from mapreduce.settings import MIB

_BLOCK_BYTES = 8 * MIB


def places(
    documents: Sequence[Document], phrase: list[str], context: Context
) -> Generator[Integers, None, None]:
    """Yield blocks of rows (document, start, end, skip), searching only as far as they are taken.

    Each occurrence is in that document, between those bytes of its text, and after the first
    `skip` words of that stretch. A common word has too many to hold, and a page needs only a few.
    """
    options, progress = context.options, context.progress
    namenode, last = NameNode(documents, options.words), len(phrase) - 1
    threads, starts = options.engine.threads, np.array(namenode.starts)
    splits = namenode.split(max(threads, namenode.size // _BLOCK_BYTES), last)

    def find(split: Split) -> Integers:
        found = [np.empty((0, 3), np.int64)]
        for passage, hits in _Search(split, options, phrase, scheduler).hits(last, skim=True):
            hits = hits[passage.owns(hits, hits + last)]
            found.append(passage.places(hits))
            if last:
                found[-1][:, 1] = passage.places(hits + last)[:, 1]
        start, end, skip = np.concatenate(found).T
        number = np.searchsorted(starts, start, "right") - 1
        base = starts[number]
        return np.column_stack([namenode.indexes[number], start - base, end - base, skip])

    with _searching(namenode, options, progress) as scheduler:
        for first in range(0, len(splits), threads):
            yield from scheduler.run("map", find, splits[first : first + threads])


def neighbours(
    documents: Sequence[Document], phrase: list[str], window: int, context: Context
) -> Counts:
    """Count and rank the words within `window` words before or after each occurrence."""
    options, progress = context.options, context.progress
    namenode, last = NameNode(documents, options.words), len(phrase) - 1
    distances = [*range(-window, 0), *range(last + 1, last + window + 1)]

    def count(split: Split) -> Counts:
        search = _Search(split, options, phrase, scheduler)
        counts = np.zeros(0, np.int64)
        for passage, hits in search.hits(last + window, skim=False):
            near = [
                hits[passage.owns(hits + min(distance, 0), hits + max(distance, last))] + distance
                for distance in distances
            ]
            more = np.bincount(passage.words[np.concatenate(near)], minlength=len(counts))
            more[: len(counts)] += counts
            counts = more
        words, rows = search.tokenizer.words.contents(), np.flatnonzero(counts)
        return take(Counts(words.data, words.offsets, counts), rows)

    with _searching(namenode, options, progress) as scheduler:
        splits = namenode.split(options.engine.threads, last + window)
        return reduce_shares(scheduler.run("map", count, splits))


def _searching(namenode: NameNode, options: Options, progress: Progress) -> Scheduler:
    compile_once(progress)
    progress.begin("Searching", namenode.size, "bytes")
    return Scheduler(options.engine.threads, progress)


class _Search:
    """One split, searched for one phrase."""

    def __init__(
        self, split: Split, options: Options, phrase: list[str], scheduler: Scheduler
    ) -> None:
        self._split, self._options, self._tick = split, options, scheduler.tick
        self.tokenizer = Tokenizer(options.words, split.size, cache_bytes_for(scheduler.threads))
        self._phrase = self.tokenizer.words.add(Counts.from_pairs((word, 0) for word in phrase))
        # The only ASCII that becomes anything else is the I that Turkish lowers to ı.
        self._first_word = np.frombuffer(bytearray(phrase[0].replace("ı", "i").encode()), np.uint8)

    def hits(self, reach: int, skim: bool) -> Iterator[tuple[Passage, Integers]]:
        """Yield passages with where the phrase starts in each. `skim` skips hopeless chunks."""
        reader = Reader(self._split, self.tokenizer, reach)
        size = chunk_bytes_for(self._options.engine.threads)
        for chunk in read_chunks(self._split, self._options.words, size):
            self._tick(chunk.size)
            begun = self._phrase[0] in reader.carried.words
            if skim and not begun and not may_contain(chunk.buffer, chunk.size, self._first_word):
                reader.skip(chunk)
            else:
                yield self._hits_in(reader.read(chunk))
        yield from map(self._hits_in, reader.read_overlap())

    def _hits_in(self, passage: Passage) -> tuple[Passage, Integers]:
        words, phrase = passage.words, self._phrase
        hits = np.flatnonzero(words[: max(len(words) - len(phrase) + 1, 0)] == phrase[0])
        for distance in range(1, len(phrase)):
            hits = hits[words[hits + distance] == phrase[distance]]
        return passage, hits
