"""How words are spread over documents: counts per document, range and dispersion."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Integers, Postings
from mapreduce.results.columns import gathered
from mapreduce.scratch import pick

Floats = NDArray[np.float64]


class Spread(NamedTuple):
    """The postings of some words, and the size of every document."""

    starts: Integers
    """Where each word's entries start, and where the last word's end."""
    documents: Integers
    counts: Integers
    sizes: Integers

    @classmethod
    def of(cls, postings: Postings, rows: Integers, sizes: Integers) -> "Spread":
        firsts, lengths = entries_of(postings, rows)
        starts, entries = gathered(firsts, lengths)
        documents = pick(postings.documents, entries).astype(np.int64)
        return cls(starts, documents, pick(postings.counts, entries), sizes)

    @property
    def range(self) -> Integers:
        """For each word, the number of documents that have it."""
        return np.diff(self.starts)

    def dp(self) -> Floats:
        """Gries's DP of each word: 0 when it is spread as the text is, near 1 when bunched.

        Both kinds of share add up to 1, so half the sum of their differences is the sum of the
        positive ones. Documents that lack the word have none of those.
        """
        firsts = self.starts[:-1]
        shares = self.counts / np.repeat(np.add.reduceat(self.counts, firsts), self.range)
        excess = np.maximum(shares - self.sizes[self.documents] / max(self.sizes.sum(), 1), 0)
        return np.asarray(np.add.reduceat(excess, firsts))


def per_million(counts: Integers, sizes: Integers | int) -> Floats:
    return np.asarray(counts * 1e6 / np.maximum(sizes, 1))


def entries_of(postings: Postings, rows: Integers) -> tuple[Integers, Integers]:
    """Where each of these words' entries start, and how many it has."""
    firsts = pick(postings.starts, rows)
    return firsts, pick(postings.starts, rows + 1) - firsts
