"""The Python API for questions about a text: words in context, and keywords."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mapreduce.api.session import Sources, session
from mapreduce.options import Filters, specs
from mapreduce.progress import Progress

if TYPE_CHECKING:
    from mapreduce.results.result import Result
    from mapreduce.results.table import Table


def concordance(
    word: str,
    *sources: Sources,
    table: str = "lines",
    sort: str = "text",
    width: int = 50,
    window: int = 5,
    limit: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Table:
    """A word or phrase in context. `table` may also be neighbours, positions or trend."""
    from mapreduce.analysis.views import about_word

    with session(options, progress) as job:
        about = about_word(
            word, job.count(sources), job.context.progress, table, sort, width, window
        )
        return about[:limit].loaded()


def keywords(
    *sources: Sources | Result,
    reference: Sources | Result,
    side: str = "both",
    progress: Progress | None = None,
    **options: Any,
) -> Table:
    """The words that set a text apart from a reference. Either may be a result already."""
    from mapreduce.analysis.keywords import keywords
    from mapreduce.results.result import Result

    with session(options, progress) as job:
        here, there = (
            given[0] if len(given) == 1 and isinstance(given[0], Result) else job.count(given)
            for given in (sources, [reference])
        )
        filters = {k: v for k, v in job.context.options.chosen().items() if k in specs(Filters)}
        return keywords(here.filtered(**filters), there, side)
