"""The result that users hold: a mapping from words to counts, with its tables and exports."""

from collections import Counter
from collections.abc import ItemsView, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, Self

from mapreduce.context import Context
from mapreduce.drafts import AnyPath
from mapreduce.errors import InputError
from mapreduce.exports.formats import WORDS, find_format, format_for
from mapreduce.exports.table import Table
from mapreduce.options.parts import Part
from mapreduce.results.columns import take
from mapreduce.results.filtering import Filtered
from mapreduce.results.merging import added
from mapreduce.settings import Settings
from mapreduce.trace import Trace
from mapreduce.views import tables
from mapreduce.views.catalog import find_view
from mapreduce.views.following import count_again, explain_count, is_quick
from mapreduce.views.how import Explanation
from mapreduce.views.parts import has_text, is_whole, part_of

_PRIVATE = ("text", "inputs", "row_index", "summary")
"""Fields of a document that say where and how this machine read it."""


class Result(Filtered, Mapping[str, int]):
    """Maps each word that the filters keep to its count, and any other word to 0.

    `counts`, `total_words` and `distinct_words` are those of the whole text, whatever the filters.
    """

    is_written = False
    """Whether a cluster's workers wrote the words as part files, and sent none back."""

    def __add__(self, other: "Result") -> "Result":
        """The sum of two counts. Raises InputError if they were made by different word rules."""
        return Result(added([self, other])) if isinstance(other, Result) else NotImplemented

    def __radd__(self, other: int) -> Self:
        """Lets `sum` start from its 0."""
        return self if other == 0 else NotImplemented

    def part(self, where: str | Sequence[str] = (), group_by: str | None = None) -> "Result":
        """Only the rows or documents that meet conditions such as `party=Whig`, or other groups.

        A blank `group_by` goes by document. Text that was not kept is read once more.
        """
        return self.taking(Part.take({"where": where, "group_by": group_by}))

    def taking(self, part: Part, needs_text: bool = False) -> "Result":
        """As `part`, for the views. With `needs_text`, even the whole result has its text."""
        if is_whole(self.counted, part) and (not needs_text or has_text(self.counted)):
            return self
        return Result(part_of(self.counted, part)).filtered(**vars(self.options.filters))

    # How it was counted

    @property
    def trace(self) -> Trace:
        if self.counted.trace is None:
            raise AttributeError("These counts were loaded or added up, so they have no trace.")
        return self.counted.trace

    def how(self, follow: str | None = None) -> Explanation:
        """The count's diagram, timeline and counters, for a notebook.

        To follow a word that the tasks did not keep, the text is counted again. A short one is
        counted again for its commonest word too, if no other is followed.
        """
        counted = self.counted
        if (trace := counted.trace) is None:
            raise InputError("These counts were loaded or added up, so no job made them.")
        retrace = partial(count_again, counted, Context(settings=Settings.from_environment()))
        if follow is None and not trace.followed and is_quick(counted, trace):
            for word, _ in counted.counts[:1]:
                with suppress(InputError):
                    return explain_count(counted, trace, word, retrace)
        return explain_count(counted, trace, follow, retrace)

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
        """words, summary, zipf or documents; when counted by document, dispersion and terms too.

        Each takes the arguments of `part`.
        """
        result = self.taking(Part.take(arguments))
        return find_view(name).table(result, **arguments)

    def table_for(
        self, format: str, name: str | None = None, context: Context | None = None, **arguments: Any
    ) -> Table:
        """The table that is written in this format.

        Unless another is named, that is the words. When they were counted by document, a terminal
        gets their dispersion, a file the document-term table, and JSON both in one. A terminal and
        JSON also get the forms behind lemmas.
        """
        chosen = find_format(format, WORDS if name in (None, "words") else ())
        format = chosen.name
        shown = name or "words"
        arguments = find_view(shown).parse(**arguments)
        if name is None and self.postings is not None:
            shown = "dispersion" if format in ("table", "json") else "terms"
        elif name is None and self.counted.forms and format in ("table", "json"):
            shown = "forms"
        if chosen.only:
            plain = tables.plain_words(self, in_byte_order=chosen.folder)
            return replace(plain, inputs=self.counted.paths)
        table = find_view(shown).table(self, context, **arguments)
        parts = len(self.counted.trace.reduces) if self.counted.trace else 1
        if format != "json" or name not in (None, "words"):
            return replace(table, parts=parts)
        if shown == "dispersion":
            table = replace(tables.dispersion(self, per_document=True), inputs=table.inputs)
        return replace(table, about=_about(self), parts=parts)

    def save(
        self, path: AnyPath, format: str | None = None, table: str | None = None, **arguments: Any
    ) -> None:
        """Write a file, in the format that its ending implies, or a folder of parts."""
        format = format or format_for(path)
        self.taking(Part.take(arguments)).table_for(format, table, **arguments).save(path, format)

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


def _about(result: Filtered) -> dict[str, Any]:
    """Everything but the words, as the JSON format has it."""
    return {
        "total_words": result.total_words,
        "distinct_words": result.distinct_words,
        "removed_words": result.removed.words,
        "removed_distinct_words": result.removed.distinct,
        "partial": result.counted.partial,
        "caveats": [caveat._asdict() for caveat in result.counted.caveats],
        "notes": result.notes,
        # A server's results are shared by link, and its operator's addresses are not.
        "options": result.options.replace(workers=None, dask=None).chosen(),
        "provenance": result.provenance._asdict(),
        "counters": result.counted.trace.counters if result.counted.trace else {},
        **({} if result.counted.groups is None else {"groups": list(result.counted.labels)}),
        "documents": [
            {name: value for name, value in document._asdict().items() if name not in _PRIVATE}
            for document in result.documents
        ],
    }
