"""A job's own page: its progress, then its counts; and the downloads of those."""

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict
from wtforms import BooleanField
from wtforms.form import BaseForm

from mapreduce.errors import OptionError
from mapreduce.options import Filters, specs
from mapreduce.printable import printable
from mapreduce.queue.job import Job
from mapreduce.readers.parsed import preview_of
from mapreduce.results.formats import MEDIA_TYPES
from mapreduce.results.methods import rule_in_words
from mapreduce.results.store import Stored
from mapreduce.web.context import find_job
from mapreduce.web.downloads import attachment
from mapreduce.web.pages.charts import bar_chart
from mapreduce.web.pages.fields import blame, build_form, values_of
from mapreduce.web.pages.links import filters_in_query, page_number, word_url
from mapreduce.web.pages.wording import shorten

blueprint = Blueprint("counts", __name__, url_prefix="/jobs/<job_id>")

PAGE_SIZE = 25
CHART_WORDS = 20


def filtered(job: Job) -> Stored:
    """The job's result under the query's filters, which replace its own; blank turns one off.

    Words to ignore add to the job's list instead, since that may be too long for an address.
    """
    asked = {name: value.strip() or None for name, value in filters_in_query().items()}
    own = () if asked.pop("skip_list", None) else job.options.filters.ignore
    ignore = [*own, *filter(None, [asked.pop("ignore", None)])]
    return job.stored.filtered(**asked, ignore=ignore)


def filter_form(job: Job) -> BaseForm:
    """The filters' fields, showing what is in force."""
    values = values_of(job.options.replace(ignore=None)).to_dict() | filters_in_query()
    start = printable(shorten(preview_of("\n".join(job.options.filters.ignore)), 120))
    skip_list = BooleanField("Set aside the ignore list that the job began with", description=start)
    return build_form(specs(Filters), MultiDict(values), skip_list=skip_list)


@blueprint.get("")
def show(job_id: str) -> ResponseReturnValue:
    job = find_job(job_id)
    if job.state != "done":
        return render_template("pages/unfinished.html", job=job)

    form = filter_form(job)
    query, page = request.args.get("q", ""), page_number()
    try:
        result = filtered(job)
        top = result.most_common(CHART_WORDS)
    except OptionError as error:
        blame(form, error)
        result = job.stored
        top = result.most_common(CHART_WORDS)
    unit = "word" if job.options.counting.ngram == 1 else "phrase"
    html = render_template(
        "pages/counts.html",
        job=job,
        result=result,
        unit=unit,
        rule=rule_in_words(job.options),
        form=form,
        filters=filters_in_query(),
        query=query,
        found=result.page(query, (page - 1) * PAGE_SIZE, PAGE_SIZE),
        page=page,
        page_size=PAGE_SIZE,
        chart=top
        and bar_chart(f"Commonest {unit}s", top, "Count", [word_url(job, w) for w, _ in top]),
    )
    return html, 400 if form.errors else 200


@blueprint.get("/FileForOutput.txt")
def report(job_id: str) -> Response:
    return attachment(filtered(find_job(job_id)), "report")


@blueprint.get("/counts.<format>")
def download(job_id: str, format: str) -> Response:
    if format not in MEDIA_TYPES:
        abort(404, f"The counts come as {', '.join(MEDIA_TYPES)}.")
    return attachment(filtered(find_job(job_id)), format)
