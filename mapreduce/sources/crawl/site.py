"""What the crawler needs from a source: an answer for each URL."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from mapreduce.sources.crawl.urls import Scope, root_of


class Wish(NamedTuple):
    """Which bodies the caller has a use for."""

    limit: int
    """The bytes to read at the most."""
    takes: Callable[[str, str], bool]
    """Whether to download, given the URL and the content type."""


class Response(NamedTuple):
    """What came of one request, in HTTP's terms whatever the source."""

    status: int
    """0 if there was no answer."""
    body: bytes | None = None
    """None if it was not wanted. It is longer than the limit if there was more."""
    content_type: str = ""
    location: str | None = None
    problem: str | None = None
    passing: bool = False
    """Whether the problem may be gone at the next try."""
    retry_after: float = 0
    links: list[str] | None = None
    """For a page that is only its links."""


class Site(ABC):
    """A source of pages. Several threads call `fetch` at once."""

    seed: str
    live = False
    """Whether requests cost someone else's server, and so are paced."""

    @abstractmethod
    def fetch(self, url: str, wish: Wish, stopped: threading.Event) -> Response:
        """Answer for one canonical URL, without following a redirect. End soon once stopped."""

    def scope(self, seed: str, kind: str) -> Scope:
        """The URLs to crawl, given where the seed's redirects have led."""
        return Scope.around(seed, kind)

    def robots_folders(self, url: str, seed_folder: str) -> list[str]:
        """The folders whose robots.txt have a say about a URL."""
        root = root_of(url)
        return [root, root + seed_folder.removeprefix(root_of(seed_folder))]

    def close(self) -> None:  # noqa: B027
        """Let go of connections and files."""
