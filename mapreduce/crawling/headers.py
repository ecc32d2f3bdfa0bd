"""The response headers that a crawl heeds, and the cookies that it keeps."""

import re
import threading
import time
from collections.abc import Iterable
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPResponse
from http.cookiejar import CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import cast
from urllib.request import Request

from mapreduce.crawling.robots import AGENT

MAX_COOKIES = 3000
"""As many as RFC 6265 asks a browser to keep."""

_HEEDED = re.compile(
    r"\n(content-disposition|content-encoding|refresh|retry-after|set-cookie|x-robots-tag):(.*)",
    re.I,
)
_ENCODINGS = ("", "identity", "gzip", "x-gzip", "deflate", "br", "zstd")
_REFRESH = re.compile(r"""\s*[\d.]+\s*(?:[;,]\s*(?:url\s*=\s*)?["']?([^"']*)|$)""", re.I)
_FILE_NAME = re.compile(r"""filename\*?\s*=\s*"?([^";]+)""", re.I)
_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
# RFC 6265 ignores any other attribute, where Python's jar may refuse the whole cookie.
_COOKIE_ATTRIBUTE = re.compile(
    r"\s*(?:max-age\s*=\s*-?[0-9]+|(?:domain|expires|path)\s*=\s*\S.*|secure\b.*)\s*", re.I
)


class Headers(dict[str, list[str]]):
    """Each heeded header's values, under its name in lower case."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        for name, value in _HEEDED.findall(b"".join(lines).decode("latin-1")):
            self.setdefault(name.lower(), []).append(value.strip())

    def __missing__(self, name: str) -> list[str]:
        return []

    @property
    def has_unknown_encoding(self) -> bool:
        names = ",".join(self["content-encoding"]).lower().split(",")
        return any(name.strip() not in _ENCODINGS for name in names)

    @property
    def file_name(self) -> str:
        found = _FILE_NAME.search(";".join(self["content-disposition"]))
        return found[1] if found else ""

    @property
    def refresh(self) -> str | None:
        """Where a Refresh leads. It is empty if that is the page itself."""
        found = _REFRESH.match("".join(self["refresh"][:1]))
        return (found[1] or "").encode("latin-1").decode(errors="replace") if found else None

    @property
    def nofollow(self) -> bool:
        """Whether an X-Robots-Tag asks that of us. After "otherbot:", it asks it of another."""
        for value in self["x-robots-tag"]:
            agent = AGENT
            for rule in value.lower().split(","):
                name, colon, rest = (part.strip() for part in rule.partition(":"))
                if colon and name in _RULES_WITH_VALUES:
                    continue
                if colon and " " not in name:
                    agent = name
                asked = (rest if colon else name).split()
                if agent in (AGENT, "*") and ("nofollow" in asked or "none" in asked):
                    return True
        return False

    @property
    def retry_after(self) -> float:
        """The seconds to wait. libcurl reads this too, but caps it at six hours."""
        value = "".join(self["retry-after"][:1])
        if not value or value.isdecimal():
            return float(value or 0)
        try:
            return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
        except (ValueError, OverflowError):
            return 0


class Cookies:
    """One crawl's cookies, in memory. libcurl cannot share its own between threads."""

    def __init__(self) -> None:
        # A cookie that names no domain goes back to its own host alone.
        policy = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
        self._jar = CookieJar(policy)
        self._lock = threading.Lock()

    def header_for(self, url: str) -> bytes | None:
        with self._lock:
            self._jar.add_cookie_header(request := Request(url))
        return request.get_header("Cookie", "").encode("latin-1") or None

    def keep(self, url: str, set_cookies: list[str]) -> None:
        headers = Message()
        for line in set_cookies:
            pair, *attributes = line.split(";")
            known = filter(_COOKIE_ATTRIBUTE.fullmatch, attributes)
            headers["Set-Cookie"] = ";".join([pair, *known])
        response = cast(HTTPResponse, SimpleNamespace(info=lambda: headers))
        with self._lock:
            if len(self._jar) < MAX_COOKIES:
                self._jar.extract_cookies(response, Request(url))
