"""What a worker process runs."""

from __future__ import annotations

import gc
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import psutil

from mapreduce.progress import Progress

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from mapreduce.engine.tasktracker import Task
    from mapreduce.engine.usage import Usage


def start(lifeline: Connection, folder: Path) -> None:
    """Set the process up. `lifeline` closes when the coordinator ends, even if it is killed."""

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        for child in psutil.Process().children(recursive=True):  # Such as a streaming command.
            with suppress(psutil.Error):
                child.kill()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # What Ctrl-C stops is for the coordinator to say.
    os.dup2(2, 1)  # The job's output may be going to standard output, so a print must not.
    sys.stdout = sys.stderr
    # A task makes millions of objects that last to its end. Searching them for cycles as often
    # as Python does by default would take longer than the task.
    gc.set_threshold(1_000_000)
    from mapreduce.engine.shuffle import SpillFile

    SpillFile.shared_folder = str(folder)


def load() -> None:
    import_module("mapreduce.engine.tasktracker")
    gc.freeze()


def run(task: Task, gauge: Path) -> tuple[tuple[Any, int], float, Usage]:
    """Give what the task gives, with the seconds that it took and how it spent them."""
    from mapreduce.engine.usage import Usage

    task.job.prepare(Progress())
    began, before = time.perf_counter(), Usage.of_thread()
    with open(gauge, "r+b", buffering=0) as file:
        answer = task.run(_Gauge(file))
    sys.stderr.flush()
    return answer, time.perf_counter() - began, Usage.of_thread() - before


class _Gauge(Progress):
    """Progress that the coordinator can read."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__()
        self._file = file

    def advance(self, amount: int = 1) -> None:
        super().advance(amount)
        self._file.seek(0)
        self._file.write(self.done.to_bytes(8))
