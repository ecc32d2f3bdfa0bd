"""The cookies that a crawl keeps. Python's jar is slow to load, so it waits for the first."""

import re
import threading
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

MAX_COOKIES = 3000
"""As many as RFC 6265 asks a browser to keep."""
# RFC 6265 ignores any other attribute, where Python's jar may refuse the whole cookie.
_COOKIE_ATTRIBUTE = re.compile(
    r"\s*(?:max-age\s*=\s*-?[0-9]+|(?:domain|expires|path)\s*=\s*\S.*|secure\b.*)\s*", re.I
)


class Cookies:
    """One crawl's cookies, in memory. libcurl cannot share its own between threads."""

    def __init__(self) -> None:
        self._jar: CookieJar | None = None
        self._lock = threading.Lock()

    def header_for(self, url: str) -> bytes | None:
        if self._jar is None:
            return None
        from urllib.request import Request

        with self._lock:
            self._jar.add_cookie_header(request := Request(url))
        return request.get_header("Cookie", "").encode("latin-1") or None

    def keep(self, url: str, set_cookies: list[str]) -> None:
        from email.message import Message
        from http.cookiejar import CookieJar, DefaultCookiePolicy
        from urllib.request import Request

        headers = Message()
        for line in set_cookies:
            pair, *attributes = line.split(";")
            known = filter(_COOKIE_ATTRIBUTE.fullmatch, attributes)
            headers["Set-Cookie"] = ";".join([pair, *known])
        response: Any = SimpleNamespace(info=lambda: headers)
        with self._lock:
            if self._jar is None:
                # A cookie that names no domain goes back to its own host alone.
                strict = DefaultCookiePolicy.DomainStrictNonDomain
                self._jar = CookieJar(DefaultCookiePolicy(strict_ns_domain=strict))
            if len(self._jar) < MAX_COOKIES:
                self._jar.extract_cookies(response, Request(url))
