"""Hands a pass over a large text to a runner, and answers for the view until it is done."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from flask import Flask, render_template
from flask.typing import ResponseReturnValue

from mapreduce.queue.job import JobRecord
from mapreduce.queue.table import scan_name
from mapreduce.web.context import client, find_job, in_api, jobs


@dataclass
class _NoAnswerError(Exception):
    job: JobRecord
    name: str


def kept_answer(job: JobRecord, question: dict[str, Any], kind: str = "scan") -> Path:
    """The folder with this question's answer. If there is none yet, the view ends here."""
    name = scan_name(question, kind)
    work = job.work.get(name)
    if work and work.state == "done" and (job.folder / name).exists():
        return job.folder / name
    if not work or work.state == "done":
        jobs().scan(job, question, client(), kind)
    raise _NoAnswerError(find_job(job.id), name)


def init_app(app: Flask) -> None:
    app.register_error_handler(_NoAnswerError, _show_progress)


def _show_progress(asked: _NoAnswerError) -> ResponseReturnValue:
    job, name = asked.job, asked.name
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
