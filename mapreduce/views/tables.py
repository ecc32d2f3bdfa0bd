"""The builders of a count's tables, each with the filters in force."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from mapreduce.counts import Counts, Integers, buffers
from mapreduce.errors import OptionError
from mapreduce.exports.formats import WORDS
from mapreduce.exports.table import Batch, Column, Table
from mapreduce.progress import Progress
from mapreduce.results.columns import (
    arrow_array,
    batch_slices,
    by_size,
    gathered,
    take,
    valid_unicode,
)
from mapreduce.results.filtering import Filtered
from mapreduce.scratch import pick, release
from mapreduce.views.spread import Spread, entries_of, per_million

TOP_WORDS = 10
"""How many of each document's words its row lists."""
ZIPF_POINTS = 200
_ENTRY_BYTES = 32
"""What one word's count in one document takes while it is worked on, without any text."""


def words(result: Filtered) -> Table:
    """Each word and its count; and its range, if that was counted."""
    table = replace(plain_words(result), about={"total_words": result.total_words})
    if (ranges := result.counted.ranges) is None:
        return table

    def read(span: range) -> Iterator[Batch]:
        return ((x, x.counts, pick(ranges, ranks)) for x, ranks in result.listing.batches(span))

    return replace(table, columns=(*WORDS, "range"), read=read)


def plain_words(result: Filtered, in_byte_order: bool = False) -> Table:
    """Only the words and their counts. Hadoop's folder has them in byte order."""
    by_bytes = cache(lambda: result.ranked.sorted_by(lambda x: x, result.options, Progress()))

    def read(span: range) -> Iterator[Batch]:
        listing = by_bytes() if in_byte_order else result.listing
        yield from ((batch, batch.counts) for batch, _ in listing.batches(span))

    # One part unless more are asked for, so that the files do not depend on N.
    parts = (result.options.engine.reducers or 1) if in_byte_order else 0
    span = range(len(result.kept.rows))
    return Table("words", WORDS, read, span, result.methods, footer=_totals(result), parts=parts)


def forms(result: Filtered) -> Table:
    """The words of a count of lemmas, each with the forms behind it and their counts."""
    if (written := result.counted.forms) is None:
        raise OptionError("lemmas", "This result has no lemmas: count again with `lemmas`.")
    table = words(result)

    def read(span: range) -> Iterator[Batch]:
        for batch, (_, ranks) in zip(table.read(span), result.listing.batches(span), strict=True):
            firsts = written.starts[ranks]
            starts, rows = gathered(firsts, written.starts[ranks + 1] - firsts)
            behind = take(written.words, rows)
            yield *batch, _map(starts, behind.to_arrow(), behind.counts)

    return replace(table, columns=(*table.columns, "forms"), read=read)


def _totals(result: Filtered) -> str:
    return f"Total words: {result.total_words}\nDistinct words: {result.distinct_words}\n"


def _spreads(
    result: Filtered, span: range, entry_bytes: int
) -> Iterator[tuple[Counts, Integers, Spread]]:
    """Words with their postings, in batches that allow for a word that every document has."""
    postings = result.counted.need_postings()
    for batch, ranks in result.listing.batches(span):
        for part in by_size(entries_of(postings, ranks)[1] * entry_bytes):
            yield batch[part], ranks[part], Spread.of(postings, ranks[part], result.counted.sizes)


def dispersion(result: Filtered, per_document: bool = False) -> Table:
    """Each word's frequency per million, range and DP, and on request its count per document."""
    result.counted.need_postings()
    ranges = result.counted.ranges

    def read(span: range) -> Iterator[Batch]:
        entry_bytes = _ENTRY_BYTES
        if per_document:
            names = arrow_array(list(result.counted.labels))
            entry_bytes += int(np.diff(buffers(names)[1]).max(initial=0)) // 4
        for counts, ranks, spread in _spreads(result, span, entry_bytes):
            rate = per_million(counts.counts, result.total_words)
            having = spread.range if ranges is None else pick(ranges, ranks)
            batch = [counts, counts.counts, rate, having, spread.dp()]
            if per_document:
                keys = names.take(arrow_array(spread.documents))
                batch.append(_map(spread.starts, keys, spread.counts))
            yield batch

    columns = ("word", "count", "per_million", "range", "dp") + ("per_document",) * per_document
    span = range(len(result.kept.rows))
    return Table("words", columns, read, span, result.methods, footer=_totals(result))


def terms(result: Filtered) -> Table:
    """The document-term table in long form: a row for each word in each document that has it."""
    postings, listing = result.counted.need_postings(), result.listing
    batches = list(batch_slices(range(len(listing))))

    def ends_of(batch: slice) -> Integers:
        """For each word of a batch, how many rows the batch has up to its last."""
        return np.cumsum(entries_of(postings, listing.ranks_at(listing.shown[batch]))[1])

    firsts = np.cumsum([0, *(ends_of(batch)[-1:].sum() for batch in batches)]).tolist()

    def read(span: range) -> Iterator[Batch]:
        def word_of(row: int) -> tuple[int, int]:
            """The place in the listing of a row's word, and how many of its rows come before."""
            number = int(np.searchsorted(firsts, row, "right")) - 1
            starts = np.append(0, ends_of(batches[number])) + firsts[number]
            place = int(np.searchsorted(starts, row, "right")) - 1
            return batches[number].start + place, row - int(starts[place])

        (first, skip), (last, _) = map(word_of, (span[0], span[-1])) if span else ((0, 0), (-1, 0))
        names, left = arrow_array(list(result.counted.labels)), len(span)
        name_bytes = np.diff(buffers(names)[1])
        for counts, _, spread in _spreads(result, range(first, last + 1), _ENTRY_BYTES):
            wanted = slice(skip, skip + left)
            which = np.repeat(np.arange(len(counts)), spread.range)[wanted]
            owners, found = spread.documents[wanted], spread.counts[wanted]
            skip, left = 0, left - len(which)
            for part in by_size(name_bytes[owners] + np.diff(counts.offsets)[which]):
                yield (
                    names.take(arrow_array(owners[part])),
                    counts.to_arrow().take(arrow_array(which[part])),
                    found[part],
                    per_million(found[part], spread.sizes[owners[part]]),
                )

    columns = ("document", "word", "count", "per_million")
    return Table("terms", columns, read, range(firsts[-1]), result.methods)


def documents(result: Filtered) -> Table:
    """Each group's or document's size and commonest words, and what became of each document."""
    counted, is_grouped = result.counted, result.counted.groups is not None
    ranked = ("distinct_words", "top_words") if counted.knows_documents else ()
    described = () if is_grouped else ("status", "format", "encoding", "reason")

    def read(span: range) -> Iterator[Batch]:
        rows = slice(span.start, span.stop)
        listed = () if is_grouped else result.documents[rows]
        texts = ([getattr(document, name) for document in listed] for name in described)
        yield [
            list(counted.labels[rows]),
            counted.sizes[rows] if is_grouped else np.array([x.words for x in listed], np.int64),
            *(_top_words(result, span) if ranked else ()),
            *([text and valid_unicode(text) for text in column] for column in texts),
        ]

    columns = ("document", "words", *ranked, *described)
    return Table("documents", columns, read, range(len(counted.labels)), result.methods)


def _top_words(result: Filtered, span: range) -> Batch:
    """For each document, how many distinct words it has, and the commonest that filters keep."""
    postings, distinct = result.counted.need_postings(), np.zeros(len(span), np.int64)
    best, to_beat = np.empty((3, 0), np.int64), np.zeros(len(span), np.int64)
    for batch in batch_slices(range(len(postings.documents))):
        owners, counts = postings.documents[batch] - span.start, postings.counts[batch]
        entries = np.flatnonzero((owners >= 0) & (owners < len(span)))
        distinct += np.bincount(owners[entries], minlength=len(span))
        # Leaving out what cannot reach a document's top makes this three times as fast.
        entries = entries[counts[entries] > to_beat[owners[entries]]]
        rows = np.searchsorted(postings.starts, entries + batch.start, "right") - 1
        rivals = np.stack([owners[entries], counts[entries], rows])[:, result.kept.has(rows)]
        release(*vars(postings).values())
        if rivals.size:
            best = np.hstack([best, rivals])
            best = best[:, np.lexsort((-best[1], best[0]))]
            places = np.arange(best.shape[1]) - np.searchsorted(best[0], best[0])
            to_beat[best[0, places == TOP_WORDS - 1]] = best[1, places == TOP_WORDS - 1]
            best = best[:, places < TOP_WORDS]
    starts = np.searchsorted(best[0], np.arange(len(span) + 1))
    return distinct, _map(starts, take(result.counts, best[2]).to_arrow(), best[1])


def _map(starts: Integers, keys: Column, counts: Integers) -> Column:
    import pyarrow as pa

    return pa.MapArray.from_arrays(arrow_array(starts.astype(np.int32)), keys, arrow_array(counts))


def zipf(result: Filtered) -> Table:
    """Count against rank, at ranks that lie evenly on a logarithmic axis.

    Zipf's law expects the first word's count divided by the rank.
    """
    ranked = result.kept.rows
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
