"""What users and the operator do with jobs: submit, look, cancel, name, rerun and delete."""

import hashlib
import json
import logging
import shutil
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from typing import Any

from mapreduce import backends
from mapreduce.documents import Upload
from mapreduce.errors import OptionError
from mapreduce.options import Options, conflicts
from mapreduce.queue import programs
from mapreduce.queue.database import Database
from mapreduce.queue.errors import NoRoomError, QueueFullError, ShareUsedError, WrongStateError
from mapreduce.queue.folder import DataFolder, is_held
from mapreduce.queue.inputs import Inputs, Staging
from mapreduce.queue.job import JobRecord, Step, Work, owner_of
from mapreduce.queue.kinds import KINDS
from mapreduce.settings import Settings, format_size
from mapreduce.version import __version__

MAX_NAME = 200
DOUBLE_CLICK_SECONDS = 5
MAX_WAITING_SCANS = 8
"""Of one job. Anybody with its link may ask for one."""
MAX_YIELDS = 3
"""Running work makes way for more urgent work this often. Then it runs to its end."""
STOP_SECONDS = 5
"""How long work has to stop by itself, before its runner is killed."""
ACTIVE = "state IN ('queued', 'running')"
_CACHED = ", ".join(f"'{name}'" for name, kind in KINDS.items() if kind.cached)
_JOB_ID = "[0-9a-f]" * 32

log = logging.getLogger(__name__)


class JobTable:
    """The jobs of one data folder. Any number of threads and processes may use them at once."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = DataFolder(settings)
        self.database = Database(self.folder)
        self.backends = backends.available()

    def get(self, job_id: str) -> JobRecord | None:
        return next(iter(self._select("AND id = ?", job_id)), None)

    def newest(self, key: str | None = None, limit: int = -1, offset: int = 0) -> list[JobRecord]:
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
        if size > (free := self.folder.room_for_jobs()):
            raise NoRoomError(
                f"The server's disk is full: this job needs {format_size(size)} and"
                f" {format_size(free)} is free. Delete some jobs, then try again."
            )

    def submit(
        self,
        staging: Staging,
        inputs: Inputs,
        options: Options,
        *,
        name: str,
        backend: str,
        key: str,
        client: str,
        program: str | None = None,
        no_combiner: bool = False,
        rerun_of: str | None = None,
    ) -> JobRecord:
        """Accept the job whose files are in `staging`. Once this returns, it will have an end."""
        if backend not in self.backends:
            offered = ", ".join(self.backends)
            raise OptionError("backend", f"Back end is {backend!r}: it must be one of {offered}.")
        if options.engine.on and backend != "threads":
            raise OptionError(
                "backend", f"Choose `on` or the back end {backend}: each says where the tasks run."
            )
        if program:
            programs.check(programs.find(program, self.settings), options)
            if backend == "services":
                raise OptionError("backend", "The services only count words. Choose another.")
        # A program's text is counted first, with reducers even if the program has none.
        conflicts.check_count(options.replace(reducers=None) if program else options)
        if (inputs.url or options.crawl.urls) and not self.settings.allow_urls:
            raise OptionError("url", "This server does not fetch URLs (LEXMILL_ALLOW_URLS).")
        row = (staging.id, _checked(name), inputs.kind, backend, owner_of(key))
        (staging.folder / "inputs.json").write_text(inputs.to_json(), encoding="utf-8")
        (staging.folder / "options.json").write_text(json.dumps(options.chosen()), encoding="utf-8")
        with self.database.writing() as connection:
            self._check_queue(connection, client)
            self._check_quota(connection, inputs.size)
            connection.execute(
                "INSERT INTO jobs"
                " (id, name, kind, backend, owner, program, no_combiner, rerun_of, size, created)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*row, program, no_combiner, rerun_of, inputs.size, time.time()),
            )
            kind = "crawl" if inputs.kind == "crawl" else "count"
            enqueue(connection, staging.id, kind, client, name="count")
            staging.folder.rename(self.folder.jobs / staging.id)
        return self._select("AND id = ?", staging.id)[0]

    def rerun(
        self,
        job: JobRecord,
        inputs: Inputs,
        options: Options,
        *,
        metadata: Upload | None,
        once: bool,
        **details: Any,
    ) -> JobRecord:
        """Submit a job's files as a new job, with the details of `submit`. The old one stays.

        With `once`, the same request from a moment ago is answered again: it is a double click.
        """
        with self.folder.lock("rerun"), closing(Staging(self.folder)) as staging:
            staging.share(job.folder, replace(inputs, metadata=None) if metadata else inputs)
            if metadata:
                inputs = replace(inputs, metadata=staging.take_metadata(metadata))
            chosen = {name: details[name] for name in ("name", "backend", "program", "no_combiner")}
            since = time.time() - DOUBLE_CLICK_SECONDS
            for twin in self._select("AND rerun_of = ? AND created > ?", job.id, since):
                alike = once and chosen.items() <= vars(twin).items()
                if alike and (twin.inputs, twin.options) == (inputs, options):
                    return twin
            return self.submit(staging, inputs, options, rerun_of=job.id, **details)

    def measure(self, job: JobRecord, kind: str, client: str) -> None:
        """Ask for one of the MEASUREMENTS, or for it again once it has ended."""
        job.require_done()
        if not job.total_words:
            raise WrongStateError("This job found no words, so there is nothing to time.")
        if job.program and kind == "backends":
            raise WrongStateError("Back ends are only compared for a count of words.")
        with self.database.writing() as connection:
            self._check_queue(connection, client)
            enqueue(connection, job.id, kind, client)

    def scan(
        self, job: JobRecord, question: dict[str, Any], client: str, kind: str = "scan"
    ) -> None:
        """Ask for a pass over the job's text. Its answer goes to the folder of its `scan_name`."""
        job.require_done()
        with self.database.writing(durable=False) as connection:
            self._check_queue(connection, client)
            waiting = (
                f"SELECT count(*) FROM work WHERE job = ? AND kind IN ({_CACHED}) AND {ACTIVE}"
            )
            if connection.execute(waiting, (job.id,)).fetchone()[0] >= MAX_WAITING_SCANS:
                raise ShareUsedError(
                    f"This job has {MAX_WAITING_SCANS} searches waiting, which is the limit."
                    " Try again when some are done."
                )
            enqueue(connection, job.id, kind, client, scan_name(question, kind), question)

    def forget(self, job: JobRecord, name: str) -> None:
        """Drop the record of work that failed or was cancelled, so that it can be asked anew."""
        with self.database.writing(durable=False) as connection:
            connection.execute(
                "DELETE FROM work WHERE job = ? AND name = ? AND state IN ('failed', 'cancelled')"
                f" AND kind IN ({_CACHED})",
                (job.id, name),
            )

    def cancel(self, job: JobRecord, name: str | None = None) -> None:
        """Stop one piece of the job's work, or all of it. A crawl counts the pages it has."""
        with self.database.writing() as connection:
            _cancel(connection, job.id, name)

    def rename(self, job: JobRecord, name: str) -> None:
        with self.database.writing() as connection:
            connection.execute("UPDATE jobs SET name = ? WHERE id = ?", (_checked(name), job.id))

    def delete(self, job: JobRecord) -> None:
        """Remove a job, upload and all. If it is running, its files go when it has stopped."""
        with self.database.writing() as connection:
            connection.execute("UPDATE jobs SET deleted = 1 WHERE id = ?", (job.id,))
            _cancel(connection, job.id, discard=True)
        self.purge()

    def purge(self) -> None:
        """Remove the files of deleted jobs, then their rows, so that a crash strands neither."""
        with self.database.reading() as connection:
            rows = connection.execute(
                "SELECT id, lane FROM jobs LEFT JOIN work ON job = id AND state = 'running'"
                " WHERE deleted"
            ).fetchall()
        for job_id, lane in rows:
            if lane and is_held(self.folder.lock(lane)):
                continue  # Its runner is still stopping it, and will come here afterwards.
            shutil.rmtree(self.folder.jobs / job_id, ignore_errors=True)
            if (self.folder.jobs / job_id).exists():
                log.warning("Job %s is deleted, but its files are still in use.", job_id[:8])
            else:
                with self.database.writing(durable=False) as connection:
                    connection.execute("DELETE FROM jobs WHERE id = ?", (job_id,))

    def sweep(self) -> None:
        """Delete jobs past the retention time, and uploads whose web worker died."""
        if days := self.settings.retention_days:
            with self.database.writing(durable=False) as connection:
                connection.execute(
                    "UPDATE jobs SET deleted = 1 WHERE created < :then AND id NOT IN"
                    f" (SELECT job FROM work WHERE kind NOT IN ({_CACHED})"
                    f" AND ({ACTIVE} OR finished >= :then))",
                    {"then": time.time() - days * 86_400},
                )
        self.purge()
        self._remove_stranded_uploads()
        self.folder.keep_reserve()

    def _remove_stranded_uploads(self) -> None:
        """Their web process died while they arrived, or between their move and its commit."""
        with self.database.reading() as connection:
            known = {job_id for (job_id,) in connection.execute("SELECT id FROM jobs")}
        moved = [path for path in self.folder.jobs.glob(_JOB_ID) if path.name not in known]
        for upload in (*self.folder.incoming.glob(_JOB_ID), *moved):
            if not is_held(self.folder.lock(upload.name)):
                # A folder with a result had a row once, which an older backup of the table lacks.
                if not (self.get(upload.name) or (upload / "result").exists()):
                    shutil.rmtree(upload, ignore_errors=True)
                self.folder.remove_lock(upload.name)

    def _select(self, clause: str, *values: object) -> list[JobRecord]:
        with self.database.reading() as connection:
            connection.execute("BEGIN")  # Jobs and their work come from one snapshot.
            rows = connection.execute(
                "SELECT id, name, kind, backend, owner, created, size, total_words, rerun_of,"
                " program, no_combiner"
                f" FROM jobs WHERE NOT deleted {clause}",
                values,
            ).fetchall()
            return [
                JobRecord(
                    **row, work=_work(connection, row["id"]), folder=self.folder.jobs / row["id"]
                )
                for row in rows
            ]

    def _check_queue(self, connection: sqlite3.Connection, client: str) -> None:
        waiting, theirs = connection.execute(
            "SELECT count(DISTINCT job), count(DISTINCT CASE WHEN client = ? THEN job END)"
            f" FROM work WHERE {ACTIVE}",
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


def scan_name(question: dict[str, Any], kind: str = "scan") -> str:
    """Equal questions have one name, as long as the code that answers them is the same."""
    asked = json.dumps([__version__, question], sort_keys=True)
    return f"{kind}-{hashlib.sha256(asked.encode()).hexdigest()[:24]}"


def enqueue(
    connection: sqlite3.Connection,
    job_id: str,
    kind: str,
    client: str,
    name: str | None = None,
    arguments: dict[str, Any] | None = None,
) -> None:
    """Add work, unless it is waiting or running already, or its job has been deleted."""
    name, queue, priority = name or kind, KINDS[kind].queue, KINDS[kind].priority
    connection.execute(
        f"DELETE FROM work WHERE job = ? AND name = ? AND NOT {ACTIVE}", (job_id, name)
    )
    connection.execute(
        "INSERT OR IGNORE INTO work (job, kind, name, arguments, queue, priority, client)"
        " SELECT id, ?, ?, ?, ?, ?, ? FROM jobs WHERE id = ? AND NOT deleted",
        (kind, name, json.dumps(arguments or {}), queue, priority, client, job_id),
    )
    connection.execute(
        "UPDATE work SET deadline = coalesce(deadline, ?)"
        " WHERE state = 'running' AND queue = ? AND priority > ? AND yields < ?",
        (time.time() + STOP_SECONDS, queue, priority, MAX_YIELDS),
    )


def _cancel(
    connection: sqlite3.Connection, job_id: str, name: str | None = None, discard: bool = False
) -> None:
    chosen = f"SELECT * FROM work WHERE job = ? AND name = coalesce(?, name) AND {ACTIVE}"
    for row in connection.execute(chosen, (job_id, name)).fetchall():
        keeps = KINDS[row["kind"]].resumable and row["started"] and not discard
        if row["state"] == "running":
            change = "cancelled = 1, deadline = coalesce(deadline, :now + :grace)"
        elif keeps:
            change = "cancelled = 1"  # A runner will count what it had gathered.
        else:
            change = "state = 'cancelled', finished = :now, client = NULL"
        connection.execute(
            f"UPDATE work SET {change} WHERE number = :number",
            {"now": time.time(), "grace": STOP_SECONDS, "number": row["number"]},
        )


def _work(connection: sqlite3.Connection, job_id: str) -> dict[str, Work]:
    work = {}
    for row in connection.execute("SELECT * FROM work WHERE job = ?", (job_id,)).fetchall():
        running, queued = row["state"] == "running", row["state"] == "queued"
        work[row["name"]] = Work(
            kind=row["kind"],
            state=row["state"],
            error=row["error"],
            progress=Step(**json.loads(row["progress"] or "{}")) if running else None,
            place=_place(connection, row) if queued else None,
            cancelling=(running or queued) and row["cancelled"] > 0,
            started=row["started"],
            finished=row["finished"],
            client=row["client"],
        )
    return work


def _place(connection: sqlite3.Connection, row: sqlite3.Row) -> int:
    ahead = connection.execute(
        "SELECT count(*) FROM work WHERE state = 'queued' AND queue = ?"
        " AND (priority, number) < (?, ?)",
        (row["queue"], row["priority"], row["number"]),
    )
    return 1 + int(ahead.fetchone()[0])


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME:
        raise OptionError("name", f"A job's name must have 1 to {MAX_NAME} characters.")
    return name
