"""A table whose text is kept, for the views that read it again.

One file has the rows' text, each row followed by a line feed. At `Document.row_index` comes the
index: each row's end, number and group as 64-bit integers, and then the groups' values as JSON.
"""

import json
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from mapreduce.counts import Integers
from mapreduce.documents import NO_GROUP, Document, Extent
from mapreduce.settings import MIB
from mapreduce.sources.spool import Spool
from mapreduce.sources.tables import Rows, TableStream

_ENTRY_BYTES = 24


def keep_rows(table: TableStream, spool: Spool) -> Document:
    """Read a table to its end, and keep its text and its index."""
    import tempfile

    values: dict[str, int] = {}
    size = 0

    def blocks() -> Iterator[bytes | memoryview]:
        nonlocal size
        with tempfile.SpooledTemporaryFile(4 * MIB) as index:
            for rows in table:
                groups = np.zeros(len(rows.ends), np.int64)
                if rows.groups is not None:
                    places = [values.setdefault(value, len(values)) for value in rows.values or ()]
                    groups = np.array(places, np.int64)[rows.groups]
                index.write(np.column_stack([rows.ends + size, rows.numbers, groups]).tobytes())
                size += len(rows.text)
                yield rows.text
            yield b"\n" * (-size % 8)
            index.seek(0)
            yield from iter(lambda: index.read(MIB), b"")
        yield json.dumps({"groups": list(values), "whole_rows": table.whole_rows}).encode()

    source = spool.add_stream(blocks()).source
    document = table.document()
    if document.status != "counted":
        return document
    return document._replace(text=Extent(source, 0, max(size - 1, 0)), row_index=size + -size % 8)


class KeptRows:
    """The index of a kept table. Its offsets are into the document's text."""

    def __init__(self, document: Document) -> None:
        assert document.text
        assert document.row_index is not None
        self._text, self._at, count = document.text, document.row_index, document.rows or 0
        self._entries: Any = np.empty((0, 3), np.int64)
        if count:
            self._entries = np.memmap(self._text.source, np.int64, "r", self._at, (count, 3))
        self._ends = np.asarray(self._entries[:, 0])

    @cached_property
    def _appendix(self) -> Any:
        with self._text._replace(start=self._at + _ENTRY_BYTES * len(self._ends)).open() as file:
            return json.load(file)

    @property
    def are_whole(self) -> bool:
        """Whether each row's text is the row as JSON."""
        return bool(self._appendix["whole_rows"])

    def places(self, offsets: Any) -> Any:
        """For each offset, the place of the row that has it."""
        return self._ends.searchsorted(offsets + self._text.start, "right")

    def spans(self, places: Integers) -> tuple[Integers, Integers, Integers]:
        """These rows' numbers, their starts, and their ends before the line feed."""
        starts = np.where(places, self._ends[places - 1], 0) - self._text.start
        ends = self._ends[places] - 1 - self._text.start
        return np.asarray(self._entries[places, 1]), starts, ends

    def groups(self, places: Integers) -> list[str | None]:
        values = self._appendix["groups"] or [None]
        return [values[code] for code in self._entries[places, 2].tolist()]

    def row_start(self, offset: int) -> int:
        """Where the row starts that has this offset."""
        place = int(self.places(offset))
        return max(int(self._ends[place - 1]) - self._text.start, 0) if place else 0

    def __iter__(self) -> Iterator[Rows]:
        """The rows of the document's text, which may be a range of the table's."""
        _, start, end = self._text
        values = self._appendix["groups"] or [NO_GROUP]
        first = int(self.places(0))
        last = min(int(self._ends.searchsorted(end)) + 1, len(self._ends))
        with self._text.open() as file:
            while first < last:
                stop = min(max(int(self._ends.searchsorted(start + MIB)), first + 1), last)
                ends, numbers, groups = np.array(self._entries[first:stop]).T
                used, codes = np.unique(groups, return_inverse=True)
                text = memoryview(file.read(int(ends[-1]) - start))
                yield Rows(text, ends - start, numbers, codes, [values[x] for x in used.tolist()])
                first, start = stop, int(ends[-1])


def as_json(rows: Rows) -> Rows:
    """Rows of which only the text was kept, each as an object with the one field `text`."""
    spans = pairwise([0, *rows.ends.tolist()])
    texts = (str(rows.text[start : end - 1], "utf-8", "replace") for start, end in spans)
    lines = [json.dumps({"text": text}).encode() + b"\n" for text in texts]
    return rows._replace(text=memoryview(b"".join(lines)), ends=np.cumsum(list(map(len, lines))))


def rows_at(document: Document, offsets: Integers) -> tuple[Integers, Integers, Integers] | None:
    """The number, start and end of the row at each offset. None if the document is no table."""
    if document.row_index is None:
        return None
    kept = KeptRows(document)
    return kept.spans(kept.places(offsets))


def groups_at(document: Document, offsets: Integers) -> list[str | None]:
    """The value, at each offset, of the field that the job grouped by."""
    if document.row_index is None:
        return [document.group] * len(offsets)
    kept = KeptRows(document)
    return kept.groups(kept.places(offsets))
