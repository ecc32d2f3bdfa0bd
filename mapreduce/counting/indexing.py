"""What is kept beside each word's count: its counts by document or by group, and its range.

All three travel as one list of postings for each word, and their ids tell them apart.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mapreduce.counts import Counts, Index, Integers, Postings, Rows
from mapreduce.documents import NO_GROUP, natural_order
from mapreduce.engine.job import Chunk
from mapreduce.engine.outcome import Outcome
from mapreduce.kernel.postings import (
    DocumentIndexer,
    GroupIndexer,
    RangeCounter,
    gathered,
    renumbered,
)
from mapreduce.options import Options
from mapreduce.scratch import ArrayWriter, CountsWriter
from mapreduce.sources.blocks import FIRST_GROUP

By = Literal["document", "group"] | None
ROWS = FIRST_GROUP - 1
"""The id of the entry that counts the rows of tables that have the word."""


def owners_under(options: Options) -> By:
    if options.reading.group_by:
        return "group"
    return "document" if options.counting.by_document else None


class Indexer:
    """One map task's postings.

    A word's range is the number of rows and documents that have it. One task reads all of a row,
    so rows are counted here. Several may share a document, so those are counted when the job ends.
    """

    def __init__(self, by: By, range: bool, memory: int) -> None:
        self._by, self._range = by, range
        self._documents = DocumentIndexer()
        self._groups = GroupIndexer(memory) if by == "group" else None
        self._rows, self._records = RangeCounter(ROWS) if range else None, 0
        self.is_in_row = False
        """The last chunk ended inside a row, whose words must be remembered for its range."""

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in (self._documents, self._groups, self._rows) if each)

    def add(self, rows: Rows, chunk: Chunk, sizes: Integers) -> None:
        """Enter a chunk's words, of which each of its records has so many."""
        documents = chunk.documents
        if self._groups and chunk.groups is not None:
            self._groups.add(rows, chunk.groups, sizes)
        if self._rows:
            tables = [id for id in np.unique(documents).tolist() if id in chunk.tables]
            is_row, is_open = np.isin(documents, tables), bool(chunk.ends[-1] > chunk.size)
            numbers = self._records + np.arange(len(sizes))
            self._rows.add(rows, np.where(is_row, numbers, -1), sizes)
            self._records, self.is_in_row = numbers[-1] + (not is_open), is_open and is_row[-1]
            if self._by != "document":
                documents = np.where(is_row, -1, documents)
        if self._by == "document" or (self._rows and documents.max() >= 0):
            self._documents.add(rows, documents, sizes)

    def postings(self, words: int) -> Postings:
        kinds = (self._documents, self._rows, self._groups)
        parts = [each.postings(words) for each in kinds if each and each.nbytes]
        if len(parts) == 1:
            return parts[0]
        return gathered([(np.arange(words), part) for part in parts], words)


@dataclass
class Numbering:
    """Turns a finished job's postings, a batch at a time, into what a result holds."""

    outcome: Outcome[Index]
    by: By
    range: bool

    def __post_init__(self) -> None:
        values = {id: x for each in self.outcome.reports for id, x in each.findings.groups.items()}
        self._ids = np.array(sorted(values), np.int64)
        names = {id: value or NO_GROUP for id, value in values.items()}
        self.groups = dict(sorted(names.items(), key=lambda group: natural_order(group[1])))
        """Each group's id and name, in the field's order."""
        self._places = np.array(list(self.groups), np.int64).argsort()
        self._is_table = np.array([x.rows is not None for x in self.outcome.documents], bool)

    def columns(self) -> tuple[Counts, Postings | None, Integers | None]:
        """The words, their postings and their ranges: mapped from the disk if they went there."""
        if self.outcome.is_in_memory:
            [index] = self.outcome
            return index.words, self.postings(index.postings), self.ranges(index.postings)
        words, ranges, end = CountsWriter(budget=0), ArrayWriter(np.int64, budget=0), 0
        columns = [ArrayWriter(kind, budget=0) for kind in (np.int64, np.int32, np.int64)]
        columns[0].add([0])
        for index in self.outcome:
            words.add(index.words)
            if self.range:
                ranges.add(self.ranges(index.postings))
            if postings := self.postings(index.postings):
                parts = postings.starts[1:] + end, postings.documents, postings.counts
                for column, part in zip(columns, parts, strict=True):
                    column.add(part)
                end += len(postings.counts)
        whole, all_ranges = Postings(*(column.finish() for column in columns)), ranges.finish()
        return words.finish(), whole if self.by else None, all_ranges if self.range else None

    def postings(self, postings: Postings) -> Postings | None:
        """The counts by document or by group, each under its place in the result's list."""
        if self.by is None:
            return None
        lengths, ids, counts = postings.columns()
        starts = np.concatenate([[0], lengths.cumsum()])
        if self.range:
            wanted = ids > ROWS if self.by == "group" else ids < ROWS
            starts = np.concatenate([[0], wanted.cumsum()])[starts]
            ids, counts = ids[wanted], counts[wanted]
        if self.by == "document":
            return Postings(starts, self.outcome.numbers(ids).astype(np.int32), counts)
        return renumbered(Postings(starts, ids, counts), self._ids, self._places)

    def ranges(self, postings: Postings) -> Integers | None:
        if not self.range:
            return None
        lengths, ids, counts = postings.columns()
        having, is_document = np.where(ids == ROWS, counts, 0), ids < ROWS
        having[is_document] = ~self._is_table[self.outcome.numbers(ids[is_document])]
        sums: Integers = np.concatenate([[0], having.cumsum()])[lengths.cumsum()]
        return np.diff(sums, prepend=0)
