"""Parts of one count as counts of their own, so that they can be compared."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mapreduce.counts import Integers
from mapreduce.documents import Document
from mapreduce.errors import OptionError
from mapreduce.results.columns import rows_of, take
from mapreduce.results.counted import Counted
from mapreduce.results.result import Result

_NAMES_SHOWN = 20


def group_of(result: Result, names: Sequence[str], argument: str) -> Result:
    """The words of some groups, or of some documents if the result has no groups."""
    postings, known = result.counted.need_postings(), list(result.counted.labels)
    for name in (name for name in names if name not in known):
        more = f" and {len(known) - _NAMES_SHOWN:,} more" if len(known) > _NAMES_SHOWN else ""
        choices = ", ".join(known[:_NAMES_SHOWN]) + more
        raise OptionError(argument, f"There is no group called {name!r}. These are: {choices}.")
    chosen = np.isin(postings.documents, [known.index(name) for name in names])
    sums = np.append(0, np.cumsum(postings.counts * chosen))
    return _part(result, np.diff(sums[postings.starts]), ", ".join(names))


def rest_of(whole: Result, part: Result) -> Result:
    """The words that are left when a part is taken away."""
    counts, rows = whole.counts.counts.copy(), rows_of(part.counts, whole.counts)
    counts[rows[rows >= 0]] -= part.counts.counts[rows >= 0]
    return _part(whole, counts, "the rest")


def any_value(where: Sequence[str]) -> list[str]:
    """Conditions on the same fields that any value meets: they choose the whole of the part."""
    return [f"{condition.partition('=')[0]}=*" for condition in where]


def _part(whole: Result, counts: Integers, name: str) -> Result:
    rows = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 0)]
    words = take(replace(whole.counts, counts=counts), rows)
    documents = [Document(name, words=words.total)]
    return Result(Counted(words, documents, whole.options, versions=whole.versions))
