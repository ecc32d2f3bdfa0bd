"""A runner's side of the job table: take a task, report on it, and record how it ended.

A lane is a place for one runner, held by a file lock. Whoever gets the lock knows that a task
still marked as running in that lane has lost its runner.
"""

import json
import shutil
import sqlite3
import time
from dataclasses import asdict, dataclass

from mapreduce.queue.database import QUEUE_ORDER
from mapreduce.queue.folder import size_of
from mapreduce.queue.job import State, Step
from mapreduce.queue.table import Jobs, enqueue

MAX_TRIES = 3
MAX_YIELDS = 3
"""A measurement makes way for a new count this often. Then it runs to its end."""
GAVE_UP = (
    f"The process that ran this job died {MAX_TRIES} times, so it is not tried again. It may have"
    " run out of memory: try a smaller input."
)


@dataclass(frozen=True)
class Claim:
    """A task that this lane has taken."""

    number: int
    job: str
    kind: str
    client: str


class Lane:
    """One of "count", "crawl-1", "crawl-2" and so on. The first part names its queue."""

    def __init__(self, jobs: Jobs, name: str) -> None:
        self.name = name
        self.queue = name.partition("-")[0]
        self._jobs = jobs
        self._database = jobs.database

    def recover(self, *, crashed: bool) -> None:
        """Put back the task that was running here. Only a crash uses up one of its tries."""
        with self._database.reading() as connection:
            tasks = connection.execute(
                "SELECT * FROM tasks WHERE state = 'running' AND lane = ?", (self.name,)
            ).fetchall()
        for task in tasks:
            claim = Claim(task["number"], task["job"], task["kind"], task["client"])
            if crashed and task["tries"] >= MAX_TRIES and not task["cancels"]:
                self.settle(claim, "failed", GAVE_UP)
            else:
                self.interrupted(claim, crashed=crashed)

    def interrupted(self, claim: Claim, *, crashed: bool = False) -> None:
        """A task stopped early. It is cancelled if that was asked for, and queued again if not."""
        # A crawl goes on from the pages and the journal that it has.
        self._discard(claim, keep_text=self.queue == "crawl")
        with self._database.writing(durable=False) as connection:
            queued = connection.execute(
                "UPDATE tasks SET state = 'queued', tries = tries - :spared,"
                " yields = yields + :spared WHERE number = :number AND NOT cancels",
                {"spared": not crashed, "number": claim.number},
            ).rowcount
        if not queued:
            self.settle(claim, "cancelled")

    def claim(self, watching: sqlite3.Connection) -> Claim | None:
        """Take the next task. An idle runner asks often, so it looks before it takes a lock."""
        following = (
            "SELECT number, job, kind, client FROM tasks WHERE state = 'queued' AND queue = ?"
            f" ORDER BY {QUEUE_ORDER} LIMIT 1"
        )
        if not watching.execute(following, (self.queue,)).fetchall():
            return None
        with self._database.writing(durable=False) as connection:
            if not (row := connection.execute(following, (self.queue,)).fetchone()):
                return None
            connection.execute(
                "UPDATE tasks SET state = 'running', lane = ?, tries = tries + 1, started = ?,"
                " progress = NULL WHERE number = ?",
                (self.name, time.time(), row["number"]),
            )
        return Claim(**row)

    def is_clear(self) -> bool:
        """Whether no task waits in this lane's queue."""
        waiting = "SELECT 1 FROM tasks WHERE state = 'queued' AND queue = ? LIMIT 1"
        with self._database.reading() as connection:
            return not connection.execute(waiting, (self.queue,)).fetchall()

    def report(self, claim: Claim, step: Step) -> int:
        """Publish a task's progress, and learn how many reasons it has to stop.

        Each Cancel is one. To a measurement, a waiting count is another.
        """
        with self._database.writing(durable=False) as connection:
            connection.execute(
                "UPDATE tasks SET progress = ? WHERE number = ? AND state = 'running'",
                (json.dumps(asdict(step)), claim.number),
            )
            asked = connection.execute(
                "SELECT cancels + (kind != 'count' AND yields < ? AND EXISTS (SELECT 1 FROM tasks"
                " WHERE state = 'queued' AND queue = 'count' AND kind = 'count'))"
                " FROM tasks WHERE number = ?",
                (MAX_YIELDS, claim.number),
            ).fetchone()
        return int(asked[0]) if asked else 0

    def settle(
        self, claim: Claim, state: State, error: str | None = None, total_words: int | None = None
    ) -> None:
        """Record a task's end. A count that found words is followed by its timing comparison."""
        if state != "done":
            self._discard(claim)
        size = size_of(self._jobs.folder.jobs / claim.job)
        with self._database.writing(durable=False) as connection:
            # The client's address is only kept while it counts towards that client's share.
            connection.execute(
                "UPDATE tasks SET state = ?, error = ?, finished = ?, progress = NULL,"
                " client = NULL WHERE number = ?",
                (state, error, time.time(), claim.number),
            )
            connection.execute(
                "UPDATE jobs SET size = ?, total_words = coalesce(?, total_words) WHERE id = ?",
                (size, total_words, claim.job),
            )
            if total_words:
                enqueue(connection, claim.job, "timing", claim.client)

    def _discard(self, claim: Claim, keep_text: bool = False) -> None:
        """Remove what an unfinished count left in its job's folder. The inputs stay."""
        if claim.kind == "count":
            for name in ("result.draft", "result") + (() if keep_text else ("text",)):
                shutil.rmtree(self._jobs.folder.jobs / claim.job / name, ignore_errors=True)
