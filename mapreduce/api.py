"""The Python API. Options are keywords, named after the flags: `--keep-case` is `keep_case`.

NumPy and Numba are imported only once they are needed, so that a crawl loads them as it waits.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mapreduce import pipeline
from mapreduce.documents import Text
from mapreduce.options import Filters, Options, specs
from mapreduce.pipeline import Reading, Source
from mapreduce.progress import Progress
from mapreduce.settings import Settings
from mapreduce.sources.crawl import Seed
from mapreduce.sources.files import read_list
from mapreduce.spool import Spool
from mapreduce.trace import Timing

if TYPE_CHECKING:
    from mapreduce.results.result import Result
    from mapreduce.results.table import Table

Sources = Source | os.PathLike[str] | Iterable[Source | os.PathLike[str]]


def count(*sources: Sources, progress: Progress | None = None, **options: Any) -> Result:
    """Count the words of files, folders, archives and URLs.

    `ignore` is the path of a list, or the words themselves in a list or a set.
    """
    with session(options, progress) as job:
        return job.count(sources)


def count_text(text: str, *, progress: Progress | None = None, **options: Any) -> Result:
    """Count the words of a string."""
    return count(Text(text), progress=progress, **options)


def timing(*sources: Sources, progress: Progress | None = None, **options: Any) -> Timing:
    """Time the count on one thread and on `n`."""
    with session(options, progress) as job:
        documents = job.count(sources).documents
        return pipeline.timing(documents, job.options, job.progress)


def crawl(
    seed: str | os.PathLike[str], *, progress: Progress | None = None, **options: Any
) -> Result:
    """Count a web site, a saved site or a JSON graph. The result's `crawl` is the report."""
    return count(Seed(seed if isinstance(seed, str) else Path(seed)), progress=progress, **options)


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
        about = about_word(word, job.count(sources), job.progress, table, sort, width, window)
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
        filters = {k: v for k, v in job.options.chosen().items() if k in specs(Filters)}
        return keywords(here.filtered(**filters), there, side)


@dataclass(frozen=True)
class Session:
    """What one call works with. Text that had to be spooled lasts as long as the session."""

    options: Options
    settings: Settings
    spool: Spool
    progress: Progress
    notes: list[str]
    """On the options, for each result to carry."""

    def read(self, sources: Iterable[Any]) -> Reading:
        listed = list(_flattened(sources))
        return pipeline.read(listed, self.options, self.settings, self.spool, self.progress)

    def count(self, sources: Iterable[Any]) -> Result:
        reading = self.read(sources)
        result = pipeline.count(reading, self.options, self.settings, self.spool, self.progress)
        result.notes += self.notes
        return result


@contextmanager
def session(options: dict[str, Any], progress: Progress | None = None) -> Iterator[Session]:
    """Check the options, and keep a spool until the block ends."""
    notes: list[str] = []
    parsed = Options.parse(**options | {"ignore": _lists_to_ignore(options.get("ignore"), notes)})
    if parsed.filters.stopwords:
        from mapreduce.results.wordlists import ignored_words

        ignored_words(parsed.filters, parsed.words)  # An unknown list is refused before the count.
    with Spool() as spool:
        yield Session(parsed, Settings.from_environment(), spool, progress or Progress(), notes)


def _flattened(sources: Any) -> Iterator[Source]:
    if isinstance(sources, Source):
        yield sources
    elif isinstance(sources, os.PathLike):
        yield Path(sources)
    elif isinstance(sources, Iterable) and not hasattr(sources, "read"):
        for source in sources:
            yield from _flattened(source)
    else:
        kind = type(sources).__name__
        raise TypeError(f"A source is a path or a URL, not {kind}. For a string, use count_text.")


def _lists_to_ignore(ignore: Any, notes: list[str]) -> list[str] | None:
    if ignore is None:
        return None
    entries = [Path(ignore)] if isinstance(ignore, str | os.PathLike) else ignore
    return [read_list(Path(x), notes) if isinstance(x, os.PathLike) else x for x in entries]
