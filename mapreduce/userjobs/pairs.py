"""The forms that a job's pairs take, in turn: Mapped, Share, Groups and Reduced.

Pairs are kept in columns, and grouped by sorting. A list for each key would cost more to fill,
to pickle and to free than most mappers take to run.
"""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count, pairwise, starmap
from typing import Any, Self, cast

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Integers, stable_order
from mapreduce.engine.partitioner import text_hashes
from mapreduce.trace import Sample
from mapreduce.userjobs import keys
from mapreduce.userjobs.keys import Key

Partitioner = Callable[[Iterable[Key], int], Iterable[int]]
"""Gives the number of each key's reducer, when there are so many."""
Columns = tuple[list[Key], Integers, NDArray[np.object_]]
"""Distinct keys, the place among them of each pair's key, and each pair's value."""
SAMPLE_SIZE = 8


@dataclass(frozen=True)
class Mapped:
    """A map task's pairs, in the order that they were yielded."""

    places: dict[Key, int]
    """The distinct keys, numbered from 0."""
    codes: Integers
    """The number of each pair's key."""
    values: NDArray[np.object_]
    uncombined: "Mapped | None" = None
    """The pairs before the combiner, if one has run."""
    partitioner: Partitioner | None = None

    @classmethod
    def of(cls, places: dict[Key, int], codes: list[int], values: list[Any]) -> Self:
        return cls(places, np.fromiter(codes, np.int64), np.fromiter(values, object, len(values)))

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def total(self) -> int:
        """How many the mapper yielded, which a combiner may have made fewer."""
        return len(self.uncombined or self)

    def values_of(self, key: Key) -> Any:
        return self.values[self.codes == self.places.get(key, -1)]

    def columns(self) -> Columns:
        return list(self.places), self.codes, self.values

    def reducers_of(self, found: Iterable[Key], reducers: int) -> Integers:
        if self.partitioner:
            return np.fromiter(self.partitioner(found, reducers), np.int64)
        return hashes(found) % reducers

    def partitioned(self, reducers: int) -> list["Share"]:
        found, numbers = list(self.places), self.reducers_of(self.places, reducers)
        codes, shares = np.empty(len(found), np.int32), []
        split = _by_number(numbers, reducers), _by_number(numbers[self.codes], reducers)
        for places, rows in zip(*split, strict=True):
            codes[places] = np.arange(len(places))
            its_keys = taken(found, places.tolist())
            shares.append(Share.of(its_keys, codes[self.codes[rows]], self.values[rows]))
        return shares


def hashes(found: Iterable[Key]) -> Integers:
    """Hadoop's, so that a string lands in the same part file here as there."""
    spelled = [key if type(key) is str else keys.spelled(key) for key in found]
    text = "".join(spelled).encode("utf-8", "surrogatepass")
    encoded = spelled if text.isascii() else (x.encode("utf-8", "surrogatepass") for x in spelled)
    return text_hashes(np.frombuffer(text, np.uint8), np.cumsum([0, *map(len, encoded)]))


@dataclass(frozen=True)
class Share:
    """Pairs on their way to a reducer. They stay packed, so that passing them on costs nothing."""

    packed: bytes
    total: int
    nbytes: int
    """Includes the overhead that each key and value has once it is unpacked."""

    @classmethod
    def of(cls, found: list[Key], codes: Any, values: NDArray[np.object_]) -> Self:
        packed = cloudpickle.dumps((found, codes, values))
        return cls(packed, len(values), len(packed) + 32 * len(found) + 2 * len(values))

    def __len__(self) -> int:
        return self.total

    def columns(self) -> Columns:
        return cast(Columns, pickle.loads(self.packed))


@dataclass(frozen=True)
class Groups:
    """Keys in order, and their values as they came. A row is a value, so a key's can be cut up."""

    keys: list[Key]
    starts: Integers
    """Each key's first row, and then the number of rows."""
    values: NDArray[np.object_]

    @classmethod
    def of(cls, batches: Iterable["Mapped | Share | Groups"]) -> Self:
        columns = [batch.columns() for batch in batches]
        found = keys.in_order(dict.fromkeys(chain.from_iterable(x[0] for x in columns)))
        place = dict(zip(found, count())).get
        codes = np.concatenate([np.fromiter(map(place, x[0]), np.int64)[x[1]] for x in columns])
        values = np.concatenate([x[2] for x in columns])[stable_order(codes)]
        return cls(found, np.append(0, np.bincount(codes).cumsum()), values)

    def __len__(self) -> int:
        return len(self.values)

    total = property(__len__)

    def __getitem__(self, rows: slice) -> "Groups":
        start, stop, _ = rows.indices(len(self))
        first = self._group_of(start)
        end = self._group_of(stop - 1) + 1 if start < stop else first
        starts = self.starts[first : end + 1].clip(start, stop) - start
        return Groups(self.keys[first:end], starts, self.values[rows])

    def items(self) -> Iterator[tuple[Key, list[Any]]]:
        rows = starmap(slice, pairwise(self.starts.tolist()))
        values = map(np.ndarray.tolist, map(self.values.__getitem__, rows))
        return zip(self.keys, values, strict=True)

    def columns(self) -> Columns:
        return self.keys, np.arange(len(self.keys)).repeat(np.diff(self.starts)), self.values

    @cached_property
    def nbytes(self) -> int:
        return Share.of(*self.columns()).nbytes + 128 * len(self.keys)

    def rank(self, row: int) -> Any:
        return keys.rank(self.keys[self._group_of(row)])

    def merged(self, other: "Groups") -> "Groups":
        return Groups.of([self, other])

    def _group_of(self, row: int) -> int:
        return int(self.starts.searchsorted(row, "right")) - 1


def _by_number(numbers: Integers, limit: int) -> list[Integers]:
    """For each number below the limit, the places that have it."""
    return np.split(stable_order(numbers), np.bincount(numbers, minlength=limit).cumsum()[:-1])


def busiest(pairs: Mapped | Groups) -> Sample:
    """The few keys with the most values, and how many each has."""
    found, codes, _ = pairs.columns()
    sizes = np.bincount(codes)
    most = stable_order(-sizes)[:SAMPLE_SIZE]
    return dict(zip(keys.written(taken(found, most)), sizes[most].tolist(), strict=True))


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

    def in_order(self) -> "Reduced":
        order = keys.sorting(self.ranks or self.keys)
        found, values = taken(self.keys, order), taken(self.values, order)
        ranks = self.ranks and taken(self.ranks, order)
        return replace(self, keys=found, values=values, ranks=ranks)

    def merged(self, other: "Reduced") -> "Reduced":
        return _end_to_end([self, other]).in_order()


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
    found: list[Key] = []
    values: list[str] = []
    ranks, counters, sample = None, Counter[str](), Counter[str]()
    if any(pairs.ranks for pairs in batches):
        ranks = [pairs.rank(row) for pairs in batches for row in range(len(pairs))]
    for pairs in batches:
        found += pairs.keys
        values += pairs.values
        counters.update(pairs.counters)
        sample |= Counter(pairs.busiest)
    total = sum(pairs.total for pairs in batches)
    return Reduced(found, values, ranks, total, counters, dict(sample.most_common(SAMPLE_SIZE)))


def taken(column: Sequence[Any], places: Iterable[int]) -> list[Any]:
    return list(map(column.__getitem__, places))
