"""The record of a timing: the same splits worked by one thread and by more."""

from dataclasses import dataclass
from statistics import median
from typing import Any, Self

from mapreduce.timings.verdict import Cause, causes, verdict
from mapreduce.trace import Trace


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
