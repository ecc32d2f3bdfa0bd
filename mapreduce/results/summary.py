"""Each document's length: in words, in characters, and as an office program counts.

A plain count measures no characters, so this takes another pass over the text when it is asked for.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from mapreduce import rules
from mapreduce.context import Context
from mapreduce.counting.by_document import CountByDocument
from mapreduce.counting.cuts import WordCuts
from mapreduce.counts import Bytes, Index, Integers
from mapreduce.documents import Document, File, Input, Pipe
from mapreduce.engine.job import Chunk, Counters, Room
from mapreduce.engine.run import run
from mapreduce.errors import InputError
from mapreduce.options import EngineOptions, Options
from mapreduce.results.counted import Counted
from mapreduce.results.filtering import Filtered
from mapreduce.results.methods import methods_line
from mapreduce.results.table import Table
from mapreduce.settings import Settings

MEASURES = ("characters", "characters_without_spaces", "office_words")

_LETTER, _IDEOGRAPH, _DASH, _SPACE, _LINE_END = range(5)
_CLASSES = {
    # Chinese and Japanese, with their punctuation and the full-width forms. Korean has spaces.
    _IDEOGRAPH: [
        *((0x2E80, 0x312F), (0x3190, 0xA4CF), (0xF900, 0xFAFF), (0xFE30, 0xFE4F)),
        *((0xFF00, 0xFF9F), (0xFFE0, 0xFFEF), (0x1AFF0, 0x1B16F), (0x20000, 0x3FFFF)),
    ],
    # LibreOffice ends a word at an en or em dash, and takes neither for a word.
    _DASH: [(0x2013, 0x2014)],
    _SPACE: [(code, code) for code in range(0x3001) if chr(code).isspace()],
    _LINE_END: [(0x0A, 0x0D), (0x85, 0x85), (0x2028, 0x2029)],
}


def summary(result: Filtered, context: Context | None = None) -> Table:
    """A row for each document, and a last one for the whole text. No filter changes it."""
    given, documents = result.options, result.documents
    engine = EngineOptions(n=given.engine.n, memory=given.engine.memory)
    options = Options(given.words, given.reading, engine=engine)
    context = context or Context(settings=Settings.from_environment())
    outcome = run(Summarise(options.words), _text_of(result.counted), context.with_options(options))
    counted = np.array([document.status == "counted" for document in documents], np.bool_)
    distinct = np.zeros(len(documents), np.int64)
    for index in outcome:
        distinct += np.bincount(
            outcome.numbers(index.postings.columns()[1]), minlength=len(distinct)
        )
    figures = {
        "words": np.array([document.words for document in documents], np.int64),
        "distinct_words": distinct,
        **{name: outcome.by_document(name) for name in MEASURES},
    }
    columns = {name: np.append(x * counted, x[counted].sum()) for name, x in figures.items()}
    single = given.counting.ngram == 1
    columns["distinct_words"][-1] = (
        result.distinct_words if single else sum(map(len, outcome.batches))
    )
    methods = (
        f"{methods_line(options, result.versions)} Characters are code points after NFC, without"
        " line ends. Office words lie between spaces or dashes, and each Chinese or Japanese"
        " character is one."
    )
    return Table.of("summary", {"document": [*result.counted.names, "total"]} | columns, methods)


def _text_of(counted: Counted) -> Sequence[Input]:
    """The text that was kept, or else the files that it came from."""
    kept = all(document.text for document in counted.documents if document.status == "counted")
    inputs: Sequence[Input] = list(counted.documents) if kept else counted.inputs
    if not inputs:
        raise InputError("A summary needs the text, and loaded or added counts do not have it.")
    for each in inputs:
        if not _is_unchanged(each):
            raise InputError(
                f"A summary reads the text again, but {each.name} has changed or is gone. Count it"
                " again from a file, or use lexmill count --table summary."
            )
    return inputs


def _is_unchanged(each: Input) -> bool:
    try:
        if isinstance(each, File):
            status = os.stat(each.path)
            return (status.st_size, status.st_mtime_ns) == (each.size, each.modified)
        if isinstance(each, Document) and each.text and isinstance(each.text.source, str):
            return os.path.getsize(each.text.source) >= each.text.end
    except OSError:
        return False
    return not isinstance(each, Pipe)


@dataclass(frozen=True)
class Summarise(CountByDocument):
    """A count by document that measures its text on the way, in Hadoop's counters."""

    @property
    def cuts(self) -> WordCuts:
        """A cut between two words may be inside an office word, so each task looks back."""
        return WordCuts(self.words, reach=1)

    def map(self, chunks: Iterator[Chunk], room: Room, counters: Counters) -> Iterator[Index]:
        return super().map(_measuring(chunks, counters), room, counters)


def _measuring(chunks: Iterator[Chunk], counters: Counters) -> Iterator[Chunk]:
    before = ""
    for chunk in chunks:
        edges = pairwise([0, *chunk.ends.tolist()])
        texts = [str(chunk.text[start:end], "utf-8", "replace") for start, end in edges]
        if not chunk.is_lead:
            for name, amounts in zip(MEASURES, measure(texts, before), strict=True):
                counters.add(name, chunk.documents, amounts)
        before = texts[-1][-1:] or before
        yield chunk


def measure(texts: list[str], before: str = "") -> list[Integers]:
    """The MEASURES of texts that follow one another, and the character `before` them."""
    texts = [text if text.isascii() else rules.nfc(text) for text in texts]
    whole = "".join([before or " ", *texts])
    if whole.isascii():
        classes = np.frombuffer(whole.encode().translate(_classes()[:256].tobytes()), np.uint8)
    else:
        classes = _classes().take(np.frombuffer(whole.encode("utf-32-le"), np.uint32))
    is_letter, classes = classes == _LETTER, classes[1:]
    starts_word = (classes == _IDEOGRAPH) | (is_letter[1:] > is_letter[:-1])
    edges = np.cumsum([0, *map(len, texts)]).tolist()
    return [
        np.array([np.count_nonzero(marks[start:end]) for start, end in pairwise(edges)], np.int64)
        for marks in (classes < _LINE_END, classes < _SPACE, starts_word)
    ]


@cache
def _classes() -> Bytes:
    classes = np.full(0x110000, _LETTER, np.uint8)
    for kind, ranges in _CLASSES.items():
        for first, last in ranges:
            classes[first : last + 1] = kind
    return classes
