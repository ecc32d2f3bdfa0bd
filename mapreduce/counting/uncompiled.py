"""Word count in Python alone, so that a machine's first short count need not wait for Numba."""

import itertools
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from mapreduce import rules
from mapreduce.counting.word_count import WordCount, is_compiled
from mapreduce.counts import Counts
from mapreduce.documents import Input
from mapreduce.engine.job import Chunk, Counters, Resources
from mapreduce.progress import Progress
from mapreduce.settings import MIB

_WORTH_COMPILING = 4 * MIB
"""Python counts this much, in any language, in under a tenth of the time that compiling takes."""
_MOST_TEXT = 3 * _WORTH_COMPILING
"""What a plain text of that size can grow to as UTF-8."""


class WorthCompilingError(Exception):
    """The inputs were small, but they unpack to more text than Python should count."""


def is_first_short_count(inputs: Sequence[Input]) -> bool:
    return not is_compiled() and sum(each.size for each in inputs) <= _WORTH_COMPILING


@dataclass(frozen=True)
class UncompiledWordCount(WordCount):
    """Gives the same words and counters as `WordCount`. It counts no phrases."""

    prefers_one_thread = True
    _chunk_sizes: list[int] = field(default_factory=list, compare=False)
    """Those of all its map tasks so far."""

    def prepare(self, progress: Progress) -> None:
        """Nothing is compiled."""

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Counts]:
        sums = Counter[str]()
        for chunk in chunks:
            self._chunk_sizes.append(chunk.size)
            if sum(self._chunk_sizes) > _MOST_TEXT:
                raise WorthCompilingError
            for counts in self._documents(chunk, counters):
                sums.update(counts)
        yield Counts.from_pairs(sums.items())

    def partition(self, pairs: Counts, parts: int) -> list[Counts]:
        shares: list[list[tuple[str, int]]] = [[] for _ in range(parts)]
        for word, count in pairs:
            shares[zlib.crc32(word.encode()) * parts >> 32].append((word, count))
        return list(map(Counts.from_pairs, shares))

    def reduce(self, batches: Sequence[Counts]) -> Counts:
        sums = sum((Counter(dict(pairs)) for pairs in batches), Counter[str]())
        return Counts.from_pairs(sorted(sums.items(), key=lambda pair: (-pair[1], pair[0])))

    aggregate = reduce

    def merge(self, left: Counts, right: Counts) -> Counts:
        return self.reduce([left, right])

    def _documents(self, chunk: Chunk, counters: Counters) -> Iterator[dict[str, int]]:
        """Yield the words of each of the chunk's documents, and note its totals."""
        text = bytes(chunk.text)
        line_ends = text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")
        counters.totals["map_input_records"] += line_ends - chunk.needless_line_feeds
        lasts, totals = np.flatnonzero(np.diff(chunk.documents, append=-1)), []
        for start, end in itertools.pairwise([0, *chunk.ends[lasts].tolist()]):
            decoded, undecodable = rules.decoded(text[start:end])
            counts = rules.counted(decoded, self.words)
            too_long = sum(map(counts.pop, list(filter(rules.is_too_long, counts))))
            totals.append([sum(counts.values()), undecodable, too_long])
            yield counts
        totals[-1][-1] -= chunk.ends_in_unit  # Both of its parts are too long, and are one word.
        columns = zip(*totals, strict=True)
        for name, amounts in zip(("words", "undecodable", "too_long"), columns, strict=True):
            counters.add(name, chunk.documents[lasts], amounts)
