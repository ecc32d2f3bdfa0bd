"""A map task's reading: it unpacks, decodes and parses its split, and reports each document."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from mapreduce.context import Context
from mapreduce.counts import Integers
from mapreduce.documents import NO_GROUP, Document, Extent, File
from mapreduce.engine.namenode import Split
from mapreduce.engine.scheduler import TaskError
from mapreduce.errors import InputError
from mapreduce.settings import KIB
from mapreduce.sources.kept_rows import KeptRows, as_json
from mapreduce.sources.large_text import TextStream
from mapreduce.sources.reader import Reader
from mapreduce.sources.streams import PassingError
from mapreduce.sources.tables import Rows, TableStream
from mapreduce.sources.unpacking import Found

MEMBER_BITS = 32
"""A document's id is its input's number in the job, shifted left by this, plus its place among
that input's documents. So no task needs to know what the others find in their archives."""
FIRST_GROUP = 1 << 61
_BATCH = 128 * KIB

Fill = Callable[[bytearray, int, int], int]
"""Puts more text into `buffer[start:end]`, and says how much. 0 is the end."""


class Block(NamedTuple):
    """The text of one record, or of several with a line feed between them."""

    fill: Fill
    documents: Sequence[int] | Integers
    """The id of each record's document."""
    ends: Sequence[int] | Integers = ()
    """Where each record but the last ends, after its line feed."""
    is_open: bool = False
    """Another task has the rest of the last record."""
    groups: Sequence[int] | Integers | None = None
    """The id of each record's group. Either every block of a job has them, or none."""


@dataclass
class Labels:
    """What the ids in a task's blocks stand for. It grows as the split is read."""

    names: dict[int, str] = field(default_factory=dict)
    tables: set[int] = field(default_factory=set)
    """The documents whose records are rows."""
    groups: dict[int, str] = field(default_factory=dict)
    """Each group's value of the field."""

    def group(self, value: str) -> int:
        """A group's id, which is the same in every task, and no document's."""
        from hashlib import blake2b  # It loads OpenSSL, which a plain count does without.

        digest = blake2b(value.encode(errors="surrogatepass"), digest_size=8).digest()
        self.groups[id := FIRST_GROUP | int.from_bytes(digest) >> 3] = value
        return id


def filler(stream: Any) -> Fill:
    return lambda buffer, start, end: stream.readinto(memoryview(buffer)[start:end]) or 0


class RecordReader:
    """Streams one split as blocks of text."""

    def __init__(
        self, split: Split, context: Context, reader: Reader, skipped: Mapping[int, Document]
    ) -> None:
        self._split, self._progress, self._reader = split, context.progress, reader
        self._skipped = skipped
        self._is_grouped = bool(context.options.reading.group_by)
        self._groups: dict[int, int] = {}
        """The id of the group of each document that is no table."""
        self.labels = Labels()
        self.documents: dict[int, Document] = {}
        """What became of each document that was found in a file, by id."""
        self.spoiled: dict[int, Document] = {}
        """Those that failed when some of their text had been mapped."""
        self._finished = self._within = self._told = self._packed_before = 0

    def lead(self) -> Iterator[Block]:
        """The text just before the split, if the job looks back on it."""
        return self._grouped(self._lead())

    def blocks(self) -> Iterator[Block]:
        return self._grouped(self._blocks())

    def _grouped(self, blocks: Iterator[Block]) -> Iterator[Block]:
        with _tried_again():
            for block in blocks:
                if self._is_grouped and block.groups is None:
                    block = block._replace(groups=[self._groups[id] for id in block.documents])
                yield block

    def _label(self, id: int, item: Document | TextStream) -> None:
        self.labels.names[id] = item.name
        if self._is_grouped:
            fields = self._reader.unpack.fields
            group = item.group if isinstance(item, Document) else fields.group(item.name)
            self._groups[id] = self.labels.group(group or NO_GROUP)

    def _lead(self) -> Iterator[Block]:
        split, id = self._split, self._split.first << MEMBER_BITS
        if split.lead and id not in self._skipped:
            for item in self._open(0, split.skip - split.lead, split.skip):
                if isinstance(item, TextStream):
                    self._label(id, item)
                    yield Block(self._counting(item.fill, False), [id], is_open=True)
                    item.close()
                elif isinstance(item, Document) and item.text:
                    self._label(id, item)
                    yield from _joined([item.text], [id], is_open=True)

    def _blocks(self) -> Iterator[Block]:
        split = self._split
        texts: list[Extent] = []
        ids: list[int] = []
        id = size = -1
        for place, item in self._reader.read(self._found()):
            id = max(id + 1, split.first + place << MEMBER_BITS)
            is_stream = not isinstance(item, Document) or item.row_index is not None
            if texts and (is_stream or size > _BATCH):
                yield from _joined(texts, ids)
                self._tell()
                texts, ids, size = [], [], 0
            is_open = split.stop is not None and place == len(split.inputs) - 1
            if isinstance(item, TextStream):
                yield from self._streamed(id, item, is_open)
                continue
            if isinstance(item, TableStream):
                yield from self._table(id, item)
                continue
            if item.row_index is not None:
                yield from self._kept_table(id, item)
                continue
            if item.text:
                self._label(id, item)
            if not isinstance(split.inputs[place], Document):
                self._report(id, item)
            if text := item.text:
                texts.append(text)
                ids.append(id)
                size += text.end - text.start + 100
                if is_open or size > 8 * _BATCH:
                    *before, last = _joined(texts, ids, is_open)
                    yield from before
                    yield last._replace(fill=self._counting(last.fill))
                    texts, ids, size = [], [], 0
        yield from _joined(texts, ids)
        self._finished = split.size
        self._tell()

    def _found(self) -> Iterator[tuple[int, Iterable[Found]]]:
        split, last = self._split, len(self._split.inputs) - 1
        for place, input in enumerate(split.inputs):
            start, stop = split.skip if place == 0 else 0, split.stop if place == last else None
            yield place, self._open(place, start, stop)
            if isinstance(input, File):
                size = input.size
            else:
                size = input.text.size if isinstance(input, Document) and input.text else 0
            self._finished += (size if stop is None else stop) - start
            self._within, self._packed_before = 0, self._reader.unpack.packed_read

    def _open(self, place: int, start: int, stop: int | None) -> Iterable[Found]:
        input = self._split.inputs[place]
        if isinstance(input, File):
            id = self._split.first + place << MEMBER_BITS
            if input.checksum is not None and id in self._skipped:
                return [self._skipped[id]]
            return self._reader.unpack.file(input, start, stop)
        if not isinstance(input, Document):
            return self._reader.unpack.pipe(input)
        if input.text and (start or stop is not None):
            source, base, end = input.text
            end = end if stop is None else base + stop
            return [input._replace(text=Extent(source, base + start, end))]
        return (input,)

    def _streamed(self, id: int, stream: TextStream, is_open: bool) -> Iterator[Block]:
        if id in self._skipped:
            self.documents[id] = self._skipped[id]
            return
        self._label(id, stream)
        mapped = 0

        def fill(buffer: bytearray, start: int, end: int) -> int:
            nonlocal mapped
            mapped += (got := stream.fill(buffer, start, end))
            return got

        yield Block(self._counting(fill, bool(stream.file)), [id], (), is_open)
        self._report(id, stream.document(), bool(mapped))

    def _table(self, id: int, table: TableStream) -> Iterator[Block]:
        if id in self._skipped:
            self.documents[id] = self._skipped[id]
            return
        is_mapped = False
        for block in self._rows(id, table.name, table, table.is_on_disk):
            is_mapped = True
            yield block
        self._report(id, table.document(), is_mapped)

    def _kept_table(self, id: int, document: Document) -> Iterator[Block]:
        kept = KeptRows(document)
        rows = map(as_json, kept) if self._reader.whole_rows and not kept.are_whole else kept
        return self._rows(id, document.name, rows, True)

    def _rows(self, id: int, name: str, table: Iterable[Rows], is_on_disk: bool) -> Iterator[Block]:
        self.labels.names[id] = name
        self.labels.tables.add(id)
        for rows in table:
            groups = None
            if self._is_grouped:
                groups = np.array(list(map(self.labels.group, rows.values or ())))[rows.groups]
            fill = self._counting(_fill_from_memory(rows.text[:-1]), is_on_disk)
            yield Block(fill, np.full(len(rows.ends), id), rows.ends[:-1], groups=groups)

    def _report(self, id: int, document: Document, is_mapped: bool = False) -> None:
        self.documents[id] = document.with_text(None)
        if document.status == "failed" and id not in self._skipped:
            input = self._split.inputs[(id >> MEMBER_BITS) - self._split.first]
            if is_mapped or (isinstance(input, File) and input.checksum is not None):
                self.spoiled[id] = document

    def _counting(self, fill: Fill, is_on_disk: bool = True) -> Fill:
        """Have the progress move while one large input is read."""

        def counted(buffer: bytearray, start: int, end: int) -> int:
            with _tried_again():
                got = fill(buffer, start, end)
            self._within += got * is_on_disk
            self._tell()
            return got

        return counted

    def _tell(self) -> None:
        within = self._within + self._reader.unpack.packed_read - self._packed_before
        done = max(min(self._finished + within, self._split.size), self._told)
        self._progress.advance(done - self._told)
        self._told = done


@contextmanager
def _tried_again() -> Iterator[None]:
    """Have the scheduler retry the task if a store fails for a moment."""
    try:
        yield
    except PassingError as error:
        raise TaskError(str(error)) from None


def _fill_from_memory(text: memoryview) -> Fill:
    def fill(buffer: bytearray, start: int, end: int) -> int:
        nonlocal text
        some, text = text[: end - start], text[end - start :]
        memoryview(buffer)[start : start + len(some)] = some
        return len(some)

    return fill


def _joined(texts: list[Extent], ids: list[int], is_open: bool = False) -> Iterator[Block]:
    """One block for all the texts that are in memory, or that lie side by side in the spool."""
    first = 0
    for last, (source, _, end) in enumerate(texts, 1):
        if last < len(texts):
            following, start, _ = texts[last]
            if isinstance(source, bytes) and isinstance(following, bytes):
                continue
            if start == end + 1 and source == following:
                continue
        run = texts[first:last]
        ends = list(accumulate(end - start + 1 for _, start, end in run[:-1]))
        yield Block(fill_from(run), ids[first:last], ends, is_open and last == len(texts))
        first = last


def fill_from(run: list[Extent]) -> Fill:
    """Read texts that are all in memory, or that lie side by side in one file."""
    source, at, _ = run[0]
    stop = run[-1].end
    if isinstance(source, bytes) and len(run) > 1:
        return filler(io.BytesIO(b"\n".join([text[a:b] for text, a, b in run])))  # type: ignore[misc]
    file: Any = None

    def fill(buffer: bytearray, start: int, end: int) -> int:
        nonlocal at, file
        try:
            file = file or run[0].open()
            got: int = file.readinto(memoryview(buffer)[start : min(end, start + stop - at)])
        except OSError as error:
            raise InputError(f"{source!s} cannot be read again: {error.strerror}.") from None
        at += got
        if not got:
            file.close()
            if at < stop:
                raise InputError(f"{source!s} got shorter while it was being counted.")
        return got

    return fill
