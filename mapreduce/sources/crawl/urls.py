"""One spelling for each URL, and which URLs belong to a crawl."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_letters, digits

from ada_url import URL

from mapreduce.printable import printable

MAX_URL_LENGTH = 4096
INVALID = "invalid:"
"""Stands before a link that is no URL, so that it can be reported like any other."""

_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
# Links that mean the same on every page of a folder. Menus repeat them on each.
_SAME_IN_FOLDER = re.compile(r"(https?://|[\w/.])[^:]{0,200}")
_ESCAPE = re.compile("%[0-9A-Fa-f]{2}")


def canonical(link: str, base: str | None = None) -> str:
    """Resolve a link as browsers do, and drop its fragment, user name and password."""
    try:
        parsed = URL(link.partition("#")[0], base)
    except ValueError:
        return INVALID + printable(without_password(link)[:200])
    url: str = parsed.href
    if "@" in url and (parsed.username or parsed.password):
        parsed.username = parsed.password = ""
        url = parsed.href
    if len(url) > MAX_URL_LENGTH:
        return f"{INVALID}{url[:200]}…"
    return _ESCAPE.sub(_respell, url) if "%" in url else url


def _respell(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if character in _UNRESERVED else escape[0].upper()


def without_password(text: str) -> str:
    """Text that would not parse as a URL, less anything that might be a password in it."""
    before, at, after = text.rpartition("@")
    scheme = re.match(r"\s*\w*:?//", before)
    return (scheme[0] if scheme else "") + after if at else text


def resolve_all(links: list[str], base: str) -> list[str]:
    """The canonical form of each of a page's links."""
    folder = folder_of(base)
    return [
        _remembered(link, folder) if _SAME_IN_FOLDER.fullmatch(link) else canonical(link, base)
        for link in links
    ]


_remembered = lru_cache(maxsize=1 << 15)(canonical)


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def folder_of(url: str) -> str:
    """A canonical URL up to the last slash of its path."""
    return url[: url.partition("?")[0].rfind("/") + 1]


def root_of(url: str) -> str:
    """A canonical web URL up to the first slash of its path."""
    return url[: url.find("/", len("https://")) + 1]


def other_scheme(url: str) -> str:
    """The same web URL under https if it has http, and the other way round."""
    return "http" + url[5:] if url.startswith("https") else "https" + url[4:]


@dataclass(frozen=True)
class Scope:
    """The URLs that a crawl may fetch: those that begin with a prefix or with one of its twins.

    A twin is the prefix under the other scheme. Sites link to themselves under both.
    """

    prefixes: tuple[str, ...]
    twins: tuple[str, ...] = ()

    @classmethod
    def around(cls, url: str, kind: str) -> "Scope":
        """The folder or the host of a web URL."""
        prefix = folder_of(url) if kind == "folder" else root_of(url)
        return cls((prefix,), (other_scheme(prefix),))

    def __contains__(self, url: str) -> bool:
        return url.startswith(self.prefixes) or url.startswith(self.twins)

    def spell(self, links: Iterable[str]) -> list[str]:
        """The distinct links, with those in scope under the scope's own scheme."""
        twins = self.twins
        return list(dict.fromkeys(other_scheme(u) if u.startswith(twins) else u for u in links))
