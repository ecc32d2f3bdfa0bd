"""A table as a stream of rows. Arrow and NumPy are loaded when the first table is met."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import IO, TYPE_CHECKING

from mapreduce.context import Context
from mapreduce.documents import Document
from mapreduce.readers.parsed import Parsed, Request, UnreadableError, preview_of
from mapreduce.readers.records.summary import Summary
from mapreduce.sources.blocks import Block, Labels, Stream, fill_from_memory
from mapreduce.sources.ranges import FileBytes

if TYPE_CHECKING:
    from mapreduce.readers.records.batch import Batch
    from mapreduce.readers.records.reader import TableReader

Batches = Callable[["TableReader"], Generator["Batch", None, None]]


class TableStream(Stream):
    """One table, or a range of its bytes, that is still to be read."""

    def __init__(
        self,
        name: str,
        format: str,
        batches: Batches,
        context: Context,
        defaults: Mapping[str, str],
        whole_rows: bool = False,
        part: tuple[int, int] | None = None,
        first_row: int | None = None,
        charset: str | None = None,
        file: FileBytes | None = None,
    ) -> None:
        """`defaults` are the file's own fields. The rest are as in `RowQuery` and `TableReader`."""
        from mapreduce.readers.records.reader import RowQuery, TableReader

        self.name, self._format, self._context = name, format, context
        self._whole_rows, self.is_on_disk = whole_rows, file is not None
        self.on_text: Callable[[int], object] = int
        """Hears the size of each piece of text that the table gives."""
        reading = context.options.reading
        query = RowQuery(reading.field, reading.other_fields, part, whole_rows, defaults, first_row)
        self._reader = TableReader(query, name, reading, charset, partial(parsed, context), file)
        self._reader.block_bytes = context.block_bytes
        self._batches = batches(self._reader)
        self._preview = ""
        self.error: UnreadableError | None = None

    def __iter__(self) -> Iterator["Batch"]:
        """The batches that have any rows which the job wants."""
        try:
            for batch in self._batches:
                self._context.progress.check()
                if len(batch.numbers):
                    self._preview = self._preview or preview_of(batch.first_text())
                    self.bytes_given += (size := batch.nbytes)
                    self.on_text(size)
                    yield batch
        except UnreadableError as error:
            self.error = error

    def blocks(self, id: int, labels: Labels) -> Iterator[Block]:
        import numpy as np

        labels.tables.add(id)
        for batch in self:
            if self._whole_rows:
                yield Block.of_rows(id, batch.whole_rows())
                continue
            text, ends, field_ends = batch.as_text()
            fill, groups = fill_from_memory(text[:-1]), batch.group_ids(labels.group)
            yield Block(fill, np.full(len(ends), id), ends[:-1], False, groups, field_ends)

    def document(self) -> Document:
        """That of a part is still to be `finished`."""
        summary = self._reader.summary
        if error := self.error:
            fields = tuple(summary.fields)
            return Document(
                self.name, "failed", None, self._format, None, error.reason, fields=fields
            )
        document = Document(self.name, format=self._format, preview=self._preview, summary=summary)
        return document if self._reader.query.part else finished(document)

    def keep(self, context: Context) -> Document:
        from mapreduce.sources.kept_rows import keep_rows

        reader = self._reader
        reader.query = reader.query._replace(every_field=not self._whole_rows)
        text, row_index = keep_rows(self, context.spool, self._whole_rows, reader.unkept)
        document = self.document()
        if document.status != "counted":
            return document
        return document._replace(text=text, row_index=row_index)

    @property
    def row_span(self) -> tuple[int | None, int | None]:
        return self._reader.rows_start, self._reader.rows_end

    def close(self) -> None:
        self._batches.close()


def parsed(context: Context, request: Request) -> Parsed:
    """Have a parser process answer, and wait for it."""
    from mapreduce.readers.processes import parse

    answer = parse(request, context.settings, context.progress.should_stop)
    context.progress.check()
    if isinstance(answer, UnreadableError):
        raise answer
    return answer


def batches_of(format: str, open: Callable[[], AbstractContextManager[IO[bytes]]]) -> Batches:
    """The batches of a file, which stays open only while they are read."""

    def batches(reader: "TableReader") -> Generator["Batch", None, None]:
        with open() as stream:
            yield from reader.batches(format, stream)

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
