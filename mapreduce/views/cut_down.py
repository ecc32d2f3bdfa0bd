"""A count whose filters were applied on the workers, so that the other words never left them.

Each word is in one reducer. So the words that the filters keep of the whole count are among those
that they keep of each reducer's output.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn, Self

import numpy as np

from mapreduce.counts import Counts
from mapreduce.engine.shuffle import loaded
from mapreduce.engine.tasktracker import ReduceOutput
from mapreduce.errors import LexmillError
from mapreduce.options import Filters, Options
from mapreduce.progress import Progress
from mapreduce.results.columns import joined, take
from mapreduce.results.counted import Counted
from mapreduce.results.filtering import Listing, keep
from mapreduce.views.result import Result


def cutter_for(options: Options) -> Callable[[ReduceOutput, Progress], ReduceOutput] | None:
    """A last step for each reducer, if it has filters to apply and nothing needs the rest."""
    counting, filters = options.counting, options.filters
    needs_all = (
        counting.lemmas or counting.by_document or counting.range or options.reading.group_by
    )
    if needs_all or replace(filters, sort=Filters.sort) == Filters():
        return None
    return partial(_cut, Options(words=options.words, counting=counting, filters=filters))


def _cut(options: Options, output: ReduceOutput, progress: Progress) -> ReduceOutput:
    batches: list[Any] = []
    wanted = options.filters.top
    for words in loaded(output.batches):
        progress.check()
        rows = keep(Counted(words, (), options), options.replace(top=wanted)).rows
        if len(rows) or not batches:  # One word more shows that there were words to filter.
            batches.append(take(words, np.asarray(rows)) if len(rows) else words[:1])
        if wanted and not (wanted := wanted - len(rows)):
            break
    return replace(output, batches=[joined(batches)] if options.filters.top else batches)


def as_cut_down(result: Result) -> Result:
    """The result of a count that had a cutter. If that dropped no word, it is whole."""
    is_whole = result.trace.counters["reduce_input_groups"] == result.distinct_words
    return result if is_whole else CutDownResult(result.counted)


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
