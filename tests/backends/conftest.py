"""Workers that all these tests share."""

import socket
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import mapreduce
from tests.backends import processes


@pytest.fixture(scope="package")
def workers():
    with processes.worker() as first, processes.worker() as second:
        yield [first, second]


@pytest.fixture(scope="package")
def dask_client(tmp_path_factory):
    with processes.dask_cluster(tmp_path_factory.mktemp("dask")) as client:
        mapreduce.count_text("Both workers load the kernel.", dask=client.scheduler.address, n=2)
        yield client


@pytest.fixture(params=["threads", "processes", "services", "dask"])
def backend(request):
    """The options that choose each back end in turn."""
    if request.param == "processes":
        return {"on": "processes"}
    if request.param == "services":
        return {"workers": request.getfixturevalue("workers")}
    if request.param == "dask":
        return {"dask": request.getfixturevalue("dask_client").scheduler.address}
    return {}


@pytest.fixture
def dead_address():
    """Gives addresses that are ours, and at which nothing listens."""
    with ExitStack() as stack:

        def reserve():
            held = stack.enter_context(socket.socket())
            held.bind(("127.0.0.1", 0))
            return f"127.0.0.1:{held.getsockname()[1]}"

        yield reserve


@pytest.fixture
def stranger():
    """Serves `answer(path, body) -> bytes, or None for 404` as someone else's service."""
    with ExitStack() as stack:

        def serve(answer):
            class Handler(BaseHTTPRequestHandler):
                def do_POST(self):
                    body = answer(self.path, self.rfile.read(int(self.headers["Content-Length"])))
                    with suppress(ConnectionError):  # The caller may have given up.
                        self.send_response(404 if body is None else 200)
                        self.end_headers()
                        self.wfile.write(body or b"")

                def log_message(self, *_):
                    pass

            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield serve
