"""Counts each word in each document, and moves those counts along when words change places."""

from collections.abc import Sequence

import numpy as np

from mapreduce.counts import Integers, Postings, Rows
from mapreduce.kernel.compiler import compiled
from mapreduce.kernel.memory import U, extended, grown

Entries = tuple[Integers, Integers]
"""Documents, and a count in each."""


class Indexer:
    """Collects one map task's counts by document. Documents must come in order."""

    def __init__(self) -> None:
        self._latest = self._documents = self._counts = np.empty(0, np.int64)
        self._rows = np.empty(0, np.int32)
        self.size = 0

    def add(self, rows: Rows, documents: Integers, sizes: Integers) -> None:
        """Count the first `sizes[0]` rows in `documents[0]`, the next in the second, and so on."""
        self._latest = extended(self._latest, int(rows.max(initial=0)) + 1, -1)
        self._rows = grown(self._rows, self.size + len(rows), self.size)
        self._documents = grown(self._documents, self.size + len(rows), self.size)
        self._counts = grown(self._counts, self.size + len(rows), self.size)
        entries = self._documents, self._counts
        self.size = _enter(rows, documents, sizes, self._latest, self._rows, entries, self.size)

    def postings(self, words: int) -> Postings:
        starts = np.zeros(words + 2, np.int64)
        entries = np.empty(self.size, np.int64), np.empty(self.size, np.int64)
        _sort_by_row(self._rows[: self.size], (self._documents, self._counts), starts, entries)
        return Postings(starts[:-1], *entries)


def gathered(parts: Sequence[tuple[Integers, Postings]], words: int) -> Postings:
    """The postings of so many words. Each part says to which word each of its rows belongs.

    Parts come in the order of the text. A document that ends one and starts the next is summed.
    """
    starts = np.zeros(words + 1, np.int64)
    for rows, part in parts:
        _measure(rows, part.starts, starts)
    np.cumsum(starts, out=starts)
    entries, ends = (np.empty(starts[-1], np.int64), np.empty(starts[-1], np.int64)), starts.copy()
    for rows, part in parts:
        _append(rows, part.starts, (part.documents, part.counts), starts, ends, entries)
    size = (
        starts[-1] if np.array_equal(ends[:-1], starts[1:]) else _close_gaps(starts, ends, entries)
    )
    return Postings(starts, entries[0][:size], entries[1][:size])


@compiled
def _enter(
    rows: Rows,
    documents: Integers,
    sizes: Integers,
    latest: Integers,
    entry_rows: Rows,
    entries: Entries,
    size: int,
) -> int:
    entry_documents, counts = entries
    end = 0
    for number in range(len(documents)):
        document, start, end = documents[number], end, end + sizes[number]
        for i in range(start, end):
            row = U(rows[U(i)])
            entry = latest[row]
            if entry < 0 or entry_documents[U(entry)] != document:
                latest[row] = entry = size
                entry_rows[U(size)], entry_documents[U(size)], counts[U(size)] = row, document, 0
                size += 1
            counts[U(entry)] += 1
    return size


@compiled
def _sort_by_row(rows: Rows, source: Entries, starts: Integers, entries: Entries) -> None:
    for row in rows:
        starts[U(row + 2)] += 1
    for i in range(2, len(starts)):
        starts[i] += starts[i - 1]
    for i in range(len(rows)):
        at = U(starts[U(rows[i] + 1)])
        entries[0][at], entries[1][at] = source[0][i], source[1][i]
        starts[U(rows[i] + 1)] += 1


@compiled
def _measure(rows: Integers, edges: Integers, lengths: Integers) -> None:
    for i in range(len(rows)):
        lengths[U(rows[i] + 1)] += edges[i + 1] - edges[i]


@compiled
def _append(
    rows: Integers,
    edges: Integers,
    source: Entries,
    starts: Integers,
    ends: Integers,
    entries: Entries,
) -> None:
    documents, counts = entries
    for i in range(len(rows)):
        row, first = U(rows[i]), edges[i]
        at = ends[row]
        if at > starts[row] and first < edges[i + 1] and documents[at - 1] == source[0][first]:
            counts[at - 1] += source[1][first]
            first += 1
        for entry in range(first, edges[i + 1]):
            documents[U(at)], counts[U(at)] = source[0][U(entry)], source[1][U(entry)]
            at += 1
        ends[row] = at


@compiled
def _close_gaps(starts: Integers, ends: Integers, entries: Entries) -> int:
    size = 0
    for row in range(len(starts) - 1):
        start, starts[row] = starts[row], size
        for entry in range(start, ends[row]):
            entries[0][U(size)], entries[1][U(size)] = entries[0][U(entry)], entries[1][U(entry)]
            size += 1
    starts[len(starts) - 1] = size
    return size
