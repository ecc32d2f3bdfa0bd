"""The timing page: one thread against N, the speed-up curve, and the back ends side by side."""

from flask import Blueprint, abort, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from mapreduce.options import usable_cores
from mapreduce.queue.kinds import MEASUREMENTS
from mapreduce.web.context import client, find_job, jobs, own_job
from mapreduce.web.pages import timing_charts

blueprint = Blueprint("timing", __name__, url_prefix="/jobs/<job_id>/timing")


@blueprint.get("")
def show(job_id: str) -> str:
    job = find_job(job_id)
    if job.state != "done":
        return render_template("pages/unfinished.html", job=job)
    return render_template("pages/timing.html", job=job, charts=timing_charts, cores=usable_cores())


@blueprint.post("/<kind>")
def measure(job_id: str, kind: str) -> ResponseReturnValue:
    if kind not in MEASUREMENTS:
        abort(404)
    jobs().measure(own_job(job_id), kind, client())
    return redirect(url_for(".show", job_id=job_id, _anchor=kind), 303)
