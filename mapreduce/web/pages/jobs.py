"""The list of a browser's jobs, and what can be done to one: watch, cancel, rename, delete."""

from dataclasses import asdict

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict
from wtforms import StringField

from mapreduce.errors import OptionError
from mapreduce.queue.kinds import MEASUREMENTS
from mapreduce.web.context import back, cancel_work, find_job, jobs, may_cancel, my_jobs, own_job
from mapreduce.web.pages.fields import blame, build_form
from mapreduce.web.pages.form import to_job
from mapreduce.web.pages.links import page_number
from mapreduce.web.pages.status import status_of

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs")

blueprint.add_app_template_global(may_cancel)

PAGE_SIZE = 50


@blueprint.get("")
def index() -> str:
    mine, page = my_jobs(), page_number()
    shown = mine[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    return render_template("pages/jobs.html", jobs=shown, paging=(page, PAGE_SIZE, len(mine)))


@blueprint.get("/<job_id>/progress/<name>")
def progress(job_id: str, name: str) -> ResponseReturnValue:
    """What static/live.js polls. An empty answer says that the work has ended."""
    work = find_job(job_id).work.get(name)
    return asdict(status_of(work)) if work and work.active else ("", 204)


@blueprint.post("/<job_id>/cancel")
def cancel(job_id: str) -> ResponseReturnValue:
    name = request.form.get("kind", "count")
    cancel_work(job_id, name)
    tab = "timing" if name in MEASUREMENTS else "counts"
    return back(url_for(f"pages.{tab}.show", job_id=job_id))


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
            return to_job(job)
        except OptionError as error:
            blame(form, error)
    return render_template("pages/manage.html", job=job, form=form), 400 if form.errors else 200


@blueprint.post("/<job_id>/delete")
def delete(job_id: str) -> ResponseReturnValue:
    jobs().delete(own_job(job_id))
    return redirect(url_for("pages.jobs.index"), 303)
