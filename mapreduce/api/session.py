"""One call of the Python API: its options checked, and a place for its text."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mapreduce import pipeline
from mapreduce.api.page import Page
from mapreduce.context import Context
from mapreduce.options import Options, conflicts
from mapreduce.pipeline import Corpus, Source
from mapreduce.progress import Progress
from mapreduce.settings import Settings
from mapreduce.sources.files import list_texts
from mapreduce.spool import Spool

if TYPE_CHECKING:
    from mapreduce.views.result import Result

Sources = Source | os.PathLike[str] | Iterable[Source | os.PathLike[str]]


@dataclass(frozen=True)
class Session:
    """What one call works with. Text that had to be spooled lasts as long as its result."""

    context: Context
    notes: list[str]
    """On the options, for each result to carry."""
    lists: list[str]
    """The paths of the lists that the options name."""
    page: Page

    def gather(self, sources: Iterable[Any], keep_text: bool = False) -> Corpus:
        gather = pipeline.read if keep_text else pipeline.gather
        corpus = gather(list(_flattened(sources)), self.context)
        self.page.check([*corpus.paths, *self.lists])
        return replace(
            corpus, notes=[*corpus.notes, *self.notes], paths=[*corpus.paths, *self.lists]
        )

    def count(self, sources: Iterable[Any], keep_text: bool = True) -> Result:
        """Unless the text is kept, nothing that needs it can be asked of the result."""
        corpus = self.gather(sources, keep_text)
        result = pipeline.count(corpus, self.context, bool(self.page), self.page.follow)
        self.page.write(result.how)
        return result

    def count_words(self, sources: Iterable[Any]) -> Result:
        """For when only the words that the filters keep are wanted. Workers then drop the rest."""
        if self.context.options.engine.dask and not self.page:
            from mapreduce.views.cut_down import as_cut_down, cutter_for

            if cutter := cutter_for(self.context.options):
                context = replace(self.context, cutter=cutter)
                return as_cut_down(pipeline.count(self.gather(sources), context))
        return self.count(sources, keep_text=False)


@contextmanager
def session(
    options: dict[str, Any],
    progress: Progress | None = None,
    is_count: bool = True,
    page: Page | None = None,
) -> Iterator[Session]:
    """Check the options, and give the call a context."""
    notes: list[str] = []
    lists = {name: list_texts(options.get(name), notes) for name in ("ignore", "urls")}
    parsed = Options.parse(**options | lists)
    conflicts.check(parsed)
    if is_count:
        conflicts.check_count(parsed)
    if parsed.filters.stopwords:
        from mapreduce.results.wordlists import ignored_words

        ignored_words(parsed.filters, parsed.words)  # An unknown list is refused before the count.
    spool = Spool()
    try:
        context = Context(parsed, Settings.from_environment(), spool, progress or Progress())
        paths = [path for name in lists for path in _paths_in(options.get(name))]
        yield Session(context, notes, paths, page or Page())
    except BaseException:
        spool.close()
        raise


def _paths_in(option: Any) -> list[str]:
    if isinstance(option, str | os.PathLike):
        return [os.path.abspath(option)]
    return [os.path.abspath(entry) for entry in option or () if isinstance(entry, os.PathLike)]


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
