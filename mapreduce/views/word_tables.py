"""The tables of a query: its lines, its matches, its positions, its neighbours and its trend."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mapreduce.errors import OptionError
from mapreduce.exports.table import Batch, Table
from mapreduce.options import Filters
from mapreduce.results.columns import take
from mapreduce.results.counted import distinct_names
from mapreduce.results.methods import methods_line
from mapreduce.results.wordlists import listed
from mapreduce.views.concordance import PARTS, Concordance, offsets
from mapreduce.views.fields import require_fields, values_at
from mapreduce.views.lines import batches, read_lines
from mapreduce.views.scans import counts_in
from mapreduce.views.spread import Spread, per_million

MAX_COMPARED = 7


def lines(
    found: Concordance, order: str = "text", width: int = 50, show: Sequence[str] = ()
) -> Table:
    """A line for each occurrence: in the order of the text, or of the words left or right.

    Its group, and the fields to `show`, follow in columns of their names.
    """
    result, length, counted = found.result, len(found.query.terms), found.result.counted
    require_fields(counted, show, "show")
    fields = list(dict.fromkeys(filter(None, [result.options.reading.group_by, *show])))
    ordered = None if order == "text" else found.scan("sorted", side=order)["places"]
    own = ("document", "left", "word", "right") + ("row",) * found.has_rows
    columns = tuple(distinct_names([*own, *fields]))

    def read(span: range) -> Iterator[Batch]:
        blocks = found.places(span) if ordered is None else [ordered[span.start : span.stop]]
        for batch in (batch for block in blocks for batch in batches(block)):
            lines = read_lines(result, batch, length, width)
            names = [counted.names[index] for index in batch[:, 0].tolist()]
            sides = [[line[side] for line in lines] for side in range(3)]
            rows = np.array([line.row for line in lines], np.int64)
            coded = (values_at(counted, field, batch) for field in fields)
            shown = ([values[code] for code in codes.tolist()] for values, codes in coded)
            yield *(names, *sides, rows)[: len(own)], *shown

    about = found.about | {"total": found.total, "fields": columns[len(own) :]}
    return Table("lines", columns, read, range(found.total), found.methods, about)


def matches(found: Concordance) -> Table:
    """Each word or phrase that the query matches, with its count. Of a lemma, each form."""
    forms = found.options.counting.lemmas
    words = counts_in(found.scan("matches")) if forms else found.matched
    columns = {"word": words, "count": words.counts}
    return Table.of("words", columns, found.methods, **found.about)


def positions(found: Concordance) -> Table:
    """How many occurrences each hundredth of the text has, and the document of its first."""
    counts, names = found.count_by("part", PARTS), found.result.counted.names
    parts, firsts = np.unique(found.survey["part"], return_index=True)
    owners = dict(zip(parts.tolist(), found.survey["document"][firsts].tolist(), strict=True))
    columns = {
        "percent": np.arange(PARTS),
        "document": [names[owners[part]] if part in owners else None for part in range(PARTS)],
        "count": counts,
        "offset": offsets(counts),
    }
    return Table.of("positions", columns, found.methods, **found.about)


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
        scanned = [x.by_group() for x in queries.values()]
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
