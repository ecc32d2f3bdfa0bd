"""One call of the Python API: its options checked, and a place for its text."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mapreduce import pipeline
from mapreduce.api.output import Output, files_named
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
    files: list[str]
    """Those that the options name, which no export may replace."""

    def gather(self, sources: Iterable[Any], keep_text: bool = False) -> Corpus:
        gather = pipeline.read if keep_text else pipeline.gather
        corpus = gather(list(flattened(sources)), self.context)
        return replace(
            corpus, notes=[*corpus.notes, *self.notes], paths=[*corpus.paths, *self.files]
        )

    def count(
        self, sources: Iterable[Any], keep_text: bool = True, output: Output | None = None
    ) -> Result:
        """Unless the text is kept, nothing that needs it can be asked of the result."""
        corpus, output = self.gather(sources, keep_text), output or Output()
        result = pipeline.count(corpus, self.context, output.is_explained, output.follow)
        output.write_page(result.how)
        return result

    def count_words(self, sources: Iterable[Any], output: Output) -> Result:
        """Count for the table of words alone, which a cluster's workers may filter or write."""
        if self.context.options.engine.dask and not output.is_explained:
            from mapreduce.pipeline import on_workers

            if on_workers.can_filter(self.context.options):
                return on_workers.count(
                    self.gather(sources), self.context, output.path, output.format
                )
        return self.count(sources, keep_text=False, output=output)


@contextmanager
def session(
    options: dict[str, Any], progress: Progress | None = None, is_count: bool = True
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
        yield Session(context, notes, files_named(options))
    except BaseException:
        spool.close()
        raise


def flattened(sources: Any) -> Iterator[Source]:
    if isinstance(sources, Source):
        yield sources
    elif isinstance(sources, os.PathLike):
        yield Path(sources)
    elif isinstance(sources, Iterable) and not hasattr(sources, "read"):
        for source in sources:
            yield from flattened(source)
    else:
        kind = type(sources).__name__
        raise TypeError(f"A source is a path or a URL, not {kind}. For a string, use count_text.")
