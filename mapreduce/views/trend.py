"""The way of one query, or of several, through the documents or a field's groups."""

from collections.abc import Sequence

import numpy as np

from mapreduce.errors import OptionError
from mapreduce.exports.table import Table
from mapreduce.views.concordance import Concordance, offsets
from mapreduce.views.spread import Spread, per_million

MAX_COMPARED = 7


def trend(found: Concordance, order: str = "", compare: Sequence[str] = ()) -> Table:
    """Its count and rate in each group, or else in each counted document, with its range and DP.

    Groups come in their field's order and documents with most first, unless `order` says.
    With queries to `compare`, each document has a row for each, named in a last column.
    """
    if len(compare) > MAX_COMPARED:
        raise OptionError("compare", f"A trend can be compared with at most {MAX_COMPARED} others.")
    queries = {str(x.query): x for x in [found, *map(found.of, compare)]}
    counted = found.result.counted
    if counted.groups is None:
        documents = list(counted.documents)
        words = np.array([document.words for document in documents], np.int64)
        rows = np.flatnonzero([document.status == "counted" for document in documents])
        counts = np.array([x.count_by("document", len(words)) for x in queries.values()])
        firsts = np.array(list(map(offsets, counts)))
        sizes = np.array([np.maximum(words - len(x.query.terms) + 1, 0) for x in queries.values()])
    else:
        words, rows = counted.sizes, np.arange(len(counted.groups))
        scanned = [x.scan("groups") for x in queries.values()]
        counts, firsts = (np.array([x[name] for x in scanned]) for name in ("counts", "firsts"))
        sizes = np.tile(words, (len(queries), 1))
    if order == "count" or (not order and counted.groups is None):
        rows = rows[np.argsort(-counts[0, rows], kind="stable")]
    row, query = np.repeat(rows, len(queries)), np.tile(np.arange(len(queries)), len(rows))
    columns = {
        "document": [counted.labels[index] for index in row.tolist()],
        "count": counts[query, row],
        "per_million": per_million(counts, sizes)[query, row],
        "words": words[row],
        "offset": firsts[query, row],
    }
    if compare:
        columns["word"] = list(queries) * len(rows)
    having = np.flatnonzero(counts[0])
    spread = Spread(np.array([0, len(having)]), having, counts[0, having], sizes[0])
    dp = float(spread.dp()[0]) if len(having) else None
    return Table.of("documents", columns, found.methods, **found.about, range=len(having), dp=dp)
