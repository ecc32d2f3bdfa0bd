"""The back end that runs each task in another process of this machine, free of the others' GIL."""

from __future__ import annotations

import atexit
import json
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mapreduce.backends.roster import Roster
from mapreduce.children import Child, DiedError
from mapreduce.engine.scheduler import TaskError, Try
from mapreduce.options import usable_cores

if TYPE_CHECKING:
    from mapreduce.engine.tasktracker import Task
    from mapreduce.engine.usage import Usage

    Worker = Child[tuple[Task, Path] | None, tuple[tuple[Any, int], float, Usage, bool]]

IDLE_SECONDS = 30
"""How long a job's workers wait for another, such as the next round of an iteration."""
_idle: dict[object, tuple[Processes, threading.Timer]] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # They are the parent's.


@contextmanager
def processes(n: int) -> Iterator[Processes]:
    """Workers for one job. The last job's are reused if new ones would start the same."""
    count = min(n, max(8, 2 * usable_cores()))  # As many as threads have slots.
    setting = count, _inherited()
    kept, timer = _idle.pop(setting, (None, None))
    if timer:
        timer.cancel()
    _dismiss()
    workers = kept or Processes(count)
    try:
        yield workers
    except BaseException:
        workers.close()
        raise
    workers.tidy()
    _dismiss()
    timer = threading.Timer(IDLE_SECONDS, _dismiss)
    timer.daemon = True
    _idle[setting] = workers, timer
    timer.start()


def _inherited() -> str:
    """What a new process would take over from this one."""
    try:
        places = os.getcwd(), os.stat(".").st_ino, os.fstat(2)[1:3]
    except OSError:
        return repr(time.perf_counter_ns())  # Equal to no other, so no worker is reused.
    return repr([places, sys.path, os.environ, tempfile.gettempdir()])


@atexit.register
def _dismiss() -> None:
    with suppress(KeyError):
        while True:
            _, (workers, timer) = _idle.popitem()
            timer.cancel()
            workers.close()


class Processes:
    """Workers for one job at a time. They start at once."""

    name = "processes"

    def __init__(self, count: int) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="lexmill-"))
        self._spoiled: set[str] = set()
        self._workers = {f"process {i + 1}": self._start() for i in range(count)}
        self._roster = Roster(dict.fromkeys(self._workers, 1), are_replaced=True)

    def launch(self, task: Task, attempt: Try) -> tuple[Any, int]:
        # Imported late, so that the workers load the engine while this process does.
        from mapreduce.engine.combiner import MergeTask

        if isinstance(task, MergeTask):
            return task.run(attempt)  # The result is wanted here, so sending it gains nothing.
        with self._roster.worker_for(attempt) as name:
            try:
                return self._run(task, attempt, name)
            except DiedError:
                raise TaskError("It died: it crashed, exited or ran out of memory.") from None

    def notes(self) -> list[str]:
        return []

    def tidy(self) -> None:
        """Delete the job's files, and kill the workers whose state its code has changed."""
        while self._spoiled:
            self._workers[self._spoiled.pop()].kill()
        for path in self._folder.iterdir():
            with suppress(OSError):  # Windows keeps a file that the result has open.
                path.unlink()

    def close(self) -> None:
        for worker in self._workers.values():
            worker.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _start(self) -> Worker:
        caller = json.dumps([list(map(str, sys.path)), os.environ.get("PYTHONPATH", "")])
        arguments = "mapreduce.backends.process_tasks", str(self._folder), caller
        return Child(*arguments, variables={"OPENBLAS_NUM_THREADS": "1"})

    def _run(self, task: Task, attempt: Try, name: str) -> tuple[Any, int]:
        """Run the task in that process. If the try is cancelled, the process is killed."""
        if not self._workers[name].is_alive:
            self._workers[name].close()
            self._workers[name] = self._start()
        worker, gauge = self._workers[name], self._folder / name

        def follow() -> None:
            attempt.advance(int.from_bytes(gauge.read_bytes()) - attempt.done)

        attempt.has_begun = False  # The time that a process takes to start is no task's.
        worker.ask(None, attempt.check)
        gauge.write_bytes(bytes(8))
        attempt.begin_on(name)
        began = time.perf_counter()
        output, seconds, attempt.elsewhere, is_spoiled = worker.ask((task, gauge), follow)
        if is_spoiled:
            self._spoiled.add(name)
        attempt.transfer_seconds = max(time.perf_counter() - began - seconds, 0)
        follow()
        return output
