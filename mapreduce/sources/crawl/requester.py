"""Makes requests politely: spaced out, tried again after a pause, and each one on record."""

import threading
from time import perf_counter

from mapreduce.errors import CancelledError
from mapreduce.sources.crawl.report import Request
from mapreduce.sources.crawl.site import Response, Site, Wish

BACK_OFF_SECONDS = (0.5, 1.0)
"""The pause before each further try."""
LONGEST_WAIT_SECONDS = 120.0
"""The longest that a site can make us wait, unless the user's own delay is longer."""


class Requester:
    """Shared by all threads, so that a delay holds for the crawl and not for each thread."""

    def __init__(self, site: Site, delay: float, began: float, stopped: threading.Event) -> None:
        self._began = began
        self.requests: list[Request] = []
        self.delay = delay
        self._site = site
        self._stopped = stopped
        self._longest_wait = max(LONGEST_WAIT_SECONDS, delay)
        self._long_waits = 0
        self._last_start = self._paused_until = float("-inf")
        self._threads: dict[int, int] = {}
        self._turn = threading.Lock()

    @property
    def seconds(self) -> float:
        """The time since the crawl began."""
        return perf_counter() - self._began

    @property
    def unwelcome(self) -> bool:
        """Whether the site wants longer waits than we make. One page may be down on its own."""
        return self.delay > self._longest_wait or self._long_waits > 1

    def slow_down(self, delay: float) -> None:
        if self._site.live:
            self.delay = max(self.delay, delay)

    def get(self, url: str, wish: Wish) -> Response:
        """The last answer to up to three tries. Raises CancelledError once the crawl stops."""
        for back_off in BACK_OFF_SECONDS:
            response = self._try(url, wish)
            if not response.passing:
                return response
            if response.retry_after > self._longest_wait:
                self._long_waits += 1
                return response._replace(
                    problem=f"{response.problem}, and it asked to wait {response.retry_after:,} s"
                )
            self._stopped.wait(back_off)
        return self._try(url, wish)

    def _try(self, url: str, wish: Wish) -> Response:
        with self._turn:
            while (wait := self._next_turn() - perf_counter()) > 0 and not self._stopped.is_set():
                self._stopped.wait(min(wait, self._longest_wait))
            if self._stopped.is_set() or self.unwelcome:
                raise CancelledError
            start = self._last_start = perf_counter()
            thread = self._threads.setdefault(threading.get_ident(), len(self._threads) + 1)
        response = Response(0)
        try:
            response = self._site.fetch(url, wish, self._stopped)
        finally:
            end = perf_counter()
            times = round(start - self._began, 6), round(end - self._began, 6)
            self.requests.append(Request(url, thread, *times, response.status))
        if response.passing and response.retry_after <= self._longest_wait:
            self._paused_until = max(self._paused_until, end + response.retry_after)
        return response

    def _next_turn(self) -> float:
        return max(self._last_start + self.delay, self._paused_until)
