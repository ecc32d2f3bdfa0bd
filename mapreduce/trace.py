"""The record of how a job ran: what the timing and "How it was counted" pages show."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from mapreduce.verdict import Cause, causes, median, verdict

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


@dataclass(frozen=True)
class Timing:
    """The same splits worked by one thread, or process, and by N, several times each."""

    threads: int
    cores: int
    bytes: int
    total_words: int
    single_runs: list[float]
    multi_runs: list[float]
    counts_equal: bool
    single_trace: Trace
    multi_trace: Trace
    """Each side's trace is that of its median run. There is one, as the runs are odd in number."""
    gil_share: float | None = None
    """The share of the coordinator's CPU time in which it held the GIL, in a run on one thread."""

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

    @property
    def unit(self) -> str:
        """What there were N of: threads or processes."""
        return self.multi_trace.backend

    @property
    def cause(self) -> Cause:
        """The chief reason that N gained less than it might have."""
        return next(iter(causes(self)), "none")

    def verdict(self) -> str:
        """Say which side won, and why."""
        return verdict(self)

    @property
    def too_small(self) -> bool:
        """Whether a larger text is worth trying."""
        return "too-short" in causes(self)

    def summary(self) -> dict[str, Any]:
        """The figures, as `lexmill timing --format json` and the API give them."""
        names = ("threads", "single_seconds", "multi_seconds", "speedup", "efficiency")
        more = ("counts_equal", "cores", "bytes", "total_words", "single_runs", "multi_runs")
        return {name: getattr(self, name) for name in names + more} | {
            "single_phase_seconds": self.single_trace.phase_seconds,
            "multi_phase_seconds": self.multi_trace.phase_seconds,
            "single_cpu_seconds": self.single_trace.cpu_seconds,
            "multi_cpu_seconds": self.multi_trace.cpu_seconds,
            "on": self.unit,
            "verdict": self.verdict(),
            "cause": self.cause,
        }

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
