"""What every template can use: filters, links, a job's tabs and Plotly's script."""

from importlib.metadata import version
from importlib.resources import files
from itertools import accumulate

from flask import Blueprint, Response, send_file, url_for
from flask.blueprints import BlueprintSetupState

from mapreduce.queue.job import JobRecord
from mapreduce.views.how import FILTERS, GLOBALS
from mapreduce.web.context import current_key
from mapreduce.web.filters import filters_in_query
from mapreduce.web.pages import wording
from mapreduce.web.pages.links import filters_to_carry, group_arguments, here, word_url

blueprint = Blueprint("frame", __name__)

_MOST_VALUES = 3000
_YEAR = 365 * 86_400
_PLOTLY_VERSION = version("plotly")
_TABS = (
    ("pairs", "Result", "pages.pairs.show"),
    ("counts", "Counts", "pages.counts.show"),
    ("crawl", "Crawl", "crawl.report"),
    ("timing", "Timing", "pages.timing.show"),
    ("how", "How it was counted", "pages.how.show"),
    ("documents", "Documents", "pages.documents.index"),
    ("explore", "Explore", "explore.index"),
)


@blueprint.record_once
def _equip_templates(state: BlueprintSetupState) -> None:
    jinja = state.app.jinja_env
    jinja.filters.update(
        FILTERS,
        ago=wording.ago,
        percent=wording.percent,
    )
    jinja.globals.update(
        GLOBALS,
        filters_in_query=filters_in_query,
        group_arguments=group_arguments,
        here=here,
        job_tabs=job_tabs,
        may_change=may_change,
        offered_values=offered_values,
        plotly_url=plotly_url,
        word_url=word_url,
    )


def job_tabs(job: JobRecord) -> list[tuple[str, str, str]]:
    """The name, label and address of each tab of a job. The filters go along to every one."""
    only_some = {"pairs": job.program, "crawl": job.kind == "crawl"}
    filters = {"explore": filters_to_carry()}
    return [
        (name, label, url_for(endpoint, job_id=job.id, **filters.get(name, filters_in_query())))
        for name, label, endpoint in _TABS
        if only_some.get(name, True)
    ]


def offered_values(job: JobRecord) -> dict[str, list[str]]:
    """The values that a page lists. If they are too many, the fields with fewest have theirs."""
    fields = {name: values for name, values in job.stored.fields.items() if values}
    by_size = sorted(fields, key=lambda name: len(fields[name]))
    totals = dict(zip(by_size, accumulate(len(fields[name]) for name in by_size), strict=True))
    return {name: values for name, values in fields.items() if totals[name] <= _MOST_VALUES}


def may_change(job: JobRecord) -> bool:
    return job.owned_by(current_key())


def plotly_url() -> str:
    """The script's address. It names the version, so that browsers can keep the script for good."""
    return url_for("pages.frame.plotly_script", v=_PLOTLY_VERSION)


@blueprint.get("/plotly.min.js")
def plotly_script() -> Response:
    return send_file(str(files("plotly") / "package_data" / "plotly.min.js"), max_age=_YEAR)
