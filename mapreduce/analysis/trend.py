"""One word's way through the documents."""

import numpy as np

from mapreduce.analysis.concordance import Concordance, offsets
from mapreduce.results.spread import Spread, per_million
from mapreduce.results.table import Table


def trend(found: Concordance, most_first: bool = False) -> Table:
    """Its count and rate in each of the counted documents, with its range and DP."""
    words = np.array([document.words for document in found.documents], np.int64)
    counts = found.survey.by_document
    sizes = np.maximum(words - (len(found.phrase) - 1), 0)
    having = np.flatnonzero(counts)
    spread = Spread(np.array([0, len(having)]), having, counts[having], sizes)
    rows = np.flatnonzero([document.status == "counted" for document in found.documents])
    if most_first:
        rows = rows[np.argsort(-counts[rows], kind="stable")]
    columns = {
        "document": [found.names[row] for row in rows],
        "count": counts[rows],
        "per_million": per_million(counts, sizes)[rows],
        "words": words[rows],
        "offset": offsets(counts)[rows],
    }
    dp = float(spread.dp()[0]) if len(having) else None
    about = {"word": found.word, "occurrences": found.total, "range": len(having), "dp": dp}
    return Table.of("documents", columns, found.methods, **about)
