"""The headers on every answer, the API's Origin check, and the bound on the request rate."""

import math
import threading
import time
from collections import Counter

from flask import Flask, Response, abort, request
from flask.sessions import SecureCookieSessionInterface
from werkzeug.exceptions import TooManyRequests

from mapreduce.settings import Settings
from mapreduce.web.context import client, in_api

HEADERS = {
    # Plotly sets style attributes, and saves a chart by drawing it from a blob.
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self'; style-src 'self' 'unsafe-inline';"
        " img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; form-action 'self';"
        " frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",  # A job's address is all that it takes to read it.
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class RateLimit:
    """Counts each address's requests in this process, and forgets them every minute."""

    def __init__(self, per_minute: int) -> None:
        self._limit = per_minute
        self._seen: Counter[str] = Counter()
        self._reset = 0.0
        self._lock = threading.Lock()

    def check(self) -> None:
        now = time.monotonic()
        with self._lock:
            if now >= self._reset:
                self._seen.clear()
                self._reset = now + 60
            self._seen[client()] += 1
            if self._seen[client()] > self._limit:
                raise TooManyRequests(
                    f"Your address has made more than {self._limit:,} requests in a minute"
                    " (LEXMILL_MAX_REQUESTS_PER_MINUTE).",
                    retry_after=math.ceil(self._reset - now),
                )


class Sessions(SecureCookieSessionInterface):
    """Keeps the cookie to HTTPS where the visitor came that way."""

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def init_app(app: Flask, settings: Settings) -> None:
    app.session_interface = Sessions()
    app.before_request(RateLimit(settings.max_requests_per_minute).check)
    app.before_request(_refuse_foreign_origin)
    app.after_request(_add_headers)


def _refuse_foreign_origin() -> None:
    """The API has no CSRF token, so a page from elsewhere must not reach it through a browser."""
    # The scheme is left out, since a proxy may have ended the TLS.
    if in_api() and request.origin and request.origin.partition("://")[2] != request.host:
        abort(403, "The API does not answer pages from another origin.")


def _add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "private, no-cache")
    return response
