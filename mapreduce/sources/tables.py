"""A table as the text of its rows, with each row's end and group. Arrow is loaded on first use."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from mapreduce.context import Context
from mapreduce.documents import NO_GROUP, Document
from mapreduce.readers.parsed import Parsed, Request, UnreadableError, preview_of
from mapreduce.readers.records.summary import Summary

if TYPE_CHECKING:
    from mapreduce.counts import Integers
    from mapreduce.readers.records.scan import Batch, Scan

Batches = Callable[["Scan"], Iterator["Batch"]]


class Rows(NamedTuple):
    """Some rows of one table."""

    text: memoryview
    """Each row is followed by a line feed."""
    ends: "Integers"
    """Where each ends, after its line feed."""
    numbers: "Integers"
    """Their places in the table, from 1."""
    groups: "Integers | None" = None
    """For each row, the place of its group among the `values`."""
    values: list[str] | None = None


class TableStream:
    """One table, or a range of its bytes, that is still to be read.

    `defaults` are the file's own fields. With `whole_rows`, each row's text is the row as JSON.
    """

    def __init__(
        self,
        name: str,
        format: str,
        batches: Batches,
        context: Context,
        defaults: Mapping[str, str],
        whole_rows: bool = False,
        part: tuple[int, int] | None = None,
        charset: str | None = None,
    ) -> None:
        from mapreduce.readers.records.scan import RowQuery, Scan

        self.name, self._format, self._context = name, format, context
        self._reading = reading = context.options.reading
        self.whole_rows = whole_rows
        self.is_on_disk = False
        """Its text is about as long as its file, and so a measure of progress."""
        self.on_text: Callable[[int], object] = int
        """Hears the size of each piece of text that the table gives."""
        query = RowQuery(reading.field, reading.other_fields, part, whole_rows, defaults)
        self._scan = Scan(query, name, reading, charset, partial(parsed, context))
        self._batches = batches(self._scan)
        self._preview = ""
        self.error: UnreadableError | None = None

    def __iter__(self) -> Iterator[Rows]:
        try:
            for batch in self._batches:
                self._context.progress.check()
                if rows := self._rows(batch):
                    self._preview = self._preview or _preview(rows)
                    self.on_text(len(rows.text))
                    yield rows
        except UnreadableError as error:
            self.error = error

    def document(self) -> Document:
        """The record of what has been read. That of a part is still to be `finished`."""
        summary = self._scan.summary
        if error := self.error:
            fields = tuple(summary.fields)
            return Document(
                self.name, "failed", None, self._format, None, error.reason, fields=fields
            )
        document = Document(self.name, format=self._format, preview=self._preview, summary=summary)
        return document if self._scan.query.part else finished(document)

    def close(self) -> None:
        self._batches.close()  # type: ignore[attr-defined]

    def _rows(self, batch: "Batch") -> Rows | None:
        import numpy as np
        import pyarrow as pa
        import pyarrow.compute as pc

        summary, texts, fields = self._scan.summary, batch.texts, batch.fields
        numbers = np.arange(summary.rows - len(texts), summary.rows) + 1
        if batch.dicts is not None:
            texts = pa.record_batch({"": [json.dumps(row, default=str) for row in batch.dicts]})
        for field, values in self._reading.conditions.items():
            chosen = pc.is_in(fields[field], pa.array(values))
            summary.not_chosen += chosen.false_count
            texts, fields = texts.filter(chosen), fields.filter(chosen)
            numbers = numbers[chosen.to_numpy(zero_copy_only=False)]
        if not len(numbers):
            return None
        text, ends = _end_to_end(texts.columns or [pa.nulls(len(numbers), pa.string())])
        if not self._reading.group_by:
            return Rows(text, ends, numbers)
        groups = fields[self._reading.group_by].dictionary_encode()
        names = [value or NO_GROUP for value in groups.dictionary.to_pylist()]
        return Rows(text, ends, numbers, groups.indices.to_numpy(), names)


def parsed(context: Context, request: Request) -> Parsed:
    """Have a parser process answer, and wait for it."""
    from mapreduce.readers.processes import parse

    answer = parse(request, context.settings, context.progress.should_stop)
    context.progress.check()
    if isinstance(answer, UnreadableError):
        raise answer
    return answer


def _end_to_end(columns: list[Any]) -> tuple[memoryview, "Integers"]:
    """Each row's cells with a line feed after each, in one buffer, and where each row ends."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = columns[0].type if len(columns) == 1 else pa.large_string()
    cells = [column if column.type == kind else column.cast(kind) for column in columns]
    nothing, line_feed = pa.scalar("", kind), pa.scalar("\n", kind)
    rows = pc.binary_join_element_wise(*cells, nothing, line_feed, null_handling="replace")
    _, offsets, data = rows.buffers()
    width = np.int32 if kind == pa.string() else np.int64
    ends = np.frombuffer(offsets, width)[1 : len(rows) + 1].astype(np.int64)
    return memoryview(data).cast("B")[: ends[-1]], ends


def _preview(rows: Rows) -> str:
    return preview_of(str(rows.text[:2000], "utf-8", "ignore"))


def batches_of(format: str, open: Callable[[], AbstractContextManager[IO[bytes]]]) -> Batches:
    """The batches of a file, which stays open only while they are read."""

    def batches(scan: "Scan") -> Iterator["Batch"]:
        with open() as stream:
            yield from scan.batches(format, stream)

    return batches


def joined(before: Document, after: Document) -> Document:
    """The record of a file from two tasks'. One that met only ASCII knows less of its encoding."""
    if "failed" in (before.status, after.status):
        return before if before.status == "failed" else after
    if before.summary and after.summary:
        preview = before.preview or after.preview
        return before._replace(summary=before.summary + after.summary, preview=preview)
    informed = max(before, after, key=lambda x: (bool(x.reason), x.encoding != "utf-8"))
    return informed._replace(undecodable=before.undecodable + after.undecodable)


def finished(document: Document) -> Document:
    """A table's record, once all of its parts have been `joined`. Any other stays as it is."""
    summary: Summary | None = document.summary
    if summary is None:
        return document
    if summary.bad_rows and not summary.rows:
        return Document(document.name, "failed", None, document.format, reason=summary.problem)
    return document._replace(
        encoding=summary.encoding or "utf-8",
        reason=" ".join(filter(None, (summary.problem, summary.note))) or None,
        undecodable=summary.undecodable,
        guessed=summary.guessed,
        rows=summary.rows - summary.not_chosen,
        bad_rows=summary.bad_rows,
        fields=tuple(summary.fields),
        counted_fields=tuple(name for name, counted in summary.fields.items() if counted),
        summary=None,
    )
