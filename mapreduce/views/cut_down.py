"""Results of counts whose words stayed on a cluster's workers, all or some of them."""

from html import escape
from typing import Any, NoReturn, Self

from mapreduce.counts import Counts
from mapreduce.errors import LexmillError
from mapreduce.results.columns import take
from mapreduce.results.counted import Counted
from mapreduce.results.filtering import Kept, Listing
from mapreduce.views.result import Result


class CutDownResult(Result):
    """It has the words that its filters keep, and exact totals. Whatever needs more is refused."""

    def __init__(self, counted: Counted) -> None:
        super().__init__(counted)
        self.total_words = self.trace.counters["map_output_records"]
        self.distinct_words = self.trace.counters["reduce_input_groups"]

    @property
    def counts(self) -> Counts:
        self._refuse()

    @counts.setter
    def counts(self, _: Counts) -> None:
        """They stay in `counted`, where nobody takes them for those of the whole text."""

    @property
    def ranked(self) -> Listing:
        return Listing(self.counted.counts, range(len(self.counted.counts)), self.kept.rows)

    def most_common(self, k: int | None = None) -> list[tuple[str, int]]:
        return list(take(self.counted.counts, self.kept.rows[: k and max(k, 0)]))

    def filtered(self, **filters: Any) -> Self:
        """The same with narrower filters, or in another order."""
        other = super().filtered(**filters)
        old, new = self.counted.options.filters, other.options.filters
        same_lists = (new.ignore, new.stopwords) == (old.ignore, old.stopwords)
        lists_fit = same_lists or not (old.top or old.ignore or old.stopwords)
        top_fits = not old.top or (new.top and new.top <= old.top)
        if not (lists_fit and top_fits and new.min_count >= old.min_count):
            self._refuse()
        return other

    def __add__(self, other: Result) -> Result:
        self._refuse()

    def __radd__(self, other: Any) -> Self:
        return self if isinstance(other, int) and other == 0 else self._refuse()

    def _refuse(self) -> NoReturn:
        raise LexmillError(
            f"This result was cut down on the workers, to the {len(self):,} of its"
            f" {self.distinct_words:,} distinct words that its filters keep. For more, count again"
            " without `top`, `min_count`, `ignore` and `stopwords`, and filter that result."
        )


class WrittenResult(CutDownResult):
    """The reducers wrote its words as part files, so it has only the totals."""

    is_written = True

    @property
    def kept(self) -> Kept:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise LexmillError(
            "The workers wrote this count's words to the output folder, so they are not here."
            " Read that folder with `mapreduce.load`, or leave out `output`."
        )

    def _repr_html_(self) -> str:
        return escape(repr(self))
