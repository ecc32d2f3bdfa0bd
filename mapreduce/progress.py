"""How far a job is, and the way to stop it."""

import threading

from mapreduce.errors import CancelledError

COMPILING = "Compiling the kernel (first use only, about ten seconds)"


class Progress:
    """Written by the threads that work; read, at its own pace, by whatever shows it."""

    def __init__(self) -> None:
        self.phase = ""
        self.unit = ""
        self.done = 0
        self.total: int | None = None
        self.detail = ""
        self.cancelled = threading.Event()
        self._lock = threading.Lock()

    def begin(self, phase: str, total: int | None = None, unit: str = "") -> None:
        """Start a phase, such as "Counting", of `total` units, such as "bytes" or "pages"."""
        self.check()
        with self._lock:
            self.phase, self.total, self.unit, self.done, self.detail = phase, total, unit, 0, ""

    def advance(self, amount: int = 1) -> None:
        """Record work done. Raises CancelledError once the job is cancelled."""
        self.check()
        with self._lock:
            self.done += amount

    def silenced(self) -> "Progress":
        """A progress that nobody sees, but that is cancelled together with this one."""
        quiet = Progress()
        quiet.cancelled = self.cancelled
        return quiet

    def check(self) -> None:
        """Raise CancelledError if the job is cancelled."""
        if self.cancelled.is_set():
            raise CancelledError
