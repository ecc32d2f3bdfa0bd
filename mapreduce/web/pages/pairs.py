"""The result of a job that ran a program of its own: its pairs, and their downloads."""

from flask import Blueprint, Response, abort, render_template, request

from mapreduce.exports.pairs import table_of_lines
from mapreduce.queue.job import JobRecord
from mapreduce.queue.programs import StoredPairs
from mapreduce.results.wordlists import respelled
from mapreduce.web.context import find_job, finished_job
from mapreduce.web.downloads import attachment
from mapreduce.web.pages.links import page_number

blueprint = Blueprint("pairs", __name__, url_prefix="/jobs/<job_id>")

PAGE_SIZE = 25


@blueprint.get("/pairs")
def show(job_id: str) -> str:
    job = finished_job(job_id)
    pairs, key, page = pairs_of(job), request.args.get("key", "").strip(), page_number()
    found = pairs.row_of(key, respelled(key, job.options.words) or key) if key else None
    if found is not None and "page" not in request.args:
        page = found // PAGE_SIZE + 1
    first = (page - 1) * PAGE_SIZE
    return render_template(
        "pages/pairs.html",
        job=job,
        key=key,
        found=found,
        rows=enumerate(pairs.page(first, PAGE_SIZE), first),
        paging=(page, PAGE_SIZE, len(pairs)),
    )


@blueprint.get("/pairs.<format>")
def download(job_id: str, format: str) -> Response:
    pairs = pairs_of(find_job(job_id))
    return attachment(table_of_lines(pairs.file, len(pairs)), "pairs", format)


def pairs_of(job: JobRecord) -> StoredPairs:
    job.require_done()
    if not job.program:
        abort(404, "This job only counted words, so it has no other pairs.")
    return job.pairs
