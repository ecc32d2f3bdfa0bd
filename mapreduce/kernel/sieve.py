"""Tells the phrases that certainly occur once from those that may recur, in two bits each."""

import numpy as np

from mapreduce.arrays import empty
from mapreduce.counts import Counts, Integers, Rows
from mapreduce.kernel.columns import Columns, columns_of, stable_hash
from mapreduce.kernel.loader.compiler import compiled
from mapreduce.kernel.machine import U, mix, prefetch, set_bits

_BASE = 0x2545F4914F6CDD1D
_AHEAD = 32


class Sieve:
    """Cells that say whether no phrase, one or more have hashed to them. Threads share it."""

    def __init__(self, size: int) -> None:
        """It takes up to `size` bytes."""
        self._cells = np.zeros(1 << max(size // 8, 1).bit_length() - 1, np.int64)
        self.is_filled = False

    def sift(self, hashes: Integers, words: Rows, firsts: Integers, length: int) -> Integers:
        """Of the phrases at `firsts`, those that may recur: none while it is being filled.

        `hashes` has the hash of each word that `words` numbers.
        """
        places = empty(len(words), np.int64)
        _roll(hashes, words, length, places)
        return firsts[: _sift(self._cells, places, firsts, int(self.is_filled))]


def hashes_of(words: Counts) -> Integers:
    hashes = np.empty(len(words) + 2, np.int64)
    _hash(columns_of(words), hashes)
    return hashes[:-2]


@compiled
def _hash(words: Columns, hashes: Integers) -> None:
    data, offsets, counts = words
    for i in range(len(counts)):
        hashes[i] = stable_hash(data, offsets[i], offsets[i + 1] - offsets[i], hashes[-2:])


@compiled
def _roll(hashes: Integers, words: Rows, length: int, places: Integers) -> None:
    """Hash the phrase that starts at each word, as a polynomial in its words' hashes."""
    digest, power = 0, 1
    for i in range(len(words)):
        digest = digest * _BASE + hashes[U(words[i])]
        if i < length:
            power *= _BASE
        else:
            digest -= power * hashes[U(words[U(i - length)])]
        places[U(max(i + 1 - length, 0))] = mix(digest, _BASE)


@compiled
def _sift(cells: Integers, places: Integers, firsts: Integers, is_filled: int) -> int:
    kept, mask = 0, len(cells) - 1
    for i in range(len(firsts)):
        prefetch(cells, places[U(firsts[U(min(i + _AHEAD, len(firsts) - 1))])] >> 6 & mask)
        place = places[U(firsts[i])]
        at, once, twice = place >> 6 & mask, 1 << (place & 62), 2 << (place & 62)
        if is_filled:
            firsts[U(kept)] = firsts[i]
            kept += cells[U(at)] & twice != 0
        elif not cells[U(at)] & twice and set_bits(cells, at, once) & once:
            set_bits(cells, at, twice)
    return kept
