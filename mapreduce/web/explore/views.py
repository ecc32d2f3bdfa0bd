"""The Explore pages. Each view has an address of its own, and every table its downloads."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from mapreduce.analysis.concordance import Concordance
from mapreduce.analysis.context import clip_end, clip_start
from mapreduce.errors import InputError, OptionError
from mapreduce.queue.job import Job
from mapreduce.queue.table import MAX_NAME
from mapreduce.results.table import Table
from mapreduce.results.wordlists import fitting_stop_list
from mapreduce.settings import MIB
from mapreduce.web import submission
from mapreduce.web.context import find_job, my_jobs, own_job
from mapreduce.web.explore import charts
from mapreduce.web.explore.questions import ANSWERS, MAX_SORTED, Question, download
from mapreduce.web.pages.charts import bar_chart
from mapreduce.web.pages.counts import filter_form, filtered
from mapreduce.web.pages.form import to_job
from mapreduce.web.pages.links import filters_to_carry, page_number, word_url

blueprint = Blueprint("explore", __name__, url_prefix="/jobs/<job_id>")
blueprint.add_app_template_filter(clip_start)
blueprint.add_app_template_filter(clip_end)

PAGE_SIZE = 25
CLOUD_WORDS = 100
PASSAGE_WIDTH = 300
"""Characters on each side of a line that has been opened."""
SEARCHED_AT_ONCE = 16 * MIB
"""In a larger text the first lines show at once, and what takes a pass over all of it follows."""

Context = dict[str, Any]


def _page(path: str) -> Callable[[Callable[[Question], Context]], None]:
    """Serve a template with what the function gives, or with the reason why it gives nothing."""

    def register(build: Callable[[Question], Context]) -> None:
        def view(job_id: str) -> ResponseReturnValue:
            job = find_job(job_id)
            if job.state != "done":
                return render_template("pages/unfinished.html", job=job)
            try:
                context, status = build(_question(job)), 200
            except (OptionError, InputError) as error:
                context, status = {"problem": str(error)}, 400
            template = f"explore/{build.__name__}.html"
            return render_template(template, **_frame(job) | context), status

        blueprint.add_url_rule(path, build.__name__, view)

    return register


def _question(job: Job) -> Question:
    # A form may have two controls for one argument, of which the visitor fills one.
    given = {name: value for name, value in request.args.items(multi=True) if value}
    return Question(job, MultiDict(given), partial(filtered, job))


def _frame(job: Job) -> Context:
    filters = filters_to_carry()
    return {
        "job": job,
        "filters": filters,
        "filter_form": filter_form(job),
        "page": page_number(),
        "page_size": PAGE_SIZE,
        "link": lambda view, **more: url_for(f"explore.{view}", job_id=job.id, **filters | more),
        "typed": request.args.get("word", ""),
        "my_jobs": my_jobs,
    }


def _shown(table: Table) -> Table:
    start = (page_number() - 1) * PAGE_SIZE
    return table[start : start + PAGE_SIZE]


def _paged(name: str, asked: Question) -> Context:
    table = ANSWERS[name].table(asked)
    return {"table": table, "rows": list(_shown(table))}


def _shortener(names: Sequence[str]) -> Callable[[str], str]:
    """Drop the folders that all names start with, so that what differs has room to show."""
    shared = min(names, default="").rpartition("/")[0]
    while shared and not max(names).startswith(f"{shared}/"):
        shared = shared.rpartition("/")[0]
    return lambda name: name.removeprefix(f"{shared}/") or name


def _line_url(job: Job, found: Concordance, offset: int) -> str:
    page, anchor = offset // PAGE_SIZE + 1, f"line-{offset + 1}"
    return url_for("explore.concordance", job_id=job.id, word=found.word, page=page, _anchor=anchor)


def _about_word(asked: Question) -> Context:
    found = asked.found
    line_url = partial(_line_url, asked.job, found)
    return {"found": found, "short": _shortener(found.names), "line_url": line_url}


def _filtering(asked: Question) -> Context:
    """What the filters removed, and a stop list to offer while none is chosen."""
    result = asked.result
    offered = None if result.options.filters.stopwords else fitting_stop_list(result.counts[:30])
    return {"removed_note": result.removed_note, "offered_list": offered}


def _strip(asked: Question) -> Context:
    table = ANSWERS["positions"].table(asked)
    return {"positions": table, "strip": charts.strip(table, _about_word(asked)["line_url"])}


@_page("/explore")
def index(asked: Question) -> Context:
    return {}


@_page("/concordance")
def concordance(asked: Question) -> Context:
    if "word" not in asked.arguments:
        return {}
    found = asked.found
    context = _about_word(asked) | _paged("concordance", asked.but(width=PASSAGE_WIDTH))
    directions = (unicodedata.bidirectional(character) for character in found.word)
    context["right_to_left"] = next((x for x in directions if x in ("L", "R", "AL")), "L") != "L"
    context["sortable"] = found.total <= MAX_SORTED
    if found.total and found.edges[-1] <= SEARCHED_AT_ONCE:
        context |= _strip(asked) | {"near": ANSWERS["neighbours"].table(asked)}
    return context


@_page("/positions")
def positions(asked: Question) -> Context:
    return _about_word(asked) | _strip(asked)


@_page("/neighbours")
def neighbours(asked: Question) -> Context:
    return _about_word(asked) | _paged("neighbours", asked)


@_page("/trend")
def trend(asked: Question) -> Context:
    context = _about_word(asked) | _paged("trend", asked)
    in_order = ANSWERS["trend"].table(asked.but(order="text"))
    chart = len(in_order) and charts.trend(in_order, context["short"], context["line_url"])
    return context | {"chart": chart}


@_page("/by-document")
def by_document(asked: Question) -> Context:
    short = _shortener(asked.result.names)
    return _paged("by-document", asked) | _filtering(asked) | {"short": short}


@_page("/dispersion")
def dispersion(asked: Question) -> Context:
    return _paged("dispersion", asked) | _filtering(asked)


@_page("/keywords")
def keywords(asked: Question) -> Context:
    if "reference" not in asked.arguments:
        return {}
    sides = {side: _paged("keywords", asked.but(side=side)) for side in ("source", "reference")}
    return {"reference": asked.reference, "sides": sides}


@_page("/pictures")
def pictures(asked: Question) -> Context:
    if not (top := asked.result.most_common(CLOUD_WORDS)):
        return {"problem": "There are no words to draw."}
    link, ranks = partial(word_url, asked.job), ANSWERS["zipf"].table(asked)
    links = [link(word) for word, _ in top]
    return _filtering(asked) | {
        "top": top,
        "cloud": [(*row, url) for row, url in zip(top, links, strict=True)],
        "bars": bar_chart("Top words", top[:15], "Count", links[:15]),
        "ranks": ranks,
        "zipf": charts.zipf(ranks, link),
    }


@_page("/phrases")
def phrases(asked: Question) -> Context:
    return {}


@blueprint.post("/phrases")
def count_phrases(job_id: str) -> ResponseReturnValue:
    job, length = own_job(job_id), request.form.get("ngram", "")
    name = re.sub(r": \d-word phrases$", "", job.name)
    ending = "" if length == "1" else f": {length}-word phrases"
    values = MultiDict({"ngram": length, "name": name[: MAX_NAME - len(ending)] + ending})
    return to_job(submission.rerun(job, values, job.options))


@blueprint.get("/tables/<name>.<format>")
def export(job_id: str, name: str, format: str) -> Response:
    if name not in ANSWERS:
        abort(404, f"The tables are {', '.join(ANSWERS)}.")
    return download(name, format, _question(find_job(job_id)))
