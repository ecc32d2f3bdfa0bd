"""The Combiner: it merges the reducers' sorted outputs into one."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Generic

from mapreduce.engine.job import Job, P, SharedMerge
from mapreduce.engine.shuffle import Batches, Spilled, SpillFile, loaded, size_of
from mapreduce.progress import Progress
from mapreduce.settings import KIB, MIB

_PARKED_BYTES = 64 * KIB
_BYTES_FOR_A_THREAD = 2 * MIB
"""Merging less takes no longer than handing it over."""


@dataclass(frozen=True)
class MergeTask(Generic[P]):
    job: Job[P]
    outputs: Sequence[Batches[P]]
    memory: int

    @property
    def fits(self) -> bool:
        """The reducers' outputs, one round's and the next round's are all held at once."""
        whole = all(len(x) == 1 and not isinstance(x[0], Spilled) for x in self.outputs)
        return whole and 4 * sum(map(size_of, self.outputs)) <= self.memory

    def shared_by(self, threads: int) -> SharedMerge[P] | None:
        """This merge in steps for up to so many threads, if that pays."""
        threads = min(threads, sum(map(size_of, self.outputs)) // _BYTES_FOR_A_THREAD)
        if threads < 2 or len(self.outputs) != 2 or not self.fits:
            return None
        [left], [right] = map(loaded, self.outputs)
        return self.job.shared_merge(left, right, threads)

    def run(self, progress: Progress) -> tuple[Batches[P], int]:
        """Give the merged output, and the number of pairs that went to disk."""
        if len(self.outputs) == 2 and self.fits:
            [left], [right] = map(loaded, self.outputs)
            return [self.job.merge(left, right)], 0
        return merge_on_disk(self.job, self.outputs, len(self.outputs), self.memory, progress)


def combine(
    task: MergeTask[P], run: Callable[[list[MergeTask[P]]], list[Batches[P]]]
) -> Batches[P]:
    """Merge two outputs at a time, as in a knock-out tournament, so that threads share a round."""
    outputs = list(task.outputs)
    if len(outputs) > 1 and not task.fits:
        outputs = run([task])
    while len(outputs) > 1:
        pairs = list(zip(outputs[0::2], outputs[1::2], strict=False))
        merged = run([MergeTask(task.job, pair, task.memory) for pair in pairs])
        outputs = merged + outputs[2 * len(pairs) :]
    return outputs[0]


def sorted_runs(job: Job[P], batches: Iterator[P], disk: SpillFile[P]) -> list[Batches[P]]:
    """Join sorted batches that follow on from each other. Unless there is one, they go to disk."""
    first, second = next(batches), next(batches, None)
    if second is None:
        return [[first]]
    batches = chain(iter([first, second]), batches)
    del first, second  # Or they would stay in memory to the end.
    runs: list[Batches[P]] = [[]]
    last = None
    for pairs in batches:
        if len(pairs):
            if last is not None and job.sort_key(pairs, 0) < last:
                runs.append([])
            last = job.sort_key(pairs, len(pairs) - 1)
        # A merge holds a batch of every run at once, so they are small.
        runs[-1] += map(disk.put, sliced([pairs], _PARKED_BYTES) if len(pairs) else [pairs])
    return runs


def merge_on_disk(
    job: Job[P], outputs: Iterable[Batches[P]], count: int, memory: int, progress: Progress
) -> tuple[Batches[P], int]:
    """Merge up to `count` sorted outputs, taken one at a time, with little of each in memory."""
    size = min(max(memory // (16 * count), 16 * KIB), MIB)
    parked, disk = SpillFile(job), SpillFile(job)
    streams: list[Iterator[P]] = []
    for output in outputs:
        progress.check()
        if not all(isinstance(batch, Spilled) for batch in output):
            output = [parked.put(piece) for piece in sliced(loaded(output), size)]
        streams.append(sliced(loaded(output), size))
        del output  # Or it would stay in memory while the next is made.
    batches: Batches[P] = []
    for batch in merged(job, streams, size) if streams else ():
        progress.check()
        batches.append(disk.put(batch))
    return batches, parked.records + disk.records


def merged(job: Job[P], streams: Sequence[Iterator[P]], size: int) -> Iterator[P]:
    """Merge sorted streams that come in batches, none of them empty. Ties keep their order."""
    if len(streams) == 1:
        yield from streams[0]
        return
    half = len(streams) // 2
    left, right = merged(job, streams[:half], size), merged(job, streams[half:], size)
    a, b = next(left, None), next(right, None)
    while a and b:
        # The batch that ends first can go now, and with it what comes before its end in the other.
        a_end, b_end = job.sort_key(a, len(a) - 1), job.sort_key(b, len(b) - 1)
        if a_end <= b_end:
            ready = bisect_left(range(len(b)), a_end, key=partial(job.sort_key, b))
            yield from sliced([job.merge(a, b[:ready])], 2 * size)
            a, b = next(left, None), b[ready:]
        else:
            ready = bisect_right(range(len(a)), b_end, key=partial(job.sort_key, a))
            yield from sliced([job.merge(a[:ready], b)], 2 * size)
            a, b = a[ready:], next(right, None)
    yield from filter(None, (a, b))
    yield from left
    yield from right


def sliced(batches: Iterable[P], size: int) -> Iterator[P]:
    """Slices of about `size` bytes. Halving finds them also where a few rows are most of it."""
    for pairs in batches:
        if len(pairs) > 1 and pairs.nbytes > size:
            yield from sliced((pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]), size)
        elif len(pairs):
            yield pairs
