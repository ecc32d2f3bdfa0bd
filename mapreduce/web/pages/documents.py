"""What became of each document of a job, and recounts by another encoding, layout or column."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from mapreduce.documents import Document
from mapreduce.errors import OptionError
from mapreduce.formats import FORMATS
from mapreduce.options import Options
from mapreduce.web import submission
from mapreduce.web.context import finished_job, own_job
from mapreduce.web.filters import filtered, in_force
from mapreduce.web.pages.fields import blame, build_form, values_of
from mapreduce.web.pages.form import to_job
from mapreduce.web.pages.links import page_number
from mapreduce.web.parts import part_in

blueprint = Blueprint("documents", __name__)

PAGE_SIZE = 25


@blueprint.route("/jobs/<job_id>/documents", methods=["GET", "POST"])
def index(job_id: str) -> ResponseReturnValue:
    job = finished_job(job_id)
    status, page = request.args.get("status"), page_number()
    result = filtered(job) if part_in().where else job.stored
    documents = result.documents_with(status)
    shown = documents[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    problem = None
    layout = build_form(["separator", "header"], request.form or values_of(job.options))
    if request.method == "POST":
        try:
            options = _with_encodings(in_force(job), [document.name for document in shown])
            return to_job(submission.rerun(own_job(job_id), request.form, options))
        except OptionError as error:
            blame(layout, error)
            problem = error.message
    html = render_template(
        "pages/documents.html",
        job=job,
        statuses=result.statuses,
        problem=problem,
        has_encoding=_has_encoding,
        layout=layout,
        first_table=next(filter(_has_layout, shown), None),
        status=status,
        documents=shown,
        paging=(page, PAGE_SIZE, len(documents)),
    )
    return html, 400 if problem else 200


@blueprint.post("/jobs/<job_id>/recount")
def recount(job_id: str) -> ResponseReturnValue:
    """Count the same input again, with the options that are sent in the place of the job's."""
    job = own_job(job_id)
    return to_job(submission.rerun(job, request.form, in_force(job)))


@blueprint.route("/jobs/<job_id>/columns", methods=["GET", "POST"])
def choose_columns(job_id: str) -> ResponseReturnValue:
    job = own_job(job_id)
    columns = job.columns or abort(404, "This job has no table, so there are no columns.")
    form = build_form(["group_by", "where", "range"], request.form or values_of(job.options))
    counted, problem = request.form.getlist("field") if request.form else columns.counted, None
    if request.method == "POST":
        try:
            if not counted:
                raise OptionError("field", "Tick at least one column to count.")
            values = MultiDict(request.form)
            values.setdefault("range", "")  # A box that is not ticked sends nothing.
            if not job.options.reading.field and set(counted) == set(columns.counted):
                del values["field"]  # Nobody chose these, so a field to group by drops out.
            return to_job(submission.rerun(job, values, in_force(job)))
        except OptionError as error:
            blame(form, error)
            problem = error.message
    html = render_template(
        "pages/choose_columns.html", job=job, form=form, counted=counted, problem=problem
    )
    return html, 400 if problem else 200


def _has_encoding(document: Document) -> bool:
    """Whether another encoding could help. Text that failed may have done so for want of one."""
    if document.format in FORMATS and FORMATS[document.format].binary:
        return False
    if document.encoding:  # Bytes in another encoding are hardly ever valid UTF-8.
        return not document.encoding.startswith("utf-8") or bool(document.undecodable)
    return document.status == "failed"


def _has_layout(document: Document) -> bool:
    """Whether its header, and perhaps its separator, were guessed."""
    return document.format in FORMATS and FORMATS[document.format].has_header


def _with_encodings(options: Options, names: list[str]) -> Options:
    """The options with what was typed for this page's documents. Blank means: detect it."""
    # Fields go by position, since a browser would change the line ends in a name.
    typed = {
        name: request.form[field].strip()
        for position, name in enumerate(names)
        if (field := f"encoding-{position}") in request.form
        and request.form[field].strip() != options.reading.document_encodings.get(name, "")
    }
    if not typed and options.replace(**submission.options_in(request.form)) == options:
        raise OptionError("encoding", "Nothing was changed, so there is nothing to recount.")
    chosen = options.reading.document_encodings | typed
    return options.replace(
        document_encoding=[f"{name}={encoding}" for name, encoding in chosen.items() if encoding]
    )
