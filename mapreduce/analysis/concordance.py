"""Where a word or phrase occurs: its lines, its places, its documents and its neighbours."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from mapreduce import rules
from mapreduce.analysis.context import Line, read_lines
from mapreduce.context import Context
from mapreduce.counts import Counts, Integers
from mapreduce.errors import OptionError
from mapreduce.options import EngineOptions, Options, usable_cores
from mapreduce.progress import Progress
from mapreduce.results.columns import dictionary_order
from mapreduce.results.methods import methods_line
from mapreduce.results.result import Result
from mapreduce.results.search import count_of
from mapreduce.results.table import Batch, Table, valid_unicode
from mapreduce.results.wordlists import respelled

ORDERS = ("text", "left", "right")
WIDTH = 50
MAX_WIDTH = 1000
MAX_PHRASE = 20
PARTS = 100
"""How many parts the text is cut into, to show where the occurrences fall."""
SORT_WORDS = 3
LINES_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Survey:
    """How many occurrences each document has, and each of the PARTS of the whole text."""

    by_document: Integers
    by_part: Integers
    stretch_bytes: int
    """The text that must be cut into words to show them all. In Chinese that is whole lines."""

    @property
    def total(self) -> int:
        return int(self.by_part.sum())


def offsets(counts: Integers) -> Integers:
    """How many lines come before the first of each part or document."""
    return np.cumsum(counts) - counts


class Concordance:
    """One word or phrase in a result's text, found by the tokenizer that counted it.

    The text is searched only as far as each answer needs, and what is found is kept.
    """

    def __init__(self, typed: str, result: Result, progress: Progress) -> None:
        self.documents, self.names, self.progress = result.documents, result.names, progress
        engine = EngineOptions(n=min(result.options.engine.threads, usable_cores()))
        self.options = Options(result.options.words, result.options.reading, engine=engine)
        self.methods = methods_line(self.options, result.versions)
        self.phrase, count = _phrase(typed, result)
        if count is not None:
            self.total = count
        self.company: dict[int, tuple[Counts, Integers]] = {}
        """Its neighbours, by window."""
        self._sorted: dict[str, Integers] = {}

    @property
    def word(self) -> str:
        """The phrase as a result lists it."""
        return " ".join(self.phrase)

    @cached_property
    def edges(self) -> Integers:
        """Where each document starts in the whole text, and where the last ends."""
        return np.cumsum([0, *(x.text.size if x.text else 0 for x in self.documents)])

    @cached_property
    def survey(self) -> Survey:
        by_document, by_part = np.zeros(len(self.documents), np.int64), np.zeros(PARTS, np.int64)
        stretch_bytes = 0
        for block in self._blocks():
            document, start, end, _ = block.T
            places = self.edges[document] + start
            by_document += np.bincount(document, minlength=len(by_document))
            by_part += np.bincount(places * PARTS // self.edges[-1], minlength=PARTS)
            stretch_bytes += int(np.sum(end - start, where=np.diff(places, prepend=-1) > 0))
        return Survey(by_document, by_part, stretch_bytes)

    @cached_property
    def total(self) -> int:
        return self.survey.total

    def lines(self, sort: str = "text", width: int = WIDTH) -> Table:
        """A line for each occurrence: in the order of the text, or of the words left or right."""
        if sort not in ORDERS:
            raise OptionError("sort", f"Order is {sort!r}: it must be one of {', '.join(ORDERS)}.")
        if not 1 <= width <= MAX_WIDTH:
            raise OptionError("width", f"Width is {width}: it must be from 1 to {MAX_WIDTH}.")

        def read(span: range) -> Iterator[Batch]:
            if sort == "text":
                blocks = self._stream(span)
            else:
                blocks = iter([self._in_order(sort)[span.start : span.stop]])
            for block in blocks:
                for batch in _batches(block):
                    lines = self._read(batch, width)
                    names = [self.names[index] for index in batch[:, 0].tolist()]
                    yield names, *([line[side] for line in lines] for side in range(3))

        about = {"word": self.word, "total": self.total}
        columns = ("document", "left", "word", "right")
        return Table("lines", columns, read, range(self.total), self.methods, about)

    def _in_order(self, side: str) -> Integers:
        """Every occurrence, in dictionary order of its nearest words on that side."""
        if side in self._sorted:
            return self._sorted[side]
        words = lru_cache(maxsize=1 << 16)(lambda text: rules.words(text, self.options.words))

        def nearest(line: Line) -> str:
            if side == "right":
                near = [word for x in line.right.split()[: SORT_WORDS + 1] for word in words(x)]
                return " ".join(near[:SORT_WORDS])
            near = [word for x in line.left.split()[-SORT_WORDS - 1 :] for word in words(x)]
            return " ".join(reversed(near[-SORT_WORDS:]))

        places = np.concatenate(list(self._stream(range(self.total))))
        lines = (line for batch in _batches(places) for line in self._read(batch, WIDTH))
        keys = Counts.from_pairs((nearest(line), 0) for line in lines)
        self._sorted[side] = places[dictionary_order(keys, self.options.words.language_code)]
        return self._sorted[side]

    def positions(self) -> Table:
        """How many occurrences each hundredth of the text has, and the document it starts in."""
        starts = np.arange(PARTS) * self.edges[-1] // PARTS
        owners = np.searchsorted(self.edges[1:-1], starts, "right")
        columns = {
            "percent": np.arange(PARTS),
            "document": [self.names[owner] for owner in owners],
            "count": self.survey.by_part,
            "offset": offsets(self.survey.by_part),
        }
        return Table.of("positions", columns, self.methods, word=self.word, occurrences=self.total)

    def _read(self, places: Integers, width: int) -> list[Line]:
        """Read in the order of the text, so that each stretch is cut into words only once."""
        order = np.lexsort((places[:, 1], places[:, 0]))
        rule, length = self.options.words, len(self.phrase)
        lines = list(read_lines(self.documents, places[order].tolist(), length, rule, width))
        return [lines[at] for at in np.argsort(order).tolist()]

    def _stream(self, span: range) -> Iterator[Integers]:
        """Yield the occurrences with these numbers, in one block or more, and search no further."""
        yield np.empty((0, 4), np.int64)
        if span:
            passed = 0
            with closing(self._blocks()) as blocks:
                for block in blocks:
                    yield block[max(span.start - passed, 0) : span.stop - passed]
                    if (passed := passed + len(block)) >= span.stop:
                        break

    def _blocks(self) -> Generator[Integers, None, None]:
        from mapreduce.counting.search import places  # It loads Numba.

        return places(self.documents, self.phrase, Context(self.options, progress=self.progress))


def _batches(places: Integers) -> list[Integers]:
    return np.split(places, range(LINES_AT_ONCE, len(places), LINES_AT_ONCE))


def _phrase(typed: str, result: Result) -> tuple[list[str], int | None]:
    """The words to look for, and their count if the result has it.

    A row of the result is taken as it stands, since out of its context the rule may make
    something else of it: of l' without the next letter, or of a lower-cased match of [A-Z]+.
    """
    rule, length = result.options.words, result.options.counting.ngram
    typed = valid_unicode(typed)
    for row in dict.fromkeys([typed, respelled(typed, rule)]):
        if row and (count := count_of(result.counts, row)):
            return row.split(" ") if length > 1 else [row], count
    phrase = rules.words(typed, rule)
    if not phrase:
        raise OptionError("word", f"There is no word in {typed!r} to look for.")
    if len(phrase) > MAX_PHRASE:
        raise OptionError("word", f"A phrase to look for can have at most {MAX_PHRASE} words.")
    return phrase, count_of(result.counts, " ".join(phrase)) if len(phrase) == length else None
