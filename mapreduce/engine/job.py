"""What the engine needs of a job: map, partition, reduce, merge, and a way to write pairs down."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from mapreduce.counts import Bytes, Integers
from mapreduce.progress import Progress
from mapreduce.settings import MIB
from mapreduce.trace import Sample, Trail

UNLIMITED = 1 << 62
MARGIN = 128
"""Line feeds after a chunk's text, so that a job may load whole vectors at its end."""
LONGEST_UNCUT = 1 << 20
"""The most text that is held for want of a cut."""
NO_INTEGERS: Integers = np.empty(0, np.int64)


class Chunk(NamedTuple):
    """Some of a split's text, as UTF-8. It is good until the next chunk is read.

    The text is a series of records, each followed by a line feed. A record is a document, or
    a row of a table.
    """

    buffer: Bytes
    """The text is `buffer[1:size + 1]`, with a line feed before it and MARGIN after it."""
    size: int
    ends: Integers
    """Where each record ends, after its line feed. Past `size`, the last goes on in the next."""
    documents: Integers
    """The id of each record's document."""
    offset: int
    """How many bytes of the first document's text came before this chunk."""
    names: Mapping[int, str]
    """The documents' names, by id."""
    groups: Integers | None = None
    """The id of each record's group, if the job groups by a field."""
    tables: Set[int] = frozenset()
    """The ids of the documents whose records are rows."""
    is_lead: bool = False
    """It is the end of the previous split, to be looked back on but not to be mapped again."""
    ends_in_unit: bool = False
    """It was cut inside a unit, such as a word, that was too long to hold."""
    field_ends: Integers = NO_INTEGERS
    """Where one field of a row ends and the next begins. No phrase spans such a place."""
    rows: list[dict[str, Any]] | None = None
    """For a job that wants whole rows: some rows of one table. Such a chunk has no text."""

    @property
    def text(self) -> memoryview:
        return self.buffer.data[1 : 1 + self.size]

    @property
    def needless_line_feeds(self) -> int:
        """The line feed after a record ends a line only if the record left one open."""
        lasts = self.buffer[self.ends[self.ends <= self.size] - 1]
        return int(np.count_nonzero(lasts == 10))


class Cuts(Protocol):
    """Where a job's text may be cut, into splits and into chunks."""

    @property
    def reach(self) -> int:
        """How many units, such as words, a map task must see of the text before its split."""

    def last(self, text: bytes) -> int:
        """The last place where this text can be cut without harm, or 0."""

    def forced(self, text: bytes) -> tuple[int, bool]:
        """Where to cut LONGEST_UNCUT bytes with no such place, or 0; and if that is in a unit."""

    def units(self, text: bytes) -> int:
        """How many units this text has."""


class Resources(NamedTuple):
    """What one map task has to work with."""

    size: int
    """About how many bytes it will get."""
    memory: int = UNLIMITED
    threads: int = 1
    """How many tasks may be running beside it."""


@dataclass
class Counters:
    """What a map task counts on the side: for the whole job, as in Hadoop, or by document."""

    totals: Counter[str] = field(default_factory=Counter)
    by_document: dict[str, list[tuple[Integers, Integers]]] = field(default_factory=dict)

    def add(self, name: str, documents: Any, amounts: Any) -> None:
        """Add an amount for each of these documents' ids."""
        pair = np.asarray(documents, np.int64), np.asarray(amounts, np.int64)
        self.by_document.setdefault(name, []).append(pair)


class Pairs(Protocol):
    """A batch of keys with their values, in whatever form suits the job."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice) -> Self: ...

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""

    @property
    def total(self) -> int:
        """How many of the mapper's pairs it stands for."""


P = TypeVar("P", bound=Pairs)


class SharedMerge(NamedTuple, Generic[P]):
    """A merge that several threads can work at, each on its own range of the keys."""

    output: P
    """It is whole once all the steps have run."""
    steps: Sequence[Callable[[], None]]


class Job(Protocol[P]):
    """A MapReduce job. It is sent to the workers, and several tasks may use it at once.

    This is all that the engine and the back ends ask of it. A job inherits the defaults.
    """

    @property
    def doing(self) -> str:
        """What a progress bar says of it, such as "Counting"."""

    @property
    def cuts(self) -> Cuts: ...

    @property
    def wants_rows(self) -> bool:
        """Whether its map function gets a table's rows whole, and not the text in them."""
        return False

    @property
    def read_ahead_bytes(self) -> int:
        """The largest file that is worth reading before the map phase, so that it can be cut."""
        return MIB

    @property
    def prefers_one_thread(self) -> bool:
        """Whether it gains nothing from threads, and so gets more only if they are asked for."""
        return False

    @property
    def only_sums(self) -> bool:
        """Whether it is compiled code that adds up counts, so that totals can be checked."""
        return False

    @property
    def may_never_return(self) -> bool:
        """Whether it calls a user's Python, which does not look out for Cancel."""
        return False

    @property
    def is_map_only(self) -> bool:
        """Whether its map tasks' pairs are its output, in the order of the input."""
        return False

    @property
    def reduces_in_one_pass(self) -> bool:
        """Whether a reduce task's pairs go through `sort` and `reduce_sorted`, and not `reduce`."""
        return False

    @property
    def side_files(self) -> Mapping[str, Path]:
        """The files that its tasks need beside their input, by name."""
        return {}

    @property
    def plain_form(self) -> Any:
        """How services in other languages can help with it, as in `counting/plain.py`, or None."""
        return None

    def prepare(self, progress: Progress) -> None:
        """Load or compile what the tasks need, so that it is no part of their time."""

    def map(self, chunks: Iterator[Chunk], resources: Resources, counters: Counters) -> Iterator[P]:
        """Turn a split's text into pairs. Yield them whenever they fill the memory, and last."""

    def partition(self, pairs: P, parts: int) -> list[P]:
        """Share pairs out by a hash of their keys, which must be the same on every machine."""

    def aggregate(self, batches: Sequence[P]) -> P:
        """Make one batch of several, in the order given, that is still fit to be reduced."""
        raise TypeError("A job that reduces in one pass has only `sort` and `reduce_sorted`.")

    def reduce(self, batches: Sequence[P]) -> P:
        """Reduce each key's values, which come in the order of the input, and sort the output."""
        raise TypeError("A job that reduces in one pass has only `sort` and `reduce_sorted`.")

    def merge(self, left: P, right: P) -> P:
        """Make one sorted batch of two reducers' outputs."""

    def shared_merge(self, left: P, right: P, threads: int) -> SharedMerge[P] | None:
        """The same merge as a step for each of so many threads, if the job can share it out."""
        return None

    def sort_key(self, pairs: P, row: int) -> Any:
        """What the output is sorted by."""

    def pack(self, pairs: P) -> bytes:
        """Write pairs down, for the disk or for another process."""

    def unpack(self, message: bytes | memoryview) -> P: ...

    def sample(self, pairs: P, follow: Sequence[str]) -> Sample:
        """A few pairs to show how the job went: those of the keys to follow, then some others."""

    def trails(self, pairs: P, keys: Iterable[str], reducers: int = 1) -> dict[str, Trail]:
        """The values that these keys have here, if they are more than counts to be summed."""
        return {}

    def counters_of(self, reduced: P) -> Mapping[str, int]:
        """What a reducer counted in making this output."""
        return {"reduce_input_groups": len(reduced)}

    def sort(self, batches: Sequence[P]) -> P:
        """Make one sorted batch of some of a reducer's input. It may be reduced on the way."""
        return self.reduce(batches)

    def reduce_sorted(self, batches: Iterable[P], memory: int) -> Iterator[P]:
        """Reduce all of a task's input, which `sort` has put in order.

        Yield the output in batches that fit in so much memory, each of them sorted.
        """
        return iter(batches)
