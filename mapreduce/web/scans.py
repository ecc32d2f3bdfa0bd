"""Hands a pass over a large text to a runner, and answers for the view until it is done."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from flask import abort, make_response, render_template
from flask.typing import ResponseReturnValue

from mapreduce.queue.job import JobRecord
from mapreduce.queue.table import scan_name
from mapreduce.web.context import client, find_job, in_api, jobs


def kept_answer(job: JobRecord, question: dict[str, Any], kind: str = "scan") -> Path:
    """The folder with this question's answer. If there is none yet, the view ends here."""
    name = scan_name(question, kind)
    work = job.work.get(name)
    if not work or (work.state == "done" and not (job.folder / name).exists()):
        jobs().scan(job, question, client(), kind)
    elif work.state == "done":
        return job.folder / name
    return abort(make_response(_progress(find_job(job.id), name)))


def _progress(job: JobRecord, name: str) -> ResponseReturnValue:
    work = job.work[name]
    ended = work.state in ("failed", "cancelled")
    status, headers = (409, {}) if ended else (202, {"Retry-After": "1"})
    if not in_api():
        return render_template("pages/scan.html", job=job, name=name, ended=ended), status, headers
    told = asdict(work)
    body = {key: told[key] for key in ("state", "error", "place", "progress")} | {"work": name}
    if ended:
        jobs().forget(job, name)  # A program has no button to press, so its next request retries.
        message = work.error or "This search was cancelled."
        body |= {"code": status, "status": "Conflict", "message": message, "errors": {}}
    return body, status, headers
