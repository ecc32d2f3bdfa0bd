"""The form that starts a job, from new inputs or from those of an earlier job."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge
from wtforms import (
    BooleanField,
    Field,
    FileField,
    MultipleFileField,
    SelectChoice,
    SelectField,
    StringField,
    TextAreaField,
)
from wtforms.form import BaseForm

from mapreduce.crawling.seeds import stored_kind
from mapreduce.crawling.urls import without_password
from mapreduce.errors import LexmillError
from mapreduce.options import (
    CountOptions,
    CrawlOptions,
    EngineOptions,
    Filters,
    ReadOptions,
    WordOptions,
    specs,
    usable_cores,
)
from mapreduce.options.openapi import field_name
from mapreduce.options.parts import Part
from mapreduce.queue import programs
from mapreduce.queue.job import JobRecord
from mapreduce.web import submission
from mapreduce.web.context import jobs, own_job, remember_browser
from mapreduce.web.filters import in_force
from mapreduce.web.pages import shortcuts
from mapreduce.web.pages.fields import blame, build_form, values_of
from mapreduce.web.parts import part_in
from mapreduce.web.refusals import http_error
from mapreduce.web.submission import NO_COMBINER, VISITOR_OPTIONS, Values
from mapreduce.web.uploads import limits, upload_request

blueprint = Blueprint("form", __name__)

SAMPLES = {
    "About 5,000 words": "32KiB",
    "10 MiB": "10MiB",
    "100 MiB": "100MiB",
    "1 GiB": "1GiB",
}
PATIENCE = {"queued": 0.05, "running": 0.3}
"""For how many seconds the answer to a form waits for a job that is in this state."""
_EXPIRED = (
    "This form had expired, so nothing was counted. Send it again. Lexmill needs a cookie to tell"
    " your jobs from other people's."
)


def _names(*groups: type) -> list[str]:
    names = (name for group in groups for name in specs(group) if name in VISITOR_OPTIONS)
    return [field_name(name) for name in names]


_GROUPS = {
    "Language": ["language", *shortcuts.BOXES.values(), *shortcuts.BOXES],
    "Words and phrases": _names(WordOptions, CountOptions),
    "Filters": ["ignore", "ignore_file", *_names(Filters)],
    "Tables": ["field", "group_by", "where", "metadata", "separator", "header"],
    "Reading files": _names(ReadOptions),
    "Crawling": ["site", *_names(CrawlOptions)],
    "Running": ["job", "backend", *_names(EngineOptions), "no_combiner", "name"],
}
"""A field goes into the first group that names it, so a new option finds its place by itself."""
_UNFOLDED = ("n", "on", "by_document")
"""N stands beside Count, Back end has `on`, and several documents are always counted apart."""
_AFTER_A_COUNT = ("as", "encoding", "separator", "header", "group_by", "where", "range", "name")
"""Most of these overrule a guess or name a field, so they wait until the input has been read."""
_ELSEWHERE = (
    *shortcuts.BOXES,
    *("min_count", "top", "sort"),  # Counts
    "no_metadata",  # Counts
    "document_encoding",  # Documents
    *("fail_one_map", "slow_one_map", "no_backups", "no_combiner"),  # Timing
)
"""Another control or page sets these. The form shows those that are set, so they can be unset."""


@blueprint.route("/", methods=["GET", "POST"])
def new() -> ResponseReturnValue:
    if request.method == "POST":
        return to_job(submission.submit(shortcuts.expanded(request.form)))
    remember_browser()
    return _page(_form(MultiDict()))


@blueprint.route("/jobs/<job_id>/rerun", methods=["GET", "POST"])
def rerun(job_id: str) -> ResponseReturnValue:
    job = own_job(job_id)
    if request.method == "POST":
        values = shortcuts.expanded(request.form)
        if not any(map(upload_request().received, ("files", "site"))):
            return to_job(submission.rerun(job, values))
        if submission.has_default_name(job, values.get("name", "")):
            del values["name"]
        return to_job(submission.submit(values))
    values = shortcuts.collapsed(values_of(in_force(job)), job.backend)
    values.update({"name": job.name, "url": job.inputs.url or ""})
    values["job"] = job.program or ""
    values["no_combiner"] = "y" if job.no_combiner else ""
    return _page(_form(values, job), job)


@blueprint.app_template_global()
def first_page(job: JobRecord, **filters: Any) -> str:
    """Where a job opens. A graph has no words, so it opens on its crawl report."""
    if job.program:
        return url_for("pages.pairs.show", job_id=job.id, **filters)
    with suppress(FileNotFoundError):
        site = job.inputs.site if job.kind == "crawl" else None
        if site and stored_kind(site.within(job.folder), job.options.crawl) == "graph":
            return url_for("crawl.report", job_id=job.id, **filters)
    return url_for("pages.counts.show", job_id=job.id, **filters)


def to_job(job: JobRecord) -> ResponseReturnValue:
    """A job that a view starts, as for phrases, opens on the same part. Rerun opens whole."""
    part = Part() if request.endpoint == "pages.form.rerun" else part_in()
    _wait_if_short(job)
    return redirect(first_page(job, **vars(part)), 303)


def _wait_if_short(job: JobRecord) -> None:
    """Most counts end within moments, and can open on their result with no page of progress."""
    began = time.monotonic()
    while (now := jobs().get(job.id)) and time.monotonic() - began < PATIENCE.get(now.state, 0):
        time.sleep(0.005)


@blueprint.errorhandler(LexmillError)
@blueprint.errorhandler(RequestEntityTooLarge)
@blueprint.errorhandler(CSRFError)
def _refused(error: LexmillError | HTTPException) -> Response:
    """Show the form again, with the reason and with what was typed."""
    values = request.form.copy()
    for name in ("url", "root_url"):
        if "@" in values.get(name, ""):
            values[name] = without_password(values[name])
    if "@" in values.get("urls", ""):
        values["urls"] = "\n".join(map(without_password, values["urls"].splitlines()))
    job = jobs().get((request.view_args or {}).get("job_id", ""))
    form = _form(values, job)
    if isinstance(error, LexmillError):
        blame(form, error, {x: box for x, box in shortcuts.BOXES.items() if values.get(box)})
        error = http_error(error)
    elif isinstance(error, CSRFError):
        error = BadRequest(_EXPIRED)
    return Response(_page(form, job, error.description), error.code, error.get_headers())


def _form(values: Values, job: JobRecord | None = None) -> BaseForm:
    return build_form(
        VISITOR_OPTIONS,
        values,
        files=MultipleFileField(
            "Drop files here, or pick them",
            description="Text, HTML, Word, PDF, tables, archives or a folder, in any language.",
        ),
        text=TextAreaField("Or paste text"),
        url=StringField("Site to crawl anew" if job else "Or crawl a site"),
        site=FileField(
            "Saved site", description="Crawl a zip of a site, or a JSON graph, instead of a URL."
        ),
        ignore_file=FileField("Ignore list", description="A file of more words to ignore."),
        metadata=FileField(
            "Metadata",
            description="A table with a column of file names. Its others become their fields."
            + (f" Now: {job.inputs.metadata.name}" if job and job.inputs.metadata else ""),
        ),
        job=SelectField(
            "Job",
            description="A mapper and reducer in plain Python, to run besides the count.",
            choices=[SelectChoice("", "Count words"), *_programs()],
        ),
        no_combiner=BooleanField(NO_COMBINER.label, description=NO_COMBINER.help),
        name=StringField("Name", description="What the list of your jobs calls this one."),
        **shortcuts.controls(),
    )


def _programs() -> Iterator[SelectChoice]:
    for name, path in programs.offered(jobs().settings).items():
        yield SelectChoice(name, ": ".join(filter(None, [name, programs.summary_of(path)])))


def _is_set(field: Field) -> bool:
    return bool(field.errors or any(field.raw_data or ()))


def _folds(form: BaseForm, job: JobRecord | None, fetches: bool) -> dict[str, list[Field]]:
    left_out = {*_UNFOLDED, *(name for name in _ELSEWHERE if not _is_set(form[name]))}
    left_out |= {box for name, box in shortcuts.BOXES.items() if name not in left_out}
    if not fetches:
        left_out.add("urls")
    if not job:
        left_out |= {name for name in _AFTER_A_COUNT if not _is_set(form[name])}
    elif job.kind != "crawl":
        left_out |= set(_GROUPS["Crawling"])
    elif not (job.state == "failed" and job.inputs.site):
        left_out.add("site")
    folds = {}
    for title, names in _GROUPS.items():
        folds[title] = [form[name] for name in dict.fromkeys(names) if name not in left_out]
        left_out.update(names)
    return {title: fields for title, fields in folds.items() if fields}


def _page(form: BaseForm, job: JobRecord | None = None, problem: str | None = None) -> str:
    settings = jobs().settings
    fetches = settings.allow_urls and not (job and (job.inputs.site or job.kind != "crawl"))
    # A job that failed can be given other files, and keeps its options.
    failed = job is not None and job.state == "failed"
    chosen = [field.name for field in form if job and _is_set(field) and field.name != "name"]
    return render_template(
        "pages/form.html",
        form=form,
        folds=_folds(form, job, fetches),
        job=job,
        fetches=fetches,
        takes_files=not job or (failed and job.kind == "files"),
        chosen=chosen,
        problem=problem,
        samples=SAMPLES,
        cores=usable_cores(),
        settings=settings,
        too_large=limits(settings),
    )
