from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from uuid import uuid4

import pytest

from tests.web.pages.browser import *  # noqa: F403
from tests.web_support import *  # noqa: F403


class _Endless(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path.endswith("robots.txt") else 200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f'<a href="/page/{uuid4().hex}">onward</a>'.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endless_site():
    """The address of a site on loopback whose every page links to a new one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Endless) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()
