"""A crawl's report on the web: the Crawl tab, its downloads, and the same in the JSON API."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import flask_smorest
from flask import Blueprint, Response, abort, render_template, request

from mapreduce.queue.job import Job
from mapreduce.sources.crawl import listings
from mapreduce.sources.crawl.report import MISSES, CrawlReport, Request
from mapreduce.web.context import find_job
from mapreduce.web.pages.charts import Chart, Span, timeline
from mapreduce.web.pages.links import page_number

blueprint = Blueprint("crawl", __name__)
api = flask_smorest.Blueprint("api_crawl", __name__, description="Crawl reports")

FIRST_ROWS = 25
PAGE_ROWS = 500
MAX_SPANS = 5000
"""A browser draws more bars than this too slowly, and they would be thinner than a pixel."""
_FILE_NAME = f"<any({', '.join(listings.FILES)}):name>"
_COLOURS = {"Fetched": "--map", "Redirect or robots.txt": "--split", "Failed": "--failed"}


class Section(NamedTuple):
    """One of the report's lists. `kind` names the template's macro for its rows."""

    kind: str
    title: str
    rows: Sequence[Any]


@blueprint.get("/jobs/<job_id>/crawl")
def report(job_id: str) -> str:
    """The whole report with the start of each list, or with `?list=` all of one list."""
    job = find_job(job_id)
    crawl = CrawlReport.from_dict(_stored_report(job))
    sections = _sections(crawl)
    shown = {"job": job, "report": crawl, "sections": sections}
    if (name := request.args.get("list")) is None:
        return render_template(
            "crawl/report.html",
            **shown,
            size=FIRST_ROWS,
            chart=_timeline(crawl),
            files=listings.FILES,
        )
    if name not in sections:
        abort(404, "This crawl has no such list.")
    return render_template(
        "crawl/list.html", **shown, name=name, size=PAGE_ROWS, page=page_number()
    )


@blueprint.get(f"/jobs/<job_id>/{_FILE_NAME}")
def download(job_id: str, name: str) -> Response:
    crawl = CrawlReport.from_dict(_stored_report(find_job(job_id)))
    response = Response(listings.FILES[name](crawl), mimetype="text/plain")
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


@api.get("/api/jobs/<job_id>/crawl")
@api.doc(responses={"200": {"description": "OK", "content": {"application/json": {}}}})
def api_report(job_id: str) -> dict[str, Any]:
    """Read a crawl's report

    It is what `lexmill crawl --format json` prints.
    """
    return _stored_report(find_job(job_id))


@api.get(f"/api/jobs/<job_id>/{_FILE_NAME}")
@api.doc(responses={"200": {"description": "OK", "content": {"text/plain": {}}}})
def api_download(job_id: str, name: str) -> Response:
    """Download crawl.txt or results.txt"""
    return download(job_id, name)


def _stored_report(job: Job) -> dict[str, Any]:
    return job.stored.crawl or abort(404, "This job is not a crawl, so it has no crawl report.")


def _sections(crawl: CrawlReport) -> dict[str, Section]:
    keywords = {
        f"keyword-{number}": Section("keyword", keyword, listings.pages_with(crawl, keyword))
        for number, keyword in enumerate(crawl.keywords, 1)
    }
    pages = {
        "success": Section("success", "Success", list(listings.tree(crawl))),
        "skipped": Section("skipped", "Skipped", crawl.skipped),
    }
    misses = {kind: Section("miss", title, getattr(crawl, kind)) for kind, title in MISSES.items()}
    return keywords | pages | misses


def _timeline(crawl: CrawlReport) -> Chart:
    shown = sorted(crawl.requests, key=lambda fetch: fetch.start)[:MAX_SPANS]
    spans = [
        Span(f"Thread {fetch.thread}", fetch.start, fetch.end, _kind(fetch), fetch.url)
        for fetch in shown
    ]
    whole = len(shown) == len(crawl.requests)
    title = "Fetches by thread" if whole else f"The first {MAX_SPANS:,} fetches by thread"
    return timeline(title, spans, _COLOURS)


def _kind(fetch: Request) -> str:
    if 300 <= fetch.status < 400 or fetch.url.endswith("/robots.txt"):
        return "Redirect or robots.txt"
    return "Fetched" if 200 <= fetch.status < 300 else "Failed"
