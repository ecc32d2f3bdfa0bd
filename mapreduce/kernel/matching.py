"""Loops over a text in its order: those of a search, of lexical diversity and of its length."""

import numpy as np

from mapreduce.counts import Bytes, Integers, Rows
from mapreduce.kernel.loader.compiler import compiled
from mapreduce.kernel.machine import U
from mapreduce.kernel.utf8 import decode

STRETCH_BITS = 16
OFFSET_BITS = 40
"""A place is one number: its document, and below that so many bits of its offset."""


@compiled
def find(words: Rows, bits: Rows, length: int, hits: Integers) -> int:
    """List where `length` words follow, of which the i-th has bit i set, and say how many."""
    found = 0
    for at in range(len(words) - length + 1):
        # Written whether wanted or not: a branch on a common word is mispredicted too often.
        hits[U(found)] = at
        found += bits[U(words[U(at)])] & 1
    for distance in range(1, length):
        candidates, found = found, 0
        for i in range(candidates):
            hits[U(found)] = at = hits[U(i)]
            found += bits[U(words[U(at + distance)])] >> distance & 1
    return found


@compiled
def count_near(
    words: Rows,
    new: int,
    ends: Integers,
    hits: Integers,
    length: int,
    window: int,
    counts: Integers,
) -> None:
    """Count each word near a hit, but none beyond the `ends` of its record or sentence.

    If both stand before `new`, they were counted with the previous passage.
    """
    record = 0
    for first in hits:
        while ends[record] <= first:
            record += 1
        start, after = ends[record - 1] if record else 0, first + length
        if after > ends[record]:
            continue
        if after > new:
            for at in range(max(first - window, start), first):
                counts[U(words[U(at)])] += 1
        for at in range(max(after, new), min(after + window, ends[record])):
            counts[U(words[U(at)])] += 1


@compiled
def locate(
    words: Integers, runs: Rows, starts: Rows, ends: Integers, bases: Integers, places: Integers
) -> None:
    """Fill in (record, start, end, skip) for ascending words, given where their runs end.

    `runs` has each word's run, `starts` each run's start, `ends` each record's end, and `bases`
    where each record's document starts.
    """
    record, run, first = 0, -1, 0
    for i in range(len(words)):
        if runs[U(words[i])] != run:
            run, first = runs[U(words[i])], words[i]
            while first and runs[U(first - 1)] == run:
                first -= 1
            while ends[record] <= starts[U(run)]:
                record += 1
        places[i, 0], places[i, 1] = record, starts[U(run)] - bases[record]
        places[i, 2], places[i, 3] = places[i, 2] - bases[record], words[i] - first


@compiled
def gather(places: Integers, parts: Integers, rows: Integers) -> int:
    """Sum up places as rows of (document, start, end, count, bytes, part), and say how many.

    `parts` has where the next part starts. A row's starts differ only in their last STRETCH_BITS.
    """
    row, part, cell, before = -1, 0, -1, -1
    for i in range(len(places)):
        document, start, end = places[i, 0], places[i, 1], places[i, 2]
        place = document << OFFSET_BITS | start
        while part < len(parts) and parts[part] <= place:
            part += 1
        if row < 0 or place >> STRETCH_BITS != cell or part != rows[row, 5]:
            row, cell = row + 1, place >> STRETCH_BITS
            rows[row, 0], rows[row, 1], rows[row, 5] = document, start, part
            rows[row, 3] = rows[row, 4] = 0
        rows[row, 2] = end
        rows[row, 3] += 1
        rows[row, 4] += (end - start) * (place != before)
        before = place
    return row + 1


def types_in_windows(words: Rows, ends: Integers, window: int) -> tuple[Integers, Integers]:
    """For each record, given where its words end: the sum of its windows' distinct words, and
    the number of its windows."""
    types, seen = np.zeros(len(ends), np.int64), np.zeros(words.max(initial=0) + 1, np.int32)
    _slide(words, ends, window, seen, types)
    return types, np.maximum(np.diff(ends, prepend=0) - (window - 1), 0)


@compiled
def _slide(words: Rows, ends: Integers, window: int, seen: Rows, types: Integers) -> None:
    start = 0
    for record in range(len(ends)):
        end, distinct = ends[record], 0
        for i in range(start, end):
            distinct += seen[U(words[i])] == 0
            seen[U(words[i])] += 1
            if i - start >= window - 1:
                types[record] += distinct
                oldest = U(words[i - window + 1])
                seen[oldest] -= 1
                distinct -= seen[oldest] == 0
        for i in range(max(start, end - window), end):
            seen[U(words[i])] = 0
        start = end


@compiled
def tally(
    text: Bytes, ends: Integers, classes: Bytes, adds: Integers, before: int, sums: Integers
) -> int:
    """Fill in four sums for each record, given where it ends, and give the last character's class.

    A character brings the four numbers at `adds[the class before it, its own class]`.
    """
    at = 0
    for record in range(len(ends)):
        end, a, b, c, d = min(ends[record], len(text)), 0, 0, 0, 0
        while at < end:
            code, at = decode(text, at, end)
            this = classes[U(code)] + 0
            a, b = a + adds[U(before), U(this), 0], b + adds[U(before), U(this), 1]
            c, d = c + adds[U(before), U(this), 2], d + adds[U(before), U(this), 3]
            before = this
        sums[record, 0], sums[record, 1], sums[record, 2], sums[record, 3] = a, b, c, d
    return before
