"""The words near a query's occurrences, ranked by log-Dice."""

from dataclasses import replace

import numpy as np

from mapreduce.exports.table import Table
from mapreduce.options import Filters
from mapreduce.results.columns import take
from mapreduce.results.filtering import listed
from mapreduce.results.methods import methods_line
from mapreduce.views.concordance import Concordance
from mapreduce.views.scans import counts_in


def neighbours(found: Concordance, window: int = 5) -> Table:
    """Rank the words within `window` words of the occurrences, but for those on the result's lists.

    log-Dice is 14 + log2(2·together / (count of the one + count of the other)).
    """
    scanned, counted = found.scan("neighbours", window=window), found.result.options
    near, alone = counts_in(scanned), scanned["alone"]
    lists = Filters(counted.filters.ignore, counted.filters.stopwords)
    options = replace(found.options, filters=lists)
    scores = 14 + np.log2(2 * near.counts / (found.total + alone))
    order = np.argsort(-scores, kind="stable")
    order = order[~listed(near, options)[order]]
    columns = {
        "word": take(near, order),
        "together": near.counts[order],
        "count": alone[order],
        "log_dice": scores[order],
    }
    methods = (
        f"{methods_line(options, found.result.versions)}"
        f" Neighbours: up to {window} words to each side, ranked by log-Dice."
    )
    return Table.of("neighbours", columns, methods, **found.about, window=window)
