"""What Dask's workers run. Pairs stay in the compact form, whose size Dask can see and spill."""

import os
import time
import zlib
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from distributed import get_worker

from mapreduce.backends.sent_chunks import SentChunk, mapped
from mapreduce.counts import Integers
from mapreduce.documents import Document, Extent, File, Input
from mapreduce.engine.job import Job
from mapreduce.engine.shuffle import loaded
from mapreduce.engine.tasktracker import MapOutput, MapReport, MapTask
from mapreduce.engine.usage import Usage
from mapreduce.progress import Progress
from mapreduce.settings import KIB

TOPIC = "lexmill"
_BEAT_SECONDS = 0.5
Stamp = list[tuple[tuple[int, int], int]]
"""For each of some files: its size and time, and a checksum of its start."""


class NotSharedError(Exception):
    """The worker does not see the files that the coordinator sees."""


class Effort(NamedTuple):
    """Where something was done, and how long it took."""

    worker: str
    seconds: float
    usage: Usage


class Heartbeat(Progress):
    """A task's progress, which tells the coordinator that it is alive and hears of Cancel."""

    def __init__(self, job: Job[Any], earlier: Sequence[Effort] = ()) -> None:
        """`earlier` is the work of other Dask tasks that this one sums up."""
        super().__init__()
        self._worker = get_worker()
        self._key = self._worker.get_current_task()
        self._last = -_BEAT_SECONDS
        self.check()
        job.prepare(self)
        self._began = time.perf_counter() - sum(effort.seconds for effort in earlier)
        self._before = Usage.of_thread() - sum((effort.usage for effort in earlier), Usage())

    def should_stop(self) -> bool:
        if (now := time.monotonic()) - self._last > _BEAT_SECONDS:
            self._last = now
            self._worker.log_event(TOPIC, (self._key, self._worker.address, self.done))
        return bool(self._worker.state.tasks[self._key].state == "cancelled")

    @property
    def effort(self) -> Effort:
        spent = time.perf_counter() - self._began, Usage.of_thread() - self._before
        return Effort(self._worker.address, *spent)


def stamp_of(inputs: Sequence[Input]) -> Stamp | None:
    """What tells these inputs from another machine's at the same paths, beyond their listing.

    It is empty if all are in a store that any machine can reach, and None if some are in no file.
    """
    texts = {x.text.source for x in inputs if isinstance(x, Document) and x.text}
    is_file = (isinstance(x, File | Document) for x in inputs)
    if not all(is_file) or not all(isinstance(source, str) for source in texts):
        return None
    paths = sorted(map(str, texts)) + [file.path for file in _local_files(inputs)[:1]]
    try:
        return [(_listing(x), zlib.crc32(Extent(x, 0, 4 * KIB).read())) for x in paths]
    except OSError:
        return None


def sees(inputs: Sequence[Input], stamp: Stamp) -> bool:
    """Whether this machine has the very inputs that the coordinator stamped."""
    try:
        listed = all(_listing(x.path) == (x.size, x.modified) for x in _local_files(inputs))
    except OSError:
        return False
    return listed and stamp_of(inputs) == stamp


def map_shared(task: MapTask[Any], stamp: Stamp) -> list[Any]:
    """Read and map a split.

    Gives a message for each reducer, and last a tuple: the report, their totals and the Effort.
    """
    if not sees(task.split.inputs, stamp):
        raise NotSharedError
    heartbeat = Heartbeat(task.job)
    return _packed(task.job, task.run(heartbeat)[0], heartbeat)


def map_sent(job: Job[Any], sent: SentChunk, text: bytes) -> tuple[bytes, Effort]:
    heartbeat = Heartbeat(job)
    return sent.map(job, text), heartbeat.effort


def share_out(
    task: MapTask[Any], documents: list[Integers], answers: list[tuple[bytes, Effort]]
) -> list[Any]:
    """Give what `map_shared` does, from the answers for the chunks of a split that was sent."""
    heartbeat = Heartbeat(task.job, [effort for _, effort in answers])
    report = MapReport([0] * task.reducers)
    batches = (
        mapped(task.job, answer, ids, report.counters)
        for ids, (answer, _) in zip(documents, answers, strict=True)
    )
    return _packed(task.job, task.share_out(batches, report)[0], heartbeat)


def pick(reducer: int, outputs: dict[int, list[Any]]) -> list[tuple[int, bytes]]:
    """One reducer's messages from the map tasks that ran on this worker, with their numbers."""
    return [(number, output[reducer]) for number, output in outputs.items()]


def reduce(job: Job[Any], picked: list[list[tuple[int, bytes]]]) -> tuple[bytes, Effort]:
    heartbeat, messages = Heartbeat(job), dict(chain.from_iterable(picked))
    pairs = job.reduce([job.unpack(messages[number]) for number in sorted(messages)])
    return job.pack(pairs), heartbeat.effort


def _packed(job: Job[Any], output: MapOutput, heartbeat: Heartbeat) -> list[Any]:
    batches = [list(loaded(share)) for share in output.shares]
    shares = [each[0] if len(each) == 1 else job.aggregate(each) for each in batches]
    report = output.report
    report.pairs = [len(pairs) for pairs in shares]
    report.counters.totals["reduce_shuffle_bytes"] = sum(pairs.nbytes for pairs in shares)
    messages, totals = list(map(job.pack, shares)), [pairs.total for pairs in shares]
    return [*messages, (report, totals, heartbeat.effort)]


def _local_files(inputs: Sequence[Input]) -> list[File]:
    return [x for x in inputs if isinstance(x, File) and not x.is_remote]


def _listing(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
