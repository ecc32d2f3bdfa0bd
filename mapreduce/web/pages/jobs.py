"""The list of a browser's jobs, and what can be done to one: watch, cancel, rename, delete."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict
from wtforms import StringField

from mapreduce.errors import OptionError
from mapreduce.printable import shorten
from mapreduce.queue.job import JobRecord
from mapreduce.queue.kinds import MEASUREMENTS
from mapreduce.web.context import back, cancel_work, find_job, jobs, may_cancel, my_jobs, own_job
from mapreduce.web.filters import filters_in_query
from mapreduce.web.pages.fields import CHOICE_LABELS, blame, build_form
from mapreduce.web.pages.form import first_page
from mapreduce.web.pages.links import page_number
from mapreduce.web.pages.wording import status_of
from mapreduce.web.submission import VISITOR_OPTIONS

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs")

for _function in (may_cancel, page_number, status_of):
    blueprint.add_app_template_global(_function)
blueprint.add_app_template_global(MEASUREMENTS.__contains__, "is_measurement")

PAGE_SIZE = 50


@blueprint.get("")
def index() -> str:
    mine, page = my_jobs(), page_number()
    shown = mine[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    paging = (page, PAGE_SIZE, len(mine))
    return render_template("pages/jobs.html", jobs=shown, marks=_marks, paging=paging)


def _marks(job: JobRecord) -> Iterator[str]:
    """What tells a job from others of the same name."""
    if job.rerun_of:
        yield "Rerun"
    if job.program:
        yield f"Job: {job.program}"
    if job.no_combiner:
        yield "No combiner"
    with suppress(FileNotFoundError, OptionError):  # A damaged job must stay in the list.
        if job.kind == "paste":
            with open(job.inputs.received[0].within(job.folder).path, "rb") as paste:
                opening = paste.read(400).decode(errors="ignore")
            yield f"“{shorten(' '.join(opening.split()), 60)}”"
        for name, value in job.options.chosen().items():
            label = VISITOR_OPTIONS[name].label
            text = ", ".join(value[:30]) if isinstance(value, tuple) else str(value)
            text = CHOICE_LABELS.get(name, {}).get(text, text)
            yield (
                label if value is True else f"{label}: {shorten(' '.join(text[:200].split()), 40)}"
            )
    if job.backend != "threads":
        yield f"Back end: {job.backend}"


@blueprint.get("/<job_id>/progress/<name>")
def progress(job_id: str, name: str) -> ResponseReturnValue:
    """What static/live.js polls. An empty answer says that the work has ended."""
    work = find_job(job_id).work.get(name)
    return asdict(status_of(work)) if work and work.active else ("", 204)


@blueprint.post("/<job_id>/cancel")
def cancel(job_id: str) -> ResponseReturnValue:
    name = request.form.get("kind", "count")
    cancel_work(job_id, name)
    timing = url_for("pages.timing.show", job_id=job_id)
    return back(timing if name in MEASUREMENTS else first_page(find_job(job_id)))


@blueprint.post("/<job_id>/retry/<name>")
def retry(job_id: str, name: str) -> ResponseReturnValue:
    """Forget how a scan ended. The page that needs it then asks for it again."""
    jobs().forget(find_job(job_id), name)
    return back(url_for("explore.index", job_id=job_id))


@blueprint.route("/<job_id>/manage", methods=["GET", "POST"])
def manage(job_id: str) -> ResponseReturnValue:
    job = own_job(job_id)
    values = request.form or MultiDict({"name": job.name})
    form = build_form((), values, name=StringField("Name"))
    if request.method == "POST":
        try:
            jobs().rename(job, values.get("name", ""))
            return redirect(first_page(job, **filters_in_query()), 303)
        except OptionError as error:
            blame(form, error)
    return render_template("pages/manage.html", job=job, form=form), 400 if form.errors else 200


@blueprint.post("/<job_id>/delete")
def delete(job_id: str) -> ResponseReturnValue:
    if jobs().get(job_id):  # If not, this is the second half of a double click.
        jobs().delete(own_job(job_id))
    return redirect(url_for("pages.jobs.index"), 303)
