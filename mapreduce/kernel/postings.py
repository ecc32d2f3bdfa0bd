"""Counts each word in each document."""

from typing import NamedTuple

import numpy as np

from mapreduce.counts import Counts, Integers, Postings, Rows
from mapreduce.kernel.columns import find, group
from mapreduce.kernel.compiler import compiled
from mapreduce.kernel.memory import U, extended, grown


class Entries(NamedTuple):
    """One map task's counts by document: row `rows[i]` of `words` is in `documents[i]`."""

    words: Counts
    rows: Rows
    documents: Rows
    counts: Integers


class Ledger:
    """Collects one map task's entries. Documents must come in order."""

    def __init__(self) -> None:
        self._latest = np.empty(0, np.int64)
        self._rows, self._documents = np.empty(0, np.int32), np.empty(0, np.int32)
        self._counts = np.empty(0, np.int64)
        self._size = 0

    def add(self, rows: Rows, documents: Rows) -> None:
        """Count row `rows[i]` once in `documents[i]`, for each i."""
        self._latest = extended(self._latest, int(rows.max(initial=0)) + 1, -1)
        self._rows = grown(self._rows, self._size + len(rows), self._size)
        self._documents = grown(self._documents, self._size + len(rows), self._size)
        self._counts = grown(self._counts, self._size + len(rows), self._size)
        columns = (self._rows, self._documents, self._counts)
        self._size = _enter(rows, documents, self._latest, columns, self._size)

    def entries(self, words: Counts) -> Entries:
        size = self._size
        return Entries(words, self._rows[:size], self._documents[:size], self._counts[:size])


def gather(words: Counts, parts: list[Entries]) -> Postings:
    """Put the map tasks' entries, given in the order of their splits, beside the final words."""
    final_rows = find(words, *(part.words for part in parts))
    bases = np.cumsum([0] + [len(part.words) for part in parts])
    rows = np.concatenate([final_rows[bases[i] :][part.rows] for i, part in enumerate(parts)])
    order, starts = group(rows, len(words))
    documents = np.concatenate([part.documents for part in parts])[order]
    counts = np.concatenate([part.counts for part in parts])[order]
    size = _join_halves(starts, documents, counts)
    return Postings(starts, documents[:size], counts[:size])


@compiled
def _enter(
    rows: Rows, documents: Rows, latest: Integers, columns: tuple[Rows, Rows, Integers], size: int
) -> int:
    entry_rows, entry_documents, counts = columns
    for i in range(len(rows)):
        entry = latest[U(rows[i])]
        if entry < 0 or entry_documents[U(entry)] != documents[i]:
            latest[U(rows[i])] = entry = size
            entry_rows[U(size)], entry_documents[U(size)], counts[U(size)] = (
                rows[i],
                documents[i],
                0,
            )
            size += 1
        counts[U(entry)] += 1
    return size


@compiled
def _join_halves(starts: Integers, documents: Rows, counts: Integers) -> int:
    """Sum, in place, the entries that a document got from several splits."""
    size = start = 0
    for row in range(len(starts) - 1):
        for i in range(start, starts[row + 1]):
            if i > start and documents[i] == documents[size - 1]:
                counts[size - 1] += counts[i]
            else:
                documents[size], counts[size] = documents[i], counts[i]
                size += 1
        start, starts[row + 1] = starts[row + 1], size
    return size
