"""The HTTP server behind `lexmill serve`.

It is Cheroot, which runs on every system and hands the app an upload while it arrives. Waitress
first copies the whole body to a temporary file, which delays a large count by seconds.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from cheroot.wsgi import Server
from flask import Flask

from mapreduce.errors import LexmillError, OptionError
from mapreduce.settings import KIB, Settings
from mapreduce.web import create_app
from mapreduce.web.access import host_name, is_loopback

THREADS = 128
"""An upload holds a thread while it lasts, and a whole class may upload at once."""
EVERY_ADDRESS = ("0.0.0.0", "::")


@contextmanager
def serving(settings: Settings) -> Iterator[tuple[Flask, str]]:
    """Serve in the background, and give the app and its URL. On leaving, all of it stops."""
    settings = with_host_named(settings)
    with ExitStack() as running:
        app = create_app(settings)
        running.callback(app.extensions["supervisor"].stop)
        server = Server(
            (settings.host, settings.port),
            app,
            numthreads=THREADS,
            request_queue_size=1024,
            timeout=60,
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
