"""The record of how a job ran: what the timing and "How it was counted" pages show."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

Phase = Literal["split", "map", "reduce", "combine"]
PHASES: tuple[Phase, ...] = ("split", "map", "reduce", "combine")
Sample = dict[str, int]


@dataclass(frozen=True)
class Attempt:
    """One try at one task. Times are seconds since the job began."""

    phase: Phase
    task: int
    worker: str
    start: float
    end: float
    error: str | None = None
    transfer_seconds: float = 0.0
    """The part of the time that went to moving data to or from another process."""
    cpu_seconds: float | None = None
    """The part in which it ran on a core, here or in another process. None if not measured."""
    queued_seconds: float | None = None
    """The part in which it was ready to run but had no core. Known on Linux, in a timing."""
    backup: bool = False
    """It was started beside a try that lagged."""
    killed: bool = False
    """Another try finished first, so this one's work was thrown away."""


@dataclass(frozen=True)
class MapRecord:
    """One split and what its map task made of it. Offsets run through all documents in order."""

    start: int
    end: int
    words: int
    pairs: int
    """Pairs left after local aggregation."""
    first_words: str = ""
    sample: Sample = field(default_factory=dict)
    """The followed words that the split has, then a few of its other pairs."""


@dataclass(frozen=True)
class ReduceRecord:
    """What one reduce task took in and gave out."""

    pairs: int
    distinct_words: int
    words: int
    sample: Sample = field(default_factory=dict)
    """The followed words that belong to this reducer, then its commonest."""
    counters: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Trace:
    """One run of the engine. Samples and first words are only taken when it is asked to explain."""

    threads: int
    backend: str
    """threads, processes, services or dask."""
    seconds: float
    phase_seconds: dict[str, float]
    attempts: list[Attempt]
    maps: list[MapRecord]
    reduces: list[ReduceRecord]
    counters: dict[str, int]
    """Under Hadoop's names, in lower case: map_output_records and so on."""
    followed: Sample = field(default_factory=dict)
    """A few words that every sample includes, with the Combiner's total for each."""
    cpu_seconds: float | None = None
    """The coordinator's, and the tasks' wherever they ran."""

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        kinds = {"attempts": Attempt, "maps": MapRecord, "reduces": ReduceRecord}
        values = saved.copy()
        for name, kind in kinds.items():
            values[name] = [kind(**row) for row in saved[name]]
        return cls(**values)
