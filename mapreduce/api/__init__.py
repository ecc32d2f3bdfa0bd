"""The Python API. Options are keywords, named after the flags: `--keep-case` is `keep_case`.

NumPy and Numba are imported only once they are needed, so that a crawl loads them as it waits.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mapreduce.api.explore import concordance, keywords
from mapreduce.api.output import Output
from mapreduce.api.session import Sources, flattened, session
from mapreduce.crawling import Seed
from mapreduce.documents import Text
from mapreduce.exports.formats import WORDS
from mapreduce.progress import Progress

if TYPE_CHECKING:
    from mapreduce.views.result import Result

__all__ = ["concordance", "count", "count_text", "crawl", "keywords", "load", "session"]


def count(*sources: Sources, progress: Progress | None = None, **options: Any) -> Result:
    """Count the words of files, folders, archives and URLs.

    `ignore` is the path of a list, or the words themselves in a list or a set. `output` is a
    file or folder to save the counts in.
    """
    given = list(flattened(sources))
    output = Output.take(options, given, WORDS)
    with session(options, progress) as job:
        result = job.count_words(given, output)
    if output.path and not result.is_written:
        result.save(output.path, output.format.ending)
    return result


def count_text(
    text: str | Iterable[str | None], *, progress: Progress | None = None, **options: Any
) -> Result:
    """Count the words of a string, or of many, each of which is then a row.

    Any iterable is read lazily. A pandas, Polars or Arrow column, or a whole data frame, is read
    without making Python strings.
    """
    return count(Text(text), progress=progress, **options)


def load(path: str | os.PathLike[str]) -> Result:
    """A saved count as a result: one of our exports, or Hadoop's part files."""
    from mapreduce.exports.loading import load
    from mapreduce.views.result import Result

    return Result(load(path))


def crawl(
    *seeds: str | os.PathLike[str], progress: Progress | None = None, **options: Any
) -> Result:
    """Count web sites, a saved site or a JSON graph. The result's `crawl` is the report."""
    given = [*seeds, *filter(None, [options.pop("seed", None)])]
    sites = [Seed(seed if isinstance(seed, str) else Path(seed)) for seed in given]
    return count(sites, progress=progress, **options)
