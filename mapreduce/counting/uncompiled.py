"""Word count in Python alone, for a text too short to be worth compiling the kernel."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from mapreduce import rules
from mapreduce.counting.word_count import WordCount
from mapreduce.counts import Counts
from mapreduce.engine.job import Chunk, Counters, Room
from mapreduce.progress import Progress
from mapreduce.settings import MIB

MOST_BYTES = 4 * MIB
"""Python counts this much in about a tenth of the time that compiling takes."""
_WORD_BYTES = 200
"""What a word takes in a Counter, and then as it is handed on."""


@dataclass(frozen=True)
class UncompiledWordCount(WordCount):
    """Gives the same words and counters as `WordCount`. It counts no phrases."""

    def prepare(self, progress: Progress) -> None:
        pass

    def map(self, chunks: Iterator[Chunk], room: Room, counters: Counters) -> Iterator[Counts]:
        counts = Counter[str]()
        for chunk in chunks:
            if _WORD_BYTES * len(counts) > room.memory // 4:
                yield Counts.from_pairs(counts.items())
                counts.clear()
            for words in self._records(chunk, counters):
                counts.update(words)
        yield Counts.from_pairs(counts.items())

    def partition(self, pairs: Counts, parts: int) -> list[Counts]:
        shares: list[list[tuple[str, int]]] = [[] for _ in range(parts)]
        for word, count in pairs:
            shares[zlib.crc32(word.encode()) * parts >> 32].append((word, count))
        return [Counts.from_pairs(share) for share in shares]

    def aggregate(self, batches: Sequence[Counts]) -> Counts:
        return Counts.from_pairs(_summed(batches).items())

    def reduce(self, batches: Sequence[Counts]) -> Counts:
        ranked = sorted(_summed(batches).items(), key=lambda pair: (-pair[1], pair[0]))
        return Counts.from_pairs(ranked)

    def merge(self, left: Counts, right: Counts) -> Counts:
        return self.reduce([left, right])

    def _records(self, chunk: Chunk, counters: Counters) -> Iterator[list[str]]:
        """Yield the words of each record, and note its totals."""
        totals = []
        for start, end in pairwise([0, *chunk.ends.tolist()]):
            record = bytes(chunk.text[start:end])
            # The line feed after a record ends a line only if the record left one open.
            is_needless = end <= chunk.size and chunk.buffer[end - 1] == 10
            lines = record.count(b"\n") + record.count(b"\r") - record.count(b"\r\n")
            counters.totals["map_input_records"] += lines - is_needless
            text, undecodable = rules.replace_undecodable(record.decode(errors="surrogateescape"))
            words = rules.words(text, self.words)
            totals.append([len(words), undecodable, rules.count_too_long(text, self.words)])
            yield words
        totals[-1][-1] -= chunk.ends_in_unit  # Both of its parts are too long, and are one word.
        columns = zip(*totals, strict=True)
        for name, amounts in zip(("words", "undecodable", "too_long"), columns, strict=True):
            counters.add(name, chunk.documents, amounts)


def _summed(batches: Sequence[Counts]) -> dict[str, int]:
    sums: dict[str, int] = {}
    for batch in batches:
        for word, count in batch:
            sums[word] = sums.get(word, 0) + count
    return sums
