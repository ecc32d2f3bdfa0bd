"""The server under load, on loopback: a class at once, a large job, many jobs, a large upload."""

import json
import re
import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from statistics import quantiles

import mapreduce
from benchmarks.harness import Bench, Row, race
from tests.web_support import Server

CLASS = 100
KEY = {"X-Lexmill-Key": secrets.token_hex(16)}


class Client:
    """A light client, since it shares the cores with the server. Any error ends the benchmark."""

    def __init__(self, server: Server) -> None:
        self._port = server.port
        self.sent = 0.0
        """When the last byte of the last upload left."""

    def ask(self, path: str, method: str = "GET", upload: Path | None = None) -> bytes:
        with closing(HTTPConnection("127.0.0.1", self._port)) as connection:
            if upload:
                self._send(connection, path, upload)
            else:
                connection.request(method, path, headers=KEY)
            response = connection.getresponse()
            body = response.read()
        if response.status >= 400:
            raise RuntimeError(f"{path} answered {response.status}: {body[:500]!r}")
        return body

    def submit(self, upload: Path) -> str:
        return json.loads(self.ask("/api/jobs?n=2", upload=upload))["id"]

    def state(self, job: str) -> str:
        return json.loads(self.ask(f"/api/jobs/{job}"))["state"]

    def wait(self, job: str, pause: float) -> None:
        """Poll until a job, or with "ID/timing" its timing, is done."""
        while (state := self.state(job)) != "done":
            if state not in ("queued", "running"):
                raise RuntimeError(f"{job} ended as {state}")
            time.sleep(pause)

    def finish(self, job: str, pause: float = 0.02) -> str:
        self.wait(job, pause)
        self.wait(f"{job}/timing", pause)
        return job

    def _send(self, connection: HTTPConnection, path: str, upload: Path) -> None:
        edge = secrets.token_hex(16)
        head = f'--{edge}\r\nContent-Disposition: form-data; name="files"; filename="a.txt"\r\n\r\n'
        tail = f"\r\n--{edge}--\r\n"
        headers = {
            "Content-Type": f"multipart/form-data; boundary={edge}",
            "Content-Length": str(len(head) + upload.stat().st_size + len(tail)),
        }
        connection.request("POST", path, head.encode(), headers | KEY)
        with open(upload, "rb") as file:
            connection.sock.sendfile(file)
        connection.send(tail.encode())
        self.sent = time.perf_counter()


def rows(bench: Bench) -> Iterator[Row]:
    measures = (a_class_at_once, pages_beside_a_large_job, many_jobs, many_distinct_words)
    for measure in (*measures, a_large_upload):
        with closing(_warm_server(bench, measure.__name__)) as server:
            yield from measure(bench, server)
    with closing(_warm_server(bench, "serve", serve=True)) as server:
        yield from a_large_upload(bench, server, "lexmill serve")


def a_class_at_once(bench: Bench, server: Server) -> Iterator[Row]:
    book = bench.text("kjv-1MB")
    mapreduce.count(book, n=2).save(expected := bench.scratch / "FileForOutput.txt")

    def student(_: int) -> None:
        client = Client(server)
        job = client.submit(book)
        client.wait(job, pause=0.5)
        if client.ask(f"/jobs/{job}/FileForOutput.txt") != expected.read_bytes():
            raise RuntimeError(f"Job {job} has wrong counts.")
        client.wait(f"{job}/timing", pause=0.5)

    def batch() -> None:
        with ThreadPoolExecutor(CLASS) as students:
            list(students.map(student, range(CLASS)))

    def loop() -> None:
        for _ in range(CLASS):
            mapreduce.count(book, n=2)
            mapreduce.timing(book, n=2)

    ours, peer = race(batch, loop, rounds=1, warm_up=False)
    measure = f"{CLASS} clients upload at once, until all have counts and timings"
    yield Row(measure, "JSON API", "kjv-1MB", ours, "a Python loop", peer, at_most=3)


def pages_beside_a_large_job(bench: Bench, server: Server) -> Iterator[Row]:
    client = Client(server)
    small = client.finish(client.submit(bench.text("kjv-1MB")))
    large = client.finish(client.submit(bench.text("kjv-1GB")))
    pages = cycle(["/", "/jobs", f"/jobs/{small}", f"/jobs/{small}/timing"])

    def browse(going_on: Callable[[], bool]) -> list[float]:
        """Page times. One that ended after the large job did is left out."""
        times = []
        while True:
            start = time.perf_counter()
            client.ask(next(pages))
            seconds = time.perf_counter() - start
            if not going_on():
                return times
            times.append(seconds)
            time.sleep(0.01)

    def rerun(job: str) -> str:
        return json.loads(client.ask(f"/api/jobs/{job}/rerun", "POST"))["id"]

    def while_idle() -> list[float]:
        end = time.perf_counter() + 2
        return browse(lambda: client.state(large) == "done" and time.perf_counter() < end)

    def while_busy() -> list[float]:
        again = rerun(large)
        waiting = rerun(small)
        if not re.search(rb"in the queue", client.ask(f"/jobs/{waiting}")):
            raise RuntimeError("The small job's page does not show its place in the queue.")
        times = browse(lambda: client.state(again) != "done")
        times += browse(lambda: client.state(f"{again}/timing") != "done")
        client.finish(waiting)
        return times

    while_idle()  # Each worker has yet to compile the templates.
    idle, busy = while_idle() + while_idle(), while_busy() + while_busy()
    ours, peer = (quantiles(times, n=20)[-1] for times in (busy, idle))
    measure = "A page while a large job runs, 95th percentile"
    yield Row(measure, "page", "kjv-1GB", ours, "when idle", peer, at_most=3)


def many_jobs(bench: Bench, server: Server) -> Iterator[Row]:
    client, text = Client(server), bench.scratch / "small.txt"
    text.write_bytes(bench.text("kjv-1MB").read_bytes()[:30_000])

    def megabytes_after(hundreds: int) -> float:
        for _ in range(hundreds):
            for job in [client.submit(text) for _ in range(100)]:
                client.ask(f"/jobs/{client.finish(job)}")
        return sum(process.memory_info().rss for process in server.processes()) / 1e6

    early = megabytes_after(1)
    measure = "Memory of all the server's processes after 1,000 jobs"
    late = megabytes_after(9)
    yield Row(measure, "JSON API", "30 KB", late, "after 100", early, at_most=1.1, unit="MB")


def many_distinct_words(bench: Bench, server: Server) -> Iterator[Row]:
    client, text = Client(server), bench.text("german")

    def until_visible() -> float:
        start = time.perf_counter()
        client.wait(job := client.submit(text), pause=0.02)
        client.ask(f"/jobs/{job}")
        seconds = time.perf_counter() - start
        client.ask(f"/api/jobs/{client.finish(job)}", "DELETE")
        return seconds

    [count] = race(lambda: mapreduce.count(text, n=2))
    ours = min(until_visible() for _ in range(2))
    measure = "From the start of an upload to visible counts"
    yield Row(measure, "page", "german", ours, "the warm count", count, at_most=2.5)


def a_large_upload(bench: Bench, server: Server, under: str = "gunicorn") -> Iterator[Row]:
    client, text = Client(server), bench.text("kjv100")

    def until_visible(path: str) -> float:
        job = client.submit(text)
        client.wait(job, pause=0.02)
        client.ask(path.format(job))
        seconds = time.perf_counter() - client.sent
        client.ask(f"/api/jobs/{client.finish(job)}", "DELETE")
        return seconds

    [count] = race(lambda: mapreduce.count(text, n=2))
    for interface, path in (("page", "/jobs/{}"), ("JSON API", "/api/jobs/{}/words")):
        ours = min(until_visible(path) for _ in range(2))
        measure = f"From the end of an upload to visible counts, {under}"
        yield Row(measure, interface, "kjv100", ours, "the warm count", count, at_most=2)


def _warm_server(bench: Bench, name: str, serve: bool = False) -> Server:
    server = Server(bench.scratch / name, serve=serve)
    client = Client(server)
    client.ask(f"/jobs/{client.finish(client.submit(bench.text('kjv-1MB')))}")
    return server
