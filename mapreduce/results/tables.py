"""The tables that a result offers, each with the filters in force."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from mapreduce.counts import Counts
from mapreduce.results.columns import Selection, as_array, take, to_arrow
from mapreduce.results.spread import Spread, entry_batches, per_million
from mapreduce.results.table import Batch, Table, batch_slices

if TYPE_CHECKING:
    from mapreduce.results.result import Result

TOP_WORDS = 10
"""How many of each document's words its row lists."""


def words(result: "Result", rows: Selection) -> Table:
    """Each word and its count."""

    def batches() -> Iterator[Batch]:
        for batch in batch_slices(len(rows)):
            counts = take(result.counts, rows[batch])
            yield counts, counts.counts

    return Table("words", ("word", "count"), batches, len(rows), result.methods)


def _spreads(result: "Result", rows: Selection) -> Iterator[tuple[Counts, Spread]]:
    for some in entry_batches(result.need_postings(), rows):
        yield take(result.counts, some), result.spread(some)


def dispersion(result: "Result", rows: Selection, per_document: bool = False) -> Table:
    """Each word's frequency per million, range and DP, and on request its count per document."""
    result.need_postings()

    def batches() -> Iterator[Batch]:
        if per_document:
            import pyarrow as pa

            names = pa.array(result.names, pa.large_string())
        for counts, spread in _spreads(result, rows):
            rate = per_million(counts.counts, result.total_words)
            batch = [counts, counts.counts, rate, spread.range, spread.dp()]
            if per_document:
                keys = names.take(spread.documents)
                batch.append(pa.MapArray.from_arrays(spread.starts, keys, spread.counts))
            yield batch

    columns = ("word", "count", "per_million", "range", "dp") + ("per_document",) * per_document
    return Table("words", columns, batches, len(rows), result.methods)


def terms(result: "Result", rows: Selection) -> Table:
    """The document-term table in long form: a row for each word in each document that has it."""
    starts, chosen = result.need_postings().starts, as_array(rows)

    def batches() -> Iterator[Batch]:
        import pyarrow as pa

        names = pa.array(result.names, pa.large_string())
        for counts, spread in _spreads(result, rows):
            repeated = to_arrow(counts).take(np.repeat(np.arange(len(counts)), spread.range))
            yield names.take(spread.documents), repeated, spread.counts, spread.per_million()

    length = int((starts[chosen + 1] - starts[chosen]).sum())
    columns = ("document", "word", "count", "per_million")
    return Table("terms", columns, batches, length, result.methods)


def documents(result: "Result", chosen: slice = slice(None)) -> Table:
    """What became of each document; when counted by document, also its commonest words."""
    listed = result.documents[chosen]
    columns: dict[str, object] = {
        "document": result.names[chosen],
        "status": [document.status for document in listed],
        "words": np.array([document.words for document in listed], np.int64),
    }
    if result.postings is not None:
        distinct, tops = _top_words(result, range(len(result.documents))[chosen])
        columns |= {"distinct_words": np.array(distinct, np.int64), "top_words": tops}
    for name in ("format", "encoding", "reason"):
        texts = (getattr(document, name) for document in listed)
        columns[name] = [text and text.encode(errors="backslashreplace").decode() for text in texts]
    batch = list(columns.values())
    return Table("documents", tuple(columns), lambda: iter([batch]), len(listed), result.methods)


def _top_words(result: "Result", chosen: range) -> tuple[list[int], list[str]]:
    """For each document, how many distinct words it has, and the commonest that filters keep."""
    postings = result.need_postings()
    entries = np.flatnonzero(
        (postings.documents >= chosen.start) & (postings.documents < chosen.stop)
    )
    owners = postings.documents[entries] - chosen.start
    distinct = np.bincount(owners, minlength=len(chosen))
    rows = np.searchsorted(postings.starts, entries, "right") - 1
    kept = result.kept.has(rows)
    owners, rows, counts = owners[kept], rows[kept], postings.counts[entries[kept]]
    order = np.lexsort((-counts, owners))
    places = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
    best = order[places < TOP_WORDS]
    tops: list[list[str]] = [[] for _ in chosen]
    spelled = take(result.counts, rows[best]).words()
    for owner, word, count in zip(owners[best].tolist(), spelled, counts[best], strict=True):
        tops[owner].append(f"{word} ({count})")
    return distinct.tolist(), [", ".join(top) for top in tops]


TABLES: dict[str, Callable[["Result"], Table]] = {
    "words": lambda result: words(result, result.rows),
    "dispersion": lambda result: dispersion(result, result.rows),
    "terms": lambda result: terms(result, result.rows),
    "documents": documents,
}
