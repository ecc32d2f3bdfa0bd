"""A count as its filters show it: which rows they keep, and in what order."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Counts, Integers
from mapreduce.options import Filters, Options
from mapreduce.progress import Progress
from mapreduce.results import columns
from mapreduce.results.columns import (
    Selection,
    arrow_array,
    as_array,
    batch_slices,
    from_numbers,
    in_batches,
    take,
    to_arrow,
)
from mapreduce.results.counted import Counted
from mapreduce.results.methods import methods_line
from mapreduce.results.ordering import Ranked, collation_keys, in_order
from mapreduce.results.wordlists import ignored_words
from mapreduce.scratch import ArrayWriter, CountsWriter, release, room_for, stretches, where


class Removed(NamedTuple):
    """What the filters left out."""

    words: int
    distinct: int


@dataclass(frozen=True, eq=False)
class Kept:
    """Rows are ranked, so `min_count` and `top` keep those before `end`. Lists make the holes."""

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
    """Words that lie in some order, and which of them are shown."""

    words: Counts
    ranks: Selection
    """The row that each has in the ranked count."""
    shown: Selection

    def __len__(self) -> int:
        return len(self.shown)

    def ranks_at(self, places: Selection) -> Integers:
        return as_array(places) if isinstance(self.ranks, range) else self.ranks[as_array(places)]

    def batches(self, span: range | None = None) -> Iterator[Ranked]:
        """The words that are shown, or a span of those."""
        for rows in batch_slices(range(len(self)) if span is None else span):
            places = self.shown[rows]
            words, ranks = take(self.words, places), self.ranks_at(places)
            for batch in in_batches(words):
                yield batch, ranks[: len(batch)]
                ranks = ranks[len(batch) :]
            release(self.words, self.ranks, self.shown)

    def alphabetical(self, language: str, room: int, progress: Progress) -> "Listing":
        """The words that are shown, in the order of that language's dictionaries."""
        words, ranks = CountsWriter(room), ArrayWriter(np.int64, room)

        def keys(batch: Counts) -> Counts:
            progress.check()
            return collation_keys(batch, language)

        for batch, batch_ranks in in_order(self.batches(), keys, room):
            progress.check()
            words.add(batch)
            ranks.add(batch_ranks)
        return Listing(words.finish(), ranks.finish(), range(len(self)))


class Filtered:
    """A count under some filters. Its totals are those of the whole text, whatever they keep."""

    def __init__(self, counted: Counted) -> None:
        self.counted = counted
        self.counts, self.postings = counted.counts, counted.postings
        self.documents, self.notes = counted.documents, list(counted.notes)
        self.options, self.versions = counted.options, counted.versions
        self.total_words, self.distinct_words = counted.total_words, len(counted.counts)
        self.room = room_for(counted.options)

    @property
    def methods(self) -> str:
        """The rule, options and versions, in a line fit for a methods section."""
        return methods_line(self.options, self.versions)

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
        return self.ranked.alphabetical(self.options.words.language_code, self.room, Progress())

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
    end = bisect_right(counts.counts, -filters.min_count, key=lambda count: -int(count))
    if not (filters.ignore or filters.stopwords):
        end = min(end, filters.top or end)
        if end == len(counts):
            return Kept(end, None, range(end), counted.total_words)
        return Kept(
            end, None, range(end), sum(int(x.sum()) for x in stretches(counts.counts[:end]))
        )
    masks, words, wanted = [], 0, filters.top or end
    for batch in in_batches(counts[:end]):
        mask = ~listed(batch, options)
        mask[np.flatnonzero(mask)[wanted:]] = False
        masks.append(mask)
        words += int(batch.counts.sum(where=mask))
        if not (wanted := wanted - int(np.count_nonzero(mask))):
            break
    unlisted = np.concatenate(masks)
    return Kept(len(unlisted), unlisted, where(masks, room_for(options)), words)


def listed(counts: Counts, options: Options) -> NDArray[np.bool_]:
    """Whether a list names each word, or the first or last word of each phrase."""
    ignored, single = ignored_words(options.filters, options.words), options.counting.ngram == 1
    if (language := options.counting.lemmas) and options.filters.ignore:
        from mapreduce.counting.lemmas import lemmas_of

        # As in a query, went stands for go. Not in a stop list, whose "won" would take "win" along.
        own = ignored_words(Filters(options.filters.ignore), options.words)
        forms = Counts.from_pairs([(word, 1) for word in own])
        ignored |= set(lemmas_of(forms, language, options.words).words())
    if single and len(counts) <= columns.FEW_ROWS:
        return np.array([word in ignored for word in counts.words()], np.bool_)

    import pyarrow.compute as pc

    wanted = arrow_array(list(ignored))
    if single:
        return from_numbers(pc.is_in(to_arrow(counts), wanted).cast("uint8"), np.bool_)
    phrases = pc.split_pattern(to_arrow(counts), " ")
    on_list = from_numbers(pc.is_in(phrases.values, wanted).cast("uint8"), np.bool_)
    edges = from_numbers(phrases.offsets, np.int32)
    return np.asarray(on_list[edges[:-1]] | on_list[edges[1:] - 1])
