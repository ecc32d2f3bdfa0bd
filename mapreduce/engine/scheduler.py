"""The scheduler: it runs a phase's tasks on N threads, retries failures and records each try."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, Self, TypeVar

from mapreduce.errors import LexmillError
from mapreduce.progress import Progress
from mapreduce.trace import Attempt, Phase

T = TypeVar("T")
Output = TypeVar("Output")
Work = Callable[[T, "Try"], tuple[Output, int]]
"""Does a task, and gives its output with the number of pairs that it wrote to disk."""

TRIES = 4
_THREAD_NAME = "TaskTracker"
# A job's threads are kept for the next, since starting them takes longer than a short count.
_idle: dict[int, ThreadPoolExecutor] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # A child has none of its parent's threads.


class TaskError(LexmillError):
    """One try at a task failed, and another may succeed."""


class Try(Progress):
    """One try at a task, while it runs. Whatever runs it notes here where, and at what cost."""

    def __init__(
        self, scheduler: "Scheduler", worker: str, failed_on: list[str], again: Callable[[], Any]
    ) -> None:
        self._scheduler, self.done, self.detail = scheduler, 0, ""
        self.cancelled, self.enough = scheduler.progress.cancelled, scheduler.progress.enough
        self.failed_on = failed_on
        """The workers of this task's earlier tries."""
        self.again = again
        """Runs the task anew and gives its output, for when this try's output has been lost."""
        self.transfer_seconds = 0.0
        self.begin_on(worker)

    def begin_on(self, worker: str) -> None:
        """Start the clock: waiting for a free worker is no part of a try."""
        self.check()
        self.worker, self.start = worker, self._scheduler.now()

    def advance(self, amount: int = 1) -> None:
        self.check()
        self._scheduler.progress.advance(amount)
        self._scheduler.progress.detail = self.detail or self._scheduler.progress.detail
        self.done += amount

    def should_stop(self) -> bool:
        return self._scheduler.is_stopping or self.cancelled.is_set()


class Scheduler:
    """One job's threads. With one thread, tasks run on the caller's, at no cost in hand-overs."""

    def __init__(self, threads: int, progress: Progress) -> None:
        self.threads, self.progress = threads, progress
        self._pool: ThreadPoolExecutor | None = None
        self._began = time.perf_counter()
        self.is_stopping = False
        self._numbers: dict[int, int] = {}
        self._launched = Counter[Phase]()
        self.spills: list[int] = []
        """The pairs that each successful try wrote to disk."""
        self.attempts: list[Attempt] = []
        self.phase_seconds: dict[str, float] = {}

    def run(
        self,
        phase: Phase,
        work: Work[T, Output],
        tasks: Sequence[T],
        numbers: Iterable[int] | None = None,
    ) -> list[Output]:
        """Do `work` on every task, and give each one's output exactly once, in order."""
        start, perform = self.now(), partial(self._perform, phase, work)
        if numbers is None:
            numbers = range(self._launched[phase], self._launched[phase] + len(tasks))
            self._launched[phase] += len(tasks)
        if self.threads > 1 and len(tasks) > 1:
            self._pool = self._pool or _idle.pop(self.threads, None)
            self._pool = self._pool or ThreadPoolExecutor(self.threads, _THREAD_NAME)
            futures = list(map(partial(self._pool.submit, perform), numbers, tasks))
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()  # The first failure ends the job, whichever task it is.
            outputs = [future.result() for future in futures]
        else:
            outputs = list(map(perform, numbers, tasks))
        self.phase_seconds[phase] = self.phase_seconds.get(phase, 0) + self.now() - start
        return outputs

    def now(self) -> float:
        return time.perf_counter() - self._began

    def _perform(self, phase: Phase, work: Work[T, Output], number: int, task: T) -> Output:
        failed_on: list[str] = []
        again = partial(self._perform, phase, work, number, task)
        while len(failed_on) < TRIES:
            this = Try(self, self._name(), failed_on, again)
            try:
                output, spilled = work(task, this)
            except TaskError as error:
                self._record(phase, number, this, str(error))
                this.advance(-this.done)
                failed_on.append(this.worker)
            else:
                self._record(phase, number, this, None)
                self.spills.append(spilled)
                return output
        last_errors = {each.worker: each.error for each in self.attempts if each.error}
        tried = " ".join(f"On {worker}: {error}" for worker, error in last_errors.items())
        raise LexmillError(f"{phase.title()} task {number} failed {TRIES} times. {tried}")

    def _record(self, phase: Phase, number: int, this: Try, error: str | None) -> None:
        times = this.start, self.now()
        self.attempts.append(
            Attempt(phase, number, this.worker, *times, error, this.transfer_seconds)
        )

    def _name(self) -> str:
        if self.threads > 1 and not threading.current_thread().name.startswith(_THREAD_NAME):
            return "main thread"
        return f"thread {self._numbers.setdefault(threading.get_ident(), len(self._numbers) + 1)}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self.is_stopping = True
        if self._pool and error:
            self._pool.shutdown(cancel_futures=True)
        elif self._pool:
            _idle.clear()  # A dropped pool's threads end by themselves.
            _idle[self.threads] = self._pool
