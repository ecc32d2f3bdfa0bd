"""The page that draws a job, and follows a word or a key through it."""

import json
from functools import partial

from flask import Blueprint, render_template, request

from mapreduce.context import Context
from mapreduce.queue.job import JobRecord
from mapreduce.trace import Trace
from mapreduce.views.following import count_again, explain_count, is_quick
from mapreduce.views.how import Code, Explanation, explain_job, with_samples
from mapreduce.web.context import finished_job, jobs
from mapreduce.web.pages.links import here
from mapreduce.web.scans import kept_answer

blueprint = Blueprint("how", __name__)

LONGEST_LINKED = 200
"""A word can be longer than an address."""


@blueprint.get("/jobs/<job_id>/how")
def show(job_id: str) -> str:
    job = finished_job(job_id)
    typed = request.args.get("follow", "")
    how = explanation(job, typed)
    return render_template("pages/how.html", job=job, how=how, typed=typed, follow_url=_follow_url)


def explanation(job: JobRecord, typed: str) -> Explanation:
    job.require_done()
    trace, retrace = job.trace, partial(_following, job)
    if not job.program:
        return explain_count(job.stored.counted, trace, typed.strip() or None, retrace)
    if typed and typed not in trace.followed:
        trace = with_samples(trace, retrace(typed))
    code = Code(job.program, job.pairs.code)
    return explain_job([trace], [code], job.stored.documents, typed or None)


def _follow_url(key: str) -> str | None:
    return here(follow=key) if len(key) <= LONGEST_LINKED else None


def _following(job: JobRecord, key: str) -> Trace:
    """Run the same splits again: in a runner, unless it is the count of a small text."""
    if job.program or not is_quick(job.stored.counted, job.trace):
        folder = kept_answer(job, {"word": key, "program": job.program}, "follow")
        return Trace.from_dict(json.loads((folder / "trace.json").read_bytes()))
    return count_again(job.stored.counted, Context(settings=jobs().settings, trusted=False), key)
