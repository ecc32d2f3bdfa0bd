"""The page that follows a word through this job's splits, map tasks, reducers and Combiner."""

from flask import Blueprint, render_template, request

from mapreduce.web.context import find_job

blueprint = Blueprint("how", __name__)


@blueprint.get("/jobs/<job_id>/how")
def show(job_id: str) -> str:
    job = find_job(job_id)
    if job.state != "done":
        return render_template("pages/unfinished.html", job=job)
    trace = job.stored.trace
    # By position, since a word can be longer than an address.
    word = dict(enumerate(trace.followed)).get(request.args.get("follow", 0, type=int))
    word = word or next(iter(trace.followed), "")
    return render_template(
        "pages/how.html",
        job=job,
        trace=trace,
        word=word,
        parts=[record.sample[word] for record in trace.maps if word in record.sample],
        reducer=next((i for i, record in enumerate(trace.reduces) if word in record.sample), None),
    )
