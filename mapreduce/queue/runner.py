"""The process that works one lane of the job table: `python -m mapreduce.queue.runner LANE`.

One thread does the tasks. The main thread publishes their progress, passes on Cancel, and decides
when to go. Going never waits for a task: a task can be stopped at any point and done again.
"""

import logging
import os
import shutil
import signal
import sqlite3
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import NoReturn

import psutil
from filelock import Timeout

from mapreduce.children import take_stdin
from mapreduce.errors import CancelledError, LexmillError
from mapreduce.progress import COMPILING, Progress
from mapreduce.queue import work
from mapreduce.queue.errors import DISK_FULL, is_disk_full
from mapreduce.queue.job import State, Step
from mapreduce.queue.lane import Claim, Lane
from mapreduce.queue.logs import log_to_stderr
from mapreduce.queue.table import Jobs
from mapreduce.settings import Settings

POLL_SECONDS = 0.015
REPORT_SECONDS = 0.1
WARM_SECONDS = 3
CANCEL_SECONDS = 10
CRAWL_IDLE_SECONDS = 60
SERVER_GONE_SECONDS = 3

log = logging.getLogger("mapreduce.runner")


class Runner:
    """Works a lane whose lock the caller holds."""

    def __init__(self, jobs: Jobs, lane: Lane) -> None:
        self._jobs = jobs
        self._lane = lane
        self._scratch = jobs.folder.run / lane.name
        self._current: tuple[Claim, Progress] | None = None
        self._passed_on: tuple[Progress, int] | None = None
        self._deadline = 0.0
        self._warming = threading.Thread(target=work.warm, name="warm", daemon=True)
        self._stopping = False
        self._orphaned = False
        self._table = threading.Lock()
        """Held to take or settle a task, so that neither happens once the runner is going."""

    def run(self) -> NoReturn:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: self._stop())
        # Temporary files, ours and our children's, go where the next runner can clear them.
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir(exist_ok=True)
        tempfile.tempdir = os.environ["TMPDIR"] = str(self._scratch)
        self._lane.recover(crashed=True)
        self._jobs.purge()

        threading.Thread(target=self._listen, args=[take_stdin()], daemon=True).start()
        worker = threading.Thread(target=self._work, name="runner", daemon=True)
        worker.start()
        try:
            while worker.is_alive() and not self._stopping and not self._server_is_gone():
                self._report()
                time.sleep(REPORT_SECONDS)
        finally:
            self._exit(crashed=not worker.is_alive())

    def _stop(self) -> None:
        self._stopping = True

    def _listen(self, pipe: int) -> None:
        """Our web process writes to the pipe to stop us, and closes it by dying."""
        if os.read(pipe, 1):
            self._stop()
        self._orphaned = True

    def _server_is_gone(self) -> bool:
        """An orphan finishes its task as long as any other web process is there to show it."""
        if not self._orphaned:
            return False
        silence = time.time() - self._jobs.folder.heartbeat.stat().st_mtime
        return not self._current or silence > SERVER_GONE_SECONDS

    def _report(self) -> None:
        if not (current := self._current):
            return
        claim, at = current
        step = Step(at.phase or Step.phase, at.done, at.total, at.unit, at.detail)
        with suppress(sqlite3.OperationalError):  # Progress is not worth failing a job for.
            reasons = self._lane.report(claim, step)
            # Each is passed on once, since a crawl clears the flag to count what it has.
            if reasons and self._passed_on != (at, reasons):
                self._passed_on, self._deadline = (at, reasons), time.monotonic() + CANCEL_SECONDS
                at.cancelled.set()
            elif at.cancelled.is_set() and time.monotonic() > self._deadline:
                self._stop()  # A thread cannot be killed, but a new runner will come.

    def _work(self) -> None:
        counting = self._lane.queue == "count"
        if counting:
            with suppress(Exception):  # The first job will meet the same error, and show it.
                self._warm_up()
        idle_since = time.monotonic()
        with self._jobs.database.reading() as watching:
            while not (self._orphaned or self._stopping):
                with self._table:
                    claim = self._lane.claim(watching)
                    self._current = (claim, Progress()) if claim else None
                if self._current:
                    self._do(*self._current)
                    idle_since = time.monotonic()
                elif counting or time.monotonic() - idle_since < CRAWL_IDLE_SECONDS:
                    time.sleep(POLL_SECONDS)
                else:
                    return

    def _warm_up(self) -> None:
        work.load()
        self._warming.start()
        self._warming.join(WARM_SECONDS)
        # If it takes longer, the kernel is being compiled. Jobs then begin, so they can say so.
        if not self._warming.is_alive():
            work.rehearse(self._jobs.settings)

    def _do(self, claim: Claim, progress: Progress) -> None:
        state: State = "done"
        reason, total_words = None, None
        try:
            if not (job := self._jobs.get(claim.job)):
                raise CancelledError
            while claim.kind != "count" and self._warming.is_alive():
                progress.begin(COMPILING)  # That would spoil a measurement, so it waits.
                self._warming.join(REPORT_SECONDS)
            total_words = work.do(
                job, claim.kind, self._jobs.settings, progress, self._lane.is_clear
            )
        except CancelledError:
            state = "cancelled"
        except Exception as error:
            state, reason = "failed", _reason(error, claim)
        with self._table:
            # Ctrl-C reaches the task's child processes too, so its outcome cannot be trusted.
            if self._stopping:
                return
            if state == "cancelled":
                self._lane.interrupted(claim)
            else:
                self._lane.settle(claim, state, reason, total_words)
        self._jobs.purge()

    def _exit(self, crashed: bool) -> NoReturn:
        try:
            self._table.acquire()
            children = psutil.Process().children(recursive=True)
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            psutil.wait_procs(children, timeout=1)
            self._lane.recover(crashed=crashed and not self._stopping)
            shutil.rmtree(self._scratch, ignore_errors=True)
        finally:
            os._exit(0)


def _reason(error: Exception, claim: Claim) -> str:
    """What the user is told. Only our own messages are shown, since others may name our paths."""
    if is_disk_full(error):
        return DISK_FULL
    if isinstance(error, LexmillError):
        return str(error).encode(errors="backslashreplace").decode()
    if isinstance(error, MemoryError):
        return "The server ran out of memory. Try a smaller input."
    log.error("Job %s failed.", claim.job[:8], exc_info=error)
    return f"The job met an unexpected {type(error).__name__}. The server's log has the details."


def main(lane: str) -> None:
    log_to_stderr()
    jobs = Jobs(Settings.from_environment())
    # Supervisors hold the lock for a moment when they test it, hence the short wait.
    with suppress(Timeout), jobs.folder.lock(lane).acquire(timeout=0.1):
        Runner(jobs, Lane(jobs, lane)).run()


if __name__ == "__main__":
    main(sys.argv[1])
