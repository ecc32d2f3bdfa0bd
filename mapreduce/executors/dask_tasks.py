"""What Dask's workers run. Words stay in the compact form, whose size Dask can see and spill."""

import os
import time
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from mapreduce.documents import Extent
from mapreduce.engine import compact
from mapreduce.engine.mapper import map_split
from mapreduce.engine.shuffle import loaded, share_out, summed
from mapreduce.engine.tasks import MapReport, MapTask, Tally
from mapreduce.engine.tasktracker import reduce_shares
from mapreduce.engine.warm import compile_once
from mapreduce.progress import Progress
from mapreduce.settings import KIB

Timed = tuple[bytes, float]
"""A message, and the seconds of work that went into it."""
Fingerprint = tuple[int, int, int]


class NotSharedError(Exception):
    """The worker does not see the file that the coordinator sees."""


def fingerprint(extent: Extent) -> Fingerprint:
    """Tells a file from another that has the same path on another machine."""
    status = os.stat(extent.source)
    return status.st_size, status.st_mtime_ns, zlib.crc32(extent.read(0, 4 * KIB))


def map_sent(task: bytes, text: bytes) -> Timed:
    return _map(task, [Extent(text, 0, len(text))] if text else [])


def map_shared(task: bytes, files: list[tuple[str, int, int, Fingerprint]]) -> Timed:
    extents = [Extent(path, start, end) for path, start, end, _ in files]
    try:
        same = list(map(fingerprint, extents)) == [file[-1] for file in files]
    except OSError:
        same = False
    if not same:
        raise NotSharedError
    return _map(task, extents)


def shuffle(task: MapTask, blocks: list[MapTask], outputs: list[Timed]) -> list[Any]:
    """Sum a split's blocks. Gives a message for each reducer and then, last, what is said of them:
    the report, each message's total, and the seconds of work."""
    began = time.perf_counter()

    def tallies() -> Iterator[Tally]:
        for block, (message, _) in zip(blocks, outputs, strict=True):
            yield compact.unpack_tally(message, block)

    output, _ = share_out(task, tallies())
    shares = [summed(loaded(pile)) for pile in output.shares]
    report: MapReport = replace(
        output.report,
        pairs=[len(words) for words in shares],
        shuffle_bytes=sum(words.nbytes for words in shares),
    )
    messages = [compact.pack_lists([words]) for words in shares]
    seconds = time.perf_counter() - began + sum(seconds for _, seconds in outputs)
    return [*messages, (report, [words.total for words in shares], seconds)]


def reduce(messages: list[bytes]) -> Timed:
    began = time.perf_counter()
    words = reduce_shares([words for each in messages for words in compact.unpack_lists(each)])
    return compact.pack_lists([words]), time.perf_counter() - began


def _map(task: bytes, extents: list[Extent]) -> Timed:
    compile_once(Progress())
    began = time.perf_counter()
    [tally] = map_split(compact.unpack_task(task, extents))
    return compact.pack_tally(tally), time.perf_counter() - began
