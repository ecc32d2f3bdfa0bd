"""A table whose text is kept, for the views that read it again.

One file has the rows' text, each row followed by a line feed; their fields, batch by batch; and the
offsets at which one counted field ends and the next begins. At `Document.row_index` comes the
index: each row's end, number and group. Offsets and index are 64-bit integers. Last comes an
appendix in JSON. Result format 2 has neither the fields nor the offsets.
"""

import json
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from mapreduce.context import Context
from mapreduce.counts import Bytes, Integers
from mapreduce.documents import NO_GROUP, Document, Extent
from mapreduce.options.parts import Condition
from mapreduce.settings import MIB
from mapreduce.sources.blocks import Block, Labels, Stream, fill_from_memory
from mapreduce.spool import Spool

if TYPE_CHECKING:  # It loads Arrow, which a view of kept text does without.
    from mapreduce.readers.records.batch import Batch
    from mapreduce.sources.kept_fields import KeptFields

_ENTRY_BYTES = 24
_OLD_BATCH_ROWS = 4096


def keep_rows(
    batches: Iterable["Batch"], spool: Spool, whole_rows: bool, unkept: Collection[str]
) -> tuple[Extent, int]:
    """Write a table's text and its index. Give where each is. Whole rows are written as JSON.

    `unkept` names the columns that some batch lacks, by the time that the last has been read.
    """
    from mapreduce.sources.kept_fields import packed  # It loads Arrow.

    values: dict[str, int] = {}
    size = index_at = 0

    def pieces() -> Iterator[bytes | memoryview]:
        nonlocal size, index_at
        temporary = partial(tempfile.SpooledTemporaryFile, 4 * MIB)
        edges, group_by = [(0, 0)], None
        with temporary() as fields, temporary() as offsets, temporary() as index:
            for batch in batches:
                text, ends, field_ends = batch.as_json() if whole_rows else batch.as_text()
                groups = batch.group_ids(lambda value: values.setdefault(value, len(values)))
                groups = np.zeros(len(ends), np.int64) if groups is None else groups
                index.write(np.column_stack([ends + size, batch.numbers, groups]).tobytes())
                offsets.write((field_ends + size).tobytes())
                fields.write(packed(batch))
                edges.append((edges[-1][0] + len(ends), fields.tell()))
                size, group_by = size + len(text), batch.group_by
                yield text
            yield b"\n" * (-size % 8)
            fields_at, offset_count = size + -size % 8, offsets.tell() // 8
            index_at = fields_at + fields.tell() + offsets.tell()
            for file in fields, offsets, index:
                file.seek(0)
                yield from iter(partial(file.read, MIB), b"")
        appendix = {
            "group_by": group_by,
            "groups": list(values),
            "whole_rows": whole_rows,
            "field_ends": offset_count,
            "batches": [(row, fields_at + offset) for row, offset in edges],
            "unkept": sorted(unkept),
        }
        yield json.dumps(appendix).encode()

    source = spool.add_stream(pieces()).source
    return Extent(source, 0, max(size - 1, 0)), index_at


class KeptRows(Stream):
    """A kept table, or a range of its rows. Offsets are into the document's text."""

    def __init__(
        self, document: Document, whole_rows: bool = False, group_by: str | None = None
    ) -> None:
        """`whole_rows` and `group_by` say what its blocks are to have."""
        assert document.text
        assert document.row_index is not None
        self.name, self._document = document.name, document
        self._whole_rows, self._group_by = whole_rows, group_by
        self._text, self._at = document.text, document.row_index
        self._entries = self._mapped(self._at, 3 * (document.rows or 0)).reshape(-1, 3)
        self._ends = self._entries[:, 0]
        self._fields: dict[int, KeptFields] = {}

    def blocks(self, id: int, labels: Labels) -> Iterator[Block]:
        labels.tables.add(id)
        _, start, end = self._text
        first = int(self.places(0))
        last = min(int(self._ends.searchsorted(end)) + 1, len(self._ends))
        with self._text.open() as file:
            while first < last:
                stop = min(max(int(self._ends.searchsorted(start + MIB)), first + 1), last)
                text = file.read(int(self._ends[stop - 1]) - start)
                self.bytes_given += len(text)
                yield self._block(id, labels, text, start, slice(first, stop))
                first, start = stop, start + len(text)

    def document(self) -> Document:
        return self._document

    def keep(self, context: Context) -> Document:
        return self._document

    def places(self, offsets: Any) -> Any:
        """For each offset, the place of the row that has it."""
        return self._ends.searchsorted(offsets + self._text.start, "right")

    def fields_at(self, offsets: Integers) -> tuple[Integers, Integers, Integers]:
        """For each offset: its row's number, its field's start, and that field's end."""
        places, base = self.places(offsets), self._text.start
        starts, ends = np.where(places, self._ends[places - 1], 0), self._ends[places]
        if count := len(edges := self._field_ends):
            after = edges.searchsorted(offsets + base, "right")
            starts = np.maximum(starts, np.where(after, edges[after - 1], 0))
            ends = np.minimum(ends, np.where(after < count, edges[after % count], ends))
        return self._entries[places, 1], starts - base, ends - 1 - base

    @property
    def unkept(self) -> Sequence[str]:
        """The columns that its rows cannot be chosen or grouped by."""
        return list(self._appendix.get("unkept", self._document.fields))

    def values(self, field: str, places: Integers) -> tuple[list[str], Integers]:
        """The values that the rows at these ascending places have, and which of them each has."""
        if field == self._appendix.get("group_by", field):  # Format 2 has no other field.
            used, codes = np.unique(self._entries[places, 2], return_inverse=True)
            groups = self._appendix["groups"] or [NO_GROUP]
            return [groups[code] for code in used.tolist()], codes
        from mapreduce.sources.kept_fields import values_at

        return values_at(field, places, self._batches(range(places[0], places[-1] + 1)))

    def chosen(
        self, conditions: Mapping[str, Condition], uncounted: Collection[str], context: Context
    ) -> Document:
        """A copy of the rows that meet the conditions, without the `uncounted` fields' text."""
        rows = 0

        def batches() -> Iterator["Batch"]:
            nonlocal rows
            for kept in self._batches(range(len(self._ends)), conditions):
                context.progress.check()
                first, stop = kept.rows.start, kept.rows.stop
                text = self._bytes[self._ends[first - 1] if first else 0 :]
                batch = kept.chosen(conditions, uncounted, text, self._entries[first:stop, 1])
                if len(batch.numbers):
                    rows += len(batch.numbers)
                    yield batch

        text, row_index = keep_rows(batches(), context.spool, False, self.unkept)
        counted = tuple(x for x in self._document.counted_fields if x not in uncounted)
        return self._document._replace(
            text=text, row_index=row_index, rows=rows, counted_fields=counted
        )

    def row_start(self, offset: int) -> int:
        """Where the row starts that has this offset."""
        place = int(self.places(offset))
        return max(int(self._ends[place - 1]) - self._text.start, 0) if place else 0

    def _block(self, id: int, labels: Labels, text: bytes, start: int, rows: slice) -> Block:
        ends, groups = self._ends[rows] - start, None
        if self._whole_rows:
            lines = [
                text[a : b - 1].decode(errors="replace") for a, b in pairwise([0, *ends.tolist()])
            ]
            if self._appendix["whole_rows"]:
                return Block.of_rows(id, json.loads(f"[{','.join(lines)}]"))
            return Block.of_rows(id, [{"text": line} for line in lines])
        if self._group_by and self._document.group:
            groups = np.full(len(ends), labels.group(self._document.group))
        elif self._group_by:
            values, codes = self.values(self._group_by, np.arange(rows.start, rows.stop))
            groups = np.array(list(map(labels.group, values)))[codes]
        inside = slice(*self._field_ends.searchsorted([start, start + len(text)]))
        fill, field_ends = fill_from_memory(memoryview(text)[:-1]), self._field_ends[inside] - start
        return Block(fill, np.full(len(ends), id), ends[:-1], groups=groups, field_ends=field_ends)

    def _batches(self, wanted: range, named: Iterable[str] = ()) -> Iterator["KeptFields"]:
        """The fields of the batches that have any of these rows.

        Format 2 has only the rows' groups, which it gives as the field that is `named`.
        """
        from mapreduce.sources.kept_fields import KeptFields

        if "batches" not in self._appendix:
            sizes = np.diff(self._ends, prepend=0) - 1
            for first in wanted[::_OLD_BATCH_ROWS]:
                rows = range(first, min(first + _OLD_BATCH_ROWS, wanted.stop))
                groups = {name: self.values(name, np.array(rows)) for name in named}
                yield KeptFields.of_groups(rows, groups, sizes[first : rows.stop])
        for (first, start), (stop, end) in pairwise(self._appendix.get("batches", ())):
            if first < wanted.stop and stop > wanted.start:
                if first not in self._fields:
                    stream = self._bytes[start:end]
                    self._fields[first] = KeptFields.unpack(range(first, stop), stream)
                yield self._fields[first]

    @cached_property
    def _bytes(self) -> Bytes:
        return np.asarray(np.memmap(self._text.source, np.uint8, "r"))

    @cached_property
    def _appendix(self) -> dict[str, Any]:
        with self._text._replace(start=self._at + _ENTRY_BYTES * len(self._ends)).open() as file:
            return dict(json.load(file))

    @cached_property
    def _field_ends(self) -> Integers:
        count = self._appendix.get("field_ends", 0)  # Result format 2 has none.
        return self._mapped(self._at - 8 * count, count)

    def _mapped(self, offset: int, count: int) -> Integers:
        if not count:
            return np.empty(0, np.int64)
        return np.asarray(np.memmap(self._text.source, np.int64, "r", offset, count))


def rows_at(document: Document, offsets: Integers) -> tuple[Integers, Integers, Integers] | None:
    """At each offset, the row's number and the field's start and end. None if it is no table."""
    return None if document.row_index is None else KeptRows(document).fields_at(offsets)
