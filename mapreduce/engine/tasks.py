"""What a map task is given and what it hands back, whichever process runs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from mapreduce.counts import Counts, Integers
from mapreduce.engine.namenode import Split
from mapreduce.kernel.postings import Entries
from mapreduce.options import CountOptions, WordOptions
from mapreduce.settings import MIB
from mapreduce.trace import Sample

Share = TypeVar("Share")
"""One map task's words for one reducer, or whatever stands for them on a back end."""

Tick = Callable[[int], None]
"""Told of each further number of bytes mapped. It raises to stop the task."""


def cache_bytes_for(threads: int) -> int:
    """How much memory each of so many tasks may spend on remembering runs."""
    return max(8 * MIB, 128 * MIB // threads)


def chunk_bytes_for(threads: int) -> int:
    """How much text each of so many tasks reads at a time."""
    return cache_bytes_for(threads) // 128


@dataclass(frozen=True)
class MapTask:
    split: Split
    words: WordOptions
    counting: CountOptions
    reducers: int
    threads: int
    """How many tasks may be running beside it."""
    follow: tuple[str, ...] = ()
    """Words to include in the report's sample. With none, no sample is taken."""


@dataclass(frozen=True)
class MapReport:
    """Everything about a finished map task but its words."""

    lines: int
    records: int
    """Words or phrases, before local aggregation."""
    pairs: list[int]
    """After local aggregation, for each reducer."""
    shuffle_bytes: int
    too_long: int
    document_words: Integers
    document_undecodable: Integers
    """Both have an entry for each of the split's documents."""
    sample: Sample
    entries: Entries | None


@dataclass(frozen=True)
class MapOutput(Generic[Share]):
    report: MapReport
    shares: list[Share]
    """One for each reducer."""


class Backend(Protocol[Share]):
    """A place to run tasks. Each call blocks one of the scheduler's threads until it is done."""

    name: str

    def map(self, task: MapTask, tick: Tick) -> MapOutput[Share]: ...

    def reduce(self, shares: Sequence[Share]) -> Counts: ...
