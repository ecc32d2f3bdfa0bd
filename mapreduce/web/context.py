"""What a view knows of its request: the jobs, the job in the URL, and who is asking."""

import secrets

from flask import abort, current_app, g, make_response, redirect, render_template, request, session
from werkzeug import Response

from mapreduce.queue.job import JobRecord
from mapreduce.queue.kinds import KINDS
from mapreduce.queue.table import JobTable

KEY_HEADER = "X-Lexmill-Key"


def jobs() -> JobTable:
    table: JobTable = current_app.extensions["jobs"]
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
    if in_api():
        key: str = current_key() or g.setdefault("new_key", secrets.token_hex(16))
        return key
    return current_key() or remember_browser()


def remember_browser() -> str:
    """Give the browser its key, or keep that for longer.

    The form does this. An upload's answer comes too late: two at once would make two keys.
    """
    session.permanent = True
    key: str = session.setdefault("key", secrets.token_hex(16))
    return key


def my_jobs(limit: int = -1, offset: int = 0) -> list[JobRecord]:
    """The asker's jobs, newest first."""
    key = current_key()
    return jobs().newest(key, limit, offset) if key else []


def find_job(job_id: str) -> JobRecord:
    """The job, for anybody who has its link."""
    return jobs().get(job_id) or abort(404, "There is no such job. It may have been deleted.")


def may_cancel(job: JobRecord, name: str | None) -> bool:
    """Anybody with the link may ask for a scan, so whoever asked may stop it."""
    work = job.work.get(name or "")
    asked = work is not None and KINDS[work.kind].cached and work.client == client()
    return asked or job.owned_by(current_key())


def cancel_work(job_id: str, name: str | None) -> None:
    """Stop one piece of a job's work, or all of it."""
    job = find_job(job_id)
    # Work that has ended no longer knows who asked for it, and there is nothing to refuse.
    if name in job.work and KINDS[job.work[name].kind].cached and not job.work[name].active:
        return
    jobs().cancel(job if may_cancel(job, name) else own_job(job_id), name)


def back(otherwise: str) -> Response:
    """Redirect to the page that the form names as `next`, if that is one of ours."""
    target = request.form.get("next", "").removesuffix("?")
    # Browsers read //host and /\host as another site.
    ours = target.startswith("/") and target[1:2] not in ("/", "\\") and target.isprintable()
    return redirect(target if ours else otherwise, 303)


def finished_job(job_id: str) -> JobRecord:
    """The job, for a page of its result. One that is not done shows its state instead."""
    job = find_job(job_id)
    if job.state != "done":
        abort(make_response(render_template("pages/unfinished.html", job=job)))
    return job


def own_job(job_id: str) -> JobRecord:
    """The job, only for whoever started it."""
    job = find_job(job_id)
    if not job.owned_by(current_key()):
        who = f"the holder of its key, sent as {KEY_HEADER}," if in_api() else "its own browser"
        abort(403, f"This job can only be changed by {who} or by the server's operator.")
    return job
