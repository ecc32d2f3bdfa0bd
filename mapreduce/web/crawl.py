"""A crawl's report on the web: the Crawl tab, its downloads, and the same in the JSON API."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import flask_smorest
from flask import Blueprint, Response, abort, render_template, request

from mapreduce.crawling.report import FILES, MAPS, MISSES, CrawlReport, Fetch, Page
from mapreduce.queue.job import JobRecord
from mapreduce.views.timeline import Span, rows_of
from mapreduce.web.context import find_job
from mapreduce.web.downloads import streamed
from mapreduce.web.json_api.schemas import answers_as
from mapreduce.web.pages.links import page_number

blueprint = Blueprint("crawl", __name__)
api = flask_smorest.Blueprint("api_crawl", __name__, description="Crawl reports")

FIRST_ROWS = 25
PAGE_ROWS = 500
MAX_SPANS = 5000
"""A browser draws more bars than this too slowly, and they would be thinner than a pixel."""
_FILE_NAME = f"<any({', '.join(FILES)}):name>"
_ONLY_IF_ANY = ("duplicates", "excluded")


class Section(NamedTuple):
    """One of the report's lists. `kind` names the template's macro for its rows."""

    kind: str
    title: str
    rows: Sequence[Any]


@blueprint.get("/jobs/<job_id>/crawl")
def report(job_id: str) -> str:
    """The whole report with the start of each list, or with `?list=` one list a page at a time."""
    job = find_job(job_id)
    if job.kind == "crawl" and job.state != "done":
        return render_template("pages/unfinished.html", job=job)
    crawl = _stored_report(job)
    if "tab" not in crawl:  # The first release stored a report whole, and only as its JSON.
        crawl = CrawlReport.from_dict(crawl).to_stored()
    sections = _sections(crawl)
    shown = {"job": job, "report": crawl, "sections": sections}
    if (name := request.args.get("list")) is None:
        fetches = rows_of(_span(Fetch(**row)) for row in crawl["requests"][:MAX_SPANS])
        return render_template(
            "crawl/report.html", **shown, size=FIRST_ROWS, fetches=fetches, files=FILES
        )
    if name not in sections:
        abort(404, "This crawl has no such list.")
    return render_template(
        "crawl/list.html", **shown, name=name, size=PAGE_ROWS, page=page_number()
    )


@blueprint.get(f"/jobs/<job_id>/{_FILE_NAME}")
def download(job_id: str, name: str) -> Response:
    pages = _stored_report(find_job(job_id))["pages"]
    return streamed((FILES[name](Page(**row)) for row in pages), name, "text/plain")


@api.get("/api/jobs/<job_id>/crawl")
@api.doc(responses=answers_as("application/json"))
def api_report(job_id: str) -> Response:
    """Read a crawl's report

    It is what `lexmill crawl --format json` prints.
    """
    crawl = _stored_report(find_job(job_id))
    public = {
        name: dict(value) if name in MAPS else value
        for name, value in crawl.items()
        if name != "tab"
    }
    return Response(_json(public), mimetype="application/json")


@api.get(f"/api/jobs/<job_id>/{_FILE_NAME}")
@api.doc(responses=answers_as("text/plain"))
def api_download(job_id: str, name: str) -> Response:
    """Download crawl.txt or results.txt"""
    return download(job_id, name)


def _stored_report(job: JobRecord) -> dict[str, Any]:
    """The report's stored form, whose lists are read only as far as they are used."""
    return job.stored.paged_crawl or abort(404, "This job is not a crawl, so it has no report.")


def _json(value: Any) -> Iterator[str]:
    """JSON, with each list written a row at a time."""
    if isinstance(value, dict) and value:
        for number, (name, inner) in enumerate(value.items()):
            yield f"{',' if number else '{'}{json.dumps(name)}:"
            yield from _json(inner)
        yield "}"
    elif isinstance(value, Sequence) and not isinstance(value, str):
        yield "["
        yield from (f"{',' if number else ''}{json.dumps(row)}" for number, row in enumerate(value))
        yield "]"
    else:
        yield json.dumps(value)


def _sections(crawl: dict[str, Any]) -> dict[str, Section]:
    sections = {
        f"keyword-{number}": Section("keyword", keyword, crawl["tab"]["keywords"][str(number)])
        for number, keyword in enumerate(crawl["keywords"], 1)
    }
    sections["success"] = Section("success", "Success", crawl["tab"]["success"])
    sections["duplicates"] = Section("duplicates", "Duplicates", crawl["duplicates"])
    sections["skipped"] = Section("skipped", "Skipped", crawl["skipped"])
    for kind, title in MISSES.items():
        sections[kind] = Section("miss", title, crawl["details"][kind])
    return {name: x for name, x in sections.items() if x.rows or name not in _ONLY_IF_ANY}


def _span(fetch: Fetch) -> Span:
    kind = "fetched" if 200 <= fetch.status < 300 else "failed"
    # A site need not have a robots.txt, but it has to answer.
    if 300 <= fetch.status < 400 or (fetch.url.endswith("/robots.txt") and 0 < fetch.status < 500):
        kind = "detour"
    return Span(f"Thread {fetch.thread}", fetch.start, fetch.end, kind, fetch.url)
