"""The back end that runs tasks on a Dask cluster. Map output goes from worker to worker."""

from __future__ import annotations

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from distributed import Client, Future

from mapreduce.backends import dask_tasks
from mapreduce.backends.dask_cluster import Cluster, DaskTry
from mapreduce.backends.sent_chunks import checked, chunks_to_send
from mapreduce.documents import Input
from mapreduce.engine.combiner import merge_on_disk
from mapreduce.engine.job import UNLIMITED, Chunk
from mapreduce.engine.scheduler import Try
from mapreduce.engine.tasktracker import (
    Backend,
    MapOutput,
    MapReport,
    MapTask,
    ReduceOutput,
    ReduceTask,
    Task,
)
from mapreduce.settings import MIB, Settings

SENT_BYTES = 16 * MIB
"""Text for one Dask task, where the worker cannot read it itself."""
_SENT_AT_ONCE = 4


@dataclass
class RemoteOutput:
    """A map task's output, which stays on the cluster."""

    shares: Future[Any]
    totals: list[int]
    again: Callable[[], MapOutput]
    lock: threading.Lock = field(default_factory=threading.Lock)


class Dask(Backend):
    name = "dask"

    def __init__(self, client: Client, settings: Settings) -> None:
        self._cluster = Cluster(client, settings.task_seconds)
        self.threads = [worker["nthreads"] for worker in self._cluster.workers().values()]
        """Of each worker."""
        # A task that waited in Dask's queue would seem slow, and in the end stalled.
        self._slots = threading.Semaphore(sum(self.threads))
        self._sending = threading.Semaphore(_SENT_AT_ONCE)
        self._sees_files = True

    def launch(self, task: Task, attempt: Try) -> tuple[Any, int]:
        if isinstance(task, MapTask):
            return self._map(task, attempt), 0
        if isinstance(task, ReduceTask):
            return self._reduce(task, attempt)
        return task.run(attempt)  # The result is wanted here, so sending it away gains nothing.

    def workers_see(self, input: Input, attempt: Try) -> bool:
        stamp = dask_tasks.stamp_of([input])
        if stamp and self._sees_files:
            with self._cluster.session(attempt) as session:
                asked = session.submit(partial(dask_tasks.sees, [input], stamp))
                self._sees_files = session.result(asked)
        return stamp is not None and (not stamp or self._sees_files)

    def _map(self, task: MapTask[Any], attempt: Try) -> MapOutput:
        """Have a worker read the split if they see the same files, and else send the text."""
        task = replace(task, resources=task.resources._replace(memory=UNLIMITED, threads=1))
        with self._slots, self._cluster.session(attempt) as session:
            output, read_here = self._map_shared(task, session), None
            if output is None:
                output, read_here = self._map_sent(task, session, attempt)
            report, totals, work = session.result(session.submit(itemgetter(-1), output))
            session.worked(work)
        if read_here:
            mapped = {"pairs": report.pairs, "counters": report.counters, "sample": report.sample}
            report = replace(read_here, **mapped)
        attempt.advance(task.split.size - attempt.done)
        remote = RemoteOutput(output, totals, attempt.again)
        return MapOutput(report, [[(remote, reducer)] for reducer in range(task.reducers)])

    def _map_shared(self, task: MapTask[Any], session: DaskTry) -> Future[Any] | None:
        stamp = dask_tasks.stamp_of(task.split.inputs)
        if stamp is None or (stamp and not self._sees_files):
            return None
        try:
            return session.finish(session.submit(partial(dask_tasks.map_shared, task, stamp)))
        except dask_tasks.NotSharedError:
            self._sees_files = False
            return None

    def _map_sent(
        self, task: MapTask[Any], session: DaskTry, attempt: Try
    ) -> tuple[Future[Any], MapReport]:
        documents: list[Any] = []
        answers: list[Future[Any]] = []

        def send(chunks: Iterator[Chunk], *_: object) -> Iterator[Any]:
            for sent, text in chunks_to_send(chunks, task.job.cuts):
                with self._sending:
                    there = session.scatter(bytes(text))
                work = partial(dask_tasks.map_sent, task.job, sent)
                answers.append(session.finish(session.submit(work, there)))
                documents.append(np.unique(sent.documents))
            return iter(())

        report = task.run(attempt, send, SENT_BYTES)[0].report
        bare = replace(task, split=replace(task.split, inputs=()))
        share_out = partial(dask_tasks.share_out, bare, documents)
        return session.submit(share_out, answers), report

    def _reduce(self, task: ReduceTask[Any], attempt: Try) -> tuple[Any, int]:
        outputs, reducer = [remote for [(remote, _)] in task.shares], task.shares[0][0][1]
        holders = self._holders(outputs, attempt)
        with self._slots, self._cluster.session(attempt) as session:
            # Each worker hands on one reducer's share of all its map outputs, and keeps the rest.
            pick = partial(dask_tasks.pick, reducer)
            inputs = [session.submit(pick, held, at=worker) for worker, held in holders.items()]
            reduced = session.submit(partial(dask_tasks.reduce, task.job), inputs)
            message, work = session.result(reduced)
            session.worked(work)
            total = sum(remote.totals[reducer] for remote in outputs)
            pairs = checked(task.job, session.wait(partial(task.job.unpack, message)), total)
        batches, spilled = [pairs], 0
        if 8 * pairs.nbytes > task.memory:
            batches, spilled = merge_on_disk(task.job, [batches], 1, task.memory, attempt)
        return ReduceOutput(batches, Counter(task.job.counters_of(pairs))), spilled

    def _holders(self, outputs: list[RemoteOutput], attempt: Try) -> dict[str, dict[int, Any]]:
        """The map outputs on each worker. As in Hadoop, a task whose output is lost runs again."""
        holders = defaultdict[str, dict[int, Any]](dict)
        places = self._cluster.holders([remote.shares for remote in outputs])
        for number, remote in enumerate(outputs):
            with remote.lock:
                while not places.get(remote.shares.key):
                    attempt.check()
                    places |= self._cluster.holders([remote.shares])
                    if not places.get(remote.shares.key):
                        [(new, _)] = remote.again().shares[0]
                        remote.shares = new.shares
                holders[min(places[remote.shares.key])][number] = remote.shares
        return holders
