"""Fixtures for tests of the web app: a client that acts as a user, and real servers.

Take the fixtures with `from tests.web_support import *` in a conftest.py.
"""

import os
import re
import secrets
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from io import BytesIO
from itertools import product
from pathlib import Path

import httpx
import psutil
import pytest

from mapreduce.settings import Settings
from mapreduce.web import create_app

__all__ = ["app", "live_server", "make_app", "make_shared_app", "start_server", "user"]

ROOT = Path(__file__).resolve().parents[1]
PATIENCE = 240  # Seconds. The first job on a new machine compiles the kernel.
# Wine keeps a descriptor for each time that the job table was opened, until the app stops.
POLL_SECONDS = 0.25 if os.name == "nt" else 0.02


def until(condition, what="the condition"):
    """Wait until a function gives something true, and return that."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(POLL_SECONDS)
    return value


def job_id_in(address):
    return re.search("/jobs/([0-9a-f]+)", address)[1]


def as_uploads(files):
    """Files given as {name: content} or as pairs, where content is text or bytes."""
    pairs = files.items() if isinstance(files, dict) else files
    return [(name, data.encode() if isinstance(data, str) else data) for name, data in pairs]


class User:
    """One browser, with its own cookies, on an app in this process. Its runner is real."""

    def __init__(self, app):
        self.app = app
        self.client = app.test_client()
        self.get = self.client.get

    def post(self, path, files=(), **fields):
        """Post a form with its CSRF token. Give other file fields as (BytesIO, name)."""
        token = re.search(r'name="csrf_token"[^>]*value="([^"]+)"', self.get("/").text)[1]
        uploads = [(BytesIO(data), name) for name, data in as_uploads(files)]
        data = {"csrf_token": token, "files": uploads} | fields
        return self.client.post(path, data=data, content_type="multipart/form-data")

    def submit(self, files=(), **fields):
        """Start a job through the form, and give its id."""
        response = self.post("/", files, **fields)
        assert response.status_code in (302, 303), response.text
        return job_id_in(response.location)

    def job(self, job_id):
        return self.app.extensions["jobs"].get(job_id)

    def wait(self, job_id, name="count"):
        """Wait for the end of the count, or of "timing", "curve" or "backends". Gives the job."""
        until(lambda: not self.job(job_id).count.active, "the count")
        until(lambda: not self.job(job_id).work[name].active, name)
        return self.job(job_id)

    def count(self, files=(), **fields):
        """Submit a job that must succeed, wait for it, and give its id."""
        job = self.wait(self.submit(files, **fields))
        assert job.state == "done", job.error
        return job.id


class Server:
    """gunicorn, or `lexmill serve`, on a free loopback port. Windows has only the second."""

    def __init__(self, data_dir, *, workers=2, serve=False, arguments=(), env=None, **settings):
        self.data_dir = Path(data_dir)
        self.log = self.data_dir.with_name(f"{self.data_dir.name}.log")
        serve = serve or os.name == "nt"
        self._mark = secrets.token_hex()  # All its descendants inherit it.
        variables = Settings(data_dir=self.data_dir, **settings).to_environment()
        variables["SERVER_UNDER_TEST"] = self._mark
        # gunicorn takes over a socket that is already listening; for `serve`, it finds a port.
        with socket.create_server(("127.0.0.1", 0)) as listener, open(self.log, "ab") as log:
            self.port = listener.getsockname()[1]
            if serve:
                listener.close()
                command = ["mapreduce", "serve", f"--port={self.port}"]
            else:
                bind = f"--bind=fd://{listener.fileno()}"
                command = ["gunicorn", "wsgi:app", bind, f"--workers={workers}"]
            self.process = subprocess.Popen(
                [sys.executable, "-m", *command, *arguments],
                cwd=ROOT,
                env=os.environ | variables | (env or {}),
                stdout=log,
                stderr=log,
                pass_fds=() if serve else [listener.fileno()],
                start_new_session=True,
            )
        self.url = f"http://127.0.0.1:{self.port}"
        # With no kept connections, requests spread over the workers and outlive any one of them.
        fresh = httpx.Limits(max_keepalive_connections=0)
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, limits=fresh, trust_env=False)
        until(self._answers, "the server to start")

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.http.get("/healthz").status_code == 200

    def submit(self, files=(), **arguments):
        """Start a job through the API, and give the answer, which has its `id` and `key`."""
        uploads = [("files", upload) for upload in as_uploads(files)]
        response = self.http.post("/api/jobs", files=uploads, params=arguments)
        assert response.status_code == 202, response.text
        return response.json()

    def wait(self, job_id, states=("done", "failed", "cancelled")):
        """Poll a job until it is in one of these states, and give what the API says of it."""

        def reached():
            job = self.http.get(f"/api/jobs/{job_id}").json()
            return job if job["state"] in states else None

        return until(reached, f"job {job_id} to be {states}")

    def processes(self):
        """Every living process that this server started, whether or not its parent lives."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get("SERVER_UNDER_TEST") == self._mark:
                    found.append(process)
        return found

    def runners(self, lane="count"):
        """The processes started for a lane. All but one soon find its lock taken, and go."""
        found = []
        for process in self.processes():
            with suppress(psutil.Error):
                if process.cmdline()[-2:] == ["mapreduce.queue.runner", lane]:
                    found.append(process)
        return found

    def runner(self, lane="count"):
        return until(lambda: len(found := self.runners(lane)) == 1 and found[0], "one runner")

    def close(self):
        """Kill it all at once, as `kill -9` does."""
        self.http.close()
        while processes := self.processes():
            # Suspended first, so that none can answer the end of another.
            for stop, process in product((psutil.Process.suspend, psutil.Process.kill), processes):
                with suppress(psutil.Error):
                    stop(process)
        self.process.wait()


def _app_maker(tmp_path_factory):
    """Make an app with some settings, on a new data folder unless one is given."""
    with ExitStack() as cleanup:

        def make(**settings):
            made = create_app(Settings(**{"data_dir": tmp_path_factory.mktemp("data")} | settings))
            cleanup.callback(made.extensions["supervisor"].stop)
            return made

        yield make


make_app = pytest.fixture(_app_maker, name="make_app")
make_shared_app = pytest.fixture(_app_maker, name="make_shared_app", scope="module")


@pytest.fixture(scope="module")
def app(make_shared_app):
    """An app with the default settings. A module's tests share it and its warm runner."""
    return make_shared_app()


@pytest.fixture
def user(app):
    return User(app)


@pytest.fixture
def start_server(tmp_path):
    """Start a Server with some settings. Called again, it starts another on the same data."""
    with ExitStack() as cleanup:
        yield lambda data_dir=tmp_path / "data", **details: cleanup.enter_context(
            closing(Server(data_dir, **details))
        )


@pytest.fixture(scope="module")
def live_server(tmp_path_factory):
    """gunicorn with two workers, which may crawl the tests' own sites on loopback."""
    with closing(Server(tmp_path_factory.mktemp("live") / "data", allow_private_urls=True)) as live:
        yield live
