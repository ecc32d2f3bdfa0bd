"""Pairs of Python objects: grouped by key for the shuffle, and sorted once they are reduced."""

import pickle
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nlargest
from itertools import accumulate
from typing import Any

import cloudpickle
import numpy as np

from mapreduce.engine.partitioner import text_hashes
from mapreduce.trace import Sample
from mapreduce.userjobs import keys
from mapreduce.userjobs.keys import Key

Groups = dict[Key, list[Any]]
"""Each key's values, in the order of the input."""
Partitioner = Callable[[Iterable[Key], int], Iterable[int]]
"""Gives the number of each key's reducer, when there are so many."""
SAMPLE_SIZE = 8


@dataclass(frozen=True)
class Mapped:
    """A map task's pairs, before they are partitioned."""

    groups: Groups
    total: int
    """How many the mapper yielded, which a combiner may have made fewer."""
    uncombined: Groups | None = None
    """The pairs before the combiner, if one has run."""
    partitioner: Partitioner | None = None

    def __len__(self) -> int:
        return sum(map(len, self.groups.values()))


def hashes(found: Iterable[Key]) -> list[int]:
    """Hadoop's, so that a string lands in the same part file here as there."""
    spelled = (key if type(key) is str else keys.spelled(key) for key in found)
    texts = [text.encode("utf-8", "surrogatepass") for text in spelled]
    edges = np.cumsum([0, *map(len, texts)])
    return list(text_hashes(np.frombuffer(b"".join(texts), np.uint8), edges).tolist())


def partitioned(
    groups: Groups, parts: int, partitioner: Partitioner | None = None
) -> list["Share"]:
    columns: list[tuple[list[Key], list[Any]]] = [([], []) for _ in range(parts)]
    numbers = partitioner(groups, parts) if partitioner else hashes(groups)
    for number, (key, values) in zip(numbers, groups.items(), strict=True):
        its_keys, its_values = columns[number % parts]
        its_keys.append(key)
        its_values.append(values)
    return [Share.of(*each) for each in columns]


@dataclass(frozen=True)
class Share:
    """Pairs on their way to a reducer. They stay packed, so that passing them on costs nothing."""

    packed: bytes
    distinct: int
    total: int

    @classmethod
    def of(cls, keys: list[Key], values: list[list[Any]]) -> "Share":
        return cls(cloudpickle.dumps((keys, values)), len(keys), sum(map(len, values)))

    def __len__(self) -> int:
        return self.total

    @property
    def nbytes(self) -> int:
        """Includes the overhead that each key and value has once it is unpacked."""
        return len(self.packed) + 32 * self.distinct + 4 * self.total


def grouped(shares: Iterable[Share]) -> Groups:
    groups: Groups = {}
    for share in shares:
        for key, values in zip(*pickle.loads(share.packed), strict=True):
            if (earlier := groups.setdefault(key, values)) is not values:
                earlier += values
    return groups


def busiest(groups: Groups) -> Sample:
    """The few keys with the most values, and how many each has."""
    sizes, found = list(map(len, groups.values())), list(groups)
    most = taken(found, nlargest(SAMPLE_SIZE, range(len(sizes)), key=sizes.__getitem__))
    return {text: len(groups[key]) for text, key in zip(keys.written(most), most, strict=True)}


@dataclass(frozen=True)
class Sorted:
    """Some of a reducer's input, in key order. A row is a value, so a key's can be cut up."""

    groups: Groups

    @classmethod
    def of(cls, groups: Groups) -> "Sorted":
        found = keys.in_order(groups)
        return cls(dict(zip(found, map(groups.__getitem__, found), strict=True)))

    @cached_property
    def keys(self) -> list[Key]:
        return list(self.groups)

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate(map(len, self.groups.values()), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, rows: slice) -> "Sorted":
        (start, stop, _), starts = rows.indices(len(self)), self._starts
        first, end = bisect_right(starts, start) - 1, bisect_right(starts, stop - 1)
        if not (found := self.keys[first:end] if start < stop else []):
            return Sorted({})
        groups = {key: self.groups[key] for key in found}
        groups[found[-1]] = groups[found[-1]][: stop - starts[end - 1]]
        groups[found[0]] = groups[found[0]][start - starts[first] :]
        return Sorted(groups)

    @property
    def total(self) -> int:
        return len(self)

    @cached_property
    def nbytes(self) -> int:
        return Share.of(self.keys, list(self.groups.values())).nbytes + 128 * len(self.keys)

    def rank(self, row: int) -> Any:
        return keys.rank(self.keys[bisect_right(self._starts, row) - 1])

    def merged(self, other: "Sorted") -> "Sorted":
        both = self.groups.keys() & other.groups.keys()
        joined = {key: self.groups[key] + other.groups[key] for key in both}
        return Sorted.of(self.groups | other.groups | joined)


@dataclass(frozen=True)
class Reduced:
    """Output, in order. Each value is text already, so that the reducers share that work too."""

    keys: list[Key]
    values: list[str]
    ranks: list[Any] | None = field(default=None, compare=False)
    """What the pairs are sorted by, if their keys alone do not decide the order."""
    total: int = field(default=0, compare=False)
    counters: Counter[str] = field(default_factory=Counter, compare=False)
    busiest: Sample = field(default_factory=dict, compare=False)
    """These three describe the reducer's input."""

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, rows: slice) -> "Reduced":
        ranks = self.ranks and self.ranks[rows]
        total = self.total if len(self) and 0 in range(len(self))[rows] else 0
        return Reduced(self.keys[rows], self.values[rows], ranks, total, busiest=self.busiest)

    @property
    def nbytes(self) -> int:
        spaced = self.keys[:: 1 + len(self) // 64]
        key_bytes = len(repr(spaced)) // max(len(spaced), 1)
        return sum(map(len, self.values)) + len(self) * (key_bytes + (320 if self.ranks else 120))

    def rank(self, row: int) -> Any:
        return self.ranks[row] if self.ranks else (keys.rank(self.keys[row]),) * 2

    def merged(self, other: "Reduced") -> "Reduced":
        all_keys, ranks = self.keys + other.keys, None
        if self.ranks or other.ranks:
            ranks = [each.rank(row) for each in (self, other) for row in range(len(each))]
        order = keys.sorting(ranks or all_keys)
        columns = taken(all_keys, order), taken(self.values + other.values, order)
        sample = dict(Counter(self.busiest | other.busiest).most_common(SAMPLE_SIZE))
        total = self.total + other.total
        return Reduced(*columns, ranks and taken(ranks, order), total, busiest=sample)


def joined(batches: Iterable[Reduced], memory: int) -> Iterator[Reduced]:
    """The same pairs in the same order, in as few batches as fit in so much memory, or one."""
    held: list[Reduced] = []
    size = 0
    for pairs in batches:
        if size > memory and pairs:
            yield _end_to_end(held)
            held, size = [], 0
        held.append(pairs)
        size += pairs.nbytes
    yield _end_to_end(held)


def _end_to_end(batches: list[Reduced]) -> Reduced:
    found = [key for pairs in batches for key in pairs.keys]
    values = [value for pairs in batches for value in pairs.values]
    ranks, counters = None, Counter[str]()
    sample: Sample = {}
    if any(pairs.ranks for pairs in batches):
        ranks = [pairs.rank(row) for pairs in batches for row in range(len(pairs))]
    for pairs in batches:
        counters.update(pairs.counters)
        sample |= pairs.busiest
    return Reduced(found, values, ranks, sum(x.total for x in batches), counters, sample)


def taken(column: Sequence[Any], places: Iterable[int]) -> list[Any]:
    return list(map(column.__getitem__, places))
