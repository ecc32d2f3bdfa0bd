"""Takes a short measurement again if other programs had the cores.

The usual one is the user's own browser, which draws the counts just as the timing begins.
"""

import time
from collections.abc import Callable
from typing import TypeVar

import psutil

from mapreduce.progress import Progress

T = TypeVar("T")

SHORT_SECONDS = 3.0
"""A longer measurement has seen the disturbance pass. This is also the longest wait for quiet."""
_QUIET_SECONDS = 0.25
_FREE_SHARE = 0.85


def undisturbed(
    measure: Callable[[], T], cores: int, progress: Progress, may_wait: Callable[[], bool]
) -> T:
    """Measure, and if so many cores were not free, wait until they are and measure once more."""
    began = time.monotonic()
    figures, free = _with_free_cores(measure)
    if free >= _FREE_SHARE * cores or time.monotonic() - began > SHORT_SECONDS:
        return figures
    progress.begin("Waiting for other programs to leave the cores")
    deadline = time.monotonic() + SHORT_SECONDS
    while may_wait() and time.monotonic() < deadline:
        if _with_free_cores(lambda: time.sleep(_QUIET_SECONDS))[1] >= _FREE_SHARE * cores:
            return measure()
    return figures


def _with_free_cores(work: Callable[[], T]) -> tuple[T, float]:
    """Do the work, and say how many cores other processes left free meanwhile."""
    began, before = time.monotonic(), _others_seconds()
    outcome = work()
    taken = (_others_seconds() - before) / max(time.monotonic() - began, _QUIET_SECONDS / 5)
    return outcome, (psutil.cpu_count() or 1) - taken


def _others_seconds() -> float:
    machine = psutil.cpu_times()
    return machine.user + machine.system - time.process_time()
