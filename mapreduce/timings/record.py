"""The figures of a timing, and the verdict on them: which side won, and why.

The verdict rests on what the tasks of the two median runs measured. A task is on a core, queued
for one, or asleep. Other programs make it queue even when there are enough cores for all tasks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, Literal, NamedTuple, Self

from mapreduce.options import usable_cores
from mapreduce.trace import Trace

Cause = Literal["none", "too-short", "gil", "busy-machine", "more-threads-than-cores", "too-close"]

_GOOD_SHARE = 0.75
"""A speed-up of this share of the ideal, or more, needs no explanation."""
_SHORT_SECONDS = {"threads": 0.05, "processes": 0.1}
"""Below this much work, handing it out costs about as much as doing it."""
_MEASURABLE_SECONDS = 0.02
"""The GIL and the cores change hands every few milliseconds, so less work tells nothing of them."""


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
    """Each side's trace is that of its median run, which exists since their number is odd."""
    gil_share: float | None = None
    """The share of the coordinator's CPU time in which it held the GIL, in a run on one thread."""
    runs_set_aside: int = 0
    """Runs that are in no figure, since a task of their round had to wait for a core."""

    def __repr__(self) -> str:
        times = f"{_time(self.single_seconds)} on 1, {_time(self.multi_seconds)} on {self.threads}"
        return f"<Timing: {times} {self.unit}, speed-up {self.speedup:.2f}>"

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
        """The main reason why N gained less than it could have."""
        return next(iter(causes(self)), "none")

    def verdict(self, advise: bool = True) -> str:
        """Say which side won, and why. Where the text's size is fixed, `advise` should be off."""
        if self.threads == 1:
            return "With N = 1 both sides are the same run, so any difference is noise."
        reasons = [text for text in causes(self).values() if text] or _other_losses(self)
        if advise and self.too_small:
            reasons.append("A larger text would show more.")
        if self.runs_set_aside:
            reasons.append(
                f"{self.runs_set_aside} runs were set aside and repeated, since tasks waited for a"
                " core in their rounds."
            )
        return " ".join([_outcome(self), *reasons])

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
            "runs_set_aside": self.runs_set_aside,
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


class _Spent(NamedTuple):
    """The seconds of a run's map and reduce tasks, summed."""

    wall: float
    cpu: float
    queued: float
    span: float
    """How long those two phases took."""


def was_disturbed(runs: Sequence[Trace]) -> bool:
    """Whether other programs kept the kernel's tasks from a core, in any of these runs."""
    if _spent(runs[0]).cpu < _MEASURABLE_SECONDS / 2:
        return False
    # Where the system does not tell of queueing, every wait passes for that, so more is allowed.
    allowed = 0.2 if runs[0].attempts[0].queued_seconds is None else 0.05
    with_a_core_each = (_spent(run) for run in runs if run.threads <= usable_cores())
    return any(spent.queued > allowed * spent.wall for spent in with_a_core_each)


def causes(timing: Timing) -> dict[Cause, str]:
    """Every cause that shows, the chief one first, each with its evidence in words."""
    if timing.threads == 1:
        return {"too-close": ""}
    found = _measured_causes(timing)
    if timing.threads > timing.cores:
        found["more-threads-than-cores"] = (
            f"There are more {timing.unit} than cores ({timing.cores}), so they take turns."
        )
    return found if _is_clear(timing) else found | {"too-close": ""}


def _measured_causes(timing: Timing) -> dict[Cause, str]:
    single = _spent(timing.single_trace)
    multi = _spent(timing.multi_trace, single)
    found: dict[Cause, str] = {}
    is_poor = not _gained_well(timing)
    # What a task waited for on both sides, such as a disk, is work that can be shared.
    work = max(single.wall - single.queued, single.cpu, 1e-9)
    held = (timing.gil_share or 0) * min(single.cpu / work, 1)
    could_share = timing.unit == "threads" and timing.cores > 1
    is_measured = (timing.single_trace.cpu_seconds or 0) > _MEASURABLE_SECONDS
    if is_poor and could_share and held > 0.6 and is_measured:
        found["gil"] = (
            f"For {held:.0%} of their work the tasks hold Python's global interpreter lock"
            " (the GIL), which only one thread can have at a time."
        )
    if work > _MEASURABLE_SECONDS and (crowding := _crowding(single, multi, timing)):
        found["busy-machine"] = f"Other programs were using the cores: {crowding}."
    if is_poor and not found and work < _SHORT_SECONDS[timing.unit]:
        found["too-short"] = (
            f"The tasks have only {_time(work)} of work, and waking {timing.unit} and handing"
            " it out takes much of what sharing it can save."
        )
    sides = (single, multi) if timing.threads <= timing.cores else (single,)
    waited = max(side.queued / side.wall for side in sides)
    if work <= _MEASURABLE_SECONDS and waited > 0.2:
        found["busy-machine"] = f"The tasks waited for a core for up to {waited:.0%} of their time."
    return found


def _crowding(single: _Spent, multi: _Spent, timing: Timing) -> str | None:
    """The evidence, if tasks queued for cores that no other task had."""
    # A task in another process is also charged for the thread that serves it, but needs one core.
    wanted = min((multi.cpu + multi.queued) / multi.span, timing.threads)
    got = multi.cpu / multi.span
    # More tasks than cores queue behind each other, even while another core stands idle.
    if timing.threads <= timing.cores and got < 0.8 * wanted and wanted - got > 0.2:
        return f"the tasks were ready to use {wanted:.1f} and got {got:.1f}"
    if (waited := single.queued / single.wall) > 0.2:
        return f"even working alone, a task waited for one {waited:.0%} of its time"
    return None


def _outcome(timing: Timing) -> str:
    n, unit, speedup = timing.threads, timing.unit, timing.speedup
    if not _is_clear(timing):
        one, many = (
            f"{_time(min(runs))} to {_time(max(runs))}"
            for runs in (timing.single_runs, timing.multi_runs)
        )
        return f"It is too close to call: {n} {unit} took {many}, and one took {one}."
    if speedup > 1:
        return f"{n} {unit} were {speedup:.2f} times as fast as one."
    return f"{unit.title()} lost: {n} took {1 / speedup:.2f} times as long as one."


def _other_losses(timing: Timing) -> list[str]:
    """Where the time went, when the gain was small and none of the usual causes shows."""
    single, multi = timing.single_trace, timing.multi_trace
    if _gained_well(timing) or single.cpu_seconds is None or multi.cpu_seconds is None:
        return []
    losses = []
    maps = [each.end - each.start for each in multi.attempts if each.phase == "map"]
    if max(maps) > 1.3 * (mean := sum(maps) / len(maps)):
        longest, usual = _time(max(maps)), _time(mean)
        losses.append(f"The longest map task took {longest}, and the average one {usual}.")
    serial = 1 - _spent(multi).span / multi.seconds
    if serial > 0.15:
        losses.append(f"Splitting and merging, which are hardly shared, took {serial:.0%} of it.")
    if (more := multi.cpu_seconds / single.cpu_seconds - 1) > 0.15:
        losses.append(f"Side by side, the same tasks needed {more:.0%} more CPU time.")
    return losses


def _is_clear(timing: Timing) -> bool:
    """Whether one side won. A small or unsteady difference is called a draw."""
    fast, slow = sorted((timing.single_runs, timing.multi_runs), key=median)
    margin = median(slow) / median(fast)
    wins = sum(a < b for a in fast for b in slow) / (len(fast) * len(slow))
    return (wins == 1 and margin >= 1.05) or (wins >= 0.8 and margin >= 1.4)


def _gained_well(timing: Timing) -> bool:
    ideal = max(min(timing.threads, timing.cores), 2)
    return _is_clear(timing) and timing.speedup >= _GOOD_SHARE * ideal


def _spent(trace: Trace, alone: _Spent | None = None) -> _Spent:
    tasks = [each for each in trace.attempts if each.phase in ("map", "reduce")]
    wall = sum(each.end - each.start for each in tasks)
    # A task that was too short for the clock is taken to have had a core throughout.
    cpu = sum(x.end - x.start if x.cpu_seconds is None else x.cpu_seconds for x in tasks)
    queued = min(sum(each.queued_seconds or 0 for each in tasks), wall)
    if any(each.queued_seconds is None for each in tasks):
        # Where the system does not tell, a task that runs alone is taken never to sleep, and
        # one among others to queue as much for each second of its work.
        queued = (
            min(cpu * alone.queued / alone.cpu, wall - cpu) if alone and alone.cpu else wall - cpu
        )
    return _Spent(wall, cpu, queued, trace.phase_seconds["map"] + trace.phase_seconds["reduce"])


def _time(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{1e3 * seconds:.{0 if seconds >= 0.1 else 1}f} ms"
