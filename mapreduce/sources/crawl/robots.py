"""What a site's robots.txt files allow, as RFC 9309 has it."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from protego import Protego

from mapreduce.settings import KIB
from mapreduce.sources.crawl.site import Response, Wish
from mapreduce.sources.crawl.urls import is_web

AGENT = "lexmill"
MAX_REDIRECTS = 10
_WISH = Wish(512 * KIB, lambda url, content_type: True)


class Bar(NamedTuple):
    """Why a URL may not be fetched."""

    reason: str
    unreachable: bool = False
    """Whether the host gave no answer at all, which is a failure rather than its wish."""


def parse(data: bytes) -> Protego:
    """Read a robots.txt. Of one that was cut off, the last line may have lost its meaning."""
    if len(data) > _WISH.limit:
        data = data[: _WISH.limit].rpartition(b"\n")[0]
    return Protego.parse(data.decode("utf-8-sig", "replace"))


class Robots:
    """Fetches each folder's robots.txt once, when it is first needed."""

    def __init__(
        self, get: Callable[[str, Wish], Response], slow_down: Callable[[float], None]
    ) -> None:
        self._get = get
        self._slow_down = slow_down
        self._files: dict[str, Protego | Bar | None] = {}
        self._lock = threading.Lock()

    def bar(self, url: str, folders: list[str]) -> Bar | None:
        """Why the files in these folders bar a URL, or None if they all allow it."""
        for folder in dict.fromkeys(folders):
            rules = self._rules(folder)
            if isinstance(rules, Bar):
                return rules
            # Authors of a file in a folder write its paths from there, or from the host's root.
            readings = [url, url[len(folder) - 1 :]] if url.startswith(folder) else [url]
            if rules and not all(rules.can_fetch(reading, AGENT) for reading in readings):
                return Bar(f"barred by {folder}robots.txt")
        return None

    def _rules(self, folder: str) -> Protego | Bar | None:
        if folder not in self._files:
            with self._lock:
                if folder not in self._files:
                    self._files[folder] = self._load(folder + "robots.txt")
        return self._files[folder]

    def _load(self, url: str) -> Protego | Bar | None:
        response = self._get(url, _WISH)
        for _ in range(MAX_REDIRECTS):
            if response.location and is_web(response.location):
                response = self._get(response.location, _WISH)
        if response.status == 0:
            return Bar(f"{response.problem} (while fetching {url})", unreachable=True)
        if response.status >= 500:
            return Bar(f"barred, because {url} answered {response.problem}")
        if response.body is None:
            return None
        rules = parse(response.body)
        self._slow_down(rules.crawl_delay(AGENT) or 0)
        return rules
