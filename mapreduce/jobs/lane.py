"""A runner's side of the job table: take a task, report on it, and record how it ended.

A lane is a place for one runner, held by a file lock. Whoever gets the lock knows that a task
still marked as running in that lane has lost its runner.
"""

import json
import sqlite3
import time
from dataclasses import asdict, dataclass

from mapreduce.jobs.database import QUEUE_ORDER
from mapreduce.jobs.folder import size_of
from mapreduce.jobs.job import State, Step
from mapreduce.jobs.table import Jobs, enqueue

MAX_TRIES = 3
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
        with self._database.writing(durable=False) as connection:
            for task in connection.execute(
                "SELECT * FROM tasks WHERE state = 'running' AND lane = ?", (self.name,)
            ).fetchall():
                if task["cancels"]:
                    _end(connection, task["number"], "cancelled")
                elif crashed and task["tries"] >= MAX_TRIES:
                    _end(connection, task["number"], "failed", GAVE_UP)
                else:
                    connection.execute(
                        "UPDATE tasks SET state = 'queued', tries = tries - ? WHERE number = ?",
                        (not crashed, task["number"]),
                    )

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

    def report(self, claim: Claim, step: Step) -> int:
        """Publish a task's progress, and learn how many times it has been told to stop."""
        with self._database.writing(durable=False) as connection:
            connection.execute(
                "UPDATE tasks SET progress = ? WHERE number = ? AND state = 'running'",
                (json.dumps(asdict(step)), claim.number),
            )
            asked = connection.execute(
                "SELECT total(cancels) FROM tasks WHERE number = ?", (claim.number,)
            )
            return int(asked.fetchone()[0])

    def settle(
        self, claim: Claim, state: State, error: str | None = None, total_words: int | None = None
    ) -> None:
        """Record a task's end. A count that found words is followed by its timing comparison."""
        size = size_of(self._jobs.folder.jobs / claim.job)
        with self._database.writing(durable=False) as connection:
            _end(connection, claim.number, state, error)
            connection.execute(
                "UPDATE jobs SET size = ?, total_words = coalesce(?, total_words) WHERE id = ?",
                (size, total_words, claim.job),
            )
            if total_words:
                enqueue(connection, claim.job, "timing", claim.client)


def _end(
    connection: sqlite3.Connection, number: int, state: State, error: str | None = None
) -> None:
    # The client's address is only kept while it counts towards that client's share.
    connection.execute(
        "UPDATE tasks SET state = ?, error = ?, finished = ?, progress = NULL, client = NULL"
        " WHERE number = ?",
        (state, error, time.time(), number),
    )
