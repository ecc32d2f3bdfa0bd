"""The back end that runs tasks on a Dask cluster. Map output goes from worker to worker."""

from __future__ import annotations

import io
import pickle
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby
from typing import Any

import numpy as np
from distributed import Client

from mapreduce.backends import dask_tasks
from mapreduce.backends.dask_cluster import Cluster, DaskTry
from mapreduce.backends.dask_shelf import LostError, Place, RemoteFile, Span
from mapreduce.documents import Document, Input
from mapreduce.engine.delivery import StepLostError
from mapreduce.engine.job import MARGIN, Chunk, Job
from mapreduce.engine.scheduler import TRIES, TaskError, Try
from mapreduce.engine.shuffle import Batches, SpillFile, size_of
from mapreduce.engine.tasktracker import (
    REDUCE_FACTOR,
    ClusterBackend,
    MapOutput,
    MapTask,
    ReduceOutput,
    ReduceTask,
    Task,
)
from mapreduce.errors import LexmillError
from mapreduce.readers.parsed import REFUSED
from mapreduce.settings import KIB, MIB, Settings
from mapreduce.sources.splits import Findings

SENT_BYTES = 8 * MIB
"""About the most that one Dask task takes from the coordinator, or gives to it."""
LARGEST_SPLIT = 128 * MIB
_SENT_AT_ONCE = 4
_SPLITS_PER_THREAD = 4


@dataclass
class RemoteOutput:
    """A map task's output, which stays on the cluster."""

    place: Place
    shares: list[Batches[Any]]
    again: Callable[[str], MapOutput]


class Dask(ClusterBackend):
    name = "dask"

    def __init__(self, client: Client, settings: Settings, chooses_splits: bool) -> None:
        self._cluster, self._chooses_splits = Cluster(client, settings.task_seconds), chooses_splits
        self.threads = sum(self._cluster.slots.values())
        self.slots = max(2 * self.threads, 64)  # Workers may join while the job runs.
        self._sending, self._mending = threading.Semaphore(_SENT_AT_ONCE), threading.Lock()
        self._sees_files = True
        self._admitted: set[str] = set()
        """The workers that S3 has given an object."""
        self._refused = defaultdict[int, set[str]](set)
        """The workers that S3 has refused an object of a split, by the split's start."""
        self._notes: dict[str, str] = {}

    def launch(self, task: Task, attempt: Try) -> tuple[Any, int]:
        if isinstance(task, MapTask):
            try:
                return self._map(task, attempt)
            except LostError as error:
                raise StepLostError(f"A step's output was lost on {self._lose(error)}") from None
        if isinstance(task, ReduceTask):
            return self._reduce(task, attempt)
        return task.run(attempt)  # The result is wanted here, so sending it away gains nothing.

    def notes(self) -> list[str]:
        return list(self._notes.values())

    def split_bytes(self, job: Job[Any], size: int) -> int | None:
        """Several splits for each thread, if each is then still worth its round trip."""
        if not self._chooses_splits:
            return None
        smallest = 32 * MIB if job.only_sums else 16 * KIB
        return min(max(size // (_SPLITS_PER_THREAD * self.threads), smallest), LARGEST_SPLIT)

    def workers_see(self, job: Job[Any], input: Input, attempt: Try) -> bool:
        stamp = dask_tasks.stamp_of([input])
        if stamp and self._sees_files:
            with self._cluster.session(attempt, job) as session:
                self._sees_files = session.call(partial(dask_tasks.look, input, stamp))
        if stamp and not self._sees_files:
            self._note_sent(input)
        return stamp is not None and (not stamp or self._sees_files)

    def _map(self, task: MapTask[Any], attempt: Try) -> tuple[MapOutput, int]:
        """Have a worker read the split if they see the same files, and else send the text."""
        with self._cluster.session(attempt, task.job) as session:
            answer = self._map_shared(task, session, attempt)
            output, spilled = answer or self._map_sent(task, session, attempt)
        attempt.advance(task.split.size - attempt.done)
        file = RemoteFile(task.job, session.place, self._cluster.seconds)
        shares = [[replace(each, file=file) for each in share] for share in output.shares]
        remote = RemoteOutput(session.place, shares, attempt.again)
        return MapOutput(output.report, [[(remote, i)] for i in range(task.reducers)]), spilled

    def _map_shared(
        self, task: MapTask[Any], session: DaskTry, attempt: Try
    ) -> tuple[MapOutput, int] | None:
        stamp = dask_tasks.stamp_of(task.split.inputs)
        if stamp is None or (stamp and not self._sees_files):
            return None
        try:
            output, spilled = session.call(partial(dask_tasks.map_shared, task, stamp))
        except dask_tasks.NotSharedError:
            self._sees_files = False
            return None
        self._check_access(task, output.report.findings, attempt)
        return output, spilled

    def _check_access(self, task: MapTask[Any], findings: Findings, attempt: Try) -> None:
        """If S3 refused an object, fail the try: the fault may lie in this worker's keys."""
        worker, documents = attempt.worker, findings.documents
        if any(x.status == "counted" and x.name.startswith("s3://") for x in documents.values()):
            self._admitted.add(worker)
        if not (refused := {id: x for id, x in documents.items() if x.reason == REFUSED}):
            return
        (tried := self._refused[task.split.start]).add(worker)
        others = self._cluster.slots.keys() - tried
        if self._admitted:
            is_final = worker in self._admitted and (len(tried) > 1 or not others)
        else:
            is_final = not others or len(tried) == TRIES
        if not is_final:
            self._notes[worker] = _refusal([worker])
            raise TaskError(self._notes[worker])
        for each in tried & self._admitted or tried:  # The object is at fault, not the workers.
            self._cluster.failed.discard(each)
            self._notes.pop(each, None)
        for id, document in refused.items():
            findings.documents[id] = document._replace(reason=_refusal(tried))
            if id in findings.failed_late:
                findings.failed_late[id] = findings.documents[id]

    def _map_sent(
        self, task: MapTask[Any], session: DaskTry, attempt: Try
    ) -> tuple[MapOutput, int]:
        spans: list[Span] = []

        def send(chunks: Iterator[Chunk], *_: object) -> Iterator[Any]:
            for message in _messages(chunks):
                with self._sending:
                    spans.append(session.call(dask_tasks.put, message))
            return iter(())

        read_here = task.run(attempt, send)[0].report
        inputs = task.split.inputs
        if spans and (task.split.size > MIB or not all(isinstance(x, Document) for x in inputs)):
            self._note_sent(inputs[0])
        bare = replace(task, split=replace(task.split, inputs=()))
        output, spilled = session.call(partial(dask_tasks.map_sent, bare, spans))
        output.report.findings, output.report.first_words = (
            read_here.findings,
            read_here.first_words,
        )
        return output, spilled

    def _note_sent(self, input: Input) -> None:
        note = (
            f"The workers cannot read {input.name} themselves, so the input went through the"
            " coordinator. Put it on S3, or in a folder that all of them see at the same path."
        )
        self._notes.setdefault("sent", note)

    def _reduce(self, task: ReduceTask[Any], attempt: Try) -> tuple[ReduceOutput, int]:
        outputs = [remote for [(remote, _)] in task.shares]
        for _ in range(TRIES):
            self._mend(outputs)
            shares = [remote.shares[reducer] for [(remote, reducer)] in task.shares]
            near = outputs[0].place.worker if len(outputs) == 1 else ""
            try:
                with self._cluster.session(attempt, task.job, near) as session:
                    work = partial(dask_tasks.reduce, replace(task, shares=shares))
                    output, spilled = session.call(work)
                    return replace(output, batches=_brought(output.batches, task, session)), spilled
            except LostError as error:
                where = self._lose(error)
        raise LexmillError(f"Map output was lost {TRIES} times, last on {where}")

    def _lose(self, error: LostError) -> str:
        """Give up the shelf that could not be read. Says which worker had it, and why."""
        place, reason = error.args
        self._cluster.failed.add(place.worker)
        self._cluster.lose(place.worker, reason)
        self._cluster.lost.setdefault(place, reason)
        return f"{place.worker}: {reason}"

    def _mend(self, outputs: list[RemoteOutput]) -> None:
        """As in Hadoop, a map task whose output is lost runs again."""

        def run_again(remote: RemoteOutput) -> None:
            [(new, _)] = remote.again(self._cluster.lost[remote.place]).shares[0]
            vars(remote).update(vars(new))

        with self._mending, ThreadPoolExecutor(self.slots) as pool:
            list(pool.map(run_again, [x for x in outputs if x.place in self._cluster.lost]))


def _messages(chunks: Iterator[Chunk]) -> Iterator[bytes]:
    """The chunks, some at a time, each with only the names of its own documents."""
    message = io.BytesIO()
    for chunk in chunks:
        names = {id: chunk.names[id] for id in np.unique(chunk.documents).tolist()}
        buffer = chunk.buffer[: 1 + chunk.size + MARGIN]
        own = chunk._replace(buffer=buffer, names=names, tables=names.keys() & chunk.tables)
        pickle.dump(own, message)
        if message.tell() > SENT_BYTES:
            yield message.getvalue()
            message = io.BytesIO()
    if message.tell():
        yield message.getvalue()


def _brought(batches: Batches[Any], task: ReduceTask[Any], session: DaskTry) -> Batches[Any]:
    """A reducer's output, from its worker's shelf: into memory if it fits, and else onto disk."""
    disk, fits = SpillFile(task.job), REDUCE_FACTOR * size_of(batches) <= task.memory
    brought: Batches[Any] = []
    ends = accumulate(batch.size for batch in batches)
    for _, some in groupby(zip(ends, batches, strict=True), lambda x: x[0] // SENT_BYTES):
        spans = [(batch.start, batch.size) for _, batch in some]
        for pairs in map(task.job.unpack, session.call(partial(dask_tasks.take, spans))):
            brought.append(pairs if fits else disk.put(pairs))
    return brought


def _refusal(workers: Iterable[str]) -> str:
    return (
        f"S3 refused access to the worker at {', '.join(sorted(workers))}. Check its credentials."
    )
