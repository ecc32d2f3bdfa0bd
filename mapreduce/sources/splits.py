"""Splits, and how a map task reads one. Map tasks import nothing else of the reading code."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from mapreduce.context import Context
from mapreduce.documents import NO_GROUP, Document, Extent, File, Input
from mapreduce.settings import KIB
from mapreduce.sources.blocks import Block, Fill, Labels, Stream, fill_from
from mapreduce.sources.inputs import Range, opened, plain_text_of
from mapreduce.sources.ranges import fetched_ahead
from mapreduce.sources.reader import Reader
from mapreduce.sources.streams import Budget
from mapreduce.sources.tables import finished, joined
from mapreduce.sources.unpacking import Found

__all__ = ["Block", "Labels"]

MEMBER_BITS = 32
"""A document's id is its input's number in the job, shifted left by this, plus its place among
that input's documents. So no task needs to know what the others find in their archives."""
_BATCH = 128 * KIB
_PER_DOCUMENT = KIB
"""What each text adds to a batch. Thousands that waited would set off garbage collections."""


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
    first_row: int | None = None
    """If it starts inside a table: where its first row starts, once that is known."""

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def starts_inside_table(self) -> bool:
        first = self.inputs[0] if self.skip else None
        return isinstance(first, File) and first.cut_as == "table"


@dataclass
class Findings:
    """What a map task learned by reading its split."""

    documents: dict[int, Document] = field(default_factory=dict)
    """What became of each document that was found in a file, by id."""
    failed_late: dict[int, Document] = field(default_factory=dict)
    """Those that failed when some of their text may have been mapped."""
    groups: dict[int, str] = field(default_factory=dict)
    """The value that each group's id stands for."""
    unpacked: int = 0
    rows_start: int | None = None
    """If the split starts inside a table: where it took its first row to start."""
    rows_end: int | None = None
    """If it stops inside a table: where its last row ended."""


class SplitReader:
    """Unpacks, decodes and parses one split, and streams it as blocks."""

    def __init__(
        self,
        split: Split,
        context: Context,
        packed: int,
        whole_rows: bool,
        skipped: Mapping[int, Document],
    ) -> None:
        """`skipped` are the documents that an earlier try found to fail late."""
        self._split, self._progress, self._skipped = split, context.progress, skipped
        self._reader = Reader(context, packed, whole_rows)
        self._is_grouped = bool(context.options.reading.group_by)
        self.labels = Labels()
        self.findings = Findings(groups=self.labels.groups)
        self._finished = self._within = self._told = self._packed_before = 0

    def lead(self) -> Iterator[Block]:
        """The text just before the split, if the job looks back on it."""
        split, id = self._split, self._split.first << MEMBER_BITS
        if not split.lead or id in self._skipped:
            return
        before = Range(split.skip - split.lead, split.skip)
        for item in opened(split.inputs[0], self._reader.unpack, before):
            self.labels.names[id] = split.inputs[0].name
            if isinstance(item, Stream):
                yield from (block._replace(is_open=True) for block in item.blocks(id, self.labels))
                item.close()
            elif isinstance(item, Document) and item.text:
                yield self._joined({id: item}, is_open=True)

    def blocks(self) -> Iterator[Block]:
        split = self._split
        waiting: dict[int, Document] = {}  # Small texts share a block.
        id, size, last = -1, 0, Extent(b"", 0, 0)
        for place, item in self._reader.read(self._opened()):
            id = max(id + 1, split.first + place << MEMBER_BITS)
            is_open = split.stop is not None and place == len(split.inputs) - 1
            self.labels.names[id] = item.name
            if waiting and (isinstance(item, Stream) or size > _BATCH or _apart(last, item.text)):
                yield self._joined(waiting)
                waiting, size = {}, 0
            if isinstance(item, Stream):
                yield from self._streamed(id, item, place, is_open)
                continue
            self._report(id, item, place)
            if item.text:
                waiting[id], last = item, item.text
                size += last.end - last.start + _PER_DOCUMENT
                if is_open:
                    yield self._joined(waiting, is_open)
                    waiting = {}
        if waiting:
            yield self._joined(waiting)
        self._finished = split.size
        self._tell()

    def close(self) -> None:
        self.findings.unpacked = self._reader.budget.unpacked
        self._reader.close()

    def _opened(self) -> Iterator[tuple[int, Iterable[Found]]]:
        split, unpacker, whole = self._split, self._reader.unpack, Range()
        for place, input in enumerate(fetched_ahead(split.inputs)):
            range = whole if place else Range(split.skip, None, split.first_row)
            if place == len(split.inputs) - 1:
                range = range._replace(stop=split.stop)
            yield place, opened(input, unpacker, range)
            self._finished += (range.stop or input.size + 1) - range.start
            self._within, self._packed_before = 0, unpacker.packed_read

    def _streamed(self, id: int, stream: Stream, place: int, is_open: bool) -> Iterator[Block]:
        if id not in self._skipped:
            # A table's range ends with a whole row, and a text's in the middle of its record.
            is_open = is_open and plain_text_of(self._split.inputs[place]) is not None
            for block in stream.blocks(id, self.labels):
                self._tell(stream)
                yield block._replace(fill=self._telling(block.fill, stream), is_open=is_open)
        start, self.findings.rows_end = stream.row_span
        if place == 0:
            self.findings.rows_start = start
        self._report(id, stream.document(), place, is_mapped=bool(stream.bytes_given))

    def _report(self, id: int, document: Document, place: int, is_mapped: bool = False) -> None:
        input = self._split.inputs[place]
        if isinstance(input, Document):
            return
        if id in self._skipped:
            self.findings.documents[id] = self._skipped[id]
            return
        self.findings.documents[id] = document.with_text(None)
        # Other tasks may have mapped their ranges of an input that was cut.
        if document.status == "failed" and (
            is_mapped or (isinstance(input, File) and input.cut_as)
        ):
            self.findings.failed_late[id] = document

    def _joined(self, documents: dict[int, Document], is_open: bool = False) -> Block:
        """One block for texts that are all in memory, or that lie side by side in a file."""
        texts = [document.text for document in documents.values() if document.text]
        ends = list(accumulate(text.end - text.start + 1 for text in texts[:-1]))
        groups = None
        if self._is_grouped:
            groups = [self.labels.group(each.group or NO_GROUP) for each in documents.values()]
        return Block(self._telling(fill_from(texts)), list(documents), ends, is_open, groups)

    def _telling(self, fill: Fill, stream: Stream | None = None) -> Fill:
        """Have the progress move while one large input is read."""

        def told(space: memoryview) -> int:
            got = fill(space)
            self._within += 0 if stream else got
            self._tell(stream)
            return got

        return told

    def _tell(self, stream: Stream | None = None) -> None:
        within = self._reader.unpack.packed_read - self._packed_before
        within += stream.bytes_given if stream and stream.is_on_disk else self._within
        done = max(min(self._finished + within, self._split.size), self._told)
        self._progress.advance(done - self._told)
        self._told = done


def _apart(before: Extent, text: Extent | None) -> bool:
    """Whether a text cannot be read in one go with the one before it."""
    if not text or (isinstance(before.source, bytes) and isinstance(text.source, bytes)):
        return False
    return text.start != before.end + 1 or text.source != before.source


def check_limits(findings: Sequence[Findings], context: Context, packed: int | None) -> None:
    """Hold all tasks together to the limits that each has kept. A pipe has no `packed` size."""
    budget = Budget(context.silenced(), packed or 0)
    budget.expect_documents(len(set[int]().union(*(each.documents for each in findings))))
    if packed is not None:
        budget.add_unpacked("all its files", sum(each.unpacked for each in findings))


def all_documents(inputs: Sequence[Input], findings: Iterable[Findings]) -> dict[int, Document]:
    """A job's documents by id, in order. One that several tasks shared gets one record.

    They are taken out of the findings, so that a job of many files holds each only once.
    """
    found = {i << MEMBER_BITS: x for i, x in enumerate(inputs) if isinstance(x, Document)}
    for each in findings:
        for id, document in each.documents.items():
            found[id] = joined(found[id], document) if id in found else document
        each.documents.clear()
    return {id: finished(found[id]) for id in sorted(found)}
