"""The scheduler: it runs a phase's tasks on N threads, retries failures and records each try."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

from mapreduce.errors import CancelledError, LexmillError
from mapreduce.progress import Progress
from mapreduce.trace import Attempt, Phase

Task, Output = TypeVar("Task"), TypeVar("Output")
TRIES = 4


class TaskError(LexmillError):
    """One try at a task failed, and another may succeed."""


class Scheduler:
    """One job's threads. With one thread, tasks run on the caller's, at no cost in hand-overs."""

    def __init__(self, threads: int, progress: Progress) -> None:
        self._pool = ThreadPoolExecutor(threads, "TaskTracker") if threads > 1 else None
        self.threads, self._progress = threads, progress
        self._began = time.perf_counter()
        self._stopping = False
        self._numbers: dict[int, int] = {}
        self._launched = Counter[Phase]()
        self.attempts: list[Attempt] = []
        self.phase_seconds: dict[str, float] = {}

    def run(
        self, phase: Phase, work: Callable[[Task], Output], tasks: Sequence[Task]
    ) -> list[Output]:
        """Do `work` on every task, and give each one's output exactly once, in order."""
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

    def _perform(
        self, phase: Phase, number: int, work: Callable[[Task], Output], task: Task
    ) -> Output:
        for _ in range(TRIES):
            self.tick(0)
            start = self.now()
            try:
                output = work(task)
            except TaskError as error:
                failure = str(error)
                self.attempts.append(
                    Attempt(phase, number, self._name(), start, self.now(), failure)
                )
            else:
                self.attempts.append(Attempt(phase, number, self._name(), start, self.now()))
                return output
        raise LexmillError(f"The {phase} task {number} failed {TRIES} times. Last: {failure}")

    def _name(self) -> str:
        if self._pool and not threading.current_thread().name.startswith("TaskTracker"):
            return "main thread"
        return f"thread {self._numbers.setdefault(threading.get_ident(), len(self._numbers) + 1)}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
