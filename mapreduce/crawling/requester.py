"""Makes requests politely: spaced out, tried again after a pause, and each one on record."""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from time import perf_counter

from mapreduce.crawling.report import Fetch
from mapreduce.crawling.site import Accept, Response, Site
from mapreduce.crawling.urls import host_of
from mapreduce.errors import CancelledError

BACK_OFF_SECONDS = (0.5, 1.0)
"""The pause before each further try."""
LONGEST_WAIT_SECONDS = 120.0
"""The longest that a site can make us wait, unless the user's own delay is longer."""


@dataclass
class Pace:
    """When the next request may start. Threads queue for it at the lock."""

    delay: float = 0
    last_start: float = -math.inf
    paused_until: float = -math.inf
    retry_after: float = 0
    """The longest pause that was asked for."""
    long_waits: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def seconds_left(self) -> float:
        return max(self.last_start + self.delay, self.paused_until) - perf_counter()


class Requester:
    """Shared by all threads. The user's delay holds for the crawl, and a site's for its host."""

    def __init__(self, site: Site, delay: float, began: float, stopped: threading.Event) -> None:
        self.requests: list[Fetch] = []
        self._site = site
        self._began = began
        self._stopped = stopped
        self._longest_wait = max(LONGEST_WAIT_SECONDS, delay)
        self._crawl = Pace(delay)
        self._hosts: dict[str, Pace] = {}
        self._slowed: dict[str, Pace] = {}
        self._has_one_host = len(set(map(host_of, [*site.seeds, *site.listed]))) == 1
        self._threads: dict[int, int] = {}

    @property
    def seconds(self) -> float:
        """The time since the crawl began."""
        return perf_counter() - self._began

    @property
    def unwelcome(self) -> bool:
        """Whether the crawl's only site wants longer waits than we make."""
        return self._has_one_host and any(map(self._is_too_slow, list(self._slowed.values())))

    def slow_down(self, url: str, delay: float) -> None:
        if self._site.live and delay:
            pace = self._slowed[host_of(url)] = self._pace_of(url)
            pace.delay = max(pace.delay, delay)

    def status(self) -> str:
        """Why the crawl is slow just now, if it is."""
        paces = [self._crawl, *self._slowed.values()]
        if (left := max(pace.paused_until for pace in paces) - perf_counter()) > 0:
            return f"the site asked for a pause, with {math.ceil(left):,} s to go"
        delay = max(pace.delay for pace in paces)
        return f"one request every {delay:g} s" if delay else ""

    def notes(self) -> Iterator[str]:
        """The waits that sites asked for."""
        for host, pace in self._slowed.items():
            if pace.delay > self._crawl.delay:
                yield f"The robots.txt of {host} asks for {pace.delay:,g} s between requests."
            if pace.retry_after:
                yield f"{host} asked for a wait of {pace.retry_after:,.0f} s (Retry-After)."

    def get(self, url: str, accept: Accept) -> Response:
        """The last answer to up to three tries. Raises CancelledError once the crawl stops."""
        for back_off in BACK_OFF_SECONDS:
            response = self._try(url, accept)
            if not response.transient:
                return response
            if response.retry_after > self._longest_wait:
                self._pace_of(url).long_waits += 1
                asked = f"it asked to wait {response.retry_after:,.0f} s"
                return response._replace(problem=f"{response.problem}, and {asked}")
            self._stopped.wait(back_off)
        return self._try(url, accept)

    def _try(self, url: str, accept: Accept) -> Response:
        host = self._pace_of(url)
        with host.lock:
            self._wait(host, lambda: self._is_too_slow(host))
            with self._crawl.lock:
                self._wait(self._crawl, lambda: self._is_too_slow(host))
                if self._stopped.is_set() or self.unwelcome:
                    raise CancelledError
                if self._is_too_slow(host):
                    return Response(0, problem="not asked for: its host wants too long a wait")
                start = host.last_start = self._crawl.last_start = perf_counter()
                thread = self._threads.setdefault(threading.get_ident(), len(self._threads) + 1)
        response = Response(0)
        try:
            response = self._site.fetch(url, accept, self._stopped)
        finally:
            end = perf_counter()
            times = round(start - self._began, 6), round(end - self._began, 6)
            self.requests.append(Fetch(url, thread, *times, response.status))
        if response.transient and response.retry_after:
            self._slowed[host_of(url)] = host
            host.retry_after = max(host.retry_after, response.retry_after)
            if response.retry_after <= self._longest_wait:
                host.paused_until = max(host.paused_until, end + response.retry_after)
        return response

    def _wait(self, pace: Pace, gives_up: Callable[[], bool]) -> None:
        while (left := pace.seconds_left()) > 0 and not gives_up():
            if self._stopped.wait(left):
                return

    def _pace_of(self, url: str) -> Pace:
        host = host_of(url) if self._site.live else ""
        return self._hosts.get(host) or self._hosts.setdefault(host, Pace())

    def _is_too_slow(self, host: Pace) -> bool:
        # One page may be down on its own.
        return host.delay > self._longest_wait or host.long_waits > 1
