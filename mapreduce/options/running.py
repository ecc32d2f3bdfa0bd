"""The options that say where the work runs."""

import os
from dataclasses import dataclass

from mapreduce.options.spec import option
from mapreduce.settings import MIB

MAX_THREADS = 256


def usable_cores() -> int:
    """The number of cores that this process may run on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


# fmt: off
@dataclass(frozen=True)
class EngineOptions:
    """Where and how widely the work runs. None of these changes a count."""

    n: int | None = option(
        None, "integer", "N",
        "Splits, and threads to work them. Default: one for each core; 1 for a short text, and 4"
        " for a crawl.",
        metavar="N", low=1, high=MAX_THREADS)
    reducers: int | None = option(
        None, "integer", "Reducers",
        "Reduce tasks, each with its own share of the keys. With 0, a job of your own only maps.",
        metavar="R", low=0, high=MAX_THREADS)
    memory: int | None = option(
        None, "size", "Memory", "Spill map output to disk to stay under this size.",
        metavar="SIZE", low=MIB, local=True)
    on: str | None = option(
        None, "text", "Run on",
        "Where this machine runs the tasks. Default: threads for a count, processes for a job.",
        choices=("threads", "processes"))
    workers: tuple[str, ...] = option(
        (), "list", "Workers", "Run the tasks on these `lexmill worker` services, or: local.",
        metavar="URL[,URL...]", local=True)
    dask: str | None = option(
        None, "text", "Dask", "Run the tasks on this Dask scheduler, or: local.",
        metavar="ADDRESS", local=True)
    fail_one_map: bool = option(
        False, "switch", "Fail one map task", "Fail one map task on purpose, to watch its retry.")
    slow_one_map: bool = option(
        False, "switch", "Slow one map task",
        "Hold one map task up on purpose, to watch a backup task overtake it.")
    no_backups: bool = option(
        False, "switch", "No backup tasks", "Wait for a slow map task, and start no second try.")

    @property
    def threads(self) -> int:
        """N for a count."""
        return self.n or usable_cores()


@dataclass(frozen=True)
class JobOptions:
    """What only a job of plain functions can be asked. The kernel's tables always combine."""

    no_combiner: bool = option(
        False, "switch", "No combiner", "Leave the job's combiner out, to watch the shuffle grow.")
