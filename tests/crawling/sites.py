"""Tiny sites on loopback, and a crawl of them through the Python API."""

import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import mapreduce
from mapreduce.crawling.report import SeedError


class Hit(NamedTuple):
    path: str
    time: float
    headers: dict


def page(*links, text="word"):
    return f"<p>{text}</p>" + "".join(f'<a href="{link}"></a>' for link in links)


def answer(status=200, body="", **headers):
    """A route. Header names are written with underscores."""
    data = body if isinstance(body, bytes) else body.encode()

    def respond(request):
        request.send_response(status)
        for name, value in ({"Content_Type": "text/html; charset=utf-8"} | headers).items():
            request.send_header(name.replace("_", "-"), value)
        request.send_header("Content-Length", str(len(data)))
        request.end_headers()
        request.wfile.write(data)

    return respond


def redirect(target, status=301, **headers):
    return answer(status, Location=target, **headers)


def rules(text):
    return answer(body=text, Content_Type="text/plain")


def by_cookie(cookie, with_it, without):
    """A route that answers by whether the request has this cookie."""
    return lambda request: _respond(
        with_it if cookie in request.headers.get("Cookie", "") else without, request
    )


def in_turn(*routes):
    """A route that gives each answer once, and then keeps to the last."""
    left = list(routes)
    return lambda request: _respond(left.pop(0) if len(left) > 1 else left[0], request)


def after(wait, route):
    """A route that first waits some seconds, or calls a function."""

    def respond(request):
        wait() if callable(wait) else time.sleep(wait)
        _respond(route, request)

    return respond


def hang(request):
    request.server.closing.wait()


def endless(content_type, block=b"word " * 1000, pause=0.0):
    def respond(request):
        request.send_response(200)
        request.send_header("Content-Type", content_type)
        request.end_headers()
        while not request.server.closing.wait(pause):
            request.wfile.write(block)

    return respond


def _respond(route, request):
    (route if callable(route) else answer(body=route))(request)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        routes = self.server.routes
        self.server.hits.append(Hit(self.path, time.monotonic(), dict(self.headers)))
        _respond(routes.get(self.path, routes.get("*", answer(404))), self)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """Serves `routes`, a path to HTML or to a route, with "*" for any other path."""

    request_queue_size = 128

    def __init__(self, routes, host="127.0.0.1", tls=None):
        super().__init__((host, 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.routes = routes
        self.hits = []
        self.connections = 0
        self.closing = threading.Event()
        self.host = f"{host}:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def handle_error(self, *arguments):
        with suppress(OSError):  # The crawler hangs up on purpose.
            raise sys.exception()

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def fetched(self):
        """The paths asked for, in order, apart from robots.txt."""
        return [hit.path for hit in self.hits if not hit.path.endswith("/robots.txt")]

    def paths(self, items):
        """URLs, or records that have one, without this site's own beginning."""
        return [getattr(item, "url", item).removeprefix(self.url) for item in items]

    def crawl(self, path="/", **options):
        return report_of(self.url + path, **options)

    def words(self, path="/", **options):
        return dict(mapreduce.crawl(self.url + path, **options))


def report_of(*seeds, **options):
    """A crawl's report, also if it failed."""
    try:
        return mapreduce.crawl(*seeds, **options).crawl
    except SeedError as error:
        return error.report
