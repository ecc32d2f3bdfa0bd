"""The list of a job's documents, in order, while their text is still on its way to the spool."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from mapreduce.documents import Document
from mapreduce.errors import LimitError
from mapreduce.options import usable_cores
from mapreduce.progress import Progress
from mapreduce.readers.parsed import Parsed, Request, UnreadableError
from mapreduce.settings import KIB, Settings
from mapreduce.spool import Spool

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

# Larger batches live long enough to set off full garbage collections, which cost more than writes.
_BATCH = 128 * KIB


def failed(name: str, error: UnreadableError, format: str | None = None) -> Document:
    """The record of a file that could not be read."""
    return Document(name, "failed", format=error.format or format, reason=error.reason)


class Ledger:
    """Gives each document its place at once, and writes their text to the spool in batches."""

    def __init__(
        self,
        settings: Settings,
        spool: Spool,
        progress: Progress,
        on_parsed: Callable[[str, int], None],
    ) -> None:
        self._settings = settings
        self._spool = spool
        self._progress = progress
        self._on_parsed = on_parsed
        self._count = 0
        self._documents: dict[int, Document] = {}
        self._lost: dict[int, Document] = {}
        self._batch: list[tuple[int, str, Parsed]] = []
        self._batch_size = 0
        self._threads: ThreadPoolExecutor | None = None
        self._parsing: dict[Future[Parsed | UnreadableError], tuple[int, str, Request]] = {}
        self._closed = False

    def __len__(self) -> int:
        return self._count

    def expect(self, more: int) -> None:
        """Refuse now if this many more documents would pass the limit."""
        if self._count + more > self._settings.max_documents:
            raise LimitError(
                f"There are more than {self._settings.max_documents:,} documents. "
                "Count fewer at a time, or raise LEXMILL_MAX_DOCUMENTS."
            )

    def add(self, document: Document) -> None:
        """Enter a document that is settled."""
        self._documents[self._place()] = document
        self._progress.advance()

    def add_text(self, name: str, parsed: Parsed) -> None:
        """Enter a document whose text is in memory."""
        self._hold(self._place(), name, parsed)
        self._progress.advance()

    def add_task(self, name: str, task: Request) -> None:
        """Enter a document that a parser process is to read."""
        from concurrent.futures import ThreadPoolExecutor

        from mapreduce.readers.processes import parse

        self._threads = self._threads or ThreadPoolExecutor(usable_cores(), "parser")
        future = self._threads.submit(parse, task, self._settings, self._stopped)
        self._parsing[future] = (self._place(), name, task)
        # Enough to keep the parsers busy, and no more files in memory than that.
        self._wait(until=4 * usable_cores())

    def documents(self) -> list[Document]:
        """Wait for the parsers, and give every document in the order in which it was entered."""
        self._wait(until=0)
        self._flush()
        documents = [self._documents[place] for place in range(self._count)]
        for place in sorted(self._lost, reverse=True):
            documents.insert(place + 1, self._lost[place])
        return documents

    def close(self) -> None:
        """Stop the parsers that are still at work."""
        self._closed = True
        if self._threads:
            self._threads.shutdown(cancel_futures=True)

    def _stopped(self) -> bool:
        return self._closed or self._progress.cancelled.is_set()

    def _place(self) -> int:
        self.expect(1)
        self._count += 1
        return self._count - 1

    def _wait(self, until: int) -> None:
        while len(self._parsing) > until:
            from concurrent.futures import FIRST_COMPLETED, wait

            # The timeout lets Ctrl-C through on Windows.
            for future in wait(self._parsing, 0.5, FIRST_COMPLETED).done:
                self._progress.advance()
                self._enter_answer(*self._parsing.pop(future), future.result())

    def _enter_answer(
        self, place: int, name: str, task: Request, answer: Parsed | UnreadableError
    ) -> None:
        format = task.format
        if isinstance(answer, UnreadableError):
            self._documents[place] = failed(name, answer, format)
            return
        if answer.lost:
            part, reason = answer.lost
            self._lost[place] = failed(f"{name} ({part})", UnreadableError(reason), format)
        if answer.preview:
            self._on_parsed(name, len(answer.text))
            self._hold(place, name, answer)
        else:
            trimmed = format == "html" and task.reading.main_content
            reason = "It has no main content." if trimmed else "It shows no text."
            self._documents[place] = Document(name, "skipped", None, format, reason=reason)

    def _hold(self, place: int, name: str, parsed: Parsed) -> None:
        self._batch.append((place, name, parsed))
        self._batch_size += len(parsed.text) + 100
        if self._batch_size > _BATCH:
            self._flush()

    def _flush(self) -> None:
        if not self._batch:
            return
        # In order, so that the NameNode finds neighbours side by side.
        self._batch.sort()
        extents = self._spool.add_many([parsed.text for _, _, parsed in self._batch])
        for (place, name, parsed), extent in zip(self._batch, extents, strict=True):
            self._documents[place] = parsed.document(name, extent)
        self._batch, self._batch_size = [], 0
