"""A table whose text is kept, for the views that read it again.

One file has the rows' text, each row followed by a line feed, and then the offsets at which one
field ends and the next begins. At `Document.row_index` comes the index: each row's end, number and
group. All these are 64-bit integers. Last comes an appendix in JSON.
"""

import json
import tempfile
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from mapreduce.context import Context
from mapreduce.counts import Integers
from mapreduce.documents import NO_GROUP, Document, Extent
from mapreduce.settings import MIB
from mapreduce.sources.blocks import Block, Labels, Stream, fill_from_memory
from mapreduce.spool import Spool

if TYPE_CHECKING:  # It loads Arrow, which a view of kept text does without.
    from mapreduce.readers.records.batch import Batch

_ENTRY_BYTES = 24


def keep_rows(batches: Iterable["Batch"], spool: Spool, whole_rows: bool) -> tuple[Extent, int]:
    """Write a table's text and its index. Give where each is. Whole rows are written as JSON."""
    values: dict[str, int] = {}
    size = index_at = 0

    def pieces() -> Iterator[bytes | memoryview]:
        nonlocal size, index_at
        temporary = partial(tempfile.SpooledTemporaryFile, 4 * MIB)
        with temporary() as fields, temporary() as index:
            for batch in batches:
                text, ends, field_ends = batch.as_json() if whole_rows else batch.as_text()
                groups = batch.group_ids(lambda value: values.setdefault(value, len(values)))
                groups = np.zeros(len(ends), np.int64) if groups is None else groups
                index.write(np.column_stack([ends + size, batch.numbers, groups]).tobytes())
                fields.write((field_ends + size).tobytes())
                size += len(text)
                yield text
            yield b"\n" * (-size % 8)
            index_at, field_count = size + -size % 8 + fields.tell(), fields.tell() // 8
            for file in fields, index:
                file.seek(0)
                yield from iter(partial(file.read, MIB), b"")
        appendix = {"groups": list(values), "whole_rows": whole_rows, "field_ends": field_count}
        yield json.dumps(appendix).encode()

    source = spool.add_stream(pieces()).source
    return Extent(source, 0, max(size - 1, 0)), index_at


class KeptRows(Stream):
    """A kept table, or a range of its rows. Offsets are into the document's text."""

    def __init__(self, document: Document, whole_rows: bool = False, grouped: bool = False) -> None:
        """`whole_rows` and `grouped` say what its blocks are to have."""
        assert document.text
        assert document.row_index is not None
        self.name, self._document = document.name, document
        self._whole_rows, self._grouped = whole_rows, grouped
        self._text, self._at = document.text, document.row_index
        self._entries = self._mapped(self._at, 3 * (document.rows or 0)).reshape(-1, 3)
        self._ends = self._entries[:, 0]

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
                yield self._block(id, labels, text, start, self._entries[first:stop])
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

    def groups(self, places: Integers) -> list[str | None]:
        values = self._appendix["groups"] or [None]
        return [values[code] for code in self._entries[places, 2].tolist()]

    def row_start(self, offset: int) -> int:
        """Where the row starts that has this offset."""
        place = int(self.places(offset))
        return max(int(self._ends[place - 1]) - self._text.start, 0) if place else 0

    def _block(self, id: int, labels: Labels, text: bytes, start: int, entries: Integers) -> Block:
        ends, groups = entries[:, 0] - start, None
        if self._whole_rows:
            rows = [
                text[a : b - 1].decode(errors="replace") for a, b in pairwise([0, *ends.tolist()])
            ]
            if self._appendix["whole_rows"]:
                return Block.of_rows(id, json.loads(f"[{','.join(rows)}]"))
            return Block.of_rows(id, [{"text": row} for row in rows])
        if self._grouped:
            values = self._appendix["groups"] or [NO_GROUP]
            used, codes = np.unique(entries[:, 2], return_inverse=True)
            groups = np.array([labels.group(values[code]) for code in used.tolist()])[codes]
        inside = slice(*self._field_ends.searchsorted([start, start + len(text)]))
        fill, field_ends = fill_from_memory(memoryview(text)[:-1]), self._field_ends[inside] - start
        return Block(fill, np.full(len(ends), id), ends[:-1], groups=groups, field_ends=field_ends)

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


def groups_at(document: Document, offsets: Integers) -> list[str | None]:
    """The value, at each offset, of the field that the job grouped by."""
    if document.row_index is None:
        return [document.group] * len(offsets)
    kept = KeptRows(document)
    return kept.groups(kept.places(offsets))
