"""How words are spread over documents: counts per document, range and dispersion."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Integers, Postings
from mapreduce.results.columns import Selection, as_array, gathered
from mapreduce.results.table import BATCH_ROWS, batch_slices, valid_unicode

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Spread:
    """The postings of some words, and the size of every document."""

    starts: Integers
    """Where each word's entries start, and where the last word's end."""
    documents: Integers
    counts: Integers
    sizes: Integers

    @classmethod
    def of(cls, postings: Postings, rows: Integers, sizes: Integers) -> "Spread":
        starts, entries = gathered(postings.starts, rows)
        documents = postings.documents[entries].astype(np.int64)
        return cls(starts, documents, postings.counts[entries], sizes)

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


def document_sizes(postings: Postings, documents: int) -> Integers:
    """How many words, or phrases, each document has."""
    return np.bincount(postings.documents, postings.counts, documents).astype(np.int64)


def entry_batches(postings: Postings, rows: Selection) -> Iterator[Integers]:
    """Cut the rows by their number of entries, since a common word has one for every document."""
    for batch in batch_slices(range(len(rows))):
        some = as_array(rows[batch])
        entries = np.cumsum(postings.starts[some + 1] - postings.starts[some])
        yield from np.split(some, np.flatnonzero(np.diff(entries // BATCH_ROWS)) + 1)


def unique_names(names: Iterable[str]) -> list[str]:
    """Names that tell documents apart, as valid Unicode: a second x.txt is `x.txt (2)`."""
    labels = list(map(valid_unicode, names))
    taken = set(labels)
    if len(taken) < len(labels):
        seen: Counter[str] = Counter()
        for index, name in enumerate(labels):
            seen[name] += 1
            if seen[name] > 1:
                while (label := f"{name} ({seen[name]})") in taken:
                    seen[name] += 1
                labels[index] = label
    return labels
