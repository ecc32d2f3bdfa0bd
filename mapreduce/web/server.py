"""The HTTP server behind `lexmill serve`.

It is Cheroot, which runs on every system and hands the app an upload while it arrives. Waitress
first copies the whole body to a temporary file, which delays a large count by seconds.
"""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from cheroot.server import HTTPConnection
from cheroot.wsgi import Server
from flask import Flask

from mapreduce.errors import LexmillError, OptionError
from mapreduce.settings import KIB, Settings
from mapreduce.web import create_app
from mapreduce.web.access import host_name, is_loopback

MAX_THREADS = 1000
"""A connection holds a thread while it lasts, and a whole class may upload at once."""
MORE_THREADS = 64
FIRST_SECONDS = 20.0
STALL_SECONDS = 60.0
BYTES_A_SECOND = 500
EVERY_ADDRESS = ("0.0.0.0", "::")


class PacedSocket(socket.socket):
    """Gives up on a client that sends slower than any real one, however steadily it does so.

    It waits FIRST_SECONDS in all, and each byte earns more time, up to STALL_SECONDS ahead.
    """

    patience = FIRST_SECONDS

    def recv_into(self, *args: Any, **kwargs: Any) -> int:
        began = time.monotonic()
        self.settimeout(max(self.patience, 0.001))
        try:
            size = super().recv_into(*args, **kwargs)
        finally:
            self.settimeout(STALL_SECONDS)  # For what we send.
        left = self.patience - (time.monotonic() - began)
        self.patience = min(left + size / BYTES_A_SECOND, STALL_SECONDS)
        return size


class _PacedConnection(HTTPConnection):
    def __init__(self, server: Server, sock: socket.socket, *args: Any) -> None:
        super().__init__(server, PacedSocket(fileno=sock.detach()), *args)


class _GrowingServer(Server):
    """Starts more threads when all are taken, so that slow clients keep nobody else waiting."""

    ConnectionClass = _PacedConnection

    def process_conn(self, conn: HTTPConnection) -> None:
        if self.requests.idle <= self.requests.qsize + 1:
            self.requests.grow(MORE_THREADS)
        super().process_conn(conn)


@contextmanager
def serving(settings: Settings) -> Iterator[tuple[Flask, str]]:
    """Serve in the background, and give the app and its URL. On leaving, all of it stops."""
    settings = with_host_named(settings)
    with ExitStack() as running:
        app = create_app(settings)
        running.callback(app.extensions["supervisor"].stop)
        server = _GrowingServer(
            (settings.host, settings.port),
            app,
            numthreads=MORE_THREADS,
            max=MAX_THREADS,
            request_queue_size=1024,
            timeout=int(STALL_SECONDS),
            shutdown_timeout=1,
        )
        server.max_request_header_size = 256 * KIB
        # To keep a connection, Cheroot would read all of a refused upload into memory.
        server.keep_alive_conn_limit = 0
        try:
            server.prepare()
        except (OSError, OverflowError) as error:
            raise LexmillError(
                f"Cannot listen on {settings.host} port {settings.port}, so choose another with"
                f" --port or --host. {error}"
            ) from None
        running.callback(server.stop)
        threading.Thread(target=server.serve, name="server").start()
        name = host_name((*settings.allowed_hosts, settings.host)[0])
        yield app, f"http://{f'[{name}]' if ':' in name else name}:{server.bind_addr[1]}/"


def with_host_named(settings: Settings) -> Settings:
    """Listening on one outside address names it. Listening on all of them names none."""
    if is_loopback(settings.host):
        return settings
    if settings.host not in EVERY_ADDRESS:
        return replace(settings, allowed_hosts=(*settings.allowed_hosts, settings.host))
    if not settings.allowed_hosts:
        raise OptionError(
            "host",
            f"To listen on {settings.host}, also give the name or address that others will type,"
            " such as --allowed-host lab.example.org.",
        )
    return settings
