"""The addresses that pages link to, and the page number in the current one."""

from typing import Any
from urllib.parse import urlencode

from flask import request, url_for

from mapreduce.jobs.job import Job

_LAST_PAGE = 10**9


def here(**changes: Any) -> str:
    """The current address with some query arguments changed. None removes one."""
    arguments = request.args.to_dict(flat=False) | changes
    kept = {name: value for name, value in arguments.items() if value is not None}
    return request.script_root + request.path + (f"?{urlencode(kept, doseq=True)}" if kept else "")


def word_url(job: Job, word: str) -> str:
    """Where a word or phrase is shown in context."""
    return url_for("explore.concordance", job_id=job.id, word=word)


def page_number() -> int:
    """The page of a long table that was asked for, from 1."""
    return min(max(request.args.get("page", 1, type=int), 1), _LAST_PAGE)
