"""A job's own page: its progress, then its counts; and the downloads of those."""

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict
from wtforms import TextAreaField
from wtforms.form import BaseForm

from mapreduce.exports.formats import FORMATS
from mapreduce.options import Filters, specs
from mapreduce.printable import printable, shorten
from mapreduce.queue.job import JobRecord
from mapreduce.readers.parsed import preview_of
from mapreduce.results.wordlists import fitting_stop_list
from mapreduce.sources.fields import UNDOING
from mapreduce.web.context import find_job, finished_job
from mapreduce.web.downloads import counts_attachment
from mapreduce.web.filters import filter_faults, filtered, filters_in_query
from mapreduce.web.pages.charts import bar_chart
from mapreduce.web.pages.fields import blame, build_form, values_of
from mapreduce.web.pages.links import page_number, word_url

blueprint = Blueprint("counts", __name__, url_prefix="/jobs/<job_id>")
blueprint.add_app_template_global(FORMATS.values, "output_formats")

PAGE_SIZE = 25
CHART_WORDS = 20


def filter_form(job: JobRecord) -> BaseForm:
    """The filters' fields, showing what is in force, and what was mistyped with its fault."""
    own = job.options.filters.ignore
    values = values_of(job.options.replace(ignore=None)).to_dict() | request.args.to_dict()
    start = printable(shorten(preview_of("\n".join(own)), 120))
    more = TextAreaField(
        "More words to ignore",
        description=f"One on each line. The job's own list: {start}",
        render_kw={"rows": 3, "dir": "auto"},
    )
    form = build_form(specs(Filters), MultiDict(values), also_ignore=more)
    for error in filter_faults().values():
        blame(form, error)
    return form


@blueprint.get("")
def show(job_id: str) -> ResponseReturnValue:
    job = finished_job(job_id)

    result, query, page = filtered(job), request.args.get("q", ""), page_number()
    top = result.most_common(CHART_WORDS)
    unit = "word" if job.options.counting.ngram == 1 else "phrase"
    html = render_template(
        "pages/counts.html",
        job=job,
        result=result,
        unit=unit,
        undoing=UNDOING,
        offered_list=not result.options.filters.stopwords and fitting_stop_list(result.counts[:30]),
        filter_form=filter_form(job),
        filters=filters_in_query(),
        query=query,
        found=result.page(query, (page - 1) * PAGE_SIZE, PAGE_SIZE),
        page=page,
        page_size=PAGE_SIZE,
        chart=top
        and bar_chart(f"Commonest {unit}s", top, "Count", [word_url(job, w) for w, _ in top]),
    )
    return html, 400 if filter_faults() else 200


@blueprint.get("/FileForOutput.txt", endpoint="report", defaults={"format": "report"})
@blueprint.get("/counts.<format>")
def download(job_id: str, format: str) -> Response:
    return counts_attachment(filtered(find_job(job_id), request.args), format)
