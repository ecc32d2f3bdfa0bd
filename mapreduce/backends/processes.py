"""The back end that runs each task in another process of this machine, free of the others' GIL.

Each worker is a loky executor of its own, so that one can die, or be killed, and harm no other.
"""

from __future__ import annotations

import multiprocessing
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from mapreduce.backends import process_tasks
from mapreduce.options import usable_cores

if TYPE_CHECKING:
    from mapreduce.engine.scheduler import Try
    from mapreduce.engine.tasktracker import Task

_LOOK_EVERY = 0.05
# The working folder stays out of the path as a worker starts: a student may have a queue.py.
_VARIABLES = {"PYTHONSAFEPATH": "1", "OPENBLAS_NUM_THREADS": "1"}


class Processes:
    """One job's workers. They start at once, and load the engine while the caller does."""

    name = "processes"

    def __init__(self, n: int) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="lexmill-"))
        self._lifeline = multiprocessing.Pipe(duplex=False)
        count = min(n, max(8, 2 * usable_cores()))  # As many as threads have slots.
        self._workers = [self._worker(f"process {i + 1}") for i in range(count)]
        self._free = self._workers[::-1]
        self._changed = threading.Condition()

    def launch(self, task: Task, attempt: Try) -> tuple[Any, int]:
        from mapreduce.engine.combiner import MergeTask
        from mapreduce.engine.scheduler import TaskError

        if isinstance(task, MergeTask):
            return task.run(attempt)  # The result is wanted here, so sending it gains nothing.
        worker = self._take(attempt)
        try:
            return worker.run(task, attempt)
        except BrokenProcessPool:
            raise TaskError("It died: it crashed, exited or ran out of memory.") from None
        finally:
            with self._changed:
                self._free.append(worker)
                self._changed.notify()

    def notes(self) -> list[str]:
        return []

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        for end in self._lifeline:
            end.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _worker(self, name: str) -> _Worker:
        def start() -> Any:
            how = {
                "initializer": process_tasks.start,
                "initargs": (self._lifeline[0], self._folder),
            }
            return ProcessPoolExecutor(1, env=_VARIABLES, **how)

        return _Worker(name, start, self._folder / name)

    def _take(self, attempt: Try) -> _Worker:
        with self._changed:
            while not self._free:
                self._changed.wait(_LOOK_EVERY)
                attempt.check()
            worker = max(
                reversed(self._free), key=lambda x: (x.name not in attempt.failed_on, x.is_alive)
            )
            self._free.remove(worker)
        return worker


class _Worker:
    def __init__(self, name: str, start: Callable[[], Any], gauge: Path) -> None:
        """`gauge` is the file in which the process says how far its task is."""
        self.name, self._start, self._gauge = name, start, gauge
        self._revive()

    def run(self, task: Task, attempt: Try) -> tuple[Any, int]:
        """Give what the task gives. If the try is given up, or the process dies, it is killed."""
        if not self.is_alive:
            self._revive()
        self._gauge.write_bytes(bytes(8))
        attempt.worker = self.name
        self._wait_for(self._started, attempt)
        attempt.begin_on(self.name)
        began = time.perf_counter()
        running = self._executor.submit(process_tasks.run, task, self._gauge)
        answer, seconds, attempt.elsewhere = self._wait_for(running, attempt)
        attempt.transfer_seconds = max(time.perf_counter() - began - seconds, 0)
        return answer  # type: ignore[no-any-return]

    def kill(self) -> None:
        self.is_alive = False
        self._executor.shutdown(kill_workers=True)

    def _revive(self) -> None:
        self._executor, self.is_alive = self._start(), True
        self._started = self._executor.submit(process_tasks.load)

    def _wait_for(self, future: Future[Any], attempt: Try) -> Any:
        try:
            while True:
                is_done = wait([future], _LOOK_EVERY).done
                attempt.advance(int.from_bytes(self._gauge.read_bytes()) - attempt.done)
                if is_done:
                    return future.result()
        except BaseException:
            self.kill()
            raise
