"""A step's output, left on Dask's workers for the next step of a chain.

The coordinator learns only the first key of each piece. From those it cuts the key order into
stretches, and a map task fetches and merges its own. So it gets the pairs in the same order as on
one machine.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from mapreduce.backends.dask_shelf import RemoteFile
from mapreduce.backends.dask_tasks import Running
from mapreduce.documents import Shelved
from mapreduce.engine.combiner import merged, sliced
from mapreduce.engine.delivery import Destination
from mapreduce.engine.job import Job
from mapreduce.engine.shuffle import Batches, Spilled, loaded, size_of
from mapreduce.progress import Progress, beating
from mapreduce.settings import KIB, MIB

_PIECES = 32
"""Of each task's output, unless they would be very small or very large."""


class Piece(NamedTuple):
    first: Any
    """The sort key of its first pair."""
    pairs: Spilled[Any]


@dataclass(frozen=True)
class OnShelves(Destination):
    """The destination of every step but the last: the shelf of the task's own worker."""

    job: Job[Any]
    seconds: float
    as_lines: Callable[[Batches[Any]], Iterable[bytes]]
    """Writes pairs as the next step reads them."""

    def write(self, batches: Batches[Any], progress: Progress) -> list[Piece]:
        assert isinstance(progress, Running)
        job, shelf = self.job, progress.shelf
        file = RemoteFile(job, shelf.place, self.seconds)
        size = min(max(size_of(batches) // _PIECES, 64 * KIB), 2 * MIB)
        return [
            Piece(None if job.is_map_only else job.sort_key(x, 0), replace(shelf.put(x), file=file))
            for x in beating(sliced(loaded(batches), size))
        ]

    def inputs(self, name: str, outputs: Sequence[list[Piece]]) -> list[Shelved]:
        """The next step's input, from the receipts."""
        if self.job.is_map_only:
            return [self._stretch(name, [pieces], None, None) for pieces in outputs]
        # Each cut has one piece of every reducer fetched twice, so cuts are some pieces apart.
        step = 2 * len(outputs)
        cuts = sorted(piece.first for pieces in outputs for piece in pieces)[step::step]
        return [self._stretch(name, outputs, *ends) for ends in pairwise([None, *cuts, None])]

    def _stretch(self, name: str, outputs: Sequence[list[Piece]], low: Any, high: Any) -> Shelved:
        runs = []
        for pieces in outputs:
            start, stop = _between(pieces, low, high, lambda piece: piece.first)
            runs.append([piece.pairs for piece in pieces[max(start - 1, 0) : stop]])
        size = sum(pairs.size for run in runs for pairs in run)
        return Shelved(name, size, partial(self._lines, runs, low, high))

    def _lines(self, runs: list[Batches[Any]], low: Any, high: Any) -> Iterator[bytes]:
        def trimmed(pairs: Any) -> Any:
            rows = _between(range(len(pairs)), low, high, partial(self.job.sort_key, pairs))
            return pairs[slice(*rows)]

        streams: list[Iterator[Any]] = [filter(None, map(trimmed, loaded(run))) for run in runs]
        for pairs in merged(self.job, streams, MIB):
            yield from self.as_lines([pairs])


def _between(
    items: Sequence[Any], low: Any, high: Any, key: Callable[[Any], Any]
) -> tuple[int, int]:
    """Where the sorted items from `low` and before `high` start and stop. None is no bound."""
    start = 0 if low is None else bisect_left(items, low, key=key)
    return start, len(items) if high is None else bisect_left(items, high, key=key)
