"""What a view knows of its request: the jobs, the job in the URL, and who is asking."""

import secrets

from flask import abort, current_app, g, request, session

from mapreduce.queue.job import Job
from mapreduce.queue.table import Jobs

KEY_HEADER = "X-Lexmill-Key"


def jobs() -> Jobs:
    table: Jobs = current_app.extensions["jobs"]
    return table


def in_api() -> bool:
    return request.path.startswith("/api/")


def client() -> str:
    """The address that the request came from. It is empty on a Unix socket."""
    return request.remote_addr or ""


def current_key() -> str | None:
    """What proves that a job is the asker's: a header in the API, the session on the pages."""
    return request.headers.get(KEY_HEADER) if in_api() else session.get("key")


def key_for_new_job() -> str:
    key: str = current_key() or g.setdefault("new_key", secrets.token_hex(16))
    if not in_api():
        session.permanent = True
        session["key"] = key
    return key


def my_jobs(limit: int = -1, offset: int = 0) -> list[Job]:
    """The asker's jobs, newest first."""
    key = current_key()
    return jobs().newest(key, limit, offset) if key else []


def find_job(job_id: str) -> Job:
    """The job, for anybody who has its link."""
    return jobs().get(job_id) or abort(404, "There is no such job. It may have been deleted.")


def own_job(job_id: str) -> Job:
    """The job, only for whoever started it."""
    job = find_job(job_id)
    if not job.owned_by(current_key()):
        who = f"the holder of its key, sent as {KEY_HEADER}," if in_api() else "its own browser"
        abort(403, f"This job can only be changed by {who} or by the server's operator.")
    return job
