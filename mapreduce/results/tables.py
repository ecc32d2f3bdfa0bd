"""The tables that a result offers, each with the filters in force."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from mapreduce.results.columns import arrow_array, as_array, take, to_arrow
from mapreduce.results.spread import Spread, entry_batches, per_million
from mapreduce.results.table import Batch, Table, batch_slices, valid_unicode

if TYPE_CHECKING:
    from mapreduce.results.result import Result

TOP_WORDS = 10
"""How many of each document's words its row lists."""
ZIPF_POINTS = 200


def words(result: "Result") -> Table:
    """Each word and its count."""

    def read(span: range) -> Iterator[Batch]:
        for batch in batch_slices(span):
            counts = take(result.counts, result.rows[batch])
            yield counts, counts.counts

    return Table("words", ("word", "count"), read, range(len(result)), result.methods)


def dispersion(result: "Result", per_document: bool = False) -> Table:
    """Each word's frequency per million, range and DP, and on request its count per document."""
    postings, rows = result.need_postings(), result.rows

    def read(span: range) -> Iterator[Batch]:
        if per_document:
            import pyarrow as pa

            names = arrow_array(result.names)
        for some in entry_batches(postings, rows[span.start : span.stop]):
            counts, spread = take(result.counts, some), Spread.of(postings, some, result.sizes)
            rate = per_million(counts.counts, result.total_words)
            batch = [counts, counts.counts, rate, spread.range, spread.dp()]
            if per_document:
                keys = names.take(spread.documents)
                batch.append(pa.MapArray.from_arrays(spread.starts, keys, spread.counts))
            yield batch

    columns = ("word", "count", "per_million", "range", "dp") + ("per_document",) * per_document
    return Table("words", columns, read, range(len(rows)), result.methods)


def terms(result: "Result") -> Table:
    """The document-term table in long form: a row for each word in each document that has it."""

    postings, rows = result.need_postings(), as_array(result.rows)
    firsts = np.concatenate([[0], np.cumsum(postings.starts[rows + 1] - postings.starts[rows])])

    def read(span: range) -> Iterator[Batch]:
        names = arrow_array(result.names)
        for batch in batch_slices(span):
            lines = np.arange(batch.start, batch.stop)
            which = np.searchsorted(firsts, lines, "right") - 1
            entries = postings.starts[rows[which]] + lines - firsts[which]
            owners, counts = postings.documents[entries], postings.counts[entries]
            spelled = to_arrow(result.counts).take(arrow_array(rows[which]))
            rates = per_million(counts, result.sizes[owners])
            yield names.take(arrow_array(owners)), spelled, counts, rates

    columns = ("document", "word", "count", "per_million")
    return Table("terms", columns, read, range(firsts[-1]), result.methods)


def documents(result: "Result") -> Table:
    """What became of each document; when counted by document, also its commonest words."""
    known = result.postings is not None or np.count_nonzero(result.sizes) <= 1
    ranked = ("distinct_words", "top_words") if known else ()
    described = ("status", "format", "encoding", "reason")

    def read(span: range) -> Iterator[Batch]:
        listed = result.documents[span.start : span.stop]
        texts = ([getattr(document, name) for document in listed] for name in described)
        yield [
            result.names[span.start : span.stop],
            np.array([document.words for document in listed], np.int64),
            *(_top_words(result, span) if ranked else ()),
            *([text and valid_unicode(text) for text in column] for column in texts),
        ]

    columns = ("document", "words", *ranked, *described)
    return Table("documents", columns, read, range(len(result.documents)), result.methods)


def _top_words(result: "Result", span: range) -> Batch:
    """For each document, how many distinct words it has, and the commonest that filters keep."""
    import pyarrow as pa

    postings = result.need_postings()
    entries = np.flatnonzero((postings.documents >= span.start) & (postings.documents < span.stop))
    owners = postings.documents[entries] - span.start
    distinct = np.bincount(owners, minlength=len(span))
    rows = np.searchsorted(postings.starts, entries, "right") - 1
    kept = result.kept.has(rows)
    owners, rows, counts = owners[kept], rows[kept], postings.counts[entries[kept]]
    order = np.lexsort((-counts, owners))
    places = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
    best = order[places < TOP_WORDS]
    starts = np.searchsorted(owners[best], np.arange(len(span) + 1))
    spelled = to_arrow(result.counts).take(rows[best])
    return distinct, pa.MapArray.from_arrays(starts, spelled, counts[best])


def zipf(result: "Result") -> Table:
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


TABLES: dict[str, Callable[["Result"], Table]] = {
    "words": words,
    "dispersion": dispersion,
    "terms": terms,
    "documents": documents,
    "zipf": zipf,
}
