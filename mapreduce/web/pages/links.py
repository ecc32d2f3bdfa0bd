"""The addresses that pages link to, and the page number in the current one."""

from typing import Any
from urllib.parse import urlencode

from flask import request, url_for

from mapreduce.options.parts import without
from mapreduce.queue.job import JobRecord
from mapreduce.results.filtering import Filtered
from mapreduce.views.fields import DOCUMENT
from mapreduce.views.query import query_for
from mapreduce.web.filters import filters_in_query
from mapreduce.web.parts import part_in

_LAST_PAGE = 10**9
_LONGEST_URL = 4000
"""gunicorn takes a request line of 4,094 bytes."""


def here(**changes: Any) -> str:
    """The current address with some query arguments changed. None removes one."""
    arguments = request.args.to_dict(flat=False) | changes
    kept = {name: value for name, value in arguments.items() if value is not None}
    return request.script_root + request.path + (f"?{urlencode(kept, doseq=True)}" if kept else "")


def word_url(job: JobRecord, word: str, as_written: bool = False, **more: Any) -> str:
    """Where a row of a count, or one form of a lemma, is shown in context. `more` are arguments.

    It is empty if that is too long for an address.
    """
    query = f'"{word}"' if as_written else query_for(word, job.options)
    url = url_for("explore.concordance", job_id=job.id, word=query, **filters_to_carry() | more)
    return url if len(url) <= _LONGEST_URL else ""


def group_arguments(result: Filtered, label: str) -> dict[str, Any]:
    """The arguments of a link that narrow the address's part to one of its groups or documents."""
    field = result.options.reading.group_by or DOCUMENT
    return {"where": [*without(part_in().where, field), f"{field}={label}"]}


def filters_to_carry() -> dict[str, Any]:
    """The filters in the current address that hold in other views too. Each has its own order."""
    return {name: value for name, value in filters_in_query().items() if name != "sort"}


def page_number() -> int:
    """The page of a long table that was asked for, from 1."""
    return min(max(request.args.get("page", 1, type=int), 1), _LAST_PAGE)
