"""A count as its filters show it: which rows they keep, and in what order."""

import copy
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mapreduce import rules
from mapreduce.counts import Counts, Deferred, Integers
from mapreduce.errors import OptionError
from mapreduce.options import Filters, Options, specs
from mapreduce.progress import Progress
from mapreduce.results.columns import Selection, batch_slices, in_batches, take
from mapreduce.results.counted import Caveat, Counted
from mapreduce.results.methods import Provenance, methods_line
from mapreduce.results.ordering import KeyMaker, Ranked, collation_keys, in_order
from mapreduce.results.wordlists import ignored_words, listed
from mapreduce.scratch import (
    ArrayWriter,
    CountsWriter,
    in_slices,
    memory_budget,
    release,
    true_places,
)
from mapreduce.sources.files import list_texts

_OLDER_RULE = Caveat(
    "rule",
    "This was counted under an earlier word rule, which kept late.The as one word, and left"
    " full-width letters and look-alike apostrophes as they were. A search of its text may"
    " therefore find other lines than its counts say. Count it again to make the two agree.",
)


class Removed(NamedTuple):
    """What the filters left out."""

    words: int
    distinct: int


@dataclass(frozen=True, eq=False)
class Kept:
    """The rows that filters keep: those before `end`, but for any that a word list names."""

    end: int
    unlisted: NDArray[np.bool_] | None
    """For each row before `end`, whether no list names it. None without a list."""
    rows: Selection
    words: int

    def has(self, rows: Integers) -> NDArray[np.bool_]:
        """Whether each of these rows is kept."""
        kept = rows < self.end
        if self.unlisted is not None:
            kept[kept] = self.unlisted[rows[kept]]
        return kept


@dataclass(frozen=True, eq=False)
class Listing:
    """Words in some order, and which of them are shown."""

    words: Counts
    ranks: Selection
    """The row that each has in the ranked count."""
    shown: Selection

    def __len__(self) -> int:
        return len(self.shown)

    def ranks_at(self, places: Selection) -> Integers:
        rows = np.arange(places.start, places.stop) if isinstance(places, range) else places
        return rows if isinstance(self.ranks, range) else self.ranks[rows]

    def batches(self, span: range | None = None) -> Iterator[Ranked]:
        """The words that are shown, or a span of those."""
        for rows in batch_slices(range(len(self)) if span is None else span):
            places = self.shown[rows]
            words, ranks = take(self.words, places), self.ranks_at(places)
            for batch in in_batches(words):
                yield batch, ranks[: len(batch)]
                ranks = ranks[len(batch) :]
            release(self.words, self.ranks, self.shown)

    def sorted_by(self, keys: KeyMaker, options: Options, progress: Progress) -> "Listing":
        """The words that are shown, in the byte order of their keys."""
        budget = memory_budget(options)
        words, ranks = CountsWriter(budget), ArrayWriter(np.int64, budget)
        for batch, batch_ranks in in_order(self.batches(), keys, budget, progress):
            progress.check()
            words.add(batch)
            ranks.add(batch_ranks)
        return Listing(words.finish(), ranks.finish(), range(len(self)))

    def alphabetical(self, options: Options, progress: Progress) -> "Listing":
        """The same in the order of the language's dictionaries."""
        keys = partial(collation_keys, language=options.words.language_code)
        return self.sorted_by(keys, options, progress)


class Filtered:
    """A count under some filters. Its totals are those of the whole text, whatever they keep."""

    def __init__(self, counted: Counted) -> None:
        self.counted = counted
        self.counts, self.postings = counted.counts, counted.postings
        self.documents, self.notes = counted.documents, list(counted.notes)
        self.options, self.versions = counted.options, counted.versions
        self.total_words, self.distinct_words = counted.total_words, len(counted.counts)

    def filtered(self, **filters: Any) -> Self:
        """The same count with some filters changed. None turns one off."""
        if others := sorted(filters.keys() - specs(Filters).keys()):
            raise OptionError(others[0], f"{others[0]!r} is not a filter: it needs a new count.")
        other = copy.copy(self)
        other.notes = list(self.notes)
        if "ignore" in filters:
            filters["ignore"] = list_texts(filters["ignore"], other.notes)
        other.options = self.options.replace(**filters)
        # An unknown stop list is refused now, not in the middle of a download.
        ignored_words(Filters(stopwords=other.options.filters.stopwords), other.options.words)
        for derived in ("kept", "listing", "_lookup"):
            vars(other).pop(derived, None)
        return other

    @property
    def same_rule(self) -> bool:
        """Whether today's word rule cuts text as the one that it was counted under did."""
        is_unchecked = "simplemma" in self.versions and "lemminflect" not in self.versions
        if is_unchecked and self.options.counting.lemmas == "en":
            return False  # Its lemmas include such words as playe, which no search finds today.
        version = int(self.versions.get("rule", rules.VERSION))
        return not rules.changed_since(version, self.options.words)

    @property
    def caveats(self) -> tuple[Caveat, ...]:
        """Every reason not to take the counts at face value."""
        return self.counted.caveats + (() if self.same_rule else (_OLDER_RULE,))

    @property
    def methods(self) -> str:
        """The rule, options and versions, in a line fit for a methods section."""
        return methods_line(self.options, self.versions)

    @property
    def provenance(self) -> Provenance:
        return Provenance.of(self.options, self.versions)

    @cached_property
    def kept(self) -> Kept:
        return keep(self.counted, self.options)

    @property
    def ranked(self) -> Listing:
        """The words that are kept, commonest first."""
        return Listing(self.counts, range(self.distinct_words), self.kept.rows)

    @cached_property
    def listing(self) -> Listing:
        """The words that are kept, in the order that is asked for."""
        return self._alphabetical() if self.options.filters.sort == "word" else self.ranked

    def _alphabetical(self) -> Listing:
        return self.ranked.alphabetical(self.options, Progress())

    @property
    def removed(self) -> Removed:
        return Removed(
            self.total_words - self.kept.words, self.distinct_words - len(self.kept.rows)
        )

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


def keep(counted: Counted, options: Options) -> Kept:
    """Apply the lists and the minimum count, then take the top of what is left."""
    counts, filters = counted.counts, options.filters
    if isinstance(counts, Deferred):
        repeated = keep(replace(counted, counts=counts.repeated), options)
        if filters.min_count > 1 or len(repeated.rows) == filters.top:
            return repeated
    end = bisect_right(counts.counts, -filters.min_count, key=lambda count: -int(count))
    if not (filters.ignore or filters.stopwords):
        end = min(end, filters.top or end)
        kept = (int(some.sum()) for some in in_slices(counts.counts[:end]))
        return Kept(end, None, range(end), counted.total_words if end == len(counts) else sum(kept))
    masks, words, wanted = [], 0, filters.top or end
    for batch in in_batches(counts[:end]):
        mask = ~listed(batch, options)
        mask[np.flatnonzero(mask)[wanted:]] = False
        masks.append(mask)
        words += int(batch.counts.sum(where=mask))
        if not (wanted := wanted - int(np.count_nonzero(mask))):
            break
    unlisted = np.concatenate(masks)
    return Kept(len(unlisted), unlisted, true_places(masks, memory_budget(options)), words)
