"""Where a crawl starts, and what it needs from a source: an answer for each URL."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mapreduce.documents import Upload
from mapreduce.spool import Spool

NO_CONNECTION = "could not connect, as no server answers at that host and port"


@dataclass(frozen=True)
class Seed:
    """A URL, a bare host, a sitemap's URL, a saved site (folder or zip) or a JSON graph.

    A visitor's `str` is always an address. A local user's is a path if that path exists.
    """

    source: str | Path | Upload


def is_url(text: str) -> bool:
    """Whether a source is written as a URL. Any scheme will do, so that ftp gets its refusal."""
    return re.match(r"\s*[A-Za-z][A-Za-z0-9+.-]+://", text) is not None


class Response(NamedTuple):
    """What came of one request, in HTTP's terms whatever the source."""

    status: int
    """0 if there was no answer."""
    body: bytes | None = None
    """None if it was not wanted. It is longer than the limit if there was more."""
    path: str | None = None
    """The file that holds all of a body that was too long for memory."""
    content_type: str = ""
    file_name: str = ""
    """What the server calls a download."""
    location: str | None = None
    problem: str | None = None
    transient: bool = False
    """Whether the problem may be gone at the next try."""
    retry_after: float = 0
    sets_cookie: bool = False
    nofollow: bool = False
    refresh: str | None = None
    links: list[str] | None = None
    """For a page that is only its links."""


class Accept(NamedTuple):
    """Which bodies the caller has a use for."""

    limit: int
    """The bytes to read at the most."""
    takes: Callable[[str, Response], bool]
    """Whether to download, given the URL and the response as far as it has come."""
    spool: Spool | None = None
    """Where a file that is no web page goes on once it is past the limit, if it may."""
    spool_limit: int = 0


class Site(ABC):
    """A source of pages. Several threads call `fetch` at once."""

    seeds: Sequence[str]
    listed: Sequence[str] = ()
    """Addresses to read without following their links."""
    live = False
    """Whether requests cost someone else's server, and so are paced."""

    @abstractmethod
    def fetch(self, url: str, accept: Accept, stopped: threading.Event) -> Response:
        """Answer for one canonical URL, without following a redirect. End soon once stopped."""

    @abstractmethod
    def prefixes(self, seed: str, scope: str) -> list[str]:
        """How the URLs in a seed's scope begin, given where its redirects have led."""

    def robots_folders(self, url: str, seed_folders: Sequence[str]) -> list[str]:
        """The folders whose robots.txt have a say about a URL."""
        return []

    def page_of(self, url: str) -> str:
        """The URL less whatever makes no difference to the page that it gives."""
        return url

    def close(self) -> None:  # noqa: B027
        """Let go of connections and files."""
