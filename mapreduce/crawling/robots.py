"""What a site's robots.txt files allow, as RFC 9309 has it."""

import re
import threading
from collections.abc import Callable
from typing import NamedTuple

from protego import Protego

from mapreduce.crawling.site import NO_CONNECTION, Accept, Response
from mapreduce.crawling.urls import canonical, is_web
from mapreduce.settings import KIB

AGENT = "lexmill"
MAX_REDIRECTS = 10
_ACCEPT = Accept(512 * KIB, lambda url, response: True)
_AGENT_LINE = re.compile(r"^[ \t]*user[- ]?agent[ \t]*[: \t][ \t]*([^#\n]*)", re.I | re.M)


class Bar(NamedTuple):
    """Why a URL may not be fetched."""

    reason: str
    unreachable: bool = False
    """Whether the host gave no answer. That is reported as an error, not as a ban."""


def parse(data: bytes, agent: str = AGENT) -> Protego:
    """Read a robots.txt. Of one that was cut off, the last line may have lost its meaning."""
    if len(data) > _ACCEPT.limit:
        data = data[: _ACCEPT.limit].rpartition(b"\n")[0]

    # Protego takes a group for "lex" as ours, and none for "Lexmill/1.0". So it is told which is.
    def whose(line: re.Match[str]) -> str:
        name = re.split(r"[^\w-]", line[1].lower())[0]
        is_anybody = line[1].split()[:1] == ["*"]
        return "User-agent: " + (agent if name == agent.lower() else "*" if is_anybody else "?")

    text = "\n".join(data.decode("utf-8-sig", "replace").splitlines())
    return Protego.parse(_AGENT_LINE.sub(whose, text))


class Robots:
    """Fetches each folder's robots.txt once, when it is first needed."""

    def __init__(
        self, get: Callable[[str, Accept], Response], slow_down: Callable[[str, float], None]
    ) -> None:
        self._get = get
        self._slow_down = slow_down
        self._files: dict[str, Protego | Bar | None] = {}
        self._locks: dict[str, threading.Lock] = {}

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

    def known(self, folders: list[str]) -> list[str]:
        """The folders whose robots.txt has been fetched already."""
        return [folder for folder in folders if folder in self._files]

    def sitemaps(self, folders: list[str]) -> list[str]:
        """The sitemaps that the files fetched so far name."""
        return [
            canonical(sitemap, folder)
            for folder in folders
            if isinstance(rules := self._files.get(folder), Protego)
            for sitemap in rules.sitemaps
        ]

    def _rules(self, folder: str) -> Protego | Bar | None:
        if folder not in self._files:
            with self._locks.setdefault(folder, threading.Lock()):
                if folder not in self._files:
                    self._files[folder] = self._load(folder + "robots.txt")
        return self._files[folder]

    def _load(self, url: str) -> Protego | Bar | None:
        response = self._get(url, _ACCEPT)
        for _ in range(MAX_REDIRECTS):
            if response.location and is_web(response.location):
                response = self._get(response.location, _ACCEPT)
        if response.status == 0:
            where = "" if response.problem == NO_CONNECTION else f" (while fetching {url})"
            return Bar(f"{response.problem}{where}", unreachable=True)
        if response.status >= 500:
            return Bar(f"barred, because {url} answered {response.problem}")
        if response.body is None:
            return None
        rules = parse(response.body)
        self._slow_down(url, rules.crawl_delay(AGENT) or 0)
        return rules
