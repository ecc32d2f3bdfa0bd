"""Finds text among a count's words, by comparing their bytes in bulk."""

from collections.abc import Iterator

import numpy as np

from mapreduce.counts import Counts, Integers

BLOCK_BYTES = 512 * 1024
"""Each block is read several times, so it should fit in the CPU's cache."""


def containing(counts: Counts, text: str) -> Iterator[Integers]:
    """Yield the rows whose word contains the text, in order and some at a time.

    An empty text, which is what the word rule leaves of punctuation, finds nothing.
    """
    if not text:
        return
    data, wanted, last = counts.word_bytes, text.encode(), -1
    # Fresh masks for each block would spend most of the time in page faults.
    masks = np.empty((2, BLOCK_BYTES), np.bool_)
    for start in range(0, len(data) - len(wanted) + 1, BLOCK_BYTES):
        block = data[start : start + BLOCK_BYTES + len(wanted) - 1]
        begins, ends = masks[:, : len(block) - len(wanted) + 1]
        np.equal(block[: len(begins)], wanted[0], out=begins)
        np.equal(block[len(wanted) - 1 :], wanted[-1], out=ends)
        starts = np.flatnonzero(np.logical_and(begins, ends, out=begins))
        for place in range(1, len(wanted) - 1):
            if not len(starts := starts[block[starts + place] == wanted[place]]):
                break
        starts += start + counts.offsets[0]
        rows = np.searchsorted(counts.offsets, starts, "right") - 1
        rows = rows[starts + len(wanted) <= counts.offsets[rows + 1]]
        if len(rows := rows[np.diff(rows, prepend=last) > 0]):
            last = rows[-1]
            yield rows


def count_of(counts: Counts, word: str) -> int:
    """One word's count."""
    return 0 if (row := row_of(counts, word)) is None else int(counts.counts[row])


def row_of(counts: Counts, word: str) -> int | None:
    """The row of one word, if it was counted."""
    size = len(word.encode())
    for rows in containing(counts, word):
        for row in rows[counts.offsets[rows + 1] - counts.offsets[rows] == size]:
            return int(row)
    return None
