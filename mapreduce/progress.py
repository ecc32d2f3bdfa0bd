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
        self.enough = threading.Event()
        """Asks a crawl to stop fetching, and to count the pages that it has."""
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
        quiet.cancelled, quiet.enough = self.cancelled, self.enough
        return quiet

    def should_stop(self) -> bool:
        return self.cancelled.is_set()

    def check(self) -> None:
        """Raise CancelledError if the work should stop."""
        if self.should_stop():
            raise CancelledError
