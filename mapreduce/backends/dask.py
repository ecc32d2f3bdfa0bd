"""The back end that runs tasks on a Dask cluster.

Map output stays on the worker that made it, and reducers fetch it from there. Every Dask task is
pinned to a worker, so that retries are the scheduler's, and show in its record.
"""

from __future__ import annotations

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter
from typing import Any, TypeVar

from distributed import Client, Future

from mapreduce.backends import dask_tasks
from mapreduce.backends.dask_census import Census
from mapreduce.backends.portions import Portion, portions
from mapreduce.backends.roster import Roster, checked, watched
from mapreduce.engine.combiner import merge_on_disk
from mapreduce.engine.job import UNLIMITED, Chunk
from mapreduce.engine.records import Labels
from mapreduce.engine.scheduler import TaskError, Try
from mapreduce.engine.tasktracker import MapOutput, MapReport, MapTask, ReduceTask, Task
from mapreduce.errors import InputError
from mapreduce.printable import printable
from mapreduce.settings import MIB, Settings

T = TypeVar("T")
SENT_BYTES = 16 * MIB
"""Text for one Dask task, where the worker cannot read it itself."""
_SENT_AT_ONCE = 4


@dataclass
class RemoteOutput:
    """A map task's output, on the worker that holds it."""

    worker: str
    shares: Future[Any]
    totals: list[int]
    again: Callable[[], MapOutput]
    lock: threading.Lock = field(default_factory=threading.Lock)


class Dask:
    name = "dask"

    def __init__(self, client: Client, settings: Settings) -> None:
        self._client, self._seconds = client, settings.task_seconds
        self._census = Census(client, self._seconds)
        self.roster = Roster(self._census.await_workers())
        self._without_files: set[str] = set()
        self._sending = threading.Semaphore(_SENT_AT_ONCE)

    def launch(self, task: Task, attempt: Try) -> tuple[Any, int]:
        if isinstance(task, MapTask):
            return self._map(task, attempt), 0
        if isinstance(task, ReduceTask):
            return self._reduce(task, attempt)
        return task.run(attempt)  # The result is wanted here, so sending it away gains nothing.

    def notes(self) -> list[str]:
        return []

    def _map(self, task: MapTask[Any], attempt: Try) -> MapOutput:
        """Have the worker read the split if it sees the same files, and else send the text."""
        task = replace(task, room=task.room._replace(memory=UNLIMITED, threads=1))
        with self._place(attempt) as on:
            output, read_here = self._map_shared(task, on), None
            if output is None:
                output, read_here = self._map_sent(task, on, attempt)
            else:
                attempt.advance(task.split.size)
            report, totals, seconds = on.wait(on.submit(itemgetter(-1), output).result)
            on.worked(seconds)
        if read_here:
            report = replace(
                read_here, pairs=report.pairs, counters=report.counters, sample=report.sample
            )
        remote = RemoteOutput(on.worker, output, totals, attempt.again)
        return MapOutput(report, [[(remote, reducer)] for reducer in range(task.reducers)])

    def _map_shared(self, task: MapTask[Any], on: _Placed) -> Future[Any] | None:
        if on.worker in self._without_files:
            return None
        if (stamp := dask_tasks.stamp_of(task.split.inputs)) is None:
            return None
        try:
            # A split may take any time. A worker that stalls stops its heartbeat.
            return on.finish(on.submit(partial(dask_tasks.map_shared, task, stamp)), math.inf)
        except dask_tasks.NotSharedError:
            self._without_files.add(on.worker)
            return None

    def _map_sent(
        self, task: MapTask[Any], on: _Placed, attempt: Try
    ) -> tuple[Future[Any], MapReport]:
        sent: list[Portion] = []
        answers: list[Future[Any]] = []

        def send(chunks: Iterator[Chunk], *_: object) -> Iterator[Any]:
            for portion, text in portions(chunks, task.job.cuts):
                with self._sending:
                    there = on.send(bytes(text))
                work = partial(dask_tasks.map_sent, task.job, portion)
                answers.append(on.finish(on.submit(work, there)))
                sent.append(replace(portion, lead=b"", labels=Labels()))
            return iter(())

        report = task.run(attempt, send, SENT_BYTES)[0].report
        bare = replace(task, split=replace(task.split, inputs=()))
        return on.submit(partial(dask_tasks.share_out, bare, sent), answers), report

    def _reduce(self, task: ReduceTask[Any], attempt: Try) -> tuple[Any, int]:
        shares = [share for [share] in task.shares]
        holders = defaultdict[str, dict[int, Future[Any]]](dict)
        for number, (remote, _) in enumerate(shares):
            self._recover(remote)
            holders[remote.worker][number] = remote.shares
        _, reducer = shares[0]
        with self._place(attempt, holders.keys()) as on:
            # Only copies travel. Dask keeps any one replica of what has travelled, which might
            # be that of a worker which then dies or stalls.
            pick = partial(dask_tasks.pick, reducer)
            inputs = [on.submit(pick, held, at=worker) for worker, held in holders.items()]
            reduced = on.submit(partial(dask_tasks.reduce, task.job), inputs)
            message, seconds = on.wait(reduced.result)
            on.worked(seconds)
            total = sum(remote.totals[reducer] for remote, _ in shares)
            pairs = checked(on.wait(partial(task.job.unpack, message)), total)
        if 8 * pairs.nbytes <= task.memory:
            return [pairs], 0
        return merge_on_disk(task.job, [[pairs]], 1, task.memory, attempt)

    def _recover(self, remote: RemoteOutput) -> None:
        """Run a map task again if its output is gone with its worker, as Hadoop does."""
        with remote.lock:
            if remote.worker not in self._census.workers(fresh_within=0.05):
                [(new, _)] = remote.again().shares[0]
                remote.worker, remote.shares = new.worker, new.shares

    @contextmanager
    def _place(self, attempt: Try, holders: Set[str] = frozenset()) -> Iterator[_Placed]:
        def check() -> None:
            workers = self._census.workers()
            self.roster.room = workers or self.roster.room
            if attempt.worker not in workers:
                raise TaskError("It died, or stopped reporting to the scheduler.")
            if lost := holders - workers.keys():
                raise TaskError(f"Map output was lost with {', '.join(sorted(lost))}.")

        self.roster.room = self._census.await_workers(attempt.check)
        with self.roster.place(attempt):
            try:
                yield _Placed(self._client, attempt, self._seconds, check)
            except TaskError:
                # A death explains more than Dask's error, and the next try should know of it.
                self._census.workers(fresh_within=0)
                check()
                raise


class _Placed:
    """One try's dealings with its worker."""

    def __init__(
        self, client: Client, attempt: Try, seconds: float, check: Callable[[], None]
    ) -> None:
        self._client, self._attempt, self.worker = client, attempt, attempt.worker
        self._seconds, self._check = seconds, check
        self._began = time.perf_counter()

    def submit(self, function: Callable[..., Any], *arguments: Any, at: str = "") -> Future[Any]:
        with _as_failed_try():
            return self._client.submit(
                function, *arguments, workers=[at or self.worker], pure=False
            )

    def send(self, text: bytes) -> Future[Any]:
        scatter: Callable[..., Future[Any]] = self._client.scatter
        return self.wait(partial(scatter, text, workers=[self.worker], hash=False))

    def finish(self, future: Future[Any], seconds: float = 0) -> Future[Any]:
        """Wait until the worker has done this, and leave the result with it."""
        self.wait(lambda: future.exception() and future.result(), seconds)
        return future

    def wait(self, call: Callable[[], T], seconds: float = 0) -> T:
        return watched(_as_failed_try()(call), self._attempt, seconds or self._seconds, self._check)

    def worked(self, seconds: float) -> None:
        """Whatever else the try has taken went to moving data and to Dask's own bookkeeping."""
        self._attempt.transfer_seconds = max(time.perf_counter() - self._began - seconds, 0)


@contextmanager
def _as_failed_try() -> Iterator[None]:
    """Dask passes on whatever a worker raised, and has many errors of its own."""
    try:
        yield
    except (dask_tasks.NotSharedError, InputError):
        raise
    except Exception as error:
        raise TaskError(printable(f"{type(error).__name__}: {error}"[:300])) from None
