"""The Python API for questions about a text: words in context, and keywords."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mapreduce.analysis.views import KEYWORDS, about_word, take_arguments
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
    limit: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Table:
    """A word or phrase in context. `table` may also be matches, neighbours, positions or trend.

    Lines take `sort` and `width`, neighbours `window`, and a trend `sort` and `compare`.
    """
    arguments = take_arguments(table, word, options)
    with session(options, progress) as job:
        result = job.count(sources)
        rows = about_word(word, result, job.context, table, **arguments)
        return replace(rows[:limit].loaded(), inputs=result.counted.paths)


def keywords(
    *sources: Sources | Result,
    reference: Sources | Result,
    side: str = "both",
    progress: Progress | None = None,
    **options: Any,
) -> Table:
    """The words that set a text apart from a reference. Either may be a result already.

    A reference that is a saved count or a frequency list is read as counts.
    """
    from mapreduce.analysis.keywords import saved_reference
    from mapreduce.results.result import Result

    arguments = KEYWORDS.parse(reference=reference, side=side)
    saved = saved_reference(reference if isinstance(reference, list | tuple) else [reference])
    with session(options, progress) as job:
        here, there = (
            given[0]
            if len(given) == 1 and isinstance(given[0], Result)
            else job.count(given, keep_text=False)
            for given in (sources, [reference if saved is None else saved])
        )
        filters = {k: v for k, v in job.context.options.chosen().items() if k in specs(Filters)}
        rows = KEYWORDS.build(here.filtered(**filters), **arguments | {"reference": there})
        return replace(rows, inputs=[*here.counted.paths, *there.counted.paths])
