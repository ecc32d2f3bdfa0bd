"""Counts each word in each document or group, and moves those counts along with the words."""

from collections.abc import Sequence

import numpy as np

from mapreduce.arrays import empty, extended, grown
from mapreduce.counts import Integers, Postings, Rows
from mapreduce.kernel.loader.compiler import compiled, inlined
from mapreduce.kernel.machine import U

Entries = tuple[Integers, Integers]
"""Documents, and a count in each."""
_ENTRY_BYTES = 36
"""A word's count in one document, as it is collected and as it is handed on."""
_WAITING_WORDS = 1 << 23


class DocumentIndexer:
    """Collects one map task's counts by document. Documents must come in order."""

    def __init__(self) -> None:
        self._tally = self._documents = self._counts = np.empty(0, np.int64)
        self._rows = np.empty(0, np.int32)
        self._first = self._size = 0
        """The entries from `first` on are the last document's, and their counts are in `tally`."""

    @property
    def nbytes(self) -> int:
        return _ENTRY_BYTES * self._size

    def add(
        self, rows: Rows, ids: Integers, sizes: Integers, order: Integers | slice = slice(None)
    ) -> None:
        """Count the first `sizes[0]` rows under `ids[0]`, the next under the second, and so on.

        They are taken in `order`, and those under a negative id are passed over.
        """
        self._tally = extended(self._tally, int(rows.max(initial=0)) + 1, 0)
        self._rows = grown(self._rows, self._size + len(rows), self._size)
        self._documents = grown(self._documents, self._size + len(rows), self._size)
        self._counts = grown(self._counts, self._size + len(rows), self._size)
        records = ids[order], np.cumsum(sizes)[order], sizes[order]
        entries, span = (self._documents, self._counts), (self._first, self._size)
        self._first, self._size = _enter(rows, records, self._tally, self._rows, entries, *span)

    def postings(self, words: int) -> Postings:
        used, last = slice(self._size), slice(self._first, self._size)
        self._counts[last] = self._tally[self._rows[last]]
        return _by_row(self._rows[used], self._documents[used], self._counts[used], words)


class GroupIndexer:
    """The same by group. Groups come in any order, so records wait, and are counted in theirs."""

    def __init__(self, memory: int) -> None:
        self._most_waiting = memory // 8 // _ENTRY_BYTES
        self._waiting: list[tuple[Integers, Integers]] = []
        self._rows, self._size = np.empty(0, np.int32), 0
        self._counted = DocumentIndexer().postings(0)

    @property
    def nbytes(self) -> int:
        return _ENTRY_BYTES * len(self._counted.counts) + self._rows.nbytes

    def add(self, rows: Rows, ids: Integers, sizes: Integers) -> None:
        self._rows = grown(self._rows, self._size + len(rows), self._size)
        self._rows[self._size : self._size + len(rows)] = rows
        self._waiting.append((ids, sizes))
        self._size += len(rows)
        if self._size > min(max(_WAITING_WORDS, 2 * len(self._counted.counts)), self._most_waiting):
            known = len(self._counted.starts) - 1
            self.postings(max(int(self._rows[: self._size].max()) + 1, known))

    def postings(self, words: int) -> Postings:
        batch = DocumentIndexer()
        if self._waiting:
            ids, sizes = map(np.concatenate, zip(*self._waiting, strict=True))
            batch.add(self._rows[: self._size], ids, sizes, ids.argsort())
        parts = [self._counted, batch.postings(words)]
        numbered = [(np.arange(len(part.starts) - 1), part) for part in parts]
        self._counted = gathered(numbered, words) if len(parts[0].counts) else parts[1]
        self._waiting, self._size = [], 0
        return self._counted


class RangeCounter:
    """Counts the records that have each word, and gives that as its one entry, under `id`."""

    def __init__(self, id: int) -> None:
        self._id = id
        self._latest = self._counts = np.empty(0, np.int64)

    @property
    def nbytes(self) -> int:
        return _ENTRY_BYTES * len(self._counts)

    def add(self, rows: Rows, ids: Integers, sizes: Integers) -> None:
        """Here `ids` number the records, and only need to tell them apart."""
        self._latest = extended(self._latest, int(rows.max(initial=0)) + 1, -1)
        self._counts = extended(self._counts, len(self._latest), 0)
        _count_once(rows, ids, sizes, self._latest, self._counts)

    def postings(self, words: int) -> Postings:
        rows = np.flatnonzero(self._counts).astype(np.int32)
        return _by_row(rows, np.full(len(rows), self._id), self._counts[rows], words)


def renumbered(postings: Postings, ids: Integers, numbers: Integers) -> Postings:
    """Put `numbers[i]` in the place of `ids[i]`, which ascend, and order each word's entries."""
    _, documents, counts = postings.columns()
    starts, size = postings.starts - postings.starts[0], len(counts)
    entries = empty(size, np.int32), empty(size, np.int64)
    _renumber(starts, (documents, counts), ids, numbers, entries)
    return Postings(starts, *entries)


def _by_row(rows: Rows, documents: Integers, counts: Integers, words: int) -> Postings:
    starts = np.zeros(words + 2, np.int64)
    entries = empty(len(rows), np.int64), empty(len(rows), np.int64)
    _sort_by_row(rows, (documents, counts), starts, entries)
    return Postings(starts[:-1], *entries)


def gathered(parts: Sequence[tuple[Integers, Postings]], words: int) -> Postings:
    """The postings of so many words. Each part says to which word each of its rows belongs.

    Each word's entries are in the order of their ids, and those with the same id are summed.
    """
    starts = np.zeros(words + 1, np.int64)
    for rows, part in parts:
        _add_lengths(rows, part.starts, starts[1:])
    np.cumsum(starts, out=starts)
    entries, ends = (empty(starts[-1], np.int64), empty(starts[-1], np.int64)), starts.copy()
    for rows, part in parts:
        _append(rows, part.starts, (part.documents, part.counts), starts, ends, entries)
    size = (
        starts[-1] if np.array_equal(ends[:-1], starts[1:]) else _close_gaps(starts, ends, entries)
    )
    return Postings(starts, entries[0][:size], entries[1][:size])


@compiled
def _add_lengths(rows: Integers, starts: Integers, lengths: Integers) -> None:
    """`np.add.at` would hold the GIL."""
    for i in range(len(rows)):
        lengths[U(rows[i])] += starts[i + 1] - starts[i]


@compiled
def _enter(
    rows: Rows,
    records: tuple[Integers, Integers, Integers],
    tally: Integers,
    entry_rows: Rows,
    entries: Entries,
    first: int,
    size: int,
) -> tuple[int, int]:
    (documents, ends, sizes), (entry_documents, counts) = records, entries
    for number in range(len(documents)):
        document, start, end = documents[number], ends[number] - sizes[number], ends[number]
        if document < 0:
            continue
        if first < size and entry_documents[U(first)] != document:
            for entry in range(first, size):
                row = U(entry_rows[U(entry)])
                counts[U(entry)], tally[row] = tally[row], 0
            first = size
        # No branch, since one on whether a word is new to the document would be mispredicted.
        for i in range(start, end):
            entry_rows[U(size)], entry_documents[U(size)] = rows[U(i)], document
            size += tally[U(rows[U(i)])] == 0
            tally[U(rows[U(i)])] += 1
    return first, size


@compiled
def _count_once(
    rows: Rows, records: Integers, sizes: Integers, latest: Integers, counts: Integers
) -> None:
    end = 0
    for number in range(len(records)):
        record, start, end = records[number], end, end + sizes[number]
        for i in range(start, end if record >= 0 else start):
            row = U(rows[U(i)])
            counts[row] += latest[row] != record
            latest[row] = record


@compiled
def _renumber(
    starts: Integers, source: Entries, ids: Integers, numbers: Integers, to: tuple[Rows, Integers]
) -> None:
    documents, counts = to
    for i in range(len(counts)):
        at, span = 0, len(ids)
        while span > 1:
            at += span // 2 * (ids[U(at + span // 2)] <= source[0][i])
            span -= span // 2
        documents[i], counts[i] = numbers[U(at)], source[1][i]
    for row in range(len(starts) - 1):
        start, gap = starts[row], starts[row + 1] - starts[row]
        # Shellsort: most words have a few entries, and some have one for each group.
        while gap > 1:
            gap = gap // 3 | 1
            for i in range(start + gap, starts[row + 1]):
                document, count, at = documents[U(i)], counts[U(i)], i
                while at - gap >= start and documents[U(at - gap)] > document:
                    documents[U(at)], counts[U(at)] = documents[U(at - gap)], counts[U(at - gap)]
                    at -= gap
                documents[U(at)], counts[U(at)] = document, count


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
        start, old = starts[U(rows[i])], ends[U(rows[i])] - 1
        end = at = old + 1 + edges[i + 1] - edges[i]
        # Merge from the back. Documents come in order, so for them this only appends.
        for new in range(edges[i + 1] - 1, edges[i] - 1, -1):
            while old >= start and documents[U(old)] >= source[0][U(new)]:
                at -= 1
                documents[U(at)], counts[U(at)] = documents[U(old)], counts[U(old)]
                old -= 1
            at -= 1
            documents[U(at)], counts[U(at)] = source[0][U(new)], source[1][U(new)]
        if old + 1 < ends[U(rows[i])]:
            end = _summed(entries, at, end)
        ends[U(rows[i])] = end


@inlined
def _summed(entries: Entries, start: int, end: int) -> int:
    """Make one entry of neighbours with the same id, and say where they then end."""
    documents, counts = entries
    last = start
    for entry in range(start + 1, end):
        if documents[U(entry)] == documents[U(last)]:
            counts[U(last)] += counts[U(entry)]
        else:
            last += 1
            documents[U(last)], counts[U(last)] = documents[U(entry)], counts[U(entry)]
    return last + 1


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
