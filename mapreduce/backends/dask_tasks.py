"""What Dask's workers run. Words stay in the compact form, whose size Dask can see and spill."""

import os
import time
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from mapreduce.counting.mapper import map_split
from mapreduce.counting.warm import compile_once
from mapreduce.documents import Extent
from mapreduce.engine import compact
from mapreduce.engine.shuffle import loaded, share_out, summed
from mapreduce.engine.tasks import MapReport, MapTask, Tally
from mapreduce.engine.tasktracker import reduce_shares
from mapreduce.progress import Progress
from mapreduce.settings import KIB

Timed = tuple[bytes, float]
"""A message, and the seconds of work that went into it."""
Described = tuple[str, int, int, int, int, int]


class NotSharedError(Exception):
    """The worker does not see the file that the coordinator sees."""


def described(extent: Extent) -> Described:
    """A range of a file, and what tells that file from another machine's at the same path."""
    path = os.path.abspath(os.fsdecode(extent.source))
    status, checksum = os.stat(path), zlib.crc32(extent.read(0, 4 * KIB))
    return path, extent.start, extent.end, status.st_size, status.st_mtime_ns, checksum


def map_sent(task: bytes, text: bytes) -> Timed:
    return _map(task, [Extent(text, 0, len(text))] if text else [])


def map_shared(task: bytes, files: list[Described]) -> Timed:
    extents = [Extent(*file[:3]) for file in files]
    try:
        same = list(map(described, extents)) == files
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


def pick(reducer: int, outputs: list[list[Any]]) -> list[bytes]:
    """One reducer's messages from the map tasks that ran on this worker."""
    return [output[reducer] for output in outputs]


def reduce(picked: list[list[bytes]]) -> Timed:
    began, messages = time.perf_counter(), chain.from_iterable(picked)
    words = reduce_shares([words for each in messages for words in compact.unpack_lists(each)])
    return compact.pack_lists([words]), time.perf_counter() - began


def _map(task: bytes, extents: list[Extent]) -> Timed:
    compile_once(Progress())
    began = time.perf_counter()
    [tally] = map_split(compact.unpack_task(task, extents))
    return compact.pack_tally(tally), time.perf_counter() - began
