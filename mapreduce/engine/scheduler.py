"""The scheduler: it runs a phase's tasks on N threads, retries those that fail, backs up those
that lag, and records each try."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from mapreduce.engine.usage import Usage, measured
from mapreduce.errors import CancelledError, LexmillError, PassingError
from mapreduce.progress import Progress
from mapreduce.trace import PHASES, Attempt, Phase

T = TypeVar("T")
Output = TypeVar("Output")
Work = Callable[[T, "Try"], tuple[Output, int]]
"""Does a task, and gives its output with the number of pairs that it wrote to disk."""

TRIES = 4
_LOOK_EVERY = 0.05
_LEAST_PATIENCE = 1.0
"""Seconds. A backup for a shorter task would cost more than it could save."""
_THREAD_NAME = "TaskTracker"
# A job's threads are kept for the next: starting them would add a fifth to a count of 30 KB.
_idle: dict[int, ThreadPoolExecutor] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # A child has none of its parent's threads.


class TaskError(LexmillError):
    """One try at a task failed, and another may succeed."""


class Try(Progress):
    """One try at a task, while it runs. Whatever runs it notes here where, and at what cost."""

    def __init__(self, scheduler: "Scheduler", task: "_Task", worker: str, is_backup: bool) -> None:
        self._scheduler, self._task, self.done, self.detail = scheduler, task, 0, ""
        self.cancelled, self.enough = scheduler.progress.cancelled, scheduler.progress.enough
        self.is_backup = is_backup
        self.failed_on = task.failed_on + [each.worker for each in task.running]
        """The workers to keep away from: those of this task's other tries."""
        self.transfer_seconds = 0.0
        self.elsewhere = Usage()
        """What it has used in other processes."""
        self.record_number = -1
        self.begin_on(worker)
        self.has_begun = False

    def begin_on(self, worker: str) -> None:
        """Start the clock: waiting for a free worker is no part of a try."""
        self.check()
        self.worker, self.start, self.has_begun = worker, self._scheduler.now(), True
        self.before = Usage.of_thread(self._scheduler.is_timed)

    @property
    def seconds(self) -> float:
        return self._scheduler.now() - self.start

    def again(self, reason: str) -> Any:
        """Record this try as failed, since its output is lost. Give that of a new one."""
        attempts, number = self._scheduler.attempts, self.record_number
        attempts[number] = replace(attempts[number], error=reason)
        task = _Task(self._task.phase, self._task.number, self._task.work)
        self._scheduler.perform(task)
        return task.outputs[0]

    def advance(self, amount: int = 1) -> None:
        self.check()
        self._scheduler.progress.advance(0 if self.is_backup else amount)
        self._scheduler.progress.detail = self.detail or self._scheduler.progress.detail
        self.done += amount

    def should_stop(self) -> bool:
        return self._scheduler.is_stopping or self.cancelled.is_set() or bool(self._task.outputs)


@dataclass
class _Task:
    """One task, and how its tries stand."""

    phase: Phase
    number: int
    work: Callable[[Try], tuple[Any, int]]
    running: list[Try] = field(default_factory=list)
    failed_on: list[str] = field(default_factory=list)
    has_backup: bool = False
    outputs: list[Any] = field(default_factory=list)
    """Empty, or the output of the first try to finish."""
    seconds: float = 0.0


class Scheduler:
    """One job's threads. With one thread, tasks run on the caller's, at no cost in hand-overs."""

    def __init__(self, threads: int, progress: Progress, backups: bool, is_timed: bool) -> None:
        """With `backups`, a map task that lags behind the others gets a second try beside it."""
        self.slots = threads
        """How many tasks may run at once."""
        self.threads, self.progress, self._backups = threads, progress, backups
        self.is_timed = is_timed
        self._pool: ThreadPoolExecutor | None = None
        self._began, self._cpu_before = time.perf_counter(), time.process_time()
        self._cpu_elsewhere = 0.0
        self.is_stopping = False
        self._lock = threading.Lock()
        self._numbers: dict[int, int] = {}
        self._launched = Counter[Phase]()
        self.spills: list[int] = []
        """The pairs that each successful try wrote to disk."""
        self.attempts: list[Attempt] = []
        self.phase_seconds: dict[str, float] = dict.fromkeys(PHASES, 0.0)

    def run(
        self,
        phase: Phase,
        work: Work[T, Output],
        tasks: Sequence[T],
        numbers: Iterable[int] | None = None,
    ) -> list[Output]:
        """Do `work` on every task, and give each one's output exactly once, in order."""
        if numbers is None:
            numbers = range(self._launched[phase], self._launched[phase] + len(tasks))
            self._launched[phase] += len(tasks)
        states = [_Task(phase, i, partial(work, x)) for i, x in zip(numbers, tasks, strict=True)]
        if self.slots > 1 and len(tasks) > 1:
            self._run_together(states, self._backups and phase == "map")
        else:
            for task in states:
                self.perform(task)
        # A phase begins where the last one ended, so that they add up to the whole run.
        self.phase_seconds[phase] += self.now() - sum(self.phase_seconds.values())
        return [task.outputs.pop() for task in states]

    def now(self) -> float:
        return time.perf_counter() - self._began

    def cpu_seconds(self) -> float | None:
        """This process's CPU time since the job began, and its tasks' in other processes."""
        return measured(time.process_time() - self._cpu_before + self._cpu_elsewhere)

    def perform(self, task: _Task) -> None:
        """Try a task until it has an output."""
        while not task.outputs:
            if len(task.failed_on) == TRIES:
                errors = {each.worker: each.error for each in self.attempts if each.error}
                tried = " ".join(f"On {worker}: {error}" for worker, error in errors.items())
                name = f"{task.phase.title()} task {task.number}"
                raise LexmillError(f"{name} failed {TRIES} times. {tried}")
            self._try(task)

    def _run_together(self, tasks: list[_Task], backups: bool) -> None:
        pool = self._pool or _idle.pop(self.slots, None)
        self._pool = pool = pool or ThreadPoolExecutor(self.slots, _THREAD_NAME)
        pending = {pool.submit(self.perform, task) for task in tasks}
        while pending:
            done, pending = wait(pending, _LOOK_EVERY if backups else None, FIRST_EXCEPTION)
            for future in done:
                future.result()  # The first failure ends the job, whichever task it is.
            idle = max(self.slots - len(pending), 0) if backups else 0
            for task in islice(_stragglers(tasks), idle):
                task.has_backup = True
                pending.add(pool.submit(self._try, task, is_backup=True))

    def _try(self, task: _Task, is_backup: bool = False) -> None:
        this, error, counts = None, None, False
        try:
            task.running.append(this := Try(self, task, self._name(), is_backup))
            output, spilled = task.work(this)
            with self._lock:
                if counts := not task.outputs:
                    task.seconds = this.seconds
                    task.outputs.append(output)
                    self.spills.append(spilled)
        except (TaskError, PassingError) as failure:
            error = str(failure)
        except CancelledError:
            if not task.outputs:
                raise
        if this:
            task.running.remove(this)
            self._record(task, this, error, killed=not (counts or error))
        if this and error and not is_backup:
            self.progress.advance(-this.done)
            task.failed_on.append(this.worker)

    def _record(self, task: _Task, this: Try, error: str | None, killed: bool) -> None:
        used = Usage.of_thread(self.is_timed) - this.before + this.elsewhere
        which = task.phase, task.number, this.worker, this.start, self.now()
        with self._lock:
            self._cpu_elsewhere += this.elsewhere.cpu
            cost = this.transfer_seconds, measured(used.cpu), used.queued
            this.record_number = len(self.attempts)
            self.attempts.append(Attempt(*which, error, *cost, this.is_backup, killed))

    def _name(self) -> str:
        if self.threads > 1 and not threading.current_thread().name.startswith(_THREAD_NAME):
            return "main thread"
        return f"thread {self._numbers.setdefault(threading.get_ident(), len(self._numbers) + 1)}"

    def close(self, error: BaseException | None) -> None:
        """End the job's tasks. Unless it failed, its threads are kept for the next job."""
        self.is_stopping = True
        if self._pool and error:
            self._pool.shutdown(cancel_futures=True)
        elif self._pool:
            _idle.clear()  # A dropped pool's threads end by themselves.
            _idle[self.slots] = self._pool


def _stragglers(tasks: list[_Task]) -> Iterator[_Task]:
    """The tasks that have run twice as long as the finished ones needed, and have no backup."""
    if finished := sorted(task.seconds for task in tasks if task.outputs):
        patience = max(2 * finished[len(finished) // 2], _LEAST_PATIENCE)
        for task in tasks:
            is_late = any(x.has_begun and x.seconds > patience for x in list(task.running))
            if is_late and not (task.outputs or task.has_backup):
                yield task
