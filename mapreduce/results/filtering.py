"""Which rows of a ranked count the filters keep."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Counts, Integers
from mapreduce.options import Options
from mapreduce.results.columns import FEW_ROWS, Selection, to_arrow
from mapreduce.results.wordlists import ignored_words


@dataclass(frozen=True, eq=False)
class Kept:
    """Rows are ranked, so `min_count` and `top` keep those before `end`. Lists make the holes."""

    end: int
    unlisted: NDArray[np.bool_] | None
    """For each row before `end`, whether no list names it. None without a list."""
    distinct: int
    words: int

    def has(self, rows: Integers) -> NDArray[np.bool_]:
        """Whether each of these rows is kept."""
        kept = rows < self.end
        if self.unlisted is not None:
            kept[kept] = self.unlisted[rows[kept]]
        return kept

    def ranked(self, first: int | None = None) -> Selection:
        """The kept rows, or the first few, which lie no further on than the holes can push them."""
        if self.unlisted is None:
            return range(self.end)[:first]
        reach = first and first + self.end - self.distinct
        return np.flatnonzero(self.unlisted[:reach])[:first]


def keep(counts: Counts, total: int, options: Options) -> Kept:
    """Apply the lists and the minimum count, then take the top of what is left."""
    filters = options.filters
    end = bisect_right(counts.counts, -filters.min_count, key=lambda count: -int(count))
    if not (filters.ignore or filters.stopwords):
        end = min(end, filters.top or end)
        return Kept(end, None, end, total if end == len(counts) else counts[:end].total)
    unlisted = ~listed(counts[:end], options)
    if filters.top and len(beyond := np.flatnonzero(unlisted)[filters.top :]):
        end = int(beyond[0])
    unlisted = unlisted[:end]
    words = int(counts.counts[:end].sum(where=unlisted))
    return Kept(end, unlisted, int(np.count_nonzero(unlisted)), words)


def listed(counts: Counts, options: Options) -> NDArray[np.bool_]:
    """Whether a list names each word, or the first or last word of each phrase."""
    ignored, single = ignored_words(options.filters, options.words), options.counting.ngram == 1
    if single and len(counts) <= FEW_ROWS:
        return np.array([word in ignored for word in counts.words()], np.bool_)

    import pyarrow as pa
    import pyarrow.compute as pc

    wanted = pa.array(list(ignored), pa.large_string())

    def named(words: pa.Array) -> NDArray[np.bool_]:
        return np.asarray(pc.is_in(words, wanted).to_numpy(zero_copy_only=False))

    if single:
        return named(to_arrow(counts))
    phrases = pc.split_pattern(to_arrow(counts), " ")
    on_list, edges = named(phrases.values), phrases.offsets.to_numpy()
    return np.asarray(on_list[edges[:-1]] | on_list[edges[1:] - 1])
