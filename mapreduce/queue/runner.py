"""The process that works one lane of the job table: `python -m mapreduce.queue.runner LANE`.

One thread does the work. The main thread publishes its progress, passes on Cancel, and decides
when to exit. It exits at once, since work can be stopped at any point and done again. If work does
not stop when it is told to, the supervisor kills the runner.
"""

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

from filelock import Timeout

from mapreduce.children import kill_family, take_stdin
from mapreduce.errors import CancelledError
from mapreduce.process import tune_process
from mapreduce.progress import COMPILING, Progress
from mapreduce.queue import work
from mapreduce.queue.errors import log_to_stderr, reason_for
from mapreduce.queue.job import Claim, State, Step
from mapreduce.queue.kinds import KINDS
from mapreduce.queue.lane import Lane
from mapreduce.queue.table import JobTable
from mapreduce.settings import Settings

POLL_SECONDS = 0.003
"""How often a runner looks for work while people are using it."""
IDLE_POLL_SECONDS = 0.015
IDLE_SECONDS = 60
"""After this long with no work, it looks less often, and a crawl's runner ends."""
REPORT_SECONDS = 0.1
WARM_SECONDS = 3
SERVER_GONE_SECONDS = 3


class Runner:
    """Works a lane whose lock the caller holds."""

    def __init__(self, jobs: JobTable, lane: Lane) -> None:
        self._jobs = jobs
        self._lane = lane
        self._scratch = jobs.folder.run / lane.name
        self._current: tuple[Claim, Progress] | None = None
        self._warming = threading.Thread(target=work.warm, name="warm", daemon=True)
        self._stopping = False
        self._orphaned = False
        self._table_lock = threading.Lock()
        """Held to claim or finish work, so that neither happens once the runner is exiting."""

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
                if current := self._current:
                    self._report(*current)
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
        """An orphan finishes its work as long as any other web process is there to show it."""
        if not self._orphaned:
            return False
        silence = time.time() - self._jobs.folder.heartbeat.stat().st_mtime
        return not self._current or silence > SERVER_GONE_SECONDS

    def _report(self, claim: Claim, at: Progress) -> None:
        step = Step(at.phase or Step.phase, at.done, at.total, at.unit, at.detail)
        with suppress(sqlite3.OperationalError):  # Progress is not worth failing a job for.
            match self._lane.report(claim, step):
                case "finish":
                    at.enough.set()
                case "stop":
                    at.cancelled.set()

    def _work(self) -> None:
        counting = self._lane.queue == "count"
        if counting:
            with suppress(Exception):  # The first job will meet the same error, and show it.
                self._warm_up()
        idle_since = time.monotonic()
        with self._jobs.database.reading() as polling:
            while not (self._orphaned or self._stopping):
                with self._table_lock:
                    claim = self._lane.claim(polling)
                    self._current = (claim, Progress()) if claim else None
                if self._current:
                    self._do(*self._current)
                    idle_since = time.monotonic()
                elif time.monotonic() - idle_since < IDLE_SECONDS:
                    time.sleep(POLL_SECONDS)
                elif counting:
                    time.sleep(IDLE_POLL_SECONDS)
                else:
                    return

    def _warm_up(self) -> None:
        self._warming.start()
        self._warming.join(WARM_SECONDS)
        # If it takes longer, the kernel is being compiled. Jobs then begin, so they can say so.
        if not self._warming.is_alive():
            work.count_a_line(self._jobs.settings)

    def _do(self, claim: Claim, progress: Progress) -> None:
        state: State = "done"
        reason, total_words = None, None
        try:
            if not (job := self._jobs.get(claim.job)):
                raise CancelledError
            self._report(claim, progress)  # A crawl may have been cancelled while it waited.
            kind = KINDS[claim.kind]
            while kind.timed and self._warming.is_alive():
                progress.begin(COMPILING)  # That would disturb a timing, so it waits.
                self._warming.join(REPORT_SECONDS)
            context = work.context_for(job, self._jobs.settings, progress)
            with context.spool:
                total_words = getattr(work, kind.function)(job, claim, context)
        except CancelledError:
            state = "cancelled"
        except Exception as error:
            state, reason = "failed", reason_for(error, claim.job)
        with self._table_lock:
            # Ctrl-C reaches the work's child processes too, so its outcome cannot be trusted.
            if self._stopping:
                return
            if state == "cancelled":
                self._lane.interrupted(claim)
            else:
                self._lane.finish(claim, state, reason, total_words)
        self._jobs.purge()

    def _exit(self, crashed: bool) -> NoReturn:
        try:
            self._table_lock.acquire()
            if (current := self._current) and not KINDS[current[0].kind].resumable:
                current[1].cancelled.set()  # Or it would make new files while its old ones go.
            kill_family(os.getpid(), wait=1)
            self._lane.recover(crashed=crashed and not self._stopping)
            shutil.rmtree(self._scratch, ignore_errors=True)
        finally:
            os._exit(0)


def main(lane: str) -> None:
    log_to_stderr()
    tune_process()
    jobs = JobTable(Settings.from_environment())
    # Supervisors hold the lock for a moment when they test it, hence the short wait.
    with suppress(Timeout), jobs.folder.lock(lane).acquire(timeout=0.1):
        Runner(jobs, Lane(jobs, lane)).run()


if __name__ == "__main__":
    main(sys.argv[1])
