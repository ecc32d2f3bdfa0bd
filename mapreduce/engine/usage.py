"""What a thread has had of the machine. Beside wall time, it shows what held a task up."""

import os
import sys
import threading
import time
from dataclasses import dataclass
from typing import Self

_NAP = 0.001
_SCHEDSTAT = "/proc/thread-self/schedstat"
_IS_TOLD = os.path.exists(_SCHEDSTAT)
_CPU_TICK = 1 / 64 if sys.platform == "win32" else 0


def measured(cpu_seconds: float) -> float | None:
    """A CPU time, or None if it is only a few ticks of a coarse clock, and so mostly error."""
    return cpu_seconds if cpu_seconds >= 4 * _CPU_TICK else None


@dataclass(slots=True)
class Usage:
    """Seconds. In the rest of its time a thread was asleep, waiting for a disk or a lock."""

    cpu: float = 0.0
    queued: float | None = 0.0
    """Ready to run, but without a core. None if the system did not tell."""

    @classmethod
    def of_thread(cls, in_full: bool = True) -> "Usage":
        """Asking how long it has queued would add a tenth to a count of 30 KB."""
        if not (in_full and _IS_TOLD):
            return cls(time.thread_time(), None)
        file = os.open(_SCHEDSTAT, os.O_RDONLY)
        try:
            return cls(time.thread_time(), int(os.read(file, 128).split()[1]) / 1e9)
        finally:
            os.close(file)

    def __add__(self, other: "Usage") -> "Usage":
        if self.queued is None or other.queued is None:
            return Usage(self.cpu + other.cpu, None)
        return Usage(self.cpu + other.cpu, self.queued + other.queued)

    def __sub__(self, other: "Usage") -> "Usage":
        return self + Usage(-other.cpu, other.queued and -other.queued)


class GilProbe:
    """Measures the share of this process's CPU time in which the GIL is held.

    A thread naps again and again, and notes whether it had to wait for the GIL as it woke. Unlike
    a task's wall time, that does not depend on what else the machine is doing.
    """

    def __init__(self) -> None:
        self._held = self._all = 0.0
        self._ended = False
        self._thread = threading.Thread(target=self._watch, daemon=True)

    @property
    def share(self) -> float:
        return self._held / self._all if self._all > 0 else 0.0

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = True
        self._thread.join()

    def _watch(self) -> None:
        while not self._ended:
            before = time.process_time() - time.thread_time()
            waited = _waits_after_a_nap()
            worked = time.process_time() - time.thread_time() - before
            self._held += worked * waited
            self._all += worked


def _waits_after_a_nap() -> bool:
    if sys.platform != "linux":
        began = time.perf_counter()
        time.sleep(_NAP)
        return time.perf_counter() - began > sys.getswitchinterval()
    import resource

    before = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
    time.sleep(_NAP)
    # The thread gave up its core once for the nap, and any further time for the GIL.
    return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw > before + 1
