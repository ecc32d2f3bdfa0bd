"""The columns of a job's tables, and the recount of others from the same upload."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from mapreduce.errors import OptionError
from mapreduce.web import submission
from mapreduce.web.context import own_job
from mapreduce.web.filters import in_force
from mapreduce.web.pages.fields import blame, build_form, values_of
from mapreduce.web.pages.form import to_job

blueprint = Blueprint("columns", __name__)


@blueprint.route("/jobs/<job_id>/columns", methods=["GET", "POST"])
def choose(job_id: str) -> ResponseReturnValue:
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
