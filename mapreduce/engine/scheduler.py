"""The scheduler: it runs a phase's tasks on N threads, retries failures and records each try."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self, TypeVar

from mapreduce.engine import pools
from mapreduce.errors import CancelledError, LexmillError
from mapreduce.progress import Progress
from mapreduce.trace import Attempt, Phase

Task = TypeVar("Task")
Output = TypeVar("Output")
TRIES = 4


class TaskError(LexmillError):
    """One try at a task failed, and another may succeed."""


class Try:
    """One try at a task, while it runs. Whatever runs it notes here where, and at what cost."""

    def __init__(
        self, scheduler: "Scheduler", worker: str, failed_on: list[str], again: Callable[[], Any]
    ) -> None:
        self._scheduler = scheduler
        self.failed_on = failed_on
        """The workers of this task's earlier tries."""
        self.again = again
        """Runs the task anew and gives its output, for when this try's output has been lost."""
        self.done = self.spilled_records = 0
        self.transfer_seconds = 0.0
        self.begin_on(worker)

    def begin_on(self, worker: str) -> None:
        """Start the clock: waiting for a free worker is no part of a try."""
        self.worker, self.start = worker, self._scheduler.now()

    def tick(self, amount: int = 0) -> None:
        """Report work done. This raises if the job is to stop."""
        self._scheduler.tick(amount)
        self.done += amount


class Scheduler:
    """One job's threads. With one thread, tasks run on the caller's, at no cost in hand-overs."""

    def __init__(self, threads: int, progress: Progress) -> None:
        self._pool = pools.borrow(threads) if threads > 1 else None
        self.threads, self._progress = threads, progress
        self._began = time.perf_counter()
        self._stopping = False
        self._numbers: dict[int, int] = {}
        self._launched = Counter[Phase]()
        self._spills: list[int] = []
        self.attempts: list[Attempt] = []
        self.phase_seconds: dict[str, float] = {}

    def run(
        self, phase: Phase, work: Callable[[Task], Output], tasks: Sequence[Task]
    ) -> list[Output]:
        """Do `work` on every task, and give each one's output exactly once, in order."""
        return self.assign(phase, lambda task, _: work(task), tasks)

    def assign(
        self, phase: Phase, work: Callable[[Task, Try], Output], tasks: Sequence[Task]
    ) -> list[Output]:
        """As `run`, for work that keeps the record of its own try."""
        start, first = self.now(), self._launched[phase]
        self._launched[phase] += len(tasks)

        def perform(number: int, task: Task) -> Output:
            return self._perform(phase, number, work, task)

        each = self._pool.map if self._pool and len(tasks) > 1 else map
        outputs = list(each(perform, range(first, first + len(tasks)), tasks))
        self.phase_seconds[phase] = self.phase_seconds.get(phase, 0) + self.now() - start
        return outputs

    def tick(self, amount: int) -> None:
        """Report work from within a task, which also learns here that it should stop."""
        if self._stopping:
            raise CancelledError
        self._progress.advance(amount)

    def now(self) -> float:
        return time.perf_counter() - self._began

    @property
    def spilled_records(self) -> int:
        """The pairs that successful tries wrote to disk."""
        return sum(self._spills)

    def _perform(
        self, phase: Phase, number: int, work: Callable[[Task, Try], Output], task: Task
    ) -> Output:
        failed_on: list[str] = []
        again = partial(self._perform, phase, number, work, task)
        while len(failed_on) < TRIES:
            self.tick(0)
            this = Try(self, self._name(), failed_on, again)
            try:
                output = work(task, this)
            except TaskError as error:
                self._record(phase, number, this, str(error))
                self.tick(-this.done)
                failed_on.append(this.worker)
            else:
                self._record(phase, number, this, None)
                self._spills.append(this.spilled_records)
                return output
        last_errors = {each.worker: each.error for each in self.attempts if each.error}
        tried = " ".join(f"On {worker}: {error}" for worker, error in last_errors.items())
        raise LexmillError(f"{phase.title()} task {number} failed {TRIES} times. {tried}")

    def _record(self, phase: Phase, number: int, this: Try, error: str | None) -> None:
        self.attempts.append(
            Attempt(
                phase, number, this.worker, this.start, self.now(), error, this.transfer_seconds
            )
        )

    def _name(self) -> str:
        if self._pool and not threading.current_thread().name.startswith(pools.NAME):
            return "main thread"
        return f"thread {self._numbers.setdefault(threading.get_ident(), len(self._numbers) + 1)}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._stopping = True
        if self._pool and error:
            self._pool.shutdown(cancel_futures=True)
        elif self._pool:
            pools.give_back(self._pool, self.threads)
