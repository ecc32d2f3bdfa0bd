"""The NameNode: it knows where the input is, and cuts it into N splits of about equal size."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise

from mapreduce.context import Context
from mapreduce.documents import Document, Extent, File, Input, Pipe
from mapreduce.engine.job import Cuts
from mapreduce.readers.parsed import UnreadableError
from mapreduce.settings import MIB
from mapreduce.sources.keeping import packed_size, read_inputs
from mapreduce.sources.kept_rows import KeptRows
from mapreduce.sources.sharing import Shared, shared

SMALL = MIB
"""A file that cannot be cut is read at once if it is no larger, so that its text can be."""


@dataclass(frozen=True)
class Split:
    """A note of where one map task is to read: some of the job's inputs, in order."""

    start: int
    end: int
    """Offsets through all the inputs, with one byte between them."""
    first: int
    """The number of its first input in the job's list."""
    inputs: Sequence[Input]
    skip: int = 0
    """The bytes of the first input that earlier splits have."""
    stop: int | None = None
    """Where in the last input it ends, if later splits have the rest."""
    lead: int = 0
    """How many of the skipped bytes the job needs to look back on."""

    @property
    def size(self) -> int:
        return self.end - self.start


class NameNode:
    """Sees the inputs end to end. It cuts only between them, or where a cut harms no plain text.

    A table may be cut at any byte, since its reader gives each row to the range that it starts in.
    As in Hadoop, what is compressed or must be parsed goes whole to one task, which reads it.
    """

    def __init__(
        self,
        inputs: Sequence[Input],
        cuts: Cuts,
        context: Context,
        n: int,
        rereads: bool = False,
        whole_rows: bool = False,
    ) -> None:
        """`rereads` says that tasks may have to read an input twice, which no pipe allows."""
        self._cuts, self._context, self._whole_rows = cuts, context, whole_rows
        self._sharing: dict[File, Shared | None] = {}
        self.packed = packed_size(inputs)
        self.inputs = list(inputs)
        if not all(isinstance(each, Document) for each in inputs):
            share = sum(map(_weight, inputs)) // n
            self.inputs = [x for each in inputs for x in self._ready(each, share, n, rereads)]
        self.starts = [0, *accumulate(map(_weight, self.inputs))]
        """Where each input starts, and where the last ends."""
        self.size = self.starts[-1]
        self.has_pipe = any(isinstance(each, Pipe) for each in self.inputs)

    def split(self, n: int) -> list[Split]:
        """Make `n` splits. Some are empty if there are too few places to cut."""
        cuts = [0]
        for floor, target in pairwise(self.size * i // n for i in range(n)):
            cuts.append(max(self._cut_near(target, floor), cuts[-1]))
        return [self._split(start, end) for start, end in pairwise([*cuts, self.size])]

    def _ready(self, input: Input, share: int, n: int, rereads: bool) -> Sequence[Input]:
        """Read now the few small inputs that would otherwise leave some tasks with nothing."""
        if isinstance(input, Pipe):
            input = input.with_start(SMALL)
            read_now = rereads or len(input.start) < SMALL
        else:
            lopsided = n > 1 and isinstance(input, File) and share // 2 < input.size <= SMALL
            read_now = (
                lopsided
                and isinstance(input, File)
                and not (input.is_remote or self._shared(input))
            )
        if read_now:
            return read_inputs([input], self._context.silenced(), self._whole_rows)
        return (input,)

    def _shared(self, file: File) -> Shared | None:
        if file not in self._sharing:
            self._sharing[file] = shared(file, self._context)
        return self._sharing[file]

    def _text(self, number: int) -> Extent | None:
        """An input's bytes, if they are plain text that may be cut."""
        input = self.inputs[number]
        if isinstance(input, File) and (found := self._shared(input)):
            self._sharing[found.file], self.inputs[number] = found, found.file
            return found.text
        return input.text if isinstance(input, Document) and input.row_index is None else None

    def _cut_near(self, target: int, floor: int) -> int:
        """The last safe cut from `floor` to `target`, or 0; or an uncut input's nearer edge."""
        if target == floor:
            return 0
        number = bisect_right(self.starts, target) - 1
        base, following = self.starts[number : number + 2]
        text, input = self._text(number), self.inputs[number]
        if isinstance(input, Document) and input.row_index is not None:
            return base + KeptRows(input).row_start(target - base)
        if not text and isinstance(input, File) and input.checksum is not None:
            return target
        if not text:
            return base if target - base < following - target else following
        cut = _cut_before(text, target - base, max(floor - base, 0), self._cuts)
        return base + cut if cut or base >= floor else 0

    def _split(self, start: int, end: int) -> Split:
        first = bisect_right(self.starts, start) - 1
        if start == end:
            return Split(start, end, first, ())
        last = bisect_left(self.starts, end)
        skip = start - self.starts[first]
        stop = end - self.starts[last - 1] if end < self.starts[last] else None
        text = self._text(first) if skip else None
        lead = skip - lead_start(text, skip, self._cuts) if text else 0
        return Split(start, end, first, self.inputs[first:last], skip, stop, lead)


def lead_start(text: Extent, cut: int, cuts: Cuts) -> int:
    """Where a map task that begins at `cut` must start to read, to look back as far as it needs."""
    units, step = 0, 128
    while cut and units < cuts.reach:
        cut, end = _cut_before(text, max(cut - step, 0), 0, cuts), cut
        with suppress(OSError, UnreadableError):
            units += cuts.units(text.read(cut, min(end - cut, MIB)))
        step = min(4 * step, MIB)
    return cut


def _cut_before(text: Extent, target: int, floor: int, cuts: Cuts) -> int:
    end, window = target, 64
    with suppress(
        OSError, UnreadableError
    ):  # The file is gone, and the task that gets it will say so.
        while end > floor:
            # One byte more than is needed shows whether a word goes on at the window's end.
            start = max(end - window, floor)
            if cut := cuts.last(text.read(start, end - start + (end < target))):
                return start + cut
            end, window = start, min(16 * window, MIB)
    return 0


def _weight(input: Input) -> int:
    """An input's bytes, and one for the line feed after it."""
    if isinstance(input, Document):
        return input.text.end - input.text.start + 1 if input.text else 0
    return 1 + (input.size if isinstance(input, File) else len(input.start))
