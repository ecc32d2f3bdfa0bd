"""One call of the Python API: its options checked, and a place for its text."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mapreduce import pipeline
from mapreduce.context import Context
from mapreduce.options import Options
from mapreduce.pipeline import Reading, Source
from mapreduce.progress import Progress
from mapreduce.settings import Settings
from mapreduce.sources.files import read_list
from mapreduce.spool import Spool

if TYPE_CHECKING:
    from mapreduce.results.result import Result

Sources = Source | os.PathLike[str] | Iterable[Source | os.PathLike[str]]


@dataclass(frozen=True)
class Session:
    """What one call works with. Text that had to be spooled lasts as long as the session."""

    context: Context
    notes: list[str]
    """On the options, for each result to carry."""

    def read(self, sources: Iterable[Any]) -> Reading:
        listed = list(_flattened(sources))
        return pipeline.read(listed, self.context)

    def count(self, sources: Iterable[Any]) -> Result:
        reading = self.read(sources)
        result = pipeline.count(reading, self.context)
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
        yield Session(
            Context(parsed, Settings.from_environment(), spool, progress or Progress()), notes
        )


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
