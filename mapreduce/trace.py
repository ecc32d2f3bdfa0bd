"""The record of how a job ran: what the timing and "How it was counted" pages show."""

from dataclasses import dataclass, field
from statistics import median
from typing import Any, Literal, Self

from mapreduce.settings import MIB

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


@dataclass(frozen=True)
class Trace:
    """One run of the engine. Samples and first words are only taken when it is asked to explain."""

    threads: int
    backend: str
    """threads, services or dask."""
    seconds: float
    phase_seconds: dict[str, float]
    attempts: list[Attempt]
    maps: list[MapRecord]
    reduces: list[ReduceRecord]
    counters: dict[str, int]
    """Under Hadoop's names, in lower case: map_output_records and so on."""
    followed: Sample = field(default_factory=dict)
    """A few words that every sample includes, with the Combiner's total for each."""

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        kinds = {"attempts": Attempt, "maps": MapRecord, "reduces": ReduceRecord}
        values = saved.copy()
        for name, kind in kinds.items():
            values[name] = [kind(**row) for row in saved[name]]
        return cls(**values)


@dataclass(frozen=True)
class Timing:
    """The same splits counted by one thread and by N, several times each."""

    threads: int
    cores: int
    bytes: int
    total_words: int
    single_runs: list[float]
    multi_runs: list[float]
    counts_equal: bool
    single_trace: Trace
    multi_trace: Trace
    """Each side's trace is that of its median run."""

    @property
    def single_seconds(self) -> float:
        return median(self.single_runs)

    @property
    def multi_seconds(self) -> float:
        return median(self.multi_runs)

    @property
    def speedup(self) -> float:
        return self.single_seconds / self.multi_seconds

    @property
    def efficiency(self) -> float:
        """The speed-up per thread."""
        return self.speedup / self.threads

    def summary(self) -> dict[str, Any]:
        """The figures, as `lexmill timing --format json` and the API give them."""
        names = ("threads", "single_seconds", "multi_seconds", "speedup", "efficiency")
        more = ("counts_equal", "cores", "bytes", "total_words", "single_runs", "multi_runs")
        return {name: getattr(self, name) for name in names + more} | {
            "single_phase_seconds": self.single_trace.phase_seconds,
            "multi_phase_seconds": self.multi_trace.phase_seconds,
        }

    def verdict(self) -> str:
        """Say which side won, and why."""
        if self.threads == 1:
            return "With N = 1 both sides are the same run, so any difference is noise."
        if self.speedup >= 1.05:
            text = f"{self.threads} threads were {self.speedup:.2f} times as fast as one."
        elif self.speedup > 0.95:
            text = f"{self.threads} threads were about as fast as one."
        else:
            text = f"Threads lost: {self.threads} took {1 / self.speedup:.2f} times as long as one."
        if self.too_small:
            text += (
                f" Counting {self.total_words:,} words is so quick that waking the threads and"
                " handing them tasks costs about as much as they can save, or more."
            )
        if self.threads > self.cores:
            text += f" There are more threads than usable cores ({self.cores}), so they take turns."
        return text

    @property
    def too_small(self) -> bool:
        """Whether threads gained little on a text so short that a larger one is worth trying."""
        return self.threads > 1 and self.speedup < 1.2 and self.bytes < 5 * MIB

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        values = saved.copy()
        for name in ("single_trace", "multi_trace"):
            values[name] = Trace.from_dict(saved[name])
        return cls(**values)


@dataclass(frozen=True)
class CurvePoint:
    """The median time of the same splits on some number of threads."""

    threads: int
    seconds: float
    speedup: float
