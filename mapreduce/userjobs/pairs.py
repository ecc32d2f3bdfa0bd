"""Pairs of Python objects: grouped by key for the shuffle, and sorted once they are reduced."""

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import islice
from typing import Any

import cloudpickle

from mapreduce.trace import Sample
from mapreduce.userjobs import keys
from mapreduce.userjobs.keys import Key

Groups = dict[Key, list[Any]]
"""Each key's values, in the order of the input."""
SAMPLE_SIZE = 8


@dataclass(frozen=True)
class Mapped:
    """A map task's pairs, before they are partitioned."""

    groups: Groups
    total: int
    """How many the mapper yielded, which a combiner may have made fewer."""
    uncombined: Groups | None = None
    """The pairs before the combiner, if one has run."""

    def __len__(self) -> int:
        return sum(map(len, self.groups.values()))

    @property
    def nbytes(self) -> int:
        """The size of its Shares, estimated from a sample of its keys."""
        some = list(islice(self.groups.items(), 0, None, 1 + len(self.groups) // 256))
        pairs = [values[:8] for _, values in some]
        key_bytes = len(cloudpickle.dumps([key for key, _ in some])) / max(len(some), 1)
        value_bytes = len(cloudpickle.dumps(pairs)) / max(sum(map(len, pairs)), 1)
        return round((key_bytes + 32) * len(self.groups) + (value_bytes + 4) * len(self))


def partitioned(groups: Groups, parts: int) -> list["Share"]:
    columns: list[tuple[list[Key], list[Any]]] = [([], []) for _ in range(parts)]
    for hash, (key, values) in zip(keys.hashes(groups), groups.items(), strict=True):
        its_keys, its_values = columns[hash % parts]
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
    most = nlargest(SAMPLE_SIZE, groups, key=lambda key: len(groups[key]))
    return {text: len(groups[key]) for text, key in zip(keys.written(most), most, strict=True)}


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
