"""The back end that runs each task in another process of this machine, free of the others' GIL."""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mapreduce.backends.roster import Roster
from mapreduce.children import Child, DiedError
from mapreduce.documents import Input
from mapreduce.engine.scheduler import TaskError, Try
from mapreduce.options import usable_cores

if TYPE_CHECKING:
    from mapreduce.engine.tasktracker import Task
    from mapreduce.engine.usage import Usage

    Worker = Child[tuple[Task, Path] | None, tuple[tuple[Any, int], float, Usage]]


class Processes:
    """One job's workers. They start at once, and last no longer, so edited code is never stale."""

    name = "processes"

    def __init__(self, n: int) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="lexmill-"))
        count = min(n, max(8, 2 * usable_cores()))  # As many as threads have slots.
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

    def workers_see(self, input: Input, attempt: Try) -> bool:
        return False  # It is no cluster.

    def notes(self) -> list[str]:
        return []

    def close(self) -> None:
        for worker in self._workers.values():
            worker.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _start(self) -> Worker:
        caller = json.dumps([list(map(str, sys.path)), os.environ.get("PYTHONPATH", "")])
        arguments = "mapreduce.backends.process_tasks", str(self._folder), caller
        return Child(*arguments, variables={"OPENBLAS_NUM_THREADS": "1"})

    def _run(self, task: Task, attempt: Try, name: str) -> tuple[Any, int]:
        """Give what the task gives. If the try is given up, the process is killed."""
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
        output, seconds, attempt.elsewhere = worker.ask((task, gauge), follow)
        attempt.transfer_seconds = max(time.perf_counter() - began - seconds, 0)
        follow()
        return output
