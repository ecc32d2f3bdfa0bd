"""How far a job is, and the way to stop it."""

import threading
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from mapreduce.errors import CancelledError

T = TypeVar("T")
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


heartbeat = ContextVar[Progress | None]("heartbeat", default=None)
"""The progress of the task on this thread, where a task that is silent is taken for stalled."""


def beat() -> None:
    """Show that this thread's task is alive. Raises CancelledError if it is no longer wanted."""
    if progress := heartbeat.get():
        progress.check()


def beating(items: Iterable[T]) -> Iterable[T]:
    """The items, with a `beat` for each. It costs nothing where nobody listens."""

    def each(progress: Progress) -> Iterator[T]:
        for item in items:
            if progress.should_stop():
                raise CancelledError
            yield item

    return each(progress) if (progress := heartbeat.get()) else items
