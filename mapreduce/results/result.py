"""The result that users hold: a mapping from words to counts, with its tables and exports."""

import copy
from collections import Counter
from collections.abc import ItemsView, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

from mapreduce import rules
from mapreduce.errors import OptionError
from mapreduce.exports import export
from mapreduce.exports.output import AnyPath
from mapreduce.exports.table import Table
from mapreduce.options import Filters, specs
from mapreduce.results.columns import take
from mapreduce.results.counted import Caveat
from mapreduce.results.filtering import Filtered
from mapreduce.results.merging import added
from mapreduce.results.wordlists import ignored_words
from mapreduce.trace import Trace
from mapreduce.views.catalog import find_view

_OLDER_RULE = Caveat(
    "rule",
    "This was counted under an earlier word rule, which kept late.The as one word, and left"
    " full-width letters and look-alike apostrophes as they were. A search of its text may"
    " therefore find other lines than its counts say. Count it again to make the two agree.",
)


class Result(Filtered, Mapping[str, int]):
    """Maps each word that the filters keep to its count, and any other word to 0.

    `counts`, `total_words` and `distinct_words` are those of the whole text, whatever the filters.
    """

    def filtered(self, **filters: Any) -> Self:
        """The same count with some filters changed. None turns one off."""
        for name in filters.keys() - specs(Filters).keys():
            raise OptionError(name, f"{name!r} is not a filter: it needs a new count.")
        other = copy.copy(self)
        other.notes = list(self.notes)
        if "ignore" in filters:
            from mapreduce.sources.files import list_texts

            filters["ignore"] = list_texts(filters["ignore"], other.notes)
        other.options = self.options.replace(**filters)
        # An unknown stop list is refused now, not in the middle of a download.
        ignored_words(Filters(stopwords=other.options.filters.stopwords), other.options.words)
        for derived in ("kept", "listing", "_lookup"):
            vars(other).pop(derived, None)
        return other

    def __add__(self, other: "Result") -> "Result":
        """The sum of two counts. Raises InputError if they were made by different word rules."""
        return Result(added([self, other])) if isinstance(other, Result) else NotImplemented

    def __radd__(self, other: int) -> Self:
        """Lets `sum` start from its 0."""
        return self if other == 0 else NotImplemented

    # How it was counted

    @property
    def trace(self) -> Trace:
        if self.counted.trace is None:
            raise AttributeError("These counts were loaded or added up, so they have no trace.")
        return self.counted.trace

    @property
    def crawl(self) -> Any:
        return self.counted.crawl

    @property
    def names(self) -> Sequence[str]:
        return self.counted.names

    @property
    def statuses(self) -> Counter[str]:
        return self.counted.statuses

    @property
    def partial(self) -> bool:
        """Whether some text is missing: a document could not be read, or a crawl left pages."""
        return self.counted.partial

    @property
    def same_rule(self) -> bool:
        """Whether today's word rule cuts text as the one that it was counted under did."""
        version = int(self.versions.get("rule", rules.VERSION))
        return not rules.changed_since(version, self.options.words)

    @property
    def caveats(self) -> tuple[Caveat, ...]:
        """Every reason not to take the counts at face value."""
        return self.counted.caveats + (() if self.same_rule else (_OLDER_RULE,))

    # The words

    def most_common(self, k: int | None = None) -> list[tuple[str, int]]:
        return list(take(self.counts, self.kept.rows[: k and max(k, 0)]))

    @cached_property
    def _lookup(self) -> dict[str, int]:
        return dict(chain.from_iterable(words for words, _ in self.listing.batches()))

    def items(self) -> ItemsView[str, int]:
        return self._lookup.items()

    def __getitem__(self, word: str) -> int:
        return self._lookup.get(word, 0)

    def __contains__(self, word: object) -> bool:
        return word in self._lookup

    def get(self, word: str, default: Any = None) -> Any:
        return self._lookup.get(word, default)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(words.words() for words, _ in self.listing.batches())

    def __len__(self) -> int:
        return len(self.kept.rows)

    # Tables, files and notebooks

    def table(self, name: str = "words", **arguments: Any) -> Table:
        """words, summary, zipf or documents; when counted by document, dispersion and terms too."""
        return replace(find_view(name).table(self, **arguments), inputs=self.counted.paths)

    def save(self, path: AnyPath, format: str | None = None, table: str | None = None) -> None:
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
