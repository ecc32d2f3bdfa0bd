"""The JobTracker: it makes each phase's tasks, and has the scheduler launch them on a back end."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, Generic, Self

from mapreduce.context import Context
from mapreduce.documents import Document, File, Input, Pipe
from mapreduce.engine.combiner import MergeTask, combine
from mapreduce.engine.job import Job, P, Room
from mapreduce.engine.namenode import NameNode, Split
from mapreduce.engine.outcome import Outcome, reduce_record, trace_of
from mapreduce.engine.scheduler import Scheduler, TaskError, Try
from mapreduce.engine.shuffle import Batches
from mapreduce.engine.tasktracker import Backend, MapOutput, MapReport, MapTask, ReduceTask, Threads
from mapreduce.errors import InputError
from mapreduce.options import Options, usable_cores
from mapreduce.settings import KIB, MIB
from mapreduce.sources.streams import Budget
from mapreduce.trace import ReduceRecord

SHORT_TEXT = 128 * KIB
FEWEST_SLOTS = 8
_DELAY_SECONDS = 4
_PROGRAM = 256 * MIB
"""The memory for Python, its libraries and the buffers for reading and writing."""


class JobTracker(Generic[P]):
    def __init__(
        self,
        job: Job[P],
        context: Context,
        backend: Backend | None = None,
        threads: int | None = None,
        follow: tuple[str, ...] | None = None,
    ) -> None:
        engine = context.options.engine
        self._job, self._context, self._follow = job, context, follow
        self._backend, self._n = backend or Threads(), engine.threads
        self._chooses_threads = follow is None and not (
            threads or engine.n or backend or engine.slow_one_map
        )
        # More reducers than can run at once would only lengthen the Combiner's work.
        self._reducers = engine.reducers or min(self._n, max(usable_cores(), 4))
        self._fails_one, self._slows_one = engine.fail_one_map, engine.slow_one_map
        self._may_repeat = not isinstance(self._backend, Threads) or self._slows_one
        backups = self._may_repeat and not engine.no_backups
        self._settings = context.settings
        if backend:  # Tasks take the settings along, and no worker needs the secrets.
            self._settings = replace(context.settings, access_token=None, worker_token=None)
        job.prepare(context.progress)
        self._is_compared = threads is not None
        """A timing must have all the threads that it names."""
        is_timed = self._is_compared or follow is not None
        self._scheduler = Scheduler(threads or self._n, context.progress, backups, is_timed)

    def split(self, inputs: Sequence[Input], most_bytes: int | None = None) -> list[Split]:
        """N splits, or more if each may have only so many bytes."""
        rereads = self._fails_one or self._may_repeat

        def work(n: int, _: Try) -> tuple[list[Split], int]:
            whole_rows = getattr(self._job, "wants_rows", False)
            self._namenode = NameNode(inputs, self._job.cuts, self._context, n, rereads, whole_rows)
            is_short = self._namenode.size < SHORT_TEXT or getattr(self._job, "is_short", False)
            if self._chooses_threads and is_short:
                # Nobody asked for N, and sharing the work out would take longer than doing it.
                n = self._n = self._scheduler.threads = 1
                self._reducers = self._context.options.engine.reducers or 1
            return self._namenode.split(max(n, self._namenode.size // (most_bytes or 1 << 62))), 0

        [splits] = self._scheduler.run("split", work, [self._n])
        self._scheduler.slots = self._slots(inputs)
        size = None if self._namenode.has_pipe else self._namenode.size
        self._context.progress.begin(self._job.doing, size, "bytes")
        return splits

    def map(self, splits: Sequence[Split]) -> list[Sequence[Any]]:
        """Give each map task's shares, one for each reducer."""
        self._tasks = self._map_tasks(splits)
        outputs = self._scheduler.run("map", self._launch_map, self._tasks)
        skipped: dict[int, Document] = {}
        while spoiled := {id: x for each in outputs for id, x in each.report.spoiled.items()}:
            skipped = skipped | spoiled
            self._map_again(outputs, spoiled, skipped)
        self._reports: list[MapReport] = [output.report for output in outputs]
        self._check_limits()
        return [output.shares for output in outputs]

    def reduce(self, shuffled: Sequence[Sequence[Any]]) -> list[Batches[P]]:
        memory = self._memory(self._reducers)
        tasks = [ReduceTask(self._job, shares, self._reducers, memory) for shares in shuffled]
        outputs = self._scheduler.run("reduce", self._backend.launch, tasks)
        for shares in shuffled:
            for share in shares:
                share.clear()  # The Combiner needs the memory.
        self._reduces: list[ReduceRecord] = [
            reduce_record(self._job, output, sum(x.pairs[i] for x in self._reports), self._follow)
            for i, output in enumerate(outputs)
        ]
        return [output.batches for output in outputs]

    def combine(self, reduced: list[Batches[P]]) -> Outcome[P]:
        def merge(tasks: list[MergeTask[P]]) -> list[Batches[P]]:
            return self._scheduler.run("combine", self._backend.launch, tasks)

        output = combine(MergeTask(self._job, reduced, self._memory(1)), merge)
        maps = [
            (task.split, report) for task, report in zip(self._tasks, self._reports, strict=True)
        ]
        trace = trace_of(self._scheduler, self._backend.name, maps, self._reduces, self._follow)
        trace = replace(trace, cpu_seconds=self._scheduler.cpu_seconds())
        return Outcome(output, trace, self._namenode.inputs, self._reports, self._backend.notes())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._scheduler.__exit__(*exception)

    def _slots(self, inputs: Sequence[Input]) -> int:
        """As in Hadoop, only so many tasks run at once. More would only fill the memory."""
        threads, most = self._scheduler.threads, max(FEWEST_SLOTS, 2 * usable_cores())
        if threads <= most or self._is_compared or not isinstance(self._backend, Threads):
            return threads
        # Tasks that never wait are quickest with a core each.
        may_wait = self._slows_one or any(isinstance(x, File) and x.is_remote for x in inputs)
        return usable_cores() if getattr(self._job, "only_sums", False) and not may_wait else most

    def _map_tasks(self, splits: Sequence[Split]) -> list[MapTask[P]]:
        context, memory = self._context, self._memory(self._n)
        options = Options(reading=context.options.reading)
        how = (options, self._settings, context.trusted, self._namenode.packed, self._follow)
        rooms = ((split, Room(split.size, memory, self._n)) for split in splits)
        return [MapTask(self._job, split, room, self._reducers, *how) for split, room in rooms]

    def _launch_map(self, task: MapTask[P], attempt: Try) -> tuple[MapOutput, int]:
        is_slow = self._slows_one and task is self._tasks[-1] and not attempt.is_backup
        answer = self._backend.launch(task, attempt)
        if self._fails_one and task is self._tasks[len(self._tasks) // 2]:
            self._fails_one = False
            raise TaskError("This try was failed on purpose, and its output thrown away.")
        if is_slow:
            _dawdle(attempt)
        return answer

    def _map_again(
        self, outputs: list[MapOutput], spoiled: dict[int, Document], skipped: dict[int, Document]
    ) -> None:
        """Redo, without them, the tasks that mapped some text of documents that then failed."""
        numbers = [i for i, x in enumerate(outputs) if spoiled.keys() & x.report.documents.keys()]
        tasks = [replace(self._tasks[number], skipped=skipped) for number in numbers]
        if any(isinstance(each, Pipe) for task in tasks for each in task.split.inputs):
            raise InputError(" ".join(f"{x.name}: {x.reason}" for x in spoiled.values()))
        self._context.progress.advance(-sum(task.split.size for task in tasks))
        again = self._scheduler.run("map", self._launch_map, tasks, numbers)
        for number, output in zip(numbers, again, strict=True):
            outputs[number] = output

    def _check_limits(self) -> None:
        """Each task holds itself to the limits. Here they are held to them together."""
        budget = Budget(self._context.silenced(), self._namenode.packed)
        budget.expect_documents(len({id for each in self._reports for id in each.documents}))
        if not self._namenode.has_pipe:
            budget.add_unpacked("all its files", sum(each.unpacked for each in self._reports))

    def _memory(self, tasks: int) -> int:
        """Each of so many tasks' share of the `memory` option."""
        memory = self._context.options.engine.memory or _machine_memory() // 2
        # The allocator may keep all that the map tasks free, so each phase gets only half.
        half = max(memory - _PROGRAM, memory // 4) // 2
        return max(half // tasks, MIB)  # With less, a task would spend its time on bookkeeping.


def _dawdle(attempt: Try) -> None:
    """Hold a try up as a sick machine would: for long enough that a backup task can win."""
    until = _DELAY_SECONDS + 5 * attempt.seconds
    while attempt.seconds < until:
        attempt.check()
        time.sleep(0.01)


@cache
def _machine_memory() -> int:
    """The machine's memory, or its container's if that is less."""
    if not hasattr(os, "sysconf"):
        import psutil  # Only Windows pays the 20 ms.

        return psutil.virtual_memory().total
    size = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError), open(f"/sys/fs/cgroup/{name}", "rb") as limit:
            size = min(size, int(limit.read()))
    return size
