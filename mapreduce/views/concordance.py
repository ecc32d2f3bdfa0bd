"""Where a query occurs in a result's text."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mapreduce.context import Context
from mapreduce.counts import Counts, Integers
from mapreduce.documents import Document, Extent
from mapreduce.options import Options
from mapreduce.results.filtering import Filtered
from mapreduce.results.methods import methods_line
from mapreduce.views import scans
from mapreduce.views.lines import rows_around
from mapreduce.views.query import parse_query
from mapreduce.views.spread import Spread

PARTS = 100
"""How many parts the text is cut into, to show where the occurrences fall."""
MATCHES_LISTED = 1000
_RANGES_AT_ONCE = 128
_NOWHERE = np.empty((0, 4), np.int64)


class Concordance:
    """One query in a result's text, found by the tokenizer that counted it.

    The text is searched only as far as each table needs.
    """

    def __init__(self, typed: str, result: Filtered, context: Context) -> None:
        self.typed, self.result = typed, result
        self.context = scans.searching(result, context)
        forms = result.counted.forms
        self.query = parse_query(typed, result.counts, result.options, forms and forms.words)
        given = result.options
        self.options = Options(given.words, given.reading).replace(lemmas=given.counting.lemmas)
        """What decides the tables, as their methods line states it."""
        self.methods = methods_line(self.options, result.versions)

    def of(self, typed: str) -> Self:
        """Another query in the same text."""
        return type(self)(typed, self.result, self.context)

    def scan(self, name: str, **arguments: Any) -> scans.Arrays:
        """The answer of a pass over the whole text."""
        return self._answer({"scan": name, "terms": self.query.terms, **arguments})

    def _answer(self, question: scans.Question) -> scans.Arrays:
        return scans.scan(self.result, question, self.context)

    @cached_property
    def survey(self) -> NDArray[np.void]:
        """The ranges of text that have occurrences, with their `document`, `part` and `count`."""
        return self.scan("survey", parts=PARTS)["stretches"]

    @cached_property
    def matched(self) -> Counts:
        """The words or phrases that the query matches, commonest first."""
        if self._is_listed:
            return self.query.among(self.result.counts)
        if self.query.wild or self.query.as_written:
            return scans.counts_in(self.scan("matches"))
        total = int(self.survey["count"].sum())
        return Counts.from_pairs([(str(self.query), total)] if total else [])

    @property
    def _is_listed(self) -> bool:
        """Whether the count has what the query matches."""
        fits = len(self.query.terms) == self.result.options.counting.ngram
        return fits and self.result.same_rule and not self.query.as_written

    def by_group(self) -> scans.Arrays:
        """Each group's `counts`, and its `firsts`: the number of its first line."""
        if not self._is_listed:
            return self.scan("groups")
        counted = self.result.counted
        rows = np.concatenate([np.empty(0, np.int64), *self.query.rows(counted.counts)])
        _, groups, amounts, sizes = Spread.of(counted.need_postings(), rows, counted.sizes)
        counts = np.bincount(groups, amounts, len(sizes)).astype(np.int64)
        return self.scan("groups", enough=int(np.count_nonzero(counts))) | {"counts": counts}

    @cached_property
    def total(self) -> int:
        return self.matched.total

    @cached_property
    def has_rows(self) -> bool:
        return any(document.rows for document in self.result.documents)

    def count_by(self, field: str, length: int) -> Integers:
        """The occurrences in each document, or in each part."""
        return np.bincount(self.survey[field], self.survey["count"], length).astype(np.int64)

    @property
    def about(self) -> dict[str, Any]:
        """What each table says of the query."""
        matched = dict(self.matched[:MATCHES_LISTED])
        return {"word": str(self.query), "occurrences": self.total, "matched": matched}

    def places(self, span: range) -> Iterator[Integers]:
        """Yield the occurrences with these numbers, in one block or more, and search no further."""
        return self.search(self.result.documents, span)

    def search(self, documents: Sequence[Document], span: range) -> Iterator[Integers]:
        from mapreduce.counting import search  # It loads Numba.

        yield _NOWHERE
        if span:
            passed = 0
            with closing(search.places(documents, self.query.terms, self.context)) as blocks:
                for block in blocks:
                    yield block[max(span.start - passed, 0) : span.stop - passed]
                    if (passed := passed + len(block)) >= span.stop:
                        break

    def surveyed_places(self, span: range) -> Iterator[Integers]:
        """As `places`, but by way of the survey: only the ranges that have them are read."""
        firsts = offsets(self.survey["count"])
        first, stop = np.searchsorted(firsts, [span.start + 1, span.stop]) - (1, 0)
        for at in range(first, stop, _RANGES_AT_ONCE):
            some = self.survey[at : min(at + _RANGES_AT_ONCE, stop)]
            bounds = some[["document", "start", "end"]].tolist()
            pieces = [_piece(self.result.documents[i], start, end) for i, start, end in bounds]
            places = np.concatenate(list(self.search(pieces, range(2**62))))
            piece = places[:, 0].copy()
            places[:, 0] = some["document"][piece]
            places[:, 1:3] += some["start"][piece, None]
            # A piece does not know a table's rows, and a phrase must not run from one to the next.
            whole = places[:, 2] <= rows_around(self.result.documents, places)[:, 2]
            places, piece = places[whole], piece[whole]
            # The last phrase of a range may reach into the next, whose phrases are not its own.
            places = places[
                np.arange(len(piece)) - piece.searchsorted(piece) < some["count"][piece]
            ]
            yield places[max(span.start - firsts[at], 0) : span.stop - firsts[at]]


def _piece(document: Document, start: int, end: int) -> Document:
    assert document.text
    source, base, _ = document.text
    return Document(document.name, text=Extent(source, base + start, base + end))


def text_start(documents: Sequence[Document], size: int) -> list[Document]:
    """The documents as far as their first `size` bytes."""
    start: list[Document] = []
    for document in documents:
        if document.text and document.text.size > size:
            return [*start, _piece(document, 0, size)]
        start.append(document)
        size -= document.text.size if document.text else 0
    return start


def offsets(counts: Integers) -> Integers:
    """How many lines come before the first of each part or document."""
    return np.cumsum(counts) - counts
