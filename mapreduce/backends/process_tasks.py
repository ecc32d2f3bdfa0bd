"""What a worker process runs."""

import gc
import json
import os
import shutil
import sys
import time
from pathlib import Path
from typing import IO, Any

from mapreduce import children
from mapreduce.engine.shuffle import SpillFile
from mapreduce.engine.tasktracker import Task
from mapreduce.engine.usage import Usage
from mapreduce.process import is_installed, tune_process
from mapreduce.progress import Progress


def main(folder: str, caller: str) -> None:
    """`folder` is for the job's files. `caller` has the coordinator's paths for imports."""

    def clean_up() -> None:
        children.kill_family(os.getpid())  # Such as a streaming command.
        shutil.rmtree(folder, ignore_errors=True)

    # A user's code, and the commands that it runs, import from where they would for the caller.
    sys.path[:], os.environ["PYTHONPATH"] = json.loads(caller)
    SpillFile.shared_folder = folder
    # A task makes millions of objects that last to its end. Searching them for cycles as often
    # as Python does by default would take longer than the task.
    tune_process(collect_after=1_000_000)
    gc.freeze()
    surroundings, modules = _surroundings(), set(sys.modules)

    def is_spoiled() -> bool:
        """Whether another job could notice that this process is not new."""
        imported = (sys.modules.get(name) for name in set(sys.modules) - modules)
        return _surroundings() != surroundings or not all(map(is_installed, imported))

    # An empty request only asks whether the process is ready.
    children.serve(lambda request: request and (*_run(*request), is_spoiled()), clean_up)


def _surroundings() -> str:
    return repr([sys.path, os.environ, os.path.isdir(".") and os.stat(".").st_ino])


def _run(task: Task, gauge: Path) -> tuple[tuple[Any, int], float, Usage]:
    """Give what the task gives, with the seconds that it took and how it spent them."""
    task.job.prepare(Progress())
    began, before = time.perf_counter(), Usage.of_thread()
    with open(gauge, "r+b", buffering=0) as file:
        output = task.run(_Gauge(file))
    sys.stderr.flush()
    return output, time.perf_counter() - began, Usage.of_thread() - before


class _Gauge(Progress):
    """Progress that is written to a file, where the coordinator can read it."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__()
        self._file = file

    def advance(self, amount: int = 1) -> None:
        super().advance(amount)
        self._file.seek(0)
        self._file.write(self.done.to_bytes(8))


if __name__ == "__main__":
    main(*sys.argv[1:])
