"""Keeps runners alive, and ends those that hang.

Each web process has a supervisor. A lane's lock decides whose runner works it.
"""

import logging
import subprocess
import threading
import time
from contextlib import suppress

import psutil

from mapreduce import children
from mapreduce.process import fork_safe_lock
from mapreduce.queue.folder import is_held
from mapreduce.queue.table import JobTable

TICK_SECONDS = 0.25
SWEEP_SECONDS = 30
STOP_SECONDS = 10
RUNNER = "mapreduce.queue.runner"

log = logging.getLogger(__name__)

# `gunicorn --preload` forks its workers beside our thread, and SQLite must not be open then.
_between_forks = fork_safe_lock()


class Supervisor:
    """Keeps a runner in the counting lane, so that its kernel is warm, and starts crawl runners."""

    def __init__(self, jobs: JobTable) -> None:
        self._jobs = jobs
        self._runners: dict[str, subprocess.Popen[bytes]] = {}
        self._next_sweep = 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="supervisor", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """End this process's runners. What they were doing goes back in the queue."""
        self._stopping.set()
        self._thread.join()
        for runner in self._runners.values():
            # Any byte on its input stops a runner, also where there are no signals.
            with suppress(subprocess.TimeoutExpired):
                runner.communicate(b"\n", timeout=STOP_SECONDS)
            runner.kill()
            runner.wait()

    def _watch(self) -> None:
        trouble = ""
        while not self._stopping.is_set():
            try:
                with _between_forks:
                    self._tick()
                trouble = ""
            except Exception as error:  # A full disk, say. It may pass, so go on, but say it once.
                if trouble != (trouble := repr(error)):
                    log.exception("The job runners cannot be supervised.")
            self._stopping.wait(TICK_SECONDS)

    def _tick(self) -> None:
        self._jobs.folder.heartbeat.touch()
        self._end_overdue_runners()
        for lane, runner in list(self._runners.items()):
            if runner.poll() is not None:
                self._runners.pop(lane).communicate()
        for lane in self._lanes_without_runner():
            self._runners[lane] = self._start_runner(lane)
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + SWEEP_SECONDS
            self._jobs.sweep()

    def _end_overdue_runners(self) -> None:
        """One long call that holds the GIL leaves a runner no way to stop itself."""
        with self._jobs.database.reading() as connection:
            overdue = connection.execute(
                "SELECT pid, lane FROM work WHERE state = 'running' AND deadline < ? AND pid",
                (time.time(),),
            ).fetchall()
        for pid, lane in overdue:
            # It may be another web process's runner; or gone, and its number given to a stranger.
            with suppress(psutil.Error):
                if psutil.Process(pid).cmdline()[-2:] == [RUNNER, lane]:
                    children.kill_family(pid)

    def _start_runner(self, lane: str) -> subprocess.Popen[bytes]:
        variables = self._jobs.settings.to_environment()
        return children.start(RUNNER, lane, variables=variables)

    def _lanes_without_runner(self) -> list[str]:
        with self._jobs.database.reading() as connection:
            crawls = connection.execute(
                "SELECT state, lane FROM work"
                " WHERE state IN ('queued', 'running') AND queue = 'crawl'"
            ).fetchall()
        busy = {crawl["lane"] for crawl in crawls if crawl["state"] == "running"}
        lanes = (f"crawl-{number + 1}" for number in range(self._jobs.settings.crawl_lanes))
        spare = [lane for lane in lanes if lane not in busy]
        return [
            lane
            for lane in ("count", *busy, *spare[: len(crawls) - len(busy)])
            if lane not in self._runners and not is_held(self._jobs.folder.lock(lane))
        ]
