"""A site on the network, fetched with libcurl."""

import math
import os
import socket
import ssl
import threading
from collections.abc import Sequence
from contextlib import closing
from http import HTTPStatus
from typing import BinaryIO, Protocol

import pycurl

from mapreduce.crawling.cookies import Cookies
from mapreduce.crawling.guard import Guard
from mapreduce.crawling.headers import Headers
from mapreduce.crawling.robots import AGENT
from mapreduce.crawling.site import NO_CONNECTION, Accept, Response, Site
from mapreduce.crawling.urls import (
    canonical,
    folder_of,
    host_of,
    is_web,
    other_scheme,
    root_of,
    without_tracking,
)
from mapreduce.errors import CancelledError
from mapreduce.settings import KIB, Settings, format_size
from mapreduce.version import __version__

USER_AGENT = f"{AGENT}/{__version__} (a crawler that counts words)"
HANDSHAKE_SECONDS = 3.0
REDIRECTS = (301, 302, 303, 307, 308)
TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_PHRASES = {status.value: status.phrase for status in HTTPStatus} | {
    401: "Unauthorized (a password in the seed URL is sent only by the command line and Python)"
}
TRANSIENT_ERRORS = (
    pycurl.E_GOT_NOTHING,
    pycurl.E_PARTIAL_FILE,
    pycurl.E_RECV_ERROR,
    pycurl.E_SEND_ERROR,
    pycurl.E_HTTP2,
)


class SocketAddress(Protocol):
    """What libcurl is about to connect to."""

    family: int
    socktype: int
    protocol: int
    addr: tuple[str, int]


class LiveSite(Site):
    """Gives each thread a connection of its own, and a password only to its seed's host."""

    live = True

    def __init__(self, logins: dict[str, bytes], guard: Guard, settings: Settings) -> None:
        secure = {root.replace("http:", "https:", 1): login for root, login in logins.items()}
        self._logins = secure | logins
        self._guard = guard
        self._seconds = settings.request_seconds
        self._cookies = Cookies()
        self._clients: dict[int, Client] = {}
        self._speaks_https: dict[str, bool] = {}

    def prefer_https(self, url: str, seconds: float) -> str:
        """Move an address that was typed without a scheme to https, if its host speaks that."""
        secure = canonical(other_scheme(url))
        if (host := host_of(url)) not in self._speaks_https:
            with closing(Client(self._guard, min(seconds, HANDSHAKE_SECONDS))) as client:
                self._speaks_https[host] = client.connects(secure)
        return secure if self._speaks_https[host] else url

    def fetch(self, url: str, accept: Accept, stopped: threading.Event) -> Response:
        if (thread := threading.get_ident()) not in self._clients:
            self._clients[thread] = Client(self._guard, self._seconds)
        login = self._logins.get(root_of(url))
        return self._clients[thread].get(url, login, self._cookies, accept, stopped)

    def prefixes(self, seed: str, scope: str) -> list[str]:
        return [folder_of(seed) if scope == "folder" else root_of(seed)]

    def robots_folders(self, url: str, seed_folders: Sequence[str]) -> list[str]:
        root, host = root_of(url), host_of(url)
        on_host = (folder for folder in seed_folders if host_of(folder) == host)
        return [root, *(root + folder.removeprefix(root_of(folder)) for folder in on_host)]

    def page_of(self, url: str) -> str:
        return without_tracking(url) if is_web(url) else url

    def close(self) -> None:
        for client in self._clients.values():
            client.close()


class Client:
    """One thread's libcurl handle, which keeps its connections open between requests."""

    def __init__(self, guard: Guard, seconds: float) -> None:
        self._guard = guard
        self._seconds = seconds
        self._refusal: str | None = None
        self._host = ""
        self._header_lines: list[bytes] = []
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, 1)  # A list of addresses may have many hosts.
        self._curl = pycurl.Curl()
        for option, value in {
            pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
            # Through a proxy, the guard would see the proxy's address and not the site's.
            pycurl.PROXY: "",
            pycurl.OPENSOCKETFUNCTION: self._open_socket,
            pycurl.HEADERFUNCTION: self._header_lines.append,
            pycurl.TIMEOUT_MS: max(1, int(seconds * 1000)),
            pycurl.LOW_SPEED_LIMIT: 1,
            pycurl.LOW_SPEED_TIME: math.ceil(seconds),
            pycurl.NOSIGNAL: True,
            pycurl.USERAGENT: USER_AGENT,
            pycurl.ACCEPT_ENCODING: "",
            pycurl.BUFFERSIZE: 256 * KIB,
            pycurl.SSL_OPTIONS: pycurl.SSLOPT_NATIVE_CA,
        }.items():
            self._curl.setopt(option, value)
        # Python's store, which SSL_CERT_FILE can name. Without one, libcurl has the system's.
        if authorities := ssl.get_default_verify_paths().cafile:
            self._curl.setopt(pycurl.CAINFO, authorities)

    def connects(self, url: str) -> bool:
        """Whether a connection can be made, with a certificate that we trust. Sends no request."""
        self._aim(url)
        self._curl.setopt(pycurl.CONNECT_ONLY, True)
        try:
            self._curl.perform()
        except pycurl.error:
            return False
        return True

    def get(
        self,
        url: str,
        login: bytes | None,
        cookies: Cookies,
        accept: Accept,
        stopped: threading.Event,
    ) -> Response:
        self._aim(url)
        self._curl.setopt(pycurl.USERPWD, login)
        self._curl.setopt(pycurl.COOKIE, cookies.header_for(url))
        response = self._transfer(url, accept, stopped)
        if response.status == 0 and Headers(self._header_lines).has_unknown_encoding:
            # Such as "UTF-8" or "none". libcurl gives up on it, where browsers take the body as is.
            self._curl.setopt(pycurl.ACCEPT_ENCODING, None)
            response = self._transfer(url, accept, stopped)
            self._curl.setopt(pycurl.ACCEPT_ENCODING, "")
        if response.sets_cookie:
            cookies.keep(url, Headers(self._header_lines)["set-cookie"])
        return response

    def _transfer(self, url: str, accept: Accept, stopped: threading.Event) -> Response:
        curl, multi, body = self._curl, self._multi, Body(accept)
        head: Response | None = None

        def is_wanted(head: Response) -> bool:
            so_far = head._replace(body=bytes(body.start[:4096]))
            return 200 <= head.status < 300 and accept.takes(url, so_far)

        def is_file(head: Response) -> bool:
            return bool(accept.spool and not head.location and "html" not in head.content_type)

        self._header_lines.clear()
        curl.setopt(pycurl.WRITEFUNCTION, body.write)
        curl.setopt(pycurl.TIMEOUT_MS, max(1, int(self._seconds * 1000)))
        # The multi interface hands control back while it waits, so a request can end at any time.
        multi.add_handle(curl)
        try:
            while multi.perform()[1]:
                if body.size and not head:
                    head = self._head()
                    if not is_wanted(head) and not head.location:
                        return head
                    if is_file(head):
                        curl.setopt(pycurl.TIMEOUT_MS, 0)  # It ends only if it stalls.
                if head and body.size > accept.limit and not is_file(head):
                    break
                if stopped.is_set():
                    raise CancelledError
                if multi.select(0.025) <= 0:
                    stopped.wait(0.001)  # With no socket yet to wait on, select returns at once.
            body.check()
            if (failures := multi.info_read()[2]) and not body.is_too_large:
                return self._failure(*failures[0][1:])
            head = head or self._head()
            return body.after(head, is_file(head)) if is_wanted(head) else head
        finally:
            multi.remove_handle(curl)
            body.close()

    def close(self) -> None:
        self._curl.close()
        self._multi.close()

    def _aim(self, url: str) -> None:
        self._refusal, self._host = None, host_of(url)
        self._curl.setopt(pycurl.URL, url)

    def _open_socket(self, purpose: int, address: SocketAddress) -> socket.socket | int:
        if refusal := self._guard.refusal(address.addr[0], self._host):
            self._refusal = refusal
            return int(pycurl.SOCKET_BAD)
        try:
            return socket.socket(address.family, address.socktype, address.protocol)
        except OSError:  # No descriptor is free, or there is no IPv6. libcurl reports the failure.
            return int(pycurl.SOCKET_BAD)

    def _text(self, what: int) -> str:
        text: bytes = self._curl.getinfo_raw(what) or b""
        return text.decode(errors="replace")

    def _failure(self, code: int, message: str) -> Response:
        if code == pycurl.E_COULDNT_CONNECT:
            return Response(0, problem=self._refusal or NO_CONNECTION, transient=not self._refusal)
        if code == pycurl.E_OPERATION_TIMEDOUT:
            message = f"timed out after {self._seconds:g} s (LEXMILL_REQUEST_SECONDS)"
        return Response(0, problem=message, transient=code in TRANSIENT_ERRORS)

    def _head(self) -> Response:
        """The response without its body."""
        status, headers = self._curl.getinfo(pycurl.RESPONSE_CODE), Headers(self._header_lines)
        response = Response(status, sets_cookie=bool(headers["set-cookie"]))
        if 200 <= status < 300:
            return response._replace(
                content_type=self._text(pycurl.CONTENT_TYPE),
                file_name=headers.file_name,
                nofollow=headers.nofollow,
                refresh=headers.refresh,
            )
        if status in REDIRECTS and (location := self._text(pycurl.REDIRECT_URL)):
            return response._replace(location=canonical(location))
        return response._replace(
            problem=f"HTTP {status} {_PHRASES.get(status, '')}".strip(),
            transient=status in TRANSIENT_STATUSES,
            retry_after=headers.retry_after,
        )


class Body:
    """A response's body so far: in memory, and for a large data file on the disk.

    Closing it removes a file that no response has taken.
    """

    def __init__(self, accept: Accept) -> None:
        self.start = bytearray()
        """All of it, or a little more than the limit."""
        self.size = 0
        self._accept = accept
        self._file: BinaryIO | None = None
        self._path: str | None = None
        self._error: OSError | None = None

    @property
    def is_too_large(self) -> bool:
        return self.size > max(self._accept.limit, self._accept.spool_limit)

    def write(self, data: bytes) -> int | None:
        """libcurl's callback. 0 ends the transfer."""
        self.size += len(data)
        try:
            if self._file:
                self._file.write(data)
            else:
                self.start += data
                if self.size > self._accept.limit and self._accept.spool:
                    self._file, self._path = self._accept.spool.new_file()
                    self._file.write(self.start)
        except OSError as error:  # An exception cannot pass through libcurl.
            self._error = error
        return 0 if self._error or self.is_too_large else None

    def check(self) -> None:
        if self._error:
            raise self._error

    def after(self, head: Response, as_file: bool) -> Response:
        """The response with this body."""
        if as_file and self.is_too_large:
            size = format_size(self._accept.spool_limit)
            return head._replace(problem=f"too large: over {size} (LEXMILL_MAX_UNPACKED)")
        path = self._path if as_file else None
        self._path = None if path else self._path
        return head._replace(body=bytes(self.start), path=path)

    def close(self) -> None:
        self.start.clear()  # libcurl holds on to this object until its next request.
        if self._file:
            self._file.close()
        if self._path:
            os.unlink(self._path)
