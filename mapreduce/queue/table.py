"""What users and the operator do with jobs: submit, look, cancel, name, rerun and delete."""

import json
import shutil
import sqlite3
import time
from contextlib import closing

from mapreduce import backends
from mapreduce.errors import OptionError
from mapreduce.options import Options
from mapreduce.queue.database import QUEUE_ORDER, Database
from mapreduce.queue.errors import NoRoomError, QueueFullError, ShareUsedError, WrongStateError
from mapreduce.queue.folder import DataFolder, is_held
from mapreduce.queue.inputs import Inputs, Intake
from mapreduce.queue.job import Job, Step, Task, owner_of
from mapreduce.settings import Settings, format_size

MAX_NAME = 200
ACTIVE = "state IN ('queued', 'running')"


class Jobs:
    """The jobs of one data folder. Any number of threads and processes may use them at once."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = DataFolder(settings)
        self.database = Database(self.folder)
        self.backends = backends.available()

    def get(self, job_id: str) -> Job | None:
        return next(iter(self._select("AND id = ?", job_id)), None)

    def newest(self, key: str | None = None, limit: int = -1, offset: int = 0) -> list[Job]:
        """The jobs that were submitted with this key, or everybody's."""
        page = "ORDER BY created DESC LIMIT ? OFFSET ?"
        if key is None:
            return self._select(page, limit, offset)
        return self._select(f"AND owner = ? {page}", owner_of(key), limit, offset)

    def admit(self, client: str, size: int) -> None:
        """Refuse now, before it is uploaded, a job of this size that there is no room for."""
        with self.database.reading() as connection:
            self._check_queue(connection, client)
            self._check_quota(connection, size)
        if size > (free := self.folder.free_bytes()):
            raise NoRoomError(
                f"The server's disk is full: this job needs {format_size(size)} and"
                f" {format_size(free)} is free. Delete some jobs, then try again."
            )

    def submit(
        self,
        intake: Intake,
        inputs: Inputs,
        options: Options,
        *,
        name: str,
        backend: str,
        key: str,
        client: str,
    ) -> Job:
        """Accept the job whose files are in `intake`. Once this returns, it will have an end."""
        if backend not in self.backends:
            offered = ", ".join(self.backends)
            raise OptionError("backend", f"Back end is {backend!r}: it must be one of {offered}.")
        if inputs.url and not self.settings.allow_urls:
            raise OptionError("url", "This server does not fetch URLs (LEXMILL_ALLOW_URLS).")
        row = (intake.id, _checked(name), inputs.kind, backend, owner_of(key), inputs.size)
        (intake.folder / "inputs.json").write_text(inputs.to_json(), encoding="utf-8")
        (intake.folder / "options.json").write_text(json.dumps(options.chosen()), encoding="utf-8")
        with self.database.writing() as connection:
            self._check_queue(connection, client)
            self._check_quota(connection, inputs.size)
            connection.execute(
                "INSERT INTO jobs (id, name, kind, backend, owner, size, created)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                (*row, time.time()),
            )
            queue = "crawl" if inputs.kind == "crawl" else "count"
            enqueue(connection, intake.id, "count", client, queue)
            intake.folder.rename(self.folder.jobs / intake.id)
        return self._select("AND id = ?", intake.id)[0]

    def rerun(
        self, job: Job, options: Options, *, name: str, backend: str, key: str, client: str
    ) -> Job:
        """Submit the same inputs as a new job. The old one stays."""
        with closing(Intake(self.folder)) as intake:
            intake.share(job.folder, job.inputs)
            return self.submit(
                intake, job.inputs, options, name=name, backend=backend, key=key, client=client
            )

    def follow_up(self, job: Job, kind: str, client: str) -> None:
        """Ask for one of the FOLLOW_UPS, or for it again once it has ended."""
        job.require_done()
        if not job.total_words:
            raise WrongStateError("This job found no words, so there is nothing to time.")
        with self.database.writing() as connection:
            self._check_queue(connection, client)
            connection.execute(
                f"DELETE FROM tasks WHERE job = ? AND kind = ? AND NOT {ACTIVE}", (job.id, kind)
            )
            enqueue(connection, job.id, kind, client)

    def cancel(self, job: Job) -> None:
        """Stop the job's waiting and running work. A crawl keeps the pages it has."""
        with self.database.writing() as connection:
            self._cancel(connection, job.id)

    def rename(self, job: Job, name: str) -> None:
        with self.database.writing() as connection:
            connection.execute("UPDATE jobs SET name = ? WHERE id = ?", (_checked(name), job.id))

    def delete(self, job: Job) -> None:
        """Remove a job, upload and all. If it is running, its files go when it has stopped."""
        with self.database.writing() as connection:
            connection.execute("UPDATE jobs SET deleted = 1 WHERE id = ?", (job.id,))
            self._cancel(connection, job.id)
        self.purge()

    def purge(self) -> None:
        """Remove the files of deleted jobs, then their rows, so that a crash strands neither."""
        with self.database.reading() as connection:
            rows = connection.execute(
                "SELECT id, lane FROM jobs LEFT JOIN tasks ON job = id AND state = 'running'"
                " WHERE deleted"
            ).fetchall()
        for job_id, lane in rows:
            if lane and is_held(self.folder.lock(lane)):
                continue  # Its runner is still stopping it, and will come here afterwards.
            shutil.rmtree(self.folder.jobs / job_id, ignore_errors=True)
            if not (self.folder.jobs / job_id).exists():
                with self.database.writing(durable=False) as connection:
                    connection.execute("DELETE FROM jobs WHERE id = ?", (job_id,))

    def sweep(self) -> None:
        """Delete jobs past the retention time, and uploads whose web worker died."""
        if days := self.settings.retention_days:
            with self.database.writing(durable=False) as connection:
                connection.execute(
                    "UPDATE jobs SET deleted = 1 WHERE created < :then AND id NOT IN"
                    f" (SELECT job FROM tasks WHERE {ACTIVE} OR finished >= :then)",
                    {"then": time.time() - days * 86_400},
                )
        self.purge()
        for upload in self.folder.incoming.glob("[0-9a-f]" * 32):
            if not is_held(self.folder.lock(upload.name)):
                shutil.rmtree(upload, ignore_errors=True)
                (self.folder.run / f"{upload.name}.lock").unlink(missing_ok=True)
        self.folder.keep_reserve()

    def _select(self, clause: str, *values: object) -> list[Job]:
        with self.database.reading() as connection:
            connection.execute("BEGIN")  # Jobs and their tasks come from one snapshot.
            rows = connection.execute(
                "SELECT id, name, kind, backend, owner, created, size, total_words"
                f" FROM jobs WHERE NOT deleted {clause}",
                values,
            ).fetchall()
            return [
                Job(**row, tasks=_tasks(connection, row["id"]), folder=self.folder.jobs / row["id"])
                for row in rows
            ]

    def _check_queue(self, connection: sqlite3.Connection, client: str) -> None:
        waiting, theirs = connection.execute(
            "SELECT count(DISTINCT job), count(DISTINCT CASE WHEN client = ? THEN job END)"
            f" FROM tasks WHERE {ACTIVE}",
            (client,),
        ).fetchone()
        if theirs >= self.settings.max_queue_per_client:
            raise ShareUsedError(
                f"Your address has {theirs:,} jobs waiting, which is the limit"
                " (LEXMILL_MAX_QUEUE_PER_CLIENT). Try again when some are done."
            )
        if waiting >= self.settings.max_queue:
            raise QueueFullError(
                f"The queue is full: {waiting:,} jobs are waiting (LEXMILL_MAX_QUEUE)."
                " Try again in a minute."
            )

    def _check_quota(self, connection: sqlite3.Connection, size: int) -> None:
        if quota := self.settings.disk_quota:
            used = connection.execute("SELECT total(size) FROM jobs").fetchone()[0]
            if used + max(size, 1) > quota:
                raise NoRoomError(
                    f"There is no room for this job: stored jobs take {format_size(used)} of the"
                    f" {format_size(quota)} allowed (LEXMILL_DISK_QUOTA). Delete some jobs, then"
                    " try again."
                )

    @staticmethod
    def _cancel(connection: sqlite3.Connection, job_id: str) -> None:
        connection.execute(
            "UPDATE tasks SET state = 'cancelled', finished = ?, client = NULL"
            " WHERE job = ? AND state = 'queued'",
            (time.time(), job_id),
        )
        connection.execute(
            "UPDATE tasks SET cancels = cancels + 1 WHERE job = ? AND state = 'running'", (job_id,)
        )


def enqueue(
    connection: sqlite3.Connection, job_id: str, kind: str, client: str, queue: str = "count"
) -> None:
    """Add a task, unless it is there already or its job has been deleted."""
    connection.execute(
        "INSERT OR IGNORE INTO tasks (job, kind, queue, client)"
        " SELECT id, ?, ?, ? FROM jobs WHERE id = ? AND NOT deleted",
        (kind, queue, client, job_id),
    )


def _tasks(connection: sqlite3.Connection, job_id: str) -> dict[str, Task]:
    tasks = {}
    for row in connection.execute("SELECT * FROM tasks WHERE job = ?", (job_id,)).fetchall():
        running, queued = row["state"] == "running", row["state"] == "queued"
        tasks[row["kind"]] = Task(
            state=row["state"],
            error=row["error"],
            progress=Step(**json.loads(row["progress"] or "{}")) if running else None,
            place=_place(connection, row) if queued else None,
            cancelling=running and row["cancels"] > 0,
            started=row["started"],
            finished=row["finished"],
        )
    return tasks


def _place(connection: sqlite3.Connection, task: sqlite3.Row) -> int:
    ahead = connection.execute(
        f"SELECT count(*) FROM tasks WHERE state = 'queued' AND queue = ? AND ({QUEUE_ORDER})"
        f" < (SELECT {QUEUE_ORDER} FROM tasks WHERE number = ?)",
        (task["queue"], task["number"]),
    )
    return 1 + int(ahead.fetchone()[0])


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME:
        raise OptionError("name", f"A job's name must have 1 to {MAX_NAME} characters.")
    return name
