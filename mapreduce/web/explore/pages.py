"""The Explore pages. Each view has an address of its own, and every table its downloads."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from mapreduce.errors import InputError, OptionError
from mapreduce.exports.table import Table
from mapreduce.queue.job import JobRecord
from mapreduce.queue.table import MAX_NAME
from mapreduce.results.filtering import Filtered
from mapreduce.results.wordlists import fitting_stop_list
from mapreduce.views.keywords import comparable
from mapreduce.views.lines import clip_end, clip_start
from mapreduce.views.query import query_for
from mapreduce.views.stored import Paged
from mapreduce.web import submission
from mapreduce.web.context import find_job, finished_job, my_jobs, own_job
from mapreduce.web.downloads import attachment
from mapreduce.web.explore import charts
from mapreduce.web.explore.keywords import reference_job
from mapreduce.web.explore.tables import (
    ADDRESSES,
    JobConcordance,
    arguments_of,
    table_of,
    with_documents,
)
from mapreduce.web.filters import filter_faults, filtered, in_force
from mapreduce.web.pages.charts import Chart, bar_chart, told_apart
from mapreduce.web.pages.counts import filter_form
from mapreduce.web.pages.form import to_job
from mapreduce.web.pages.links import filters_to_carry, group_arguments, here, page_number, word_url
from mapreduce.web.parts import part_in

blueprint = Blueprint("explore", __name__, url_prefix="/jobs/<job_id>")
for _filter in (clip_start, clip_end, told_apart):
    blueprint.add_app_template_filter(_filter)

PAGE_SIZE = 25
CLOUD_WORDS = 100
TREND_WORDS = 4
FIRST_LINES = 8
KEYWORD_BARS = 10
JOBS_OFFERED = 200
PASSAGE_WIDTH = 300
"""Characters on each side of a line that has been opened."""

Shown = dict[str, Any]
"""What a template is given."""


def _page(path: str, of_a_word: bool = False) -> Callable[[Callable[[JobRecord], Shown]], None]:
    """Serve a template with what the function gives, or with the reason why it gives nothing."""

    def register(build: Callable[[JobRecord], Shown]) -> None:
        def page(job_id: str) -> ResponseReturnValue:
            job = finished_job(job_id)
            try:
                lacks_word = of_a_word and not request.args.get("word", "").strip()
                shown = {"needs_a_word": True} if lacks_word else build(job)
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
        "field": filters.get("group_by", job.options.reading.group_by),
        "units": lambda: _units(filtered(job)),
        "typed": request.args.get("word", ""),
        "references": partial(_references, job),
    }


def _units(result: Paged) -> int:
    return len(result.counted.groups or ()) or result.statuses["counted"]


def _valid_arguments() -> submission.Values:
    return MultiDict([x for x in request.args.items(multi=True) if x[0] not in filter_faults()])


def _table(name: str, job: JobRecord, **changes: str | list[str]) -> Table:
    """A view's table for the address's arguments, some changed, and for its valid filters."""
    values = _valid_arguments()
    for argument, value in changes.items():
        values.setlist(argument, value if isinstance(value, list) else [value])
    return table_of(ADDRESSES[name], job, values)


def _paged(table: Table) -> Shown:
    start = (page_number() - 1) * PAGE_SIZE
    return {"table": table, "rows": list(table[start : start + PAGE_SIZE])}


def _shortener(job: JobRecord) -> Callable[[str], str]:
    """Drop the folders that all documents are in, so that what differs has room to show."""
    names = job.stored.names
    shared, last = min(names, default="").rpartition("/")[0], max(names, default="")
    while shared and not last.startswith(f"{shared}/"):
        shared = shared.rpartition("/")[0]
    return lambda name: name.removeprefix(f"{shared}/") or name


def _line_url(job: JobRecord, typed: str, offset: int) -> str:
    place: dict[str, Any] = {"page": offset // PAGE_SIZE + 1, "_anchor": f"line-{offset + 1}"}
    return url_for("explore.concordance", job_id=job.id, word=typed, **filters_to_carry() | place)


def _trend_url(job: JobRecord, result: Filtered, typed: str, name: str, offset: int) -> str:
    """A document's lines follow one another. A group's may lie anywhere."""
    if not result.options.reading.group_by:
        return _line_url(job, typed, offset)
    arguments = filters_to_carry() | group_arguments(result, name)
    return url_for("explore.concordance", job_id=job.id, word=typed, **arguments)


def _about_word(job: JobRecord, typed: str = "") -> Shown:
    typed = typed or request.args["word"]
    found = JobConcordance(typed, filtered(job), job)
    return {"found": found, "short": _shortener(job), "line_url": partial(_line_url, job, typed)}


def _trend_chart(job: JobRecord, word: str, compare: list[str]) -> Chart | None:
    result = filtered(job)
    if not (field := result.options.reading.group_by) and _units(result) == 1:
        tables = [_table("positions", job, word=x) for x in dict.fromkeys([word, *compare])]
        return charts.tenths(tables, partial(_line_url, job))
    table = _table("trend", job, word=word, compare=compare, order="text")
    short = str if field else _shortener(job)  # A value such as 1999/05 has no folders to drop.
    return charts.trend(table, field, short, partial(_trend_url, job, result))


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
    """The cloud, the trend and the lines. In a large text a script fetches the last two."""
    result, stop_list = filtered(job), None
    if not (result.options.filters.stopwords or "stopwords" in request.args):
        # A technical text in Chinese has few function words, but they are its very commonest.
        sizes = (30, 5) if result.distinct_words > CLOUD_WORDS else (30,)
        fitting = (fitting_stop_list(result.counts[:size]) for size in sizes)
        stop_list = next(filter(None, fitting), "en")
    if not (stop_list and (top := result.filtered(stopwords=stop_list).most_common(CLOUD_WORDS))):
        top, stop_list = result.most_common(CLOUD_WORDS), None
    if not top:
        return {}
    queries = [query_for(word, job.options) for word, _ in top]
    chosen = request.args.get("word", "").strip() or queries[0]
    compare = [query for query in queries[:TREND_WORDS] if query != chosen][: TREND_WORDS - 1]
    cloud = [(*row, here(word=query)) for row, query in zip(top, queries, strict=True)]
    shown: Shown = _about_word(job, chosen) | {"typed": chosen, "compare": compare}
    if not shown["found"].large:
        lines = _table("concordance", job, word=chosen, width=str(PASSAGE_WIDTH))
        shown |= {"lines": lines[:FIRST_LINES], "chart": _trend_chart(job, chosen, compare)}
    return shown | {"cloud": cloud, "stop_list": stop_list}


@_page("/concordance", of_a_word=True)
def concordance(job: JobRecord) -> Shown:
    shown = _about_word(job) | _paged(_table("concordance", job, width=str(PASSAGE_WIDTH)))
    # In a large text the lines show first, and static/explore.js fetches the rest.
    if shown["table"] and not shown["found"].large:
        shown |= _strip(job) | {"near": _table("neighbours", job), "forms": _table("matches", job)}
    return shown


@_page("/matches", of_a_word=True)
def matches(job: JobRecord) -> Shown:
    return _about_word(job) | _paged(_table("matches", job))


@_page("/positions", of_a_word=True)
def positions(job: JobRecord) -> Shown:
    return _about_word(job) | _strip(job)


@_page("/neighbours", of_a_word=True)
def neighbours(job: JobRecord) -> Shown:
    return _about_word(job) | _paged(_table("neighbours", job))


@_page("/trend", of_a_word=True)
def trend(job: JobRecord) -> Shown:
    shown = _about_word(job) | _paged(_table("trend", job))
    compare = arguments_of(ADDRESSES["trend"], request.args).get("compare", ())
    chart = _trend_chart(job, request.args["word"], list(compare))
    return shown | {"chart": chart, "line_of": partial(_trend_url, job, filtered(job))}


@_page("/by-document")
def by_document(job: JobRecord) -> Shown:
    result = with_documents(job, _valid_arguments())
    shown: Shown = {"short": _shortener(job), "within": partial(group_arguments, result)}
    shown |= {"field": result.options.reading.group_by, "units": partial(_units, result)}
    return _paged(_table("by-document", job)) | _filtering(job) | shown


@_page("/summary")
def summary(job: JobRecord) -> Shown:
    table = _table("summary", job)
    [total] = table[-1:]
    return _paged(table[:-1]) | {"total": total, "short": _shortener(job)}


@_page("/dispersion")
def dispersion(job: JobRecord) -> Shown:
    return _paged(_table("dispersion", job)) | _filtering(job)


def _references(job: JobRecord) -> list[JobRecord]:
    """The visitor's other jobs that this one can be compared with."""
    done = (x for x in my_jobs(JOBS_OFFERED) if x.total_words and x.id != job.id)
    return [other for other in done if comparable(job.stored, other.stored)]


@_page("/keywords")
def keywords(job: JobRecord) -> Shown:
    asked = arguments_of(ADDRESSES["keywords"], request.args)
    asked.pop("side", None)
    if not (asked or part_in().where):
        return {}
    reference = reference_job(asked["reference"]) if "reference" in asked else None
    sides = {side: _table("keywords", job, side=side) for side in ("source", "reference")}
    about = sides["source"].about

    def url(side: str, word: str) -> str:
        """The lines of the word on that side alone, where there is a way to choose it."""
        if reference and side == "reference":
            return word_url(reference, word, where=None, group_by=None)
        where = about["parts"][side]
        return "" if where is None else word_url(job, word, where=where)

    surest = {side: table[:KEYWORD_BARS] for side, table in sides.items()}
    links = [url(side, row["word"]) for side, table in surest.items() for row in table]
    chart = charts.keywords([(about[side], table) for side, table in surest.items()], links)
    paged = {side: _paged(table) for side, table in sides.items()}
    return {"reference": reference, "sides": paged, "asked": asked, "url": url, "chart": chart}


@blueprint.get("/keywords/compare")
def compare(job_id: str) -> ResponseReturnValue:
    """From the form's two lists to the address of the comparison. A group comes as field=value."""
    job, asked = finished_job(job_id), filters_to_carry()
    asked["reference"] = request.args.get("reference", "").strip() or None
    for side, argument in (("that", "against"), ("this", "group")):
        field, equals, name = (chosen := request.args.get(side, "")).partition("=")
        if equals and (not field or field in job.stored.fields):
            asked |= {"group_by": field, argument: name}
        elif chosen.startswith("/jobs/"):
            asked["reference"] = asked["reference"] or chosen.removeprefix("/jobs/")
        elif chosen:
            asked[argument] = chosen
    if asked["reference"]:
        asked.pop("against", None)
    return redirect(url_for("explore.keywords", job_id=job.id, **asked))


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
