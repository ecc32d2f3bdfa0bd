"""The NameNode: it knows where the input is, and cuts it into N splits of about equal size."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise
from typing import Any

from mapreduce.context import Context
from mapreduce.documents import File, Input, Pipe
from mapreduce.engine.job import UNLIMITED, Cuts, Job
from mapreduce.settings import MIB
from mapreduce.sources.inputs import (
    PlainText,
    boundary_near,
    examined,
    length_of,
    packed_size,
    peek,
    plain_text_of,
    read_inputs,
)
from mapreduce.sources.splits import Split
from mapreduce.trace import InputRecord

_DRAWN = 12

_REQUESTS_AT_ONCE = 16


class NameNode:
    """Sees the inputs end to end. In plain text, the job says where they can be cut."""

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
        self.inputs = list(self._ready(inputs))
        self.starts = [0, *accumulate(map(length_of, self.inputs))]
        """Where each input starts, and where the last ends."""
        self.size = self.starts[-1]
        self.knows_size = not any(isinstance(each, Pipe) for each in self.inputs)

    def split(self, n: int) -> list[Split]:
        """Make `n` splits. Some are empty if there are too few places to cut."""
        floors = [self.size * i // n for i in range(n)]
        if any(isinstance(each, File) and each.is_remote for each in self.inputs):
            with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
                found = list(pool.map(self._cut_near, floors[1:], floors))
        else:
            found = list(map(self._cut_near, floors[1:], floors))
        cuts = accumulate(found, max, initial=0)
        return [self._split(start, end) for start, end in pairwise([*cuts, self.size])]

    def records(self) -> list[InputRecord]:
        """The inputs, for a picture: each by itself, or many in groups of about equal size."""
        inputs, starts = self.inputs, self.starts
        if len(distinct := list(dict.fromkeys(starts))) < len(starts):  # Some were skipped.
            inputs, starts = list(filter(length_of, inputs)), distinct
        edges = list(range(len(inputs) + 1))
        if len(inputs) > _DRAWN:
            marks = (self.size * i // _DRAWN for i in range(_DRAWN))
            edges = sorted({len(inputs), *(bisect_left(starts, x) for x in marks)})
        return [
            InputRecord(inputs[first].name, end - first, starts[first], starts[end] - 1)
            for first, end in pairwise(edges)
        ]

    def _ready(self, inputs: Sequence[Input]) -> Iterator[Input]:
        large = sum(map(length_of, inputs)) // self._n // 2 if self._n > 1 else UNLIMITED
        for input in inputs:
            if (is_large := input.size >= large) and isinstance(input, File):
                input = examined(input, self._context)
            if (is_large or isinstance(input, Pipe)) and self._reads_ahead(input):
                yield from read_inputs([input], self._context.silenced(), self._job.wants_rows)
            else:
                yield input

    def _reads_ahead(self, input: Input) -> bool:
        """The one rule for reading a pipe, or an input of over half a task's share, before the map.

        That is done where it would go whole to one task and leave the others idle, and the job
        finds it worth the wait. A pipe must also be kept if its task may run twice.
        """
        is_worth_it = input.size < self._job.read_ahead_bytes
        if isinstance(input, File):
            return is_worth_it and not input.cut_as and not self._workers_see(input)
        return isinstance(input, Pipe) and (is_worth_it or self._rereads)

    def _cut_near(self, target: int, floor: int) -> int:
        """The last safe cut from `floor` to `target`, or 0; or an uncut input's nearer edge."""
        if target == floor:
            return 0
        number = bisect_right(self.starts, target) - 1
        base = self.starts[number]
        if isinstance(input := self.inputs[number], File):
            input = self.inputs[number] = examined(input, self._context)
        if (text := plain_text_of(input)) is None:
            return base + boundary_near(input, target - base)
        cut = _cut_before(text, target - base, max(floor - base, 0), self._job.cuts)
        return base + cut if cut or base >= floor else 0

    def _split(self, start: int, end: int) -> Split:
        first = bisect_right(self.starts, start) - 1
        if start == end:
            return Split(start, end, first, ())
        last = bisect_left(self.starts, end)
        skip = start - self.starts[first]
        stop = end - self.starts[last - 1] if end < self.starts[last] else None
        text = plain_text_of(self.inputs[first])
        lead = skip - lead_start(text, skip, self._job.cuts) if text else 0
        return Split(start, end, first, self.inputs[first:last], skip, stop, lead)


def lead_start(text: PlainText, cut: int, cuts: Cuts) -> int:
    """Where a map task that begins at `cut` must start to read, to look back as far as it needs."""
    units, step = 0, 128
    while cut and units < cuts.reach:
        cut, end = _cut_before(text, max(cut - step, 0), 0, cuts), cut
        units += cuts.units(peek(text, cut, min(end - cut, MIB)))
        step = min(4 * step, MIB)
    return cut


def _cut_before(text: PlainText, target: int, floor: int, cuts: Cuts) -> int:
    end, window = target, 64
    while end > floor:
        # One byte more than is needed shows whether a word goes on at the window's end.
        start = max(end - window, floor)
        if not (some := peek(text, start, end - start + (end < target))):
            break
        if cut := cuts.last(some):
            return start + cut
        end, window = start, min(16 * window, MIB)
    return 0
