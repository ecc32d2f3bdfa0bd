"""What Dask's workers run. Pairs stay in the compact form, whose size Dask can see and spill."""

import os
import time
import zlib
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from mapreduce.backends.portions import Portion, mapped
from mapreduce.documents import Document, Extent, File, Input
from mapreduce.engine.job import Job
from mapreduce.engine.shuffle import loaded
from mapreduce.engine.tasktracker import MapOutput, MapReport, MapTask
from mapreduce.progress import Progress
from mapreduce.settings import KIB

Timed = tuple[bytes, float]
"""A message, and the seconds of work that went into it."""


class NotSharedError(Exception):
    """The worker does not see the files that the coordinator sees."""


class Said(NamedTuple):
    """What the coordinator is told of a map task's output."""

    report: MapReport
    totals: list[int]
    seconds: float


def stamp_of(inputs: Sequence[Input]) -> Any:
    """What tells these inputs from another machine's at the same paths, beyond their listing.

    None if some are not in files at all.
    """
    texts = {x.text.source for x in inputs if isinstance(x, Document) and x.text}
    if not all(isinstance(source, str) for source in texts):
        return None
    paths = sorted(map(str, texts)) + [x.path for x in inputs if isinstance(x, File)][:1]
    try:
        return [(_listing(x), zlib.crc32(Extent(x, 0, 4 * KIB).read())) for x in paths]
    except OSError:
        return None


def map_shared(task: MapTask[Any], stamp: Any) -> list[Any]:
    """Read and map a split. Gives a message for each reducer and then, last, what is Said."""
    inputs = task.split.inputs
    try:
        listed = all(_listing(x.path) == x[2:4] for x in inputs if isinstance(x, File))
    except OSError:
        listed = False
    if not listed or stamp_of(inputs) != stamp:
        raise NotSharedError
    task.job.prepare(Progress())
    began = time.perf_counter()
    return _packed(task.job, task.run(Progress())[0], began)


def map_sent(job: Job[Any], portion: Portion, text: bytes) -> Timed:
    job.prepare(Progress())
    began = time.perf_counter()
    return portion.map(job, Extent(text, 0, len(text))), time.perf_counter() - began


def share_out(task: MapTask[Any], sent: list[Portion], answers: list[Timed]) -> list[Any]:
    """Give what `map_shared` does, from the answers for a split that was sent."""
    began = time.perf_counter() - sum(seconds for _, seconds in answers)
    report = MapReport([0] * task.reducers)
    batches = (
        mapped(task.job, answer, portion.documents, report.counters)
        for portion, (answer, _) in zip(sent, answers, strict=True)
    )
    return _packed(task.job, task.share_out(batches, report)[0], began)


def pick(reducer: int, outputs: dict[int, list[Any]]) -> list[tuple[int, bytes]]:
    """One reducer's messages from the map tasks that ran on this worker, with their numbers."""
    return [(number, output[reducer]) for number, output in outputs.items()]


def reduce(job: Job[Any], picked: list[list[tuple[int, bytes]]]) -> Timed:
    began, messages = time.perf_counter(), dict(chain.from_iterable(picked))
    pairs = job.reduce([job.unpack(messages[number]) for number in sorted(messages)])
    return job.pack(pairs), time.perf_counter() - began


def _packed(job: Job[Any], output: MapOutput, began: float) -> list[Any]:
    batches = [list(loaded(share)) for share in output.shares]
    shares = [each[0] if len(each) == 1 else job.aggregate(each) for each in batches]
    report = output.report
    report.pairs = [len(pairs) for pairs in shares]
    report.counters.totals["reduce_shuffle_bytes"] = sum(pairs.nbytes for pairs in shares)
    messages, totals = list(map(job.pack, shares)), [pairs.total for pairs in shares]
    return [*messages, Said(report, totals, time.perf_counter() - began)]


def _listing(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
