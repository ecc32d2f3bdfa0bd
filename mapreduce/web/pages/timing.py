"""The timing page: one thread against N, the speed-up curve, the back ends, and the lessons."""

from dataclasses import replace

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from mapreduce.options import CountOptions, Filters
from mapreduce.queue.kinds import MEASUREMENTS
from mapreduce.web import submission
from mapreduce.web.context import client, finished_job, jobs, own_job
from mapreduce.web.pages import timing_charts

blueprint = Blueprint("timing", __name__, url_prefix="/jobs/<job_id>/timing")


@blueprint.get("")
def show(job_id: str) -> str:
    job = finished_job(job_id)
    return render_template("pages/timing.html", job=job, charts=timing_charts)


@blueprint.post("/<kind>")
def measure(job_id: str, kind: str) -> ResponseReturnValue:
    if kind not in MEASUREMENTS:
        abort(404)
    jobs().measure(own_job(job_id), kind, client())
    return redirect(url_for(".show", job_id=job_id, _anchor=kind), 303)


@blueprint.post("/lessons/<any(straggler, failure):fault>")
def with_fault(job_id: str, fault: str) -> ResponseReturnValue:
    job = own_job(job_id)
    options = job.options.replace(
        n=max(job.options.engine.threads, 2),  # A backup needs a worker to run on.
        slow_one_map=fault == "straggler",
        fail_one_map=fault == "failure",
        no_backups="no_backups" in request.form,
    )
    again = submission.rerun(job, MultiDict(), options)
    return redirect(url_for("pages.how.show", job_id=again.id), 303)


@blueprint.post("/lessons/no-combiner")
def no_combiner(job_id: str) -> ResponseReturnValue:
    job = own_job(job_id)
    options = replace(job.options, filters=Filters(), counting=CountOptions())
    # With a single reducer, there would be no others for the busiest to stand out from.
    options = options.replace(group_by=None, reducers=max(job.options.engine.reducers or 0, 4))
    again = submission.rerun(job, MultiDict({"no_combiner": "y", "backend": "threads"}), options)
    return redirect(url_for("pages.how.show", job_id=again.id), 303)
