"""What became of each document of a job, and the recount in another encoding."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from mapreduce.errors import OptionError
from mapreduce.web import submission
from mapreduce.web.context import find_job, own_job
from mapreduce.web.pages.fields import blame, build_form, values_of
from mapreduce.web.pages.form import to_job
from mapreduce.web.pages.links import page_number

blueprint = Blueprint("documents", __name__)

PAGE_SIZE = 25


@blueprint.route("/jobs/<job_id>/documents", methods=["GET", "POST"])
def index(job_id: str) -> ResponseReturnValue:
    job = find_job(job_id)
    if job.state != "done":
        return render_template("pages/unfinished.html", job=job)
    form = build_form(["encoding"], request.form or values_of(job.options))
    if request.method == "POST":
        try:
            return to_job(submission.rerun(own_job(job_id), request.form, job.options))
        except OptionError as error:
            blame(form, error)

    status, page = request.args.get("status"), page_number()
    documents = [document for document in job.stored.documents if status in (None, document.status)]
    html = render_template(
        "pages/documents.html",
        job=job,
        form=form,
        status=status,
        documents=documents[(page - 1) * PAGE_SIZE : page * PAGE_SIZE],
        paging=(page, PAGE_SIZE, len(documents)),
    )
    return html, 400 if form.errors else 200
