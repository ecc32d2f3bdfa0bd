"""The API's routes that start, show and change jobs."""

import re

from flask import abort, url_for
from flask_smorest import Blueprint

from mapreduce.options import Options, Spec
from mapreduce.options.openapi import described, query_arguments
from mapreduce.queue.job import JobRecord
from mapreduce.web import submission
from mapreduce.web.context import (
    KEY_HEADER,
    cancel_work,
    find_job,
    jobs,
    key_for_new_job,
    my_jobs,
    own_job,
)
from mapreduce.web.json_api import schemas
from mapreduce.web.json_api.arguments import arguments, paging
from mapreduce.web.json_api.schemas import FILE_INPUTS, JOB_FIELDS, KEY, PAGING, TEXT_INPUTS, Json

api = Blueprint("api_jobs", __name__, url_prefix="/api/jobs", description="Jobs")

_CHOICES = submission.VISITOR_OPTIONS | JOB_FIELDS
_RERUN = _CHOICES | {"url": TEXT_INPUTS["url"]}
_TEXTS = {name: described(spec) for name, spec in TEXT_INPUTS.items()}
_NAME = {"type": "object", "properties": {"name": described(JOB_FIELDS["name"])}}
_WORK = {"work": Spec("text", "Work", "timing, curve, backends, gil, or the `work` of a search.")}
_BODY = {
    "content": {
        "multipart/form-data": {"schema": {"type": "object", "properties": FILE_INPUTS | _TEXTS}},
        "application/json": {"schema": {"type": "object", "properties": _TEXTS}},
    }
}


@api.post("")
@api.doc(parameters=[KEY, *query_arguments(_CHOICES)], requestBody=_BODY)
@api.response(202, schemas.AcceptedSchema)
def submit() -> tuple[Json, Json]:
    """Start a job

    Give files and text, or a URL or a list of them, or a saved site, or a sample's size. Any
    argument that is not a file may stand in the query, in a form body or in a JSON body.
    """
    # A key that its caller made up must be as hard to guess as ours.
    if not re.fullmatch(schemas.KEY_PATTERN, key_for_new_job()):
        abort(400, f"{KEY_HEADER} must be 32 to 200 letters and digits, or be left out.")
    values = arguments(_CHOICES | TEXT_INPUTS, FILE_INPUTS)
    # A form's empty box means no keywords, but a program that sends an empty one has a fault.
    Options.parse(keyword=values.getlist("keyword"))
    return _accepted(submission.submit(values))


@api.get("")
@api.doc(parameters=[KEY, *query_arguments(PAGING)])
@api.response(200, schemas.JobListSchema)
def index() -> Json:
    """List the jobs of a key, newest first"""
    offset, limit = paging(arguments(PAGING))
    return {"jobs": [schemas.listed(job) for job in my_jobs(limit, offset)]}


@api.get("/<job_id>")
@api.response(200, schemas.JobSchema)
def show(job_id: str) -> Json:
    """Read a job's state, its progress and, once it is done, its totals"""
    return schemas.detailed(find_job(job_id))


@api.patch("/<job_id>")
@api.doc(parameters=[KEY], requestBody={"content": {"application/json": {"schema": _NAME}}})
@api.response(200, schemas.JobSchema)
def rename(job_id: str) -> Json:
    """Name a job"""
    jobs().rename(own_job(job_id), arguments(["name"]).get("name", ""))
    return schemas.detailed(find_job(job_id))


@api.post("/<job_id>/cancel")
@api.doc(parameters=[KEY, *query_arguments(_WORK)])
@api.response(200, schemas.JobSchema)
def cancel(job_id: str) -> Json:
    """Stop a job

    A running job takes a moment to stop. A crawl ends as done, with the pages it has. On a job
    that is done, this stops its measurements and searches, or only the one that `work` names.
    """
    name = arguments(_WORK).get("work") or None
    if name and name not in find_job(job_id).work:
        abort(404, f"This job has no work called {name!r:.100}.")
    cancel_work(job_id, name)
    return schemas.detailed(find_job(job_id))


@api.post("/<job_id>/rerun")
@api.doc(parameters=[KEY, *query_arguments(_RERUN)])
@api.response(202, schemas.AcceptedSchema)
def rerun(job_id: str) -> tuple[Json, Json]:
    """Count the same input again, as a new job

    Options that are left out stay as they were. An empty value restores the default.
    """
    job, values = own_job(job_id), arguments(_RERUN, [*submission.LIST_FILES, "metadata"])
    return _accepted(submission.rerun(job, values, job.options))


@api.delete("/<job_id>")
@api.doc(parameters=[KEY])
@api.response(204)
def delete(job_id: str) -> None:
    """Delete a job, with its upload and its result"""
    jobs().delete(own_job(job_id))


def _accepted(job: JobRecord) -> tuple[Json, Json]:
    body = schemas.detailed(job) | {"key": key_for_new_job()}
    return body, {"Location": url_for(".show", job_id=job.id)}
