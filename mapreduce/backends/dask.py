"""The back end that runs tasks on a Dask cluster.

Map output stays on the worker that made it, and reducers fetch it from there. Every Dask task is
pinned to a worker, so that retries are the scheduler's, and show in its record.
"""

from __future__ import annotations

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
from mapreduce.backends.calls import read_text
from mapreduce.backends.dask_census import Census
from mapreduce.backends.roster import Roster, the_sum, watched
from mapreduce.counts import Counts
from mapreduce.engine import compact
from mapreduce.engine.namenode import NameNode, Split
from mapreduce.engine.scheduler import TaskError, Try
from mapreduce.engine.tasks import UNLIMITED, MapOutput, MapTask, ReduceTask
from mapreduce.kernel.ranking import merge
from mapreduce.printable import printable
from mapreduce.settings import MIB, Settings

T = TypeVar("T")
READ_BYTES, SENT_BYTES = 128 * MIB, 16 * MIB
"""Text for one Dask task, where the worker reads it and where it is sent."""
_SENT_AT_ONCE = 4


@dataclass
class Held:
    """A map task's output, on the worker that holds it."""

    worker: str
    shares: Future[Any]
    totals: list[int]
    again: Callable[[], MapOutput[Share]]
    lock: threading.Lock = field(default_factory=threading.Lock)


Share = tuple[Held, int]


class Dask:
    name = "dask"

    def __init__(self, client: Client, settings: Settings) -> None:
        self._client, self._seconds = client, settings.task_seconds
        self._census = Census(client, self._seconds)
        self.roster = Roster(self._census.await_workers())
        self._without_files: set[str] = set()
        self._sending = threading.Semaphore(_SENT_AT_ONCE)

    def map(self, task: MapTask, namenode: NameNode, attempt: Try) -> MapOutput[Share]:
        reach = task.counting.ngram - 1
        with self._place(attempt) as on:
            blocks, outputs = [], []
            for block, output in self._map_blocks(task, partial(namenode.blocks, reach=reach), on):
                blocks.append(_without_text(replace(task, split=block)))
                outputs.append(output)
                attempt.tick(block.size)
            whole = replace(_without_text(task), memory=UNLIMITED)
            shuffled = on.submit(partial(dask_tasks.shuffle, whole, blocks), outputs)
            report, totals, seconds = on.wait(on.submit(itemgetter(-1), shuffled).result)
            on.worked(seconds)
        held = Held(on.worker, shuffled, totals, attempt.again)
        return MapOutput(report, [(held, reducer) for reducer in range(task.reducers)])

    def reduce(self, task: ReduceTask[Share], attempt: Try) -> Counts:
        holders = defaultdict[str, list[Future[Any]]](list)
        for held, _ in task.shares:
            self._recover(held)
            holders[held.worker].append(held.shares)
        _, reducer = task.shares[0]
        with self._place(attempt, holders.keys()) as on:
            # Only copies travel. Dask keeps any one replica of what has travelled, which might
            # be that of a worker which then dies or stalls.
            pick = partial(dask_tasks.pick, reducer)
            inputs = [on.submit(pick, shares, at=worker) for worker, shares in holders.items()]
            reduced = on.submit(dask_tasks.reduce, inputs)
            message, seconds = on.wait(reduced.result)
            on.worked(seconds)
            total = sum(held.totals[reducer] for held, _ in task.shares)
            words = the_sum(on.wait(partial(compact.unpack_lists, message)), total)
        if 8 * words.nbytes <= task.memory:
            return words

        from mapreduce.engine.spill import merge_on_disk

        return merge_on_disk(iter([words]), 1, task.memory, attempt)

    def combine(self, pair: tuple[Counts, Counts], attempt: Try) -> Counts:
        return merge(*pair)  # The result is wanted here, so nothing is gained by sending it away.

    def notes(self) -> list[str]:
        return []

    def _map_blocks(
        self, task: MapTask, cut: Callable[[Split, int], Iterator[Split]], on: _Placed
    ) -> Iterator[tuple[Split, Future[Any]]]:
        """Have the worker read each block if it sees the same files, and else send the text."""
        for block in cut(task.split, READ_BYTES):
            in_files = all(isinstance(extent.source, str) for extent in block.extents)
            if in_files and on.worker not in self._without_files:
                files = [dask_tasks.described(extent) for extent in block.extents]
                frame = compact.pack_task(replace(task, split=block))
                try:
                    yield block, on.finish(on.submit(dask_tasks.map_shared, frame, files))
                    continue
                except dask_tasks.NotSharedError:
                    self._without_files.add(on.worker)
            for part in cut(block, SENT_BYTES):
                with self._sending:
                    text = on.send(read_text(part))
                frame = compact.pack_task(replace(task, split=part))
                yield part, on.finish(on.submit(dask_tasks.map_sent, frame, text))

    def _recover(self, held: Held) -> None:
        """Run a map task again if its output is gone with its worker, as Hadoop does."""
        with held.lock:
            if held.worker not in self._census.workers(fresh_within=0.05):
                new, _ = held.again().shares[0]
                held.worker, held.shares = new.worker, new.shares

    @contextmanager
    def _place(self, attempt: Try, holders: Set[str] = frozenset()) -> Iterator[_Placed]:
        def check() -> None:
            workers = self._census.workers()
            self.roster.room = workers or self.roster.room
            if attempt.worker not in workers:
                raise TaskError("It died, or stopped reporting to the scheduler.")
            if lost := holders - workers.keys():
                raise TaskError(f"Map output was lost with {', '.join(sorted(lost))}.")

        self.roster.room = self._census.await_workers(attempt.tick)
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

    def finish(self, future: Future[Any]) -> Future[Any]:
        """Wait until the worker has done this, and leave the result with it."""
        self.wait(lambda: future.exception() and future.result())
        return future

    def wait(self, call: Callable[[], T]) -> T:
        return watched(_as_failed_try()(call), self._attempt, self._seconds, self._check)

    def worked(self, seconds: float) -> None:
        """Whatever else the try has taken went to moving data and to Dask's own bookkeeping."""
        self._attempt.transfer_seconds = max(time.perf_counter() - self._began - seconds, 0)


@contextmanager
def _as_failed_try() -> Iterator[None]:
    """Dask passes on whatever a worker raised, and has many errors of its own."""
    try:
        yield
    except dask_tasks.NotSharedError:
        raise
    except Exception as error:
        raise TaskError(printable(f"{type(error).__name__}: {error}"[:300])) from None


def _without_text(task: MapTask) -> MapTask:
    return replace(task, split=replace(task.split, extents=[], overlap=None))
