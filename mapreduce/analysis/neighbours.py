"""The words that keep a word company, ranked by log-Dice."""

import numpy as np

from mapreduce.analysis.concordance import Concordance
from mapreduce.context import Context
from mapreduce.counts import Counts, Integers
from mapreduce.errors import OptionError
from mapreduce.options import Filters, Options
from mapreduce.results.columns import rows_of, take
from mapreduce.results.filtering import listed
from mapreduce.results.methods import methods_line
from mapreduce.results.result import Result
from mapreduce.results.table import Table

WINDOW = 5
MAX_WINDOW = 20


def neighbours(found: Concordance, result: Result, window: int = WINDOW) -> Table:
    """Rank the words within `window` words of the occurrences, but for those on the result's lists.

    log-Dice is 14 + log2(2·together / (count of the one + count of the other)).
    """
    if not 1 <= window <= MAX_WINDOW:
        raise OptionError("window", f"Window is {window}: it must be from 1 to {MAX_WINDOW} words.")
    if window not in found.company:
        found.company[window] = _company(found, result, window)
    near, alone = found.company[window]
    lists = Filters(result.options.filters.ignore, result.options.filters.stopwords)
    options = Options(found.options.words, found.options.reading, lists)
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
        f"{methods_line(options, result.versions)}"
        f" Neighbours: up to {window} words to each side, ranked by log-Dice."
    )
    about = {"word": found.word, "occurrences": found.total, "window": window}
    return Table.of("neighbours", columns, methods, **about)


def _company(found: Concordance, result: Result, window: int) -> tuple[Counts, Integers]:
    """Each neighbour with its count near the phrase, and its count in the whole text."""
    from mapreduce.counting import count, search  # They load Numba.

    context = Context(found.options, progress=found.progress)
    near = search.neighbours(found.documents, found.phrase, window, context)
    words = result.counts
    if result.options.counting.ngram > 1:
        words = count.count(found.documents, context).counts
    return near, words.counts[rows_of(near, words)]
