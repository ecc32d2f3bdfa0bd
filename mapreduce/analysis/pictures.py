"""The numbers behind the pictures of a whole result."""

import numpy as np

from mapreduce.results.columns import take
from mapreduce.results.result import Result
from mapreduce.results.table import Table

ZIPF_POINTS = 200


def zipf(result: Result) -> Table:
    """Count against rank, at ranks that lie evenly on a logarithmic axis.

    Zipf's law expects the first word's count divided by the rank.
    """
    ranked = result.kept.ranked()
    steps = np.geomspace(1, len(ranked), ZIPF_POINTS) if len(ranked) else np.empty(0)
    ranks = np.unique(steps.round().astype(np.int64))
    words = take(result.counts, ranks - 1 if isinstance(ranked, range) else ranked[ranks - 1])
    columns = {
        "rank": ranks,
        "word": words,
        "count": words.counts,
        "zipf": words.counts[:1] / ranks,
    }
    return Table.of("ranks", columns, result.methods)
