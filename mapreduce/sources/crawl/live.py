"""A site on the network, fetched with libcurl."""

import socket
import threading
from http import HTTPStatus
from typing import Any

import pycurl

from mapreduce import __version__
from mapreduce.errors import CancelledError
from mapreduce.settings import KIB, Settings
from mapreduce.sources.crawl.guard import Guard
from mapreduce.sources.crawl.robots import AGENT
from mapreduce.sources.crawl.site import Response, Site, Wish
from mapreduce.sources.crawl.urls import canonical, other_scheme, root_of

USER_AGENT = f"{AGENT}/{__version__} (a crawler that counts words)"
HANDSHAKE_SECONDS = 3.0
REDIRECTS = (301, 302, 303, 307, 308)
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_PHRASES = {status.value: status.phrase for status in HTTPStatus} | {
    401: "Unauthorized (a password in the seed URL is sent only by the command line and Python)"
}
PASSING_ERRORS = (
    pycurl.E_COULDNT_CONNECT,
    pycurl.E_GOT_NOTHING,
    pycurl.E_PARTIAL_FILE,
    pycurl.E_RECV_ERROR,
    pycurl.E_SEND_ERROR,
    pycurl.E_HTTP2,
)


class LiveSite(Site):
    """Gives each thread a connection of its own, and the password only to the seed's host."""

    live = True

    def __init__(self, seed: str, login: bytes | None, guard: Guard, settings: Settings) -> None:
        self.seed = seed
        self._login = login
        self._guard = guard
        self._seconds = settings.request_seconds
        self._clients: dict[int, Client] = {}

    def prefer_https(self, seconds: float) -> None:
        """Move a seed that was typed without a scheme to https, if its host speaks that."""
        client = Client(self._guard, min(seconds, HANDSHAKE_SECONDS))
        if client.connects(secure := canonical(other_scheme(self.seed))):
            self.seed = secure
        client.close()

    def fetch(self, url: str, wish: Wish, stopped: threading.Event) -> Response:
        if (thread := threading.get_ident()) not in self._clients:
            self._clients[thread] = Client(self._guard, self._seconds)
        home = root_of(self.seed)
        at_home = url.startswith((home, home.replace("http:", "https:", 1)))
        return self._clients[thread].get(url, self._login if at_home else None, wish, stopped)

    def close(self) -> None:
        for client in self._clients.values():
            client.close()


class Client:
    """One thread's libcurl handle, which keeps its connections open between requests."""

    def __init__(self, guard: Guard, seconds: float) -> None:
        self._guard = guard
        self._seconds = seconds
        self._refusal: str | None = None
        self._trusts_authorities = False
        self._multi = pycurl.CurlMulti()
        self._curl = pycurl.Curl()
        for option, value in {
            pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
            # Through a proxy, the guard would see the proxy's address and not the site's.
            pycurl.PROXY: "",
            pycurl.OPENSOCKETFUNCTION: self._open_socket,
            pycurl.TIMEOUT_MS: max(1, int(seconds * 1000)),
            pycurl.NOSIGNAL: True,
            pycurl.USERAGENT: USER_AGENT,
            pycurl.ACCEPT_ENCODING: "",
            pycurl.BUFFERSIZE: 256 * KIB,
            pycurl.SSL_OPTIONS: pycurl.SSLOPT_NATIVE_CA,
        }.items():
            self._curl.setopt(option, value)

    def connects(self, url: str) -> bool:
        """Whether a connection can be made, with a certificate that we trust. Sends no request."""
        self._aim(url)
        self._curl.setopt(pycurl.CONNECT_ONLY, True)
        try:
            self._curl.perform()
        except pycurl.error:
            return False
        return True

    def get(self, url: str, login: bytes | None, wish: Wish, stopped: threading.Event) -> Response:
        curl, multi = self._curl, self._multi
        body = bytearray()

        def receive(data: bytes) -> int | None:
            body.extend(data)
            return 0 if len(body) > wish.limit else None

        def unwanted() -> bool:
            status = curl.getinfo(pycurl.RESPONSE_CODE)
            wanted = 200 <= status < 300 and wish.takes(url, self._text(pycurl.CONTENT_TYPE))
            return not wanted and status not in REDIRECTS

        self._aim(url)
        curl.setopt(pycurl.USERPWD, login)
        curl.setopt(pycurl.WRITEFUNCTION, receive)
        # The multi interface hands control back while it waits, so a request can end at any time.
        multi.add_handle(curl)
        try:
            while multi.perform()[1] and not (body and unwanted()):
                if stopped.is_set():
                    raise CancelledError
                if multi.select(0.025) <= 0:
                    stopped.wait(0.001)  # With no socket yet to wait on, select returns at once.
            failures = multi.info_read()[2]
            if failures and len(body) <= wish.limit:
                return self._failure(*failures[0][1:])
            return self._response(None if unwanted() else bytes(body))
        finally:
            multi.remove_handle(curl)
            body.clear()

    def close(self) -> None:
        self._curl.close()
        self._multi.close()

    def _aim(self, url: str) -> None:
        self._refusal = None
        self._curl.setopt(pycurl.URL, url)
        if url.startswith("https:") and not self._trusts_authorities:
            import ssl

            # Python's store, which SSL_CERT_FILE can name. Without one, libcurl has the system's.
            if authorities := ssl.get_default_verify_paths().cafile:
                self._curl.setopt(pycurl.CAINFO, authorities)
            self._trusts_authorities = True

    def _open_socket(self, purpose: int, address: Any) -> Any:
        if refusal := self._guard.refusal(address.addr[0]):
            self._refusal = refusal
            return pycurl.SOCKET_BAD
        return socket.socket(address.family, address.socktype, address.protocol)

    def _text(self, what: int) -> str:
        text: bytes = self._curl.getinfo_raw(what) or b""
        return text.decode(errors="replace")

    def _failure(self, code: int, message: str) -> Response:
        if self._refusal and code == pycurl.E_COULDNT_CONNECT:
            return Response(0, problem=self._refusal)
        if code == pycurl.E_OPERATION_TIMEDOUT:
            message = f"timed out after {self._seconds:g} s (LEXMILL_REQUEST_SECONDS)"
        return Response(0, problem=message, passing=code in PASSING_ERRORS)

    def _response(self, body: bytes | None) -> Response:
        status = self._curl.getinfo(pycurl.RESPONSE_CODE)
        if 200 <= status < 300:
            return Response(status, body, self._text(pycurl.CONTENT_TYPE))
        if status in REDIRECTS and (location := self._text(pycurl.REDIRECT_URL)):
            return Response(status, location=canonical(location))
        return Response(
            status,
            problem=f"HTTP {status} {_PHRASES.get(status, '')}".strip(),
            passing=status in PASSING_STATUSES,
            retry_after=self._curl.getinfo(pycurl.RETRY_AFTER),
        )
