"""Crawls run beside the counts, stop when told to, and go on from where they were killed."""

import threading
from collections import Counter
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from tests.web_support import PATIENCE, Server, until

# However slowly a test goes, the crawler does not give up on the page that is held back.
PATIENT = {"allow_private_urls": True, "request_seconds": PATIENCE}


class Chain(ThreadingHTTPServer):
    """Pages 0 to 5, each linking to the next. Page 3 does not come until it is released."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Page)
        self.url = f"http://127.0.0.1:{self.server_port}/0"
        self.hits = Counter()
        self.released = threading.Event()

    def handle_error(self, *_):
        """The crawler hangs up on page 3."""


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.path[1:].isdigit():
            return self.send_error(404)
        number = int(self.path[1:])
        self.server.hits[number] += 1
        if number == 3:
            self.server.released.wait(PATIENCE)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        return self.wfile.write(f"<a href=/{min(number + 1, 5)}>word{number}</a>".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with Chain() as chain:
        threading.Thread(target=chain.serve_forever, args=[0.01]).start()
        yield chain
        chain.released.set()
        chain.shutdown()


@pytest.fixture(scope="module")
def live_server(tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("live") / "data", **PATIENT)) as live:
        yield live


def stuck_crawl(server, site):
    job = server.submit(url=site.url)
    until(lambda: site.hits[3], "the crawl to reach page 3")
    return job


def test_a_stuck_crawl_holds_up_neither_uploads_nor_other_crawls_and_cancel_keeps_its_pages(
    live_server, site
):
    job = stuck_crawl(live_server, site)
    assert live_server.wait(live_server.submit(text="a b")["id"])["total_words"] == 2
    other = live_server.submit(url=site.url.replace("/0", "/4"))
    assert live_server.wait(other["id"])["total_words"] == 2

    path = f"/api/jobs/{job['id']}"
    until(lambda: live_server.http.get(path).json()["progress"]["done"] == 3)
    live_server.http.post(f"{path}/cancel", headers={"X-Lexmill-Key": job["key"]})
    assert live_server.wait(job["id"])["total_words"] == 3
    assert live_server.http.get(f"{path}/crawl").json()["stop_reason"] == "cancelled"


def test_deleting_a_running_crawl_removes_its_files(live_server, site):
    job = stuck_crawl(live_server, site)
    live_server.http.delete(f"/api/jobs/{job['id']}", headers={"X-Lexmill-Key": job["key"]})
    assert live_server.http.get(f"/api/jobs/{job['id']}").status_code == 404
    until(lambda: not (live_server.data_dir / "jobs" / job["id"]).exists())


@pytest.mark.parametrize("end", ["kill -9", "a clean stop"])
@pytest.mark.thorough
def test_an_interrupted_crawl_fetches_no_finished_page_again(start_server, site, end):
    server = start_server(serve=True, **PATIENT)
    job = stuck_crawl(server, site)
    until(lambda: server.http.get(f"/api/jobs/{job['id']}").json()["progress"]["done"] == 3)
    if end == "a clean stop":
        server.process.terminate()
        server.process.wait(PATIENCE)
    server.close()
    site.released.set()
    assert start_server(**PATIENT).wait(job["id"])["total_words"] == 6
    assert site.hits == {0: 1, 1: 1, 2: 1, 3: 2, 4: 1, 5: 1}


@pytest.mark.thorough
def test_a_running_job_carries_on_when_its_web_worker_dies(start_server, site):
    server = start_server(**PATIENT)
    job = stuck_crawl(server, site)
    (worker := server.runner("crawl-1").parent()).kill()
    psutil.wait_procs([worker])
    site.released.set()
    assert server.wait(job["id"])["total_words"] == 6
    assert site.hits[3] == 1


@pytest.mark.thorough
def test_the_operator_bounds_a_crawls_time(start_server, site):
    server = start_server(allow_private_urls=True, crawl_seconds=0.2)
    never_comes = site.url.replace("/0", "/3")
    job = server.wait(server.submit(url=never_comes, timeout_ms=10**9)["id"])
    assert server.http.get(f"/api/jobs/{job['id']}/crawl").json()["stop_reason"] == "timeout"
