"""The NameNode: it knows where the input is, and cuts it into N splits of about equal size."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any

from mapreduce.context import Context
from mapreduce.documents import Extent, Input
from mapreduce.engine.job import UNLIMITED, Cuts, Job
from mapreduce.settings import MIB
from mapreduce.sources.splits import (
    FileBytes,
    Split,
    Splittable,
    UnreadableError,
    packed_size,
    read_inputs,
    splittable,
)


class NameNode:
    """Sees the inputs end to end. Each says where it can be cut; in plain text, the job does."""

    def __init__(
        self,
        inputs: Sequence[Input],
        job: Job[Any],
        context: Context,
        n: int,
        rereads: bool = False,
        workers_see: Callable[[Input], bool] = lambda input: False,
    ) -> None:
        """`rereads` says that a task may run twice. `workers_see` says whether a cluster can read
        an input for itself."""
        self._job, self._context, self._n = job, context, n
        self._rereads, self._workers_see = rereads, workers_see
        self.packed = packed_size(inputs)
        self.inputs = list(self._ready(list(map(splittable, inputs))))
        self.starts = [0, *accumulate(each.size for each in self.inputs)]
        """Where each input starts, and where the last ends."""
        self.size = self.starts[-1]
        self.knows_size = all(each.can_be_read_twice for each in self.inputs)

    def split(self, n: int) -> list[Split]:
        """Make `n` splits. Some are empty if there are too few places to cut."""
        cuts = [0]
        for floor, target in pairwise(self.size * i // n for i in range(n)):
            cuts.append(max(self._cut_near(target, floor), cuts[-1]))
        return [self._split(start, end) for start, end in pairwise([*cuts, self.size])]

    def _ready(self, inputs: list[Splittable]) -> Iterator[Splittable]:
        large = sum(each.size for each in inputs) // self._n // 2 if self._n > 1 else UNLIMITED
        for input in inputs:
            if input.size <= large and input.can_be_read_twice:
                yield input
            elif self._reads_ahead(input := input.examined(self._context)):
                context, whole_rows = self._context.silenced(), self._job.wants_rows
                yield from map(splittable, read_inputs([input.input], context, whole_rows))
            else:
                yield input

    def _reads_ahead(self, input: Splittable) -> bool:
        """The one rule for reading a pipe, or an input of over half a task's share, before the map.

        That is done where it would go whole to one task and leave the others idle, and the job
        finds it worth the wait. A pipe must also be kept if its task may run twice.
        """
        is_worth_it = input.size <= self._job.read_ahead_bytes
        if not input.can_be_read_twice:
            return is_worth_it or self._rereads
        return is_worth_it and not input.can_be_cut and not self._workers_see(input.input)

    def _cut_near(self, target: int, floor: int) -> int:
        """The last safe cut from `floor` to `target`, or 0; or an uncut input's nearer edge."""
        if target == floor:
            return 0
        number = bisect_right(self.starts, target) - 1
        base = self.starts[number]
        input = self.inputs[number] = self.inputs[number].examined(self._context)
        if input.text is None:
            return base + input.boundary_near(target - base)
        cut = _cut_before(input.text, target - base, max(floor - base, 0), self._job.cuts)
        return base + cut if cut or base >= floor else 0

    def _split(self, start: int, end: int) -> Split:
        first = bisect_right(self.starts, start) - 1
        if start == end:
            return Split(start, end, first, ())
        last = bisect_left(self.starts, end)
        skip = start - self.starts[first]
        stop = end - self.starts[last - 1] if end < self.starts[last] else None
        text = self.inputs[first].text
        lead = skip - lead_start(text, skip, self._job.cuts) if text else 0
        return Split(start, end, first, self.inputs[first:last], skip, stop, lead)


def lead_start(text: Extent | FileBytes, cut: int, cuts: Cuts) -> int:
    """Where a map task that begins at `cut` must start to read, to look back as far as it needs."""
    units, step = 0, 128
    while cut and units < cuts.reach:
        cut, end = _cut_before(text, max(cut - step, 0), 0, cuts), cut
        with suppress(OSError, UnreadableError):
            units += cuts.units(text.read(cut, min(end - cut, MIB)))
        step = min(4 * step, MIB)
    return cut


def _cut_before(text: Extent | FileBytes, target: int, floor: int, cuts: Cuts) -> int:
    end, window = target, 64
    with suppress(OSError, UnreadableError):  # The task that gets the file will say so.
        while end > floor:
            # One byte more than is needed shows whether a word goes on at the window's end.
            start = max(end - window, floor)
            if cut := cuts.last(text.read(start, end - start + (end < target))):
                return start + cut
            end, window = start, min(16 * window, MIB)
    return 0
