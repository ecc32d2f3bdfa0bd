"""Reads inputs into documents, in order, while parser processes work on those to come."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from mapreduce.context import Context
from mapreduce.documents import DistinctNames, Document, Extent
from mapreduce.options import usable_cores
from mapreduce.readers.parsed import Parsed, UnreadableError
from mapreduce.sources.blocks import Stream
from mapreduce.sources.streams import Budget
from mapreduce.sources.unpacking import Found, Unpacker, Unparsed, unread
from mapreduce.spool import Spool

Tag = TypeVar("Tag")
Read = Document | Stream


class Reader:
    """One thread's way from files to text: a map task's, or that of a job that keeps its text."""

    def __init__(self, context: Context, packed: int, whole_rows: bool = False) -> None:
        """`packed` is the size of all the job's files, by which the limits are reckoned.

        With `whole_rows`, a table gives its rows, and not the text in them.
        """
        self._context, self._scratch = context, Spool()
        self.budget = Budget(context, packed)
        self.unpack = Unpacker(context, self.budget, self._scratch, whole_rows)
        self._threads: ThreadPoolExecutor | None = None
        self._closed = False

    def read(self, found: Iterable[tuple[Tag, Iterable[Found]]]) -> Iterator[tuple[Tag, Read]]:
        """Parse what `unpack` finds in each input, and yield each document with its input's tag."""
        fields = self.unpack.fields
        for count, (tag, item) in enumerate(self._parsed(found), 1):
            self.budget.expect_documents(count)
            if fields.in_use and isinstance(item, Document):
                item = fields.described(item)
            yield tag, item

    def close(self) -> None:
        self._closed = True
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
        self._scratch.close()

    def _parsed(self, found: Iterable[tuple[Tag, Iterable[Found]]]) -> Iterator[tuple[Tag, Read]]:
        waiting: deque[tuple[Tag, Document | Unparsed, Future[Parsed | UnreadableError] | None]]
        waiting = deque()

        def oldest(until: int) -> Iterator[tuple[Tag, Read]]:
            while len(waiting) > until:
                tag, item, answer = waiting.popleft()
                if isinstance(item, Document):
                    yield tag, item
                elif answer:
                    yield from self._parsed([(tag, self._answered(item, answer.result()))])

        for tag, items in found:
            for item in items:
                if isinstance(item, Document) and not waiting:
                    yield tag, item
                elif isinstance(item, Stream):
                    try:
                        yield from oldest(0)
                        yield tag, item
                    finally:
                        item.close()
                else:
                    parsing = self._parse(item) if isinstance(item, Unparsed) else None
                    waiting.append((tag, item, parsing))
                    # Enough to keep the parsers busy, and no more files in memory than that.
                    yield from oldest(4 * usable_cores())
        yield from oldest(0)

    def _parse(self, file: Unparsed) -> Future[Parsed | UnreadableError]:
        from mapreduce.readers.processes import parse

        def stopped() -> bool:
            return self._closed or self._context.progress.should_stop()

        self._threads = self._threads or ThreadPoolExecutor(usable_cores(), "parser")
        return self._threads.submit(parse, file.request, self._context.settings, stopped)

    def _answered(self, file: Unparsed, answer: Parsed | UnreadableError) -> Iterator[Found]:
        """A parsed file's document, then any part of it that was lost, then its attachments."""
        self._context.progress.check()  # A parser that was stopped is no fault of the file.
        request, name = file.request, file.request.name
        if file.is_copy:
            os.unlink(request.content)
        if isinstance(answer, UnreadableError):
            yield unread(name, answer, request.format)
            return
        if answer.preview:
            self.budget.add_unpacked(name, len(answer.text))
            document = answer.document(name, Extent(answer.text, 0, len(answer.text)))
        else:
            trimmed = request.format == "html" and request.reading.main_content
            reason = answer.note or ("It has no main content." if trimmed else "It shows no text.")
            document = Document(name, "skipped", None, answer.format, reason=reason)
        yield document._replace(inputs=answer.inputs) if answer.inputs else document
        if answer.lost:
            part, reason = answer.lost
            yield unread(f"{name} ({part})", UnreadableError(reason), answer.format)
        distinct = DistinctNames()
        for attachment in answer.attachments:
            inner = distinct(f"{name}/{attachment.name}")
            self.budget.add_unpacked(inner, len(attachment.data))
            try:
                yield from self.unpack.attachment(inner, attachment, self.unpack.deeper(file.depth))
            except UnreadableError as error:
                yield unread(inner, error)
