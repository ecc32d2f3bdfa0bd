"""The threads of a crawl: N that wait on the site, and a few that read what those fetched."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue

from mapreduce.context import Context
from mapreduce.crawling.journal import Journal
from mapreduce.crawling.reading import PageReader, Visit
from mapreduce.crawling.requester import Requester
from mapreduce.crawling.robots import Robots
from mapreduce.crawling.site import Accept, Response, Site
from mapreduce.documents import Document, Extent
from mapreduce.errors import CancelledError
from mapreduce.options import EngineOptions, Options, usable_cores
from mapreduce.printable import plural
from mapreduce.progress import Progress
from mapreduce.settings import KIB, MIB

DEFAULT_THREADS = 4
MAX_VISITOR_THREADS = 16
"""Each thread holds a connection to someone else's server, and a page in the operator's memory."""
FILES_PER_THREAD = 5
"""libcurl's two to wake itself, a connection that is kept, a new one, and a name's look-up."""
_SAMPLE = "It’s a naïve word, 3.5 猫.".encode()
"""Counting this loads each part of the kernel that a site's text will need."""
BATCH_BYTES = 256 * KIB
"""Small pages go to a parser together, which halves the CPU time of the crawl's own process."""
LARGE_BODY = MIB
"""A thread that fetched more waits until it is read, so that few large bodies are held."""


class Visitor:
    """Takes URLs and gives back a Visit for each, in the order that they finish.

    Reading has threads of its own so that a long page does not keep a connection idle.
    """

    def __init__(self, site: Site, began: float, context: Context) -> None:
        self.threads, self.notes = _threads(context)
        self._site = site
        self._is_local_user = context.trusted
        # It has a progress of its own, so that any stop rule can cancel the work in hand.
        self._context = replace(context, progress=Progress(), trusted=False)
        stopped = self._context.progress.cancelled
        self.requester = Requester(site, context.options.crawl.delay, began, stopped)
        self.journal = Journal(context.spool.kept_in)
        self.robots = Robots(self.requester.get, self.requester.slow_down)
        self._reader = PageReader(self._context)
        self._replayed: set[str] = set()
        self._needs_cookies = True
        self._fetchers = ThreadPoolExecutor(self.threads, "fetch")
        self._readers = ThreadPoolExecutor(usable_cores(), "read")
        self._pages: deque[tuple[str, Response]] = deque()
        self._finished: SimpleQueue[Visit | Exception] = SimpleQueue()

    def start(self, url: str, address: str, role: str, seed_folders: Sequence[str]) -> None:
        """Visit the page `url`, asking for it as `address`, which may carry a session's id."""
        if not self._context.progress.cancelled.is_set():
            self._fetchers.submit(self._run, self._fetch, url, address, role, seed_folders)

    def finished(self, wait: float) -> Iterator[Visit]:
        """The visits that have ended, waiting this long for the first."""
        with suppress(Empty):
            while True:
                visit = self._finished.get(timeout=wait)
                if isinstance(visit, Exception):
                    raise visit
                self.journal.record(visit)
                yield visit
                wait = 0

    def stop(self) -> None:
        """Drop the work in hand, also in mid-request, and wait for the threads to end."""
        self._context.progress.cancelled.set()
        self._fetchers.shutdown(cancel_futures=True)
        self._readers.shutdown(cancel_futures=True)

    def load_kernel(self) -> None:
        """Begin to load the counting kernel, in the time that the crawl spends waiting."""
        sample = Document("", text=Extent(_SAMPLE, 0, len(_SAMPLE)))
        threading.Thread(target=self._counted, args=([sample], Progress())).start()

    def _run(self, step: Callable[..., None], *arguments: object) -> None:
        try:
            step(*arguments)
        except CancelledError:
            pass
        except Exception as error:  # The crawl's own thread raises it.
            self._finished.put(error)

    def _fetch(self, url: str, address: str, role: str, folders: Sequence[str]) -> None:
        response = self._ask(url, address, role, folders)
        if isinstance(response, Visit):
            self._finished.put(response)
        elif (size := len(response.body or b"")) > LARGE_BODY:
            self._readers.submit(self._run, self._read, url, response, role).exception()
        elif role == "link" and size < BATCH_BYTES and self._reader.is_plain_page(url, response):
            self._pages.append((url, response))
            self._readers.submit(self._run, self._read_pages)
        else:
            self._readers.submit(self._run, self._read, url, response, role)

    def _ask(self, url: str, address: str, role: str, folders: Sequence[str]) -> Response | Visit:
        """A response to read; or the visit, if there is nothing to read."""
        if bar := self.robots.bar(address, self._site.robots_folders(address, folders)):
            return Visit(url, "error" if bar.unreachable else "disallowed", bar.reason)
        takes = self._reader.takes if role == "link" else self._reader.takes_named
        settings = self._context.settings
        accept = Accept(settings.max_page_size, takes)
        if role == "seed" and self._is_local_user:
            accept = accept._replace(spool=self._context.spool, spool_limit=settings.max_unpacked)
        if (earlier := self.journal.earlier.get(url)) and url not in self._replayed:
            self._replayed.add(url)
            if earlier.sets_cookie and self._needs_cookies:  # The journal keeps none.
                self._needs_cookies = False
                self.requester.get(address, accept)
            return earlier
        response = self.requester.get(address, accept)
        if response.location:
            return Visit(url, "redirect", response.location, sets_cookie=response.sets_cookie)
        return Visit(url, "error", response.problem) if response.problem else response

    def _read(self, url: str, response: Response, role: str) -> None:
        self._context.progress.check()
        self._finish(self._reader.read(url, response, role), response)

    def _read_pages(self) -> None:
        """Read the pages that are waiting, unless another reader has taken them."""
        batch, size = [], 0
        with suppress(IndexError):
            while size < BATCH_BYTES:
                batch.append(self._pages.popleft())
                size += len(batch[-1][1].body or b"")
        if batch:
            for visit, (_, response) in zip(self._reader.read_pages(batch), batch, strict=True):
                self._finish(visit, response)

    def _finish(self, visit: Visit, response: Response) -> None:
        documents = visit.documents
        if documents and self._context.options.crawl.max_words:
            documents = self._counted(documents, self._context.progress)
        self._finished.put(visit._replace(documents=documents, sets_cookie=response.sets_cookie))

    def _counted(self, documents: Sequence[Document], progress: Progress) -> list[Document]:
        from mapreduce.counting.count import count

        alone = Options(self._context.options.words, engine=EngineOptions(n=1))
        counted = count(documents, Context(alone, progress=progress)).documents
        return [old._replace(words=new.words) for old, new in zip(documents, counted, strict=True)]


def _threads(context: Context) -> tuple[int, list[str]]:
    """How many requests to make at once, and what the user should know about that."""
    depth_first = context.options.crawl.order == "dfs"
    threads = context.options.engine.n or (1 if depth_first else DEFAULT_THREADS)
    notes = []
    if not context.trusted and threads > MAX_VISITOR_THREADS:
        threads = MAX_VISITOR_THREADS
        notes.append(f"The web app crawls on at most {threads} threads.")
    if sys.platform != "win32":
        import resource

        files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        most = max((files - 32 - 4 * usable_cores()) // FILES_PER_THREAD, 1)
        if files != resource.RLIM_INFINITY and threads > most:
            threads = most
            notes.append(
                f"The crawl ran on {plural(threads, 'thread')}, since the system allows only"
                f" {files:,} open files."
            )
    if depth_first and threads > 1:
        notes.append(
            f"On {threads} threads the order is only roughly depth-first, since several branches"
            " are followed at once. On one thread it is exact."
        )
    return threads, notes
