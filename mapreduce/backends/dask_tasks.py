"""What Dask's workers run: the engine's own tasks, within each worker's memory."""

import io
import os
import pickle
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from distributed import get_worker
from distributed.system import MEMORY_LIMIT

from mapreduce.backends.dask_shelf import Place, Shelves, Span
from mapreduce.backends.sent_chunks import checked
from mapreduce.documents import Document, Extent, File, Input, Shelved
from mapreduce.engine.job import Chunk, Job
from mapreduce.engine.shuffle import Batches, loaded
from mapreduce.engine.side_files import side_folder
from mapreduce.engine.tasktracker import MapOutput, MapReport, MapTask, ReduceOutput, ReduceTask
from mapreduce.engine.usage import Usage
from mapreduce.progress import Progress, beating, heartbeat
from mapreduce.settings import KIB, MIB

TOPIC = "lexmill"
_BEAT_SECONDS = 0.5
_WORKER_ITSELF = 256 * MIB
"""The memory for Python, Dask, the libraries and the kernel's spare arrays."""
Stamp = list[tuple[tuple[int, int], int]]
"""For each of some files: its size and time, and a checksum of its start."""


class NotSharedError(Exception):
    """The worker does not see the files that the coordinator sees."""


class Answer(NamedTuple):
    """What a Dask task gave, where it left the rest, and how long it took."""

    value: Any
    place: Place
    seconds: float
    usage: Usage


class Running(Progress):
    """A task on its worker. Its progress tells the coordinator that it is alive."""

    def __init__(self, job: Job[Any], job_id: str) -> None:
        super().__init__()
        self._worker = worker = get_worker()
        self._key, self._next_beat = worker.get_current_task(), 0.0
        self.shelf = Shelves.of_this_task(job, job_id, self.cancelled)
        self.threads = worker.state.nthreads
        # Dask pauses a worker at 80% of its limit. The allocator may keep as much as a task uses.
        limit = 4 * (worker.memory_manager.memory_limit or MEMORY_LIMIT) // 5
        self.memory = max(limit - _WORKER_ITSELF, limit // 4) // 2 // self.threads

    def should_stop(self) -> bool:
        if (now := time.monotonic()) > self._next_beat:
            self._next_beat = now + _BEAT_SECONDS
            self._worker.log_event(TOPIC, (self._key, self._worker.address, self.done))
        return self.cancelled.is_set()

    def shelved(self, batches: Batches[Any]) -> Batches[Any]:
        """Leave pairs on the shelf. The coordinator fills in which file that is."""
        return [replace(self.shelf.put(pairs), file=None) for pairs in beating(loaded(batches))]


def perform(job: Job[Any], job_id: str, work: Callable[..., Any], *data: Any) -> Answer:
    """Every Dask task of ours is a call of this."""
    running = Running(job, job_id)
    listening, supplied = heartbeat.set(running), side_folder.set(running.shelf.side_folder)
    try:
        running.check()
        job.prepare(running)
        began, before = time.perf_counter(), Usage.of_thread()
        value = work(running, *data)
    finally:
        heartbeat.reset(listening)
        side_folder.reset(supplied)
    spent = time.perf_counter() - began, Usage.of_thread() - before
    return Answer(value, running.shelf.place, *spent)


def map_shared(task: MapTask[Any], stamp: Stamp, running: Running) -> tuple[MapOutput, int]:
    """Read and map a split."""
    if not sees(task.split.inputs, stamp):
        raise NotSharedError
    output, spilled = _fitted(task, running).run(running)
    return replace(output, shares=list(map(running.shelved, output.shares))), spilled


def map_sent(task: MapTask[Any], spans: list[Span], running: Running) -> tuple[MapOutput, int]:
    """Map the chunks that the coordinator has read, and had put on the shelf."""
    task, report = _fitted(task, running), MapReport([0] * task.reducers)

    def chunks() -> Iterator[Chunk]:
        for start, size in beating(spans):
            message = io.BytesIO(running.shelf.read(start, size))
            while message.tell() < size:
                yield pickle.load(message)

    batches = task.job.map(chunks(), task.resources, report.counters)
    output, spilled = task.share_out(batches, report)
    return replace(output, shares=list(map(running.shelved, output.shares))), spilled


def reduce(task: ReduceTask[Any], running: Running) -> tuple[ReduceOutput, int]:
    def reduce_checked(batches: Sequence[Any]) -> Any:
        return checked(task.job, task.job.reduce(batches), sum(each.total for each in batches))

    output, spilled = replace(task, memory=running.memory).run(running, reduce_checked)
    return replace(output, batches=running.shelved(output.batches)), spilled


def look(input: Input, stamp: Stamp, _: Running) -> bool:
    return sees([input], stamp)


def put(running: Running, message: bytes) -> Span:
    return running.shelf.write(message)


def receive(name: str, mode: int, start: int, running: Running, block: bytes) -> None:
    running.shelf.receive(name, mode, start, block)


def take(spans: list[Span], running: Running) -> list[bytes]:
    return [running.shelf.read(*span) for span in spans]


def stamp_of(inputs: Sequence[Input]) -> Stamp | None:
    """What tells these inputs from another machine's at the same paths, beyond their listing.

    It is empty if all are in a store that any machine can reach, and None if some are in no file.
    """
    texts = {x.text.source for x in inputs if isinstance(x, Document) and x.text}
    is_file = (isinstance(x, File | Document | Shelved) for x in inputs)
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


def _fitted(task: MapTask[Any], running: Running) -> MapTask[Any]:
    resources = task.resources._replace(memory=running.memory, threads=running.threads)
    return replace(task, resources=resources)


def _local_files(inputs: Sequence[Input]) -> list[File]:
    return [x for x in inputs if isinstance(x, File) and not x.is_remote]


def _listing(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
