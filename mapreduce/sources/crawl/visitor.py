"""The threads of a crawl: N that wait on the site, and a few that read what those fetched."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue

from mapreduce.context import Context
from mapreduce.documents import Document, Extent
from mapreduce.errors import CancelledError
from mapreduce.options import EngineOptions, Options, usable_cores
from mapreduce.progress import Progress
from mapreduce.settings import Settings
from mapreduce.sources.crawl.journal import Journal
from mapreduce.sources.crawl.reading import PageReader, is_readable
from mapreduce.sources.crawl.requester import Requester
from mapreduce.sources.crawl.robots import Bar, Robots
from mapreduce.sources.crawl.site import Response, Site, Wish
from mapreduce.sources.crawl.visit import Visit
from mapreduce.spool import Spool


class Visitor:
    """Takes URLs and gives back a Visit for each, in the order that they finish.

    Reading has threads of its own so that a long page does not keep a connection idle.
    """

    def __init__(
        self,
        site: Site,
        threads: int,
        began: float,
        options: Options,
        settings: Settings,
        spool: Spool,
    ) -> None:
        self.threads = threads
        self._site = site
        self._options = options
        self._progress = Progress()  # Its own, so that any stop rule can cancel the work in hand.
        self.requester = Requester(site, options.crawl.delay, began, self._progress.cancelled)
        self.journal = Journal(spool.kept_in, site.seed)
        self._robots = Robots(self.requester.get, self.requester.slow_down)
        self._reader = PageReader(Context(options, settings, spool, self._progress, trusted=False))
        self._wish = Wish(settings.max_page_size, is_readable)
        self._fetchers = ThreadPoolExecutor(threads, "fetch")
        self._readers = ThreadPoolExecutor(min(threads, usable_cores()), "read")
        self._finished: SimpleQueue[Future[Visit | None]] = SimpleQueue()

    def bar(self, url: str, seed_folder: str) -> Bar | None:
        return self._robots.bar(url, self._site.robots_folders(url, seed_folder))

    def start(self, url: str, seed_folder: str) -> None:
        self._fetchers.submit(self._fetch, url, seed_folder).add_done_callback(self._pass_on)

    def finished(self, wait: float) -> Iterator[Visit]:
        """The visits that have ended, waiting this long for the first."""
        with suppress(Empty):
            while True:
                visit = self._finished.get(timeout=wait).result()
                assert visit
                self.journal.record(visit)
                yield visit
                wait = 0

    def stop(self) -> None:
        """Drop the work in hand, also in mid-request, and wait for the threads to end."""
        self._progress.cancelled.set()
        self._fetchers.shutdown(cancel_futures=True)
        self._readers.shutdown(cancel_futures=True)

    def close(self) -> None:
        self.journal.close()

    def _pass_on(self, future: Future[Visit | None]) -> None:
        if future.cancelled() or isinstance(future.exception(), CancelledError):
            return
        if future.exception() or future.result():
            self._finished.put(future)

    def _fetch(self, url: str, seed_folder: str) -> Visit | None:
        """The visit, or None if a reader has taken it over."""
        if bar := self.bar(url, seed_folder):
            return Visit(url, "error" if bar.unreachable else "disallowed", bar.reason)
        if url in self.journal.earlier:
            return self.journal.earlier[url]
        response = self.requester.get(url, self._wish)
        if response.location:
            return Visit(url, "redirect", response.location)
        if response.problem:
            return Visit(url, "error", response.problem)
        self._readers.submit(self._read, url, response).add_done_callback(self._pass_on)
        return None

    def _read(self, url: str, response: Response) -> Visit | None:
        visit = self._reader.read(url, response)
        if visit.document and self._options.crawl.max_words:
            return visit._replace(document=self._counted(visit.document, self._progress))
        return visit

    def load_kernel(self) -> None:
        """Begin to load the counting kernel, in the time that the crawl spends waiting."""
        sample = Document("", text=Extent(b"It's a word.", 0, 12))
        threading.Thread(target=self._counted, args=(sample, Progress())).start()

    def _counted(self, document: Document, progress: Progress) -> Document:
        from mapreduce.counting.count import count

        alone = Options(self._options.words, engine=EngineOptions(n=1))
        [counted] = count([document], Context(alone, progress=progress)).documents
        return document._replace(words=counted.words)
