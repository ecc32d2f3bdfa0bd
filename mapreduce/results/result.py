"""The result of a count, in memory or stored: its words, seen through the filters."""

import copy
import os
from collections.abc import ItemsView, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from mapreduce.counts import Counts, Integers, Postings
from mapreduce.documents import Document
from mapreduce.errors import OptionError
from mapreduce.options import Filters, Options, specs
from mapreduce.results import export, methods, tables
from mapreduce.results.columns import Selection, dictionary_order, take
from mapreduce.results.filtering import Kept, keep
from mapreduce.results.spread import document_sizes, unique_names
from mapreduce.results.table import Table
from mapreduce.results.wordlists import ignored_words
from mapreduce.trace import Trace


class Removed(NamedTuple):
    """What the filters left out."""

    words: int
    distinct: int


class Result(Mapping[str, int]):
    """Maps each word that the filters keep to its count, and any other word to 0.

    `counts`, `total_words` and `distinct_words` are those of the whole text, whatever the filters.
    """

    def __init__(
        self,
        counts: Counts,
        documents: Sequence[Document],
        options: Options,
        trace: Trace,
        postings: Postings | None = None,
        notes: Sequence[str] = (),
        crawl: Any = None,
    ) -> None:
        self.counts = counts
        self.documents = documents
        self.options = options
        self.trace = trace
        self.postings = postings
        self.notes = list(notes)
        self.crawl = crawl

    @cached_property
    def total_words(self) -> int:
        return self.counts.total

    @property
    def distinct_words(self) -> int:
        return len(self.counts)

    @property
    def partial(self) -> bool:
        """Whether a document could not be read."""
        return any(document.status == "failed" for document in self.documents)

    @cached_property
    def versions(self) -> dict[str, str]:
        return methods.versions()

    @property
    def methods(self) -> str:
        """The rule, options and versions, in a line fit for a methods section."""
        return methods.methods_line(self.options, self.versions)

    def summary(self) -> dict[str, Any]:
        """Everything but the words, as the JSON format has it."""
        fields = (
            "name",
            "status",
            "words",
            "encoding",
            "reason",
            "format",
            "undecodable",
            "preview",
        )
        return {
            "total_words": self.total_words,
            "distinct_words": self.distinct_words,
            "removed_words": self.removed.words,
            "removed_distinct_words": self.removed.distinct,
            "partial": self.partial,
            "notes": self.notes,
            # A server's results are shared by link, and its operator's addresses are not.
            "options": self.options.replace(workers=None, dask=None).chosen(),
            "counters": self.trace.counters,
            "documents": [{name: getattr(x, name) for name in fields} for x in self.documents],
        }

    # The filters

    def filtered(self, **filters: Any) -> Self:
        """The same count with some filters changed. None turns one off."""
        for name in filters.keys() - specs(Filters).keys():
            raise OptionError(name, f"{name!r} is not a filter: it needs a new count.")
        other = copy.copy(self)
        other.options = self.options.replace(**filters)
        # An unknown stop list is refused now, not in the middle of a download.
        ignored_words(Filters(stopwords=other.options.filters.stopwords), other.options.words)
        for derived in ("kept", "rows", "_lookup"):
            vars(other).pop(derived, None)
        return other

    @cached_property
    def kept(self) -> Kept:
        return keep(self.counts, self.total_words, self.options)

    @cached_property
    def rows(self) -> Selection:
        """The rows of `counts` that the filters keep, in the order that they ask for."""
        return self._alphabetical() if self.options.filters.sort == "word" else self.kept.ranked()

    def _alphabetical(self) -> Integers:
        rows = self.kept.ranked()
        order = dictionary_order(take(self.counts, rows), self.options.words.language_code)
        return order if isinstance(rows, range) else rows[order]

    @property
    def removed(self) -> Removed:
        return Removed(self.total_words - self.kept.words, self.distinct_words - self.kept.distinct)

    @property
    def removed_note(self) -> str | None:
        """A sentence on what the filters removed, if they removed anything."""
        words, distinct = self.removed
        unit = "words" if self.options.counting.ngram == 1 else "phrases"
        note = (
            f"The filters removed {words:,} of {self.total_words:,} {unit}"
            f" ({distinct:,} of {self.distinct_words:,} distinct)."
        )
        return note if distinct else None

    # The words

    def most_common(self, k: int | None = None) -> list[tuple[str, int]]:
        return list(take(self.counts, self.kept.ranked(k and max(k, 0))))

    def items(self) -> ItemsView[str, int]:
        return self._lookup.items()

    @cached_property
    def _lookup(self) -> dict[str, int]:
        return dict(take(self.counts, self.rows))

    def __getitem__(self, word: str) -> int:
        return self._lookup.get(word, 0)

    def __contains__(self, word: object) -> bool:
        return word in self._lookup

    def get(self, word: str, default: Any = None) -> Any:
        return self._lookup.get(word, default)

    def __iter__(self) -> Iterator[str]:
        return (word for word, _ in self.table().rows())

    def __len__(self) -> int:
        return self.kept.distinct

    # By document

    def need_postings(self) -> Postings:
        """The counts per document. Those of a lone document are the counts themselves."""
        if self.postings is not None:
            return self.postings
        having = np.flatnonzero(self.sizes).astype(np.int32)
        if len(having) > 1:
            message = "This result was not counted by document: count again with --by-document."
            raise OptionError("by_document", message)
        rows = len(self.counts)
        return Postings(np.arange(rows + 1), np.resize(having, rows), self.counts.counts)

    @cached_property
    def names(self) -> list[str]:
        """The documents' names, with a number after each that repeats."""
        return unique_names(document.name for document in self.documents)

    @cached_property
    def sizes(self) -> Integers:
        """How many words, or phrases, each document has."""
        if self.postings is None:
            words = np.array([document.words for document in self.documents], np.int64)
            return np.maximum(words - (self.options.counting.ngram - 1), 0)
        return document_sizes(self.postings, len(self.documents))

    # Tables, files and notebooks

    def table(self, name: str = "words") -> Table:
        """words, zipf or documents; when counted by document, also dispersion and terms."""
        if name not in tables.TABLES:
            known = ", ".join(tables.TABLES)
            raise OptionError("table", f"Table is {name!r}: it must be one of {known}.")
        return tables.TABLES[name](self)

    def save(
        self, path: str | os.PathLike[str], format: str | None = None, table: str | None = None
    ) -> None:
        """Write a file, in the format that its ending implies, or Hadoop's folder."""
        export.save(self, path, format, table)

    def _frame(self) -> Table:
        return self.table("words" if self.postings is None else "dispersion")

    def to_pandas(self) -> Any:
        return self._frame().to_pandas()

    def to_polars(self) -> Any:
        return self._frame().to_polars()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame().__arrow_c_stream__(requested_schema)

    def _repr_html_(self) -> str:
        return self._frame()._repr_html_()

    def __repr__(self) -> str:
        return f"<Result: {self.total_words:,} words, {self.distinct_words:,} distinct>"
