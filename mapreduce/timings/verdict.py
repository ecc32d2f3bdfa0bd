"""Which side of a timing won, and why, from what the tasks of its two median runs measured.

A task is on a core, or queued for one, or asleep. Other programs make it queue even when
there are cores enough for all the tasks.
"""

from __future__ import annotations

from statistics import median
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from mapreduce.timings.record import Timing
    from mapreduce.trace import Attempt, Trace

Cause = Literal["none", "too-short", "gil", "busy-machine", "more-threads-than-cores", "too-close"]

_GOOD = 0.75
"""The share of the ideal gain from which on nothing needs explaining."""
_SHORT_SECONDS = {"threads": 0.05, "processes": 0.1}
"""Less work than this is of a size with handing it out."""
_TELLING_SECONDS = 0.02
"""The GIL and the cores change hands every few milliseconds, so less work tells nothing of them."""


class _Spent(NamedTuple):
    """The seconds of a run's map and reduce tasks, summed."""

    wall: float
    cpu: float
    queued: float
    span: float
    """How long those two phases took."""


def verdict(timing: Timing) -> str:
    if timing.threads == 1:
        return "With N = 1 both sides are the same run, so any difference is noise."
    reasons = [text for text in causes(timing).values() if text] or _other_losses(timing)
    return " ".join([_outcome(timing), *reasons])


def causes(timing: Timing) -> dict[Cause, str]:
    """Every cause that shows, the chief one first, each with its evidence in words."""
    if timing.threads == 1:
        return {"too-close": ""}
    found = _measured_causes(timing) if timing.single_trace.cpu_seconds is not None else {}
    if timing.threads > timing.cores:
        found["more-threads-than-cores"] = (
            f"There are more {timing.unit} than usable cores ({timing.cores}), so they take turns."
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
    if is_poor and could_share and held > 0.6 and single.cpu > _TELLING_SECONDS:
        found["gil"] = (
            f"For {held:.0%} of their work the tasks hold Python's global interpreter lock"
            " (the GIL), which only one thread can have at a time."
        )
    if work > _TELLING_SECONDS and (crowding := _crowding(single, multi, timing)):
        found["busy-machine"] = f"Other programs were using the cores: {crowding}."
    if is_poor and not found and work < _SHORT_SECONDS[timing.unit]:
        found["too-short"] = (
            f"The tasks have only {_time(work)} of work, and waking {timing.unit} and handing"
            " it out takes much of what sharing it can save. A larger text would show more."
        )
    return found


def _crowding(single: _Spent, multi: _Spent, timing: Timing) -> str | None:
    """The evidence, if tasks queued for cores that no other task had."""
    wanted, got = (multi.cpu + multi.queued) / multi.span, multi.cpu / multi.span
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
    """Whether one side beat the other in every run or, by a wide margin, in nearly every one."""
    fast, slow = sorted((timing.single_runs, timing.multi_runs), key=median)
    margin = median(slow) / median(fast)
    wins = sum(a < b for a in fast for b in slow) / (len(fast) * len(slow))
    return (wins == 1 and margin >= 1.05) or (wins >= 0.8 and margin >= 1.4)


def _gained_well(timing: Timing) -> bool:
    ideal = max(min(timing.threads, timing.cores), 2)
    return _is_clear(timing) and timing.speedup >= _GOOD * ideal


def _spent(trace: Trace, alone: _Spent | None = None) -> _Spent:
    tasks: list[Attempt] = [each for each in trace.attempts if each.phase in ("map", "reduce")]
    wall = sum(each.end - each.start for each in tasks)
    cpu = sum(each.cpu_seconds or 0 for each in tasks)
    queued = sum(each.queued_seconds or 0 for each in tasks)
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
