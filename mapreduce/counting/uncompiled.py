"""Word count in Python alone, for a text too short to be worth loading or compiling the kernel."""

import itertools
import zlib
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

import numpy as np

from mapreduce import rules
from mapreduce.context import Context
from mapreduce.counting import wire
from mapreduce.counting.compiling import is_compiled, is_loaded
from mapreduce.counting.cuts import WordCuts
from mapreduce.counts import Counts
from mapreduce.documents import Document, File, Input, Pipe
from mapreduce.engine.job import Chunk, Counters, Room
from mapreduce.options import WordOptions
from mapreduce.progress import Progress
from mapreduce.settings import KIB, MIB
from mapreduce.sources.keeping import read_inputs
from mapreduce.trace import Sample

_WORTH_LOADING = 800 * KIB
"""Python counts this much in about the time that loading the kernel takes."""
_WORTH_COMPILING = 4 * MIB
"""And this much, in any language, in under a tenth of the time that compiling it takes."""
_DOCUMENT_BYTES = 4 * KIB
"""Each document is cut by itself, which costs as much as so much more text."""
_WORD_BYTES = 200
"""What a word takes in a dictionary, and then as it is handed on."""
_WORD, _COUNT = itemgetter(0), itemgetter(1)
_earlier_counts = itertools.count()


def read_if_short(inputs: Sequence[Input], context: Context) -> tuple[Sequence[Input], bool]:
    """The inputs, read now if they are small; and whether Python would finish before the kernel.

    A process that counts a second time is likely to go on, and so is better off with the kernel.
    """
    if is_loaded():
        return inputs, False
    is_first = not next(_earlier_counts)
    inputs = [x.with_start(_WORTH_COMPILING + 1) if isinstance(x, Pipe) else x for x in inputs]

    def is_short() -> bool:
        size = sum(map(_size, inputs))
        if is_first and size + _DOCUMENT_BYTES * len(inputs) <= _WORTH_LOADING:
            return True
        return size <= _WORTH_COMPILING and not is_compiled()

    if not is_short():
        return inputs, False
    inputs = read_inputs(inputs, context)  # A small file may unpack to any amount of text.
    return inputs, is_short()


def _size(input: Input) -> int:
    if isinstance(input, Document):
        return input.text.size if input.text else 0
    return input.size if isinstance(input, File) else len(input.start)


class WordList(list[tuple[str, int]]):
    """Words with their counts."""

    def __getitem__(self, rows: slice) -> "WordList":  # type: ignore[override]
        return WordList(super().__getitem__(rows))

    @property
    def nbytes(self) -> int:
        """As `Counts` would have it."""
        return 16 * len(self) + len("".join(map(_WORD, self)).encode())

    @property
    def total(self) -> int:
        return sum(map(_COUNT, self))


class UncompiledWordCount:
    """Gives the same words and counters as `WordCount`. It counts no phrases."""

    doing = "Counting"
    is_short = True
    """It holds the GIL, so it gets more threads than one only if they are asked for."""

    def __init__(self, words: WordOptions) -> None:
        self.words, self.cuts = words, WordCuts(words)

    def prepare(self, progress: Progress) -> None:
        pass

    def map(self, chunks: Iterator[Chunk], room: Room, counters: Counters) -> Iterator[WordList]:
        sums: dict[str, int] = {}
        for chunk in chunks:
            if _WORD_BYTES * len(sums) > room.memory // 4:
                yield WordList(sums.items())
                sums = {}
            for counts in self._documents(chunk, counters):
                sums = _added(sums, counts.items()) if sums else counts
        yield WordList(sums.items())

    def partition(self, pairs: WordList, parts: int) -> list[WordList]:
        shares = [WordList() for _ in range(parts)]
        for pair in pairs:
            shares[zlib.crc32(pair[0].encode()) * parts >> 32].append(pair)
        return shares

    def aggregate(self, batches: Sequence[WordList]) -> WordList:
        return WordList(_added({}, itertools.chain(*batches)).items())

    def reduce(self, batches: Sequence[WordList]) -> WordList:
        return _ranked(self.aggregate(batches))

    def merge(self, left: WordList, right: WordList) -> WordList:
        return _ranked(left + right)

    def sort_key(self, pairs: WordList, row: int) -> tuple[int, str]:
        [(word, count)] = pairs[row : row + 1]
        return -count, word

    def pack(self, pairs: WordList) -> bytes:
        return wire.pack_counts(Counts.from_pairs(pairs))

    def unpack(self, message: bytes | memoryview) -> WordList:
        return WordList(wire.unpack_counts(message))

    def sample(self, pairs: WordList, follow: Sequence[str]) -> Sample:
        return {word: count for word, count in pairs if word in follow}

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


def _ranked(pairs: Iterable[tuple[str, int]]) -> WordList:
    return WordList(sorted(sorted(pairs, key=_WORD), key=_COUNT, reverse=True))


def _added(sums: dict[str, int], pairs: Iterable[tuple[str, int]]) -> dict[str, int]:
    for word, count in pairs:
        sums[word] = sums.get(word, 0) + count
    return sums
