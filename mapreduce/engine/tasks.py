"""What a task is given and what it hands back, whichever process runs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from mapreduce.counts import Counts, Integers, Rows
from mapreduce.engine.namenode import NameNode, Split
from mapreduce.engine.scheduler import Try
from mapreduce.kernel.postings import Entries
from mapreduce.options import CountOptions, WordOptions
from mapreduce.settings import KIB, MIB
from mapreduce.trace import Sample

Share = TypeVar("Share")
"""One map task's words for one reducer, or whatever stands for them on a back end."""

Tick = Callable[[int], None]
"""Told of each further number of bytes mapped. It raises to stop the task."""

UNLIMITED = 1 << 62


def cache_bytes_for(threads: int) -> int:
    """How much memory each of so many tasks may spend on remembering runs."""
    return max(8 * MIB, 128 * MIB // threads)


def chunk_bytes_for(threads: int) -> int:
    """How much text each of so many tasks reads at a time. Each chunk costs a wait for the GIL."""
    return min(512 * KIB, 64 * MIB // threads)


@dataclass(frozen=True)
class MapTask:
    split: Split
    words: WordOptions
    counting: CountOptions
    reducers: int = 1
    threads: int = 1
    """How many tasks may be running beside it."""
    follow: tuple[str, ...] = ()
    """Words to include in the report's sample. With none, no sample is taken."""
    memory: int = UNLIMITED
    """Its share of the job's memory."""


@dataclass(frozen=True)
class ReduceTask(Generic[Share]):
    shares: Sequence[Share]
    """One from each map task."""
    reducers: int
    memory: int


class Tally(NamedTuple):
    """The count of a stretch of a split: the whole, unless that was too much to hold or send."""

    words: Counts
    lines: int
    too_long: int
    documents: Rows
    """Neighbours in the job's list, among which are all that the stretch has a part of."""
    document_words: Integers
    document_undecodable: Integers
    entries: Entries | None


@dataclass
class MapReport:
    """Everything about a map task but its words."""

    pairs: list[int]
    """After local aggregation, for each reducer."""
    document_words: Integers
    document_undecodable: Integers
    """Both have an entry for each of the split's documents."""
    sample: Sample
    entries: list[Entries]
    lines: int = 0
    records: int = 0
    """Words or phrases, before local aggregation."""
    shuffle_bytes: int = 0
    too_long: int = 0


@dataclass(frozen=True)
class MapOutput(Generic[Share]):
    report: MapReport
    shares: list[Share]
    """One for each reducer."""


class Backend(Protocol[Share]):
    """A place to run tasks. Each call blocks one of the scheduler's threads until it is done.

    A call raises TaskError if another try might succeed.
    """

    name: str

    def map(self, task: MapTask, namenode: NameNode, attempt: Try) -> MapOutput[Share]: ...

    def reduce(self, task: ReduceTask[Share], attempt: Try) -> Counts: ...

    def combine(self, pair: tuple[Counts, Counts], attempt: Try) -> Counts: ...

    def notes(self) -> list[str]:
        """What the user should know about the work so far."""
