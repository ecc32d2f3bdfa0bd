"""The JobTracker: it makes each phase's tasks, and has the scheduler launch them on a back end."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, Generic, Self

from mapreduce.context import Context
from mapreduce.documents import Document, File, Input, Pipe
from mapreduce.engine.combiner import MergeTask, combine
from mapreduce.engine.delivery import NOT_SHARED, Delivery, Destination
from mapreduce.engine.job import UNLIMITED, Job, P, Resources
from mapreduce.engine.namenode import NameNode
from mapreduce.engine.outcome import Outcome, keys_to_follow, reduce_record, trace_of
from mapreduce.engine.scheduler import Scheduler, TaskError, Try
from mapreduce.engine.shuffle import Batches
from mapreduce.engine.tasktracker import (
    Backend,
    ClusterBackend,
    MapOutput,
    MapReport,
    MapTask,
    ReduceOutput,
    ReduceTask,
    Threads,
)
from mapreduce.errors import CancelledError, InputError, LexmillError, PassingError
from mapreduce.options import Options, usable_cores
from mapreduce.settings import KIB, MIB, format_size
from mapreduce.sources.splits import Split, check_limits
from mapreduce.trace import ReduceRecord

SHORT_TEXT = 128 * KIB
FEWEST_SLOTS = 8
_DELAY_SECONDS = 4
_PROGRAM = 256 * MIB
"""The memory for Python, its libraries and the buffers for reading and writing."""
_READER = 64 * MIB
"""What a running task may take to read, however small its blocks are. Parquet takes the most."""
_CAP_TOO_LOW = (
    f"`memory` is under the {format_size(_PROGRAM)} that the program itself may need."
    " The job spills early, but it can take more than that cap."
)


class JobTracker(Generic[P]):
    def __init__(
        self,
        job: Job[P],
        context: Context,
        backend: Backend | None = None,
        threads: int | None = None,
        follow: tuple[str, ...] | None = None,
        destination: Destination | None = None,
    ) -> None:
        engine = context.options.engine
        self._job, self._context, self._follow = job, context, follow
        self._destination, self._notes = destination, set[str]()
        if engine.memory and engine.memory < _PROGRAM:
            self._notes.add(_CAP_TOO_LOW)
        self._backend, self._n = backend or Threads(), engine.threads
        self._chooses_threads = follow is None and not (
            threads or engine.n or backend or engine.slow_one_map
        )
        # More reducers than can run at once would only lengthen the Combiner's work.
        self._reducers = engine.reducers or min(self._n, max(usable_cores(), 4))
        if job.is_map_only:
            self._reducers = 1  # A map task keeps its pairs together.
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
        job, rereads = self._job, self._fails_one or self._may_repeat
        cluster = self._backend if isinstance(self._backend, ClusterBackend) else None

        def work(n: int, attempt: Try) -> tuple[list[Split], int]:
            def workers_see(input: Input) -> bool:
                return bool(cluster and cluster.workers_see(job, input, attempt))

            self._namenode = NameNode(inputs, job, self._context, n, rereads, workers_see)
            size = self._namenode.size
            if self._chooses_threads and (size < SHORT_TEXT or job.prefers_one_thread):
                # Nobody asked for N, and sharing the work out would take longer than doing it.
                n = self._n = self._scheduler.threads = 1
                self._reducers = self._context.options.engine.reducers or 1
            most = most_bytes or (cluster and cluster.split_bytes(job, size)) or UNLIMITED
            if size // most > n:
                return [each for each in self._namenode.split(size // most) if each.size], 0
            return self._namenode.split(n), 0

        [splits] = self._scheduler.run("split", work, [self._n])
        self._scheduler.slots = cluster.slots if cluster else self._slots(inputs)
        size = self._namenode.size if self._namenode.knows_size else None
        self._context.progress.begin(self._job.doing, size, "bytes")
        return splits

    def map(self, splits: Sequence[Split]) -> list[Sequence[Any]]:
        """Give each map task's shares, one for each reducer."""
        self._tasks = self._map_tasks(splits)
        first = self._scheduler.run("map", self._first_try, self._tasks)
        outputs = self._without_late_failures(self._with_starts_checked(first))
        self._reports: list[MapReport] = [output.report for output in outputs]
        if self._follow is not None:
            self._follow = keys_to_follow(self._reports, self._follow)
        packed = self._namenode.packed if self._namenode.knows_size else None
        check_limits([report.findings for report in self._reports], self._context, packed)
        return [output.shares for output in outputs]

    def reduce(self, shuffled: Sequence[Sequence[Any]]) -> list[Batches[P]]:
        """With no reducers, each task only fetches one map task's pairs from where it left them."""
        self._shuffled, everyone = shuffled, list(range(len(shuffled)))
        outputs = self._reduced(everyone, self._destination)
        if self._destination:
            revised, numbers = self._destination.revised([output.receipt for output in outputs])
            for number, output in zip(numbers, self._reduced(numbers, revised), strict=True):
                outputs[number] = output
        for shares in shuffled:
            for share in shares:
                share.clear()  # The Combiner needs the memory.
        self._receipts = [output.receipt for output in outputs if output.record]
        self._reduces: list[ReduceRecord] = [
            output.record or reduce_record(self._job, output, self._pairs_in(i), self._follow)
            for i, output in enumerate(() if self._job.is_map_only else outputs)
        ]
        return [output.batches for output in outputs]

    def combine(self, reduced: list[Batches[P]]) -> Outcome[P]:
        if self._job.is_map_only or self._destination:
            output = [batch for batches in reduced for batch in batches]
        else:
            output = combine(MergeTask(self._job, reduced, self._memory(1)), self._merged)
        maps = list(zip((task.split for task in self._tasks), self._reports, strict=True))
        trace = trace_of(self._scheduler, self._backend.name, maps, self._reduces, self._follow)
        trace = replace(trace, inputs=self._namenode.records())
        notes = [*self._backend.notes(), *sorted(self._notes)]
        parts = self._receipts or ([] if self._job.only_sums else reduced)
        return Outcome(output, trace, self._namenode.inputs, self._reports, notes, parts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._scheduler.close(error)

    def _slots(self, inputs: Sequence[Input]) -> int:
        """As in Hadoop, only so many tasks run at once. More would only fill the memory."""
        threads, most = self._scheduler.threads, max(FEWEST_SLOTS, 2 * usable_cores())
        if self._is_compared or not isinstance(self._backend, Threads):
            return threads
        if threads > most:  # Tasks that never wait are quickest with a core each.
            may_wait = self._slows_one or any(isinstance(x, File) and x.is_remote for x in inputs)
            threads = usable_cores() if self._job.only_sums and not may_wait else most
        cap = self._context.options.engine.memory or UNLIMITED
        return min(threads, max((cap - _PROGRAM) // _READER, 2))

    def _map_tasks(self, splits: Sequence[Split]) -> list[MapTask[P]]:
        context, memory = self._context, self._memory(self._n)
        busy = sum(1 for split in splits if split.inputs)
        return [
            MapTask(
                self._job,
                split,
                Resources(split.size, memory, self._n),
                self._reducers,
                options=Options(reading=context.options.reading),
                settings=self._settings,
                trusted=context.trusted,
                packed=self._namenode.packed,
                follow=self._follow,
                has_spare_thread=busy < min(self._scheduler.threads, usable_cores()),
            )
            for split in splits
        ]

    def _launch_map(self, task: MapTask[P], attempt: Try) -> tuple[MapOutput, int]:
        is_slow = self._slows_one and task is self._tasks[-1] and not attempt.is_backup
        answer = self._backend.launch(task, attempt)
        if self._fails_one and task is self._tasks[len(self._tasks) // 2]:
            self._fails_one = False
            raise TaskError("This try was failed on purpose, and its output thrown away.")
        if is_slow:
            _delay(attempt)
        return answer

    def _first_try(self, task: MapTask[P], attempt: Try) -> tuple[MapOutput | None, int]:
        """A task that guessed its first row wrongly maps nonsense, so its error is put off."""
        try:
            return self._launch_map(task, attempt)
        except (TaskError, PassingError, CancelledError):
            raise
        except LexmillError:
            if not task.split.starts_inside_table:
                raise
            attempt.advance(task.split.size - attempt.done)
            return None, 0

    def _with_starts_checked(self, outputs: list[MapOutput | None]) -> list[MapOutput]:
        """A task that began anywhere but where the one before it ended runs again from there."""
        checked: list[MapOutput] = []
        rows_end = None
        for number, output in enumerate(outputs):
            split = self._tasks[number].split
            must_join = split.starts_inside_table and rows_end is not None
            if output is None or (must_join and output.report.findings.rows_start != rows_end):
                corrected = replace(split, first_row=rows_end)
                [output] = self._map_again([number], split=corrected)
            if split.inputs:
                rows_end = output.report.findings.rows_end
            checked.append(output)
        return checked

    def _without_late_failures(self, outputs: list[MapOutput]) -> list[MapOutput]:
        """A file counts whole or not at all, so tasks that mapped some of a bad one run again."""
        skipped: dict[int, Document] = {}
        while failed := {id: x for o in outputs for id, x in o.report.findings.failed_late.items()}:
            skipped = skipped | failed
            found = (output.report.findings.documents for output in outputs)
            numbers = [i for i, documents in enumerate(found) if failed.keys() & documents.keys()]
            if any(isinstance(x, Pipe) for i in numbers for x in self._tasks[i].split.inputs):
                raise InputError(" ".join(f"{x.name}: {x.reason}" for x in failed.values()))
            again = self._map_again(numbers, skipped=skipped)
            for number, output in zip(numbers, again, strict=True):
                outputs[number] = output
        return outputs

    def _map_again(self, numbers: list[int], **changes: Any) -> list[MapOutput]:
        for number in numbers:
            self._tasks[number] = replace(self._tasks[number], **changes)
        tasks = [self._tasks[number] for number in numbers]
        self._context.progress.advance(-sum(task.split.size for task in tasks))
        return self._scheduler.run("map", self._backend.launch, tasks, numbers)

    def _reduced(self, numbers: list[int], destination: Destination | None) -> list[ReduceOutput]:
        job, memory = self._job, self._memory(len(self._shuffled))

        def work(number: int, attempt: Try) -> tuple[ReduceOutput, int]:
            task = ReduceTask(job, self._shuffled[number], self._reducers, memory)
            if not destination:
                return self._backend.launch(replace(task, deliver=self._context.cutter), attempt)
            deliver = Delivery(destination, job, self._pairs_in(number), self._follow)
            output, spilled = self._backend.launch(replace(task, deliver=deliver), attempt)
            if not output.record:
                self._notes.add(NOT_SHARED)
                output = deliver(output, attempt)
            if not output.record:
                raise LexmillError("The output folder was removed while the job ran.")
            return output, spilled

        return self._scheduler.run(
            "combine" if job.is_map_only else "reduce", work, numbers, numbers
        )

    def _merged(self, tasks: list[MergeTask[P]]) -> list[Batches[P]]:
        """One round of the Combiner. The last rounds have few merges, so threads share each."""
        threads = min(self._scheduler.slots, usable_cores()) // len(tasks)
        if isinstance(self._backend, Threads):
            shared = [merge for task in tasks if (merge := task.shared_by(threads))]
            if len(shared) == len(tasks):
                steps = [step for merge in shared for step in merge.steps]
                self._scheduler.run("combine", _run_step, steps)
                return [[merge.output] for merge in shared]
        return self._scheduler.run("combine", self._backend.launch, tasks)

    def _pairs_in(self, reducer: int) -> int:
        return 0 if self._job.is_map_only else sum(x.pairs[reducer] for x in self._reports)

    def _memory(self, tasks: int) -> int:
        """Each of so many tasks' share of the `memory` option."""
        memory = self._context.options.engine.memory or _machine_memory() // 2
        # The allocator may keep all that the map tasks free, so each phase gets only half.
        half = max(memory - _PROGRAM, memory // 4) // 2
        return max(half // tasks, MIB)  # With less, a task would spend its time on bookkeeping.


def _run_step(step: Callable[[], None], attempt: Try) -> tuple[None, int]:
    step()
    return None, 0


def _delay(attempt: Try) -> None:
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
