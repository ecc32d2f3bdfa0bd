"""Each document's length, in words, characters and office words, and its lexical diversity.

A plain count measures no characters, so this takes another pass over the text when it is asked for.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product

import numpy as np

from mapreduce.context import Context
from mapreduce.counting.by_document import CountByDocument
from mapreduce.counting.indexing import By, Numbering
from mapreduce.counting.passages import Carried, Passage
from mapreduce.counts import Index, Integers
from mapreduce.documents import NO_GROUP
from mapreduce.engine.job import Chunk, Counters, Resources
from mapreduce.engine.outcome import Outcome
from mapreduce.engine.run import run
from mapreduce.exports.table import Column, Table
from mapreduce.kernel.columns import take
from mapreduce.kernel.matching import tally, types_in_windows
from mapreduce.kernel.tokenizer import Tokenizer
from mapreduce.options import EngineOptions, Options
from mapreduce.results.counted import Counted
from mapreduce.results.filtering import Filtered
from mapreduce.results.methods import methods_line
from mapreduce.rules.cuts import WordCuts
from mapreduce.rules.measures import ADDS, MEASURES, SPACE, classes, classes_as_written
from mapreduce.rules.normalization import decoded, nfc
from mapreduce.settings import MIB, Settings
from mapreduce.views.parts import text_of

WINDOW = 50
"""Words in a window of the moving-average type-token ratio, MATTR."""
_COUNTERS = (*MEASURES, "types", "windows")


def summary(result: Filtered, context: Context | None = None) -> Table:
    """A row for each document or group, and a last one for the whole text. No filter changes it."""
    given, labels = result.options, result.counted.labels
    engine = EngineOptions(n=given.engine.n, memory=given.engine.memory)
    options = Options(replace(given.words, within_sentences=False), given.reading, engine=engine)
    context = context or Context(settings=Settings.from_environment())
    by: By = "document" if result.counted.groups is None else "group"
    outcome = run(
        Summarise(options.words, by=by), text_of(result.counted), context.with_options(options)
    )
    figures = _figures(outcome, Numbering(outcome, by, range=False), len(labels))
    _add_uncounted(figures, result.counted)
    if by == "document":
        # These are what the count found, even under an earlier word rule.
        figures["words"] = np.array([document.words for document in result.documents], np.int64)
        is_counted = [document.status == "counted" for document in result.documents]
        figures = {name: column * is_counted for name, column in figures.items()}
    columns: dict[str, Column] = {name: np.append(x, x.sum()) for name, x in figures.items()}
    columns["distinct_words"][-1] = sum(map(len, outcome.batches))
    types, windows = columns.pop("types"), columns.pop("windows")
    columns["mattr"] = types / np.where(windows, windows * WINDOW, np.nan)
    methods = (
        f"{methods_line(options, result.versions)} Characters are code points after NFC, without"
        " line ends. Office words lie between spaces or dashes, and each Chinese or Japanese"
        " character is one. Both include the list labels and note marks of office files."
        " MATTR is the mean share of distinct words in every run of"
        f" {WINDOW} words within a document or row; a shorter text has none."
    )
    if result.options.counting.lemmas:
        methods += " Distinct words and MATTR are of the words as written, not of their lemmas."
    return Table.of("summary", {"document": [*labels, "total"]} | columns, methods)


def _figures(outcome: Outcome[Index], numbering: Numbering, rows: int) -> dict[str, Integers]:
    figures = {x: np.zeros(rows, np.int64) for x in ("words", "distinct_words", *_COUNTERS)}
    for index in outcome:
        postings = numbering.postings(index.postings)
        assert postings
        np.add.at(figures["words"], postings.documents, postings.counts)
        np.add.at(figures["distinct_words"], postings.documents, 1)
    places = {id: place for place, id in enumerate(numbering.groups)}
    for name, report in product(_COUNTERS, outcome.reports):
        for ids, amounts in report.counters.by_document.get(name, ()):
            by_group = numbering.by == "group"
            owners = [places[id] for id in ids.tolist()] if by_group else outcome.numbers(ids)
            np.add.at(figures[name], owners, amounts)
    return figures


def _add_uncounted(figures: dict[str, Integers], counted: Counted) -> None:
    """An office program also counts list labels and note marks, which the text does not have."""
    groups = {group: row for row, group in enumerate(counted.groups or ())}
    for number, document in enumerate(counted.documents):
        if document.uncounted and document.status == "counted":
            row = groups[document.group or NO_GROUP] if groups else number
            for name, amount in zip(MEASURES, document.uncounted, strict=True):
                figures[name][row] += amount


@dataclass(frozen=True)
class Summarise(CountByDocument):
    """A count by document that measures its text on the way, in Hadoop's counters."""

    @property
    def cuts(self) -> WordCuts:
        """Each task looks back: a window, or an office word, may have begun before its split."""
        return WordCuts(self.words, reach=WINDOW - 1)

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Index]:
        return super().map(self._measuring(chunks, resources, counters), resources, counters)

    def _measuring(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Chunk]:
        afresh = partial(
            Tokenizer, self.words, resources.size, min(8 * MIB, resources.memory // 32)
        )
        tokenizer, carried, before = afresh(), Carried(), SPACE
        for chunk in chunks:
            if tokenizer.nbytes > resources.memory // 8:
                spellings, tokenizer = take(tokenizer.words.contents(), carried.words), afresh()
                carried.words = tokenizer.words.add(spellings)
            passage = Passage(tokenizer, chunk, carried)
            lengths, before = _lengths(chunk, before)
            if not chunk.is_lead:
                windows = _windows(passage)
                ids = chunk.groups if self.by == "group" else None
                owners, which = np.unique(chunk.documents if ids is None else ids, False, True)
                for name, amounts in zip(_COUNTERS, [*lengths, *windows], strict=True):
                    counters.add(name, owners, np.bincount(which, amounts))
            carried = passage.carried(WINDOW - 1)
            yield chunk


def _lengths(chunk: Chunk, before: int) -> tuple[list[Integers], int]:
    """Each record's MEASURES, given the class of the character before; and the last one's class."""
    text, sums = np.frombuffer(chunk.text, np.uint8), np.empty((len(chunk.ends), 4), np.int64)
    last = tally(text, chunk.ends, classes_as_written(), ADDS, before, sums)
    if (may_change := sums[:, -1]).any():
        records = [chunk.text[start:end] for start, end in pairwise([0, *chunk.ends.tolist()])]
        for row in np.flatnonzero(may_change).tolist():
            records[row] = memoryview(nfc(decoded(bytes(records[row]))[0]).encode())
        text = np.frombuffer(bytearray().join(records), np.uint8)
        last = tally(text, np.cumsum(list(map(len, records))), classes(), ADDS, before, sums)
    return list(sums.T[:-1]), last


def _windows(passage: Passage) -> list[Integers]:
    """For each record, its windows' distinct words and their number. None spans two fields."""
    record_ends = passage.first_new + np.cumsum(passage.record_words)
    records = record_ends.searchsorted(passage.breaks)
    by_field = types_in_windows(passage.words, passage.breaks, WINDOW)
    return [np.bincount(records, x, len(record_ends)).astype(np.int64) for x in by_field]
