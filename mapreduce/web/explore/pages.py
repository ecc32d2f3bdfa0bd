"""The Explore pages. Each view has an address of its own, and every table its downloads."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from mapreduce.errors import InputError, OptionError
from mapreduce.exports.table import Table
from mapreduce.queue.job import JobRecord
from mapreduce.queue.table import MAX_NAME
from mapreduce.results.wordlists import fitting_stop_list
from mapreduce.views.keywords import comparable
from mapreduce.views.lines import clip_end, clip_start
from mapreduce.web import submission
from mapreduce.web.context import find_job, finished_job, my_jobs, own_job
from mapreduce.web.downloads import attachment
from mapreduce.web.explore import charts
from mapreduce.web.explore.keywords import reference_job
from mapreduce.web.explore.tables import ADDRESSES, JobConcordance, arguments_of, table_of
from mapreduce.web.filters import filter_faults, filtered, in_force
from mapreduce.web.pages.charts import bar_chart, told_apart
from mapreduce.web.pages.counts import filter_form
from mapreduce.web.pages.form import to_job
from mapreduce.web.pages.links import filters_to_carry, page_number, word_url

blueprint = Blueprint("explore", __name__, url_prefix="/jobs/<job_id>")
for _filter in (clip_start, clip_end, told_apart):
    blueprint.add_app_template_filter(_filter)

PAGE_SIZE = 25
CLOUD_WORDS = 100
JOBS_OFFERED = 200
PASSAGE_WIDTH = 300
"""Characters on each side of a line that has been opened."""

Shown = dict[str, Any]
"""What a template is given."""


def _page(path: str) -> Callable[[Callable[[JobRecord], Shown]], None]:
    """Serve a template with what the function gives, or with the reason why it gives nothing."""

    def register(build: Callable[[JobRecord], Shown]) -> None:
        def page(job_id: str) -> ResponseReturnValue:
            job = finished_job(job_id)
            try:
                shown = build(job)
            except (OptionError, InputError) as error:
                shown = {"problem": str(error)}
            html = render_template(f"explore/{build.__name__}.html", **_frame(job) | shown)
            return html, 400 if "problem" in shown or filter_faults() else 200

        blueprint.add_url_rule(path, build.__name__, page)

    return register


def _frame(job: JobRecord) -> Shown:
    filters = filters_to_carry()
    return {
        "job": job,
        "filters": filters,
        "filter_form": filter_form(job),
        "page": page_number(),
        "page_size": PAGE_SIZE,
        "link": lambda view, **more: url_for(f"explore.{view}", job_id=job.id, **filters | more),
        "field": job.options.reading.group_by,
        "units": len(job.stored.counted.groups or ()) or job.stored.statuses["counted"],
        "typed": request.args.get("word", ""),
        "references": partial(_references, job),
    }


def _table(name: str, job: JobRecord, **changes: object) -> Table:
    """A view's table for the address's arguments, some changed, and for its valid filters."""
    values = request.args.copy()
    for fault in filter_faults():
        del values[fault]
    for argument, value in changes.items():
        values[argument] = str(value)
    return table_of(ADDRESSES[name], job, values)


def _paged(table: Table) -> Shown:
    start = (page_number() - 1) * PAGE_SIZE
    return {"table": table, "rows": list(table[start : start + PAGE_SIZE])}


def _shortener(names: Sequence[str]) -> Callable[[str], str]:
    """Drop the folders that all names start with, so that what differs has room to show."""
    shared, last = min(names, default="").rpartition("/")[0], max(names, default="")
    while shared and not last.startswith(f"{shared}/"):
        shared = shared.rpartition("/")[0]
    return lambda name: name.removeprefix(f"{shared}/") or name


def _line_url(job: JobRecord, typed: str, offset: int) -> str:
    place: dict[str, Any] = {"page": offset // PAGE_SIZE + 1, "_anchor": f"line-{offset + 1}"}
    return url_for("explore.concordance", job_id=job.id, word=typed, **filters_to_carry() | place)


def _about_word(job: JobRecord) -> Shown:
    typed = arguments_of(ADDRESSES["matches"], request.args)["word"]
    return {
        "found": JobConcordance(typed, job.stored, job),
        "short": _shortener(job.stored.names),
        "line_url": partial(_line_url, job, typed),
    }


def _filtering(job: JobRecord) -> Shown:
    """What the filters removed, and a stop list to offer while none is chosen."""
    result = filtered(job)
    offered = None if result.options.filters.stopwords else fitting_stop_list(result.counts[:30])
    return {"removed_note": result.removed_note, "offered_list": offered}


def _strip(job: JobRecord) -> Shown:
    table, link = _table("positions", job), partial(_line_url, job, request.args["word"])
    return {"positions": table, "strip": charts.strip(table, link)}


@blueprint.app_template_filter()
def direction(text: str) -> str:
    """The way that most of the text's letters run. A number or a foreign word has no say."""
    letters = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if letters["R"] + letters["AL"] > letters["L"] else "ltr"


@_page("/explore")
def index(job: JobRecord) -> Shown:
    return {}


@_page("/concordance")
def concordance(job: JobRecord) -> Shown:
    if not request.args.get("word"):
        return {}
    shown = _about_word(job) | _paged(_table("concordance", job, width=PASSAGE_WIDTH))
    # In a large text the lines show first, and static/explore.js fetches the rest.
    if shown["table"] and not shown["found"].large:
        shown |= _strip(job) | {"near": _table("neighbours", job)}
    return shown


@_page("/matches")
def matches(job: JobRecord) -> Shown:
    return _about_word(job) | _paged(_table("matches", job))


@_page("/positions")
def positions(job: JobRecord) -> Shown:
    return _about_word(job) | _strip(job)


@_page("/neighbours")
def neighbours(job: JobRecord) -> Shown:
    return _about_word(job) | _paged(_table("neighbours", job))


@_page("/trend")
def trend(job: JobRecord) -> Shown:
    shown, link = _about_word(job) | _paged(_table("trend", job)), partial(_line_url, job)
    if job.options.reading.group_by:
        shown["short"] = str  # A value such as 1999/05 has no folders to drop.
    in_order = _table("trend", job, order="text")
    chart = len(in_order) and charts.trend(
        in_order, job.options.reading.group_by, shown["short"], link
    )
    return shown | {"chart": chart, "line_of": link}


@_page("/by-document")
def by_document(job: JobRecord) -> Shown:
    short = _shortener(job.stored.names)
    return _paged(_table("by-document", job)) | _filtering(job) | {"short": short}


@_page("/summary")
def summary(job: JobRecord) -> Shown:
    table = _table("summary", job)
    [total] = table[-1:]
    return _paged(table[:-1]) | {"total": total, "short": _shortener(job.stored.names)}


@_page("/dispersion")
def dispersion(job: JobRecord) -> Shown:
    return _paged(_table("dispersion", job)) | _filtering(job)


def _references(job: JobRecord) -> list[JobRecord]:
    """The visitor's other jobs that this one can be compared with."""
    done = (x for x in my_jobs(JOBS_OFFERED) if x.total_words and x.id != job.id)
    return [other for other in done if comparable(job.stored, other.stored)]


@_page("/keywords")
def keywords(job: JobRecord) -> Shown:
    if not (asked := arguments_of(ADDRESSES["keywords"], request.args)):
        return {}
    reference = reference_job(asked["reference"]) if "reference" in asked else None
    sides = {side: _paged(_table("keywords", job, side=side)) for side in ("source", "reference")}
    return {"reference": reference, "sides": sides, "asked": asked | {"side": None}}


@_page("/pictures")
def pictures(job: JobRecord) -> Shown:
    if not (top := filtered(job).most_common(CLOUD_WORDS)):
        return _filtering(job)
    link, ranks = partial(word_url, job), _table("zipf", job)
    links = [link(word) for word, _ in top]
    return _filtering(job) | {
        "top": top,
        "cloud": [(*row, url) for row, url in zip(top, links, strict=True)],
        "bars": bar_chart("Top words", top[:15], "Count", links[:15]),
        "ranks": ranks,
        "zipf": charts.zipf(ranks, link),
    }


@_page("/phrases")
def phrases(job: JobRecord) -> Shown:
    return {}


@blueprint.post("/phrases")
def count_phrases(job_id: str) -> ResponseReturnValue:
    job, values = own_job(job_id), MultiDict(request.form)
    name, length = re.sub(r": \d+-word phrases$", "", job.name), values.get("ngram", "")
    ending = "" if length == "1" else f": {length}-word phrases"
    values["name"] = name[: MAX_NAME - len(ending)] + ending
    return to_job(submission.rerun(job, values, in_force(job)))


@blueprint.get("/tables/<name>.<format>")
def export(job_id: str, name: str, format: str) -> Response:
    if name not in ADDRESSES:
        abort(404, f"The tables are {', '.join(ADDRESSES)}.")
    return attachment(table_of(ADDRESSES[name], find_job(job_id), request.args), name, format)
