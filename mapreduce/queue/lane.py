"""A runner's side of the job table: take work, report on it, and record how it ended.

A lane is a slot for one runner, held by a file lock. Whoever gets the lock knows that work
still marked as running in that lane has lost its runner.
"""

import json
import os
import shutil
import sqlite3
import time
from dataclasses import asdict, replace
from typing import Literal

from mapreduce.queue.folder import size_of
from mapreduce.queue.job import Claim, State, Step
from mapreduce.queue.kinds import KINDS
from mapreduce.queue.table import ACTIVE, JobTable, enqueue
from mapreduce.settings import format_size

MAX_TRIES = 3
MAX_CACHED = 16
"""How many answers of one cached kind a job keeps."""
SILENT_SECONDS = 30
"""A runner that is finishing cancelled work is taken for hung after this long with no report."""
GAVE_UP = (
    f"The process that ran this job died {MAX_TRIES} times, so it is not tried again. It may have"
    " run out of memory: try a smaller input."
)


class Lane:
    """One of "count", "crawl-1", "crawl-2" and so on. The first part names its queue."""

    def __init__(self, jobs: JobTable, name: str) -> None:
        self.name = name
        self.queue = name.partition("-")[0]
        self._jobs = jobs
        self._database = jobs.database

    def recover(self, *, crashed: bool) -> None:
        """Put back the work that was running here. Only a crash uses up one of its tries."""
        with self._database.reading() as connection:
            rows = connection.execute(
                "SELECT * FROM work WHERE state = 'running' AND lane = ?", (self.name,)
            ).fetchall()
        for row in rows:
            # A runner that was killed for not stopping did as it was asked.
            died = crashed and (row["deadline"] is None or KINDS[row["kind"]].resumable)
            if died and row["tries"] >= MAX_TRIES:
                self.finish(_claim(row), "failed", GAVE_UP)
            else:
                self.interrupted(_claim(row), crashed=died)

    def interrupted(self, claim: Claim, *, crashed: bool = False) -> None:
        """Work stopped early. It is cancelled if that was asked for, and queued again if not."""
        if not (resumable := KINDS[claim.kind].resumable):
            self._discard(claim)
        with self._database.writing(durable=False) as connection:
            queued = connection.execute(
                "UPDATE work SET state = 'queued', deadline = NULL, tries = tries - :spared,"
                " yields = yields + :spared WHERE number = :number AND (NOT cancelled"
                " OR :resumable AND job IN (SELECT id FROM jobs WHERE NOT deleted))",
                {"spared": not crashed, "number": claim.number, "resumable": resumable},
            ).rowcount
        if not queued:
            self.finish(claim, "cancelled")

    def claim(self, polling: sqlite3.Connection) -> Claim | None:
        """Take the next work. An idle runner asks often, so it looks before it takes a lock."""
        following = (
            "SELECT * FROM work WHERE state = 'queued' AND queue = ?"
            " ORDER BY priority, number LIMIT 2"
        )
        if not polling.execute(following, (self.queue,)).fetchall():
            return None
        with self._database.writing(durable=False) as connection:
            if not (rows := connection.execute(following, (self.queue,)).fetchall()):
                return None
            connection.execute(
                "UPDATE work SET state = 'running', lane = ?, pid = ?, tries = tries + 1,"
                " started = ?, progress = NULL WHERE number = ?",
                (self.name, os.getpid(), time.time(), rows[0]["number"]),
            )
        return replace(_claim(rows[0]), is_last=len(rows) == 1)

    def report(self, claim: Claim, step: Step) -> Literal["go on", "finish", "stop"]:
        """Publish the work's progress, and learn what is wanted of it."""
        # No transaction spans two statements here. The working thread could take the GIL between
        # them and keep it, and nobody could then write to the table, not even to cancel.
        with self._database.reading() as connection:
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute(
                "UPDATE work SET progress = ? WHERE number = ? AND state = 'running'",
                (json.dumps(asdict(step)), claim.number),
            )
            asked = connection.execute(
                "SELECT cancelled, deleted, deadline FROM work JOIN jobs ON job = id"
                " WHERE number = ? AND state = 'running'",
                (claim.number,),
            ).fetchone()
            if not asked:
                return "go on"
            if asked["cancelled"] and KINDS[claim.kind].resumable and not asked["deleted"]:
                connection.execute(
                    "UPDATE work SET deadline = ? WHERE number = ? AND state = 'running'",
                    (time.time() + SILENT_SECONDS, claim.number),
                )
                return "finish"
        return "go on" if asked["deadline"] is None else "stop"

    def finish(
        self, claim: Claim, state: State, error: str | None = None, total_words: int | None = None
    ) -> None:
        """Record the work's end, and queue what follows it."""
        kind = KINDS[claim.kind]
        if kind.cached and not self._evict(claim) and state == "done":
            quota = format_size(self._jobs.settings.disk_quota or 0)
            state = "failed"
            error = (
                f"There is no room to keep this answer in the {quota} that stored jobs may take"
                " (LEXMILL_DISK_QUOTA). Delete some jobs, then try again."
            )
        if state != "done":
            self._discard(claim)
        size = size_of(self._jobs.folder.jobs / claim.job)
        with self._database.writing(durable=False) as connection:
            # The client's address is only kept while it counts towards that client's share.
            connection.execute(
                "UPDATE work SET state = ?, error = ?, finished = ?, progress = NULL,"
                " client = NULL WHERE number = ?",
                (state, error, time.time(), claim.number),
            )
            connection.execute(
                "UPDATE jobs SET size = ?, total_words = coalesce(?, total_words) WHERE id = ?",
                (size, total_words, claim.job),
            )
            for following in kind.then if total_words else ():
                enqueue(connection, claim.job, following, claim.client)

    def _evict(self, claim: Claim) -> bool:
        """Drop the job's oldest answers while it has too many, or is over the quota.

        Says whether the newest one fits.
        """
        with self._database.reading() as connection:
            older = connection.execute(
                f"SELECT * FROM work WHERE job = ? AND kind = ? AND NOT {ACTIVE} ORDER BY number",
                (claim.job, claim.kind),
            ).fetchall()
            others = connection.execute(
                "SELECT total(size) FROM jobs WHERE id != ?", (claim.job,)
            ).fetchone()[0]
        quota, folder = self._jobs.settings.disk_quota, self._jobs.folder.jobs / claim.job

        def fits() -> bool:
            return not quota or others + size_of(folder) <= quota

        while older and (len(older) >= MAX_CACHED or not fits()):
            oldest = _claim(older.pop(0))
            self._discard(oldest)
            with self._database.writing(durable=False) as connection:
                connection.execute("DELETE FROM work WHERE number = ?", (oldest.number,))
        return fits()

    def _discard(self, claim: Claim) -> None:
        """Remove what the work left in its job's folder. The inputs stay."""
        for name in KINDS[claim.kind].leaves:
            left = self._jobs.folder.jobs / claim.job / name.format(name=claim.name)
            shutil.rmtree(left, ignore_errors=True)


def _claim(row: sqlite3.Row) -> Claim:
    arguments = json.loads(row["arguments"])
    return Claim(row["number"], row["job"], row["kind"], row["name"], arguments, row["client"])
