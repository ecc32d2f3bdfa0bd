"""A stored result as the web app reads it: a page of words or documents at a time."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mapreduce.counts import Counts, Integers
from mapreduce.documents import Document
from mapreduce.errors import InputError, OptionError
from mapreduce.options import Options
from mapreduce.results import search, store
from mapreduce.results.columns import Selection, take, valid_unicode
from mapreduce.results.filtering import Kept, Listing, keep
from mapreduce.results.paging import LazyList, each_list, read_list
from mapreduce.results.wordlists import respelled
from mapreduce.scratch import in_slices, memory_budget, true_places
from mapreduce.settings import MIB
from mapreduce.views.fields import listed_fields
from mapreduce.views.query import parse_query
from mapreduce.views.result import Result

MATCHES_COUNTED = 10_000
"""A search stops counting its matches here, so that a common letter costs no more than a word."""
TOTALLED_BYTES = 2 * MIB
"""Up to this size, the characters of a text are counted unasked."""

Finder = Callable[[Counts], Iterator[Integers]]
"""Yields the rows that match among some words."""


class WordPage(NamedTuple):
    """A page of a result's words, and how many there are in all."""

    rows: Selection
    """The row of each in the ranked count."""
    words: list[tuple[str, int]]
    total: int
    exact: bool = True
    """False when a search stopped counting: there are more than `total` matches."""
    hidden: int = 0
    """Further words that match, which the filters leave out."""
    query: str = ""
    """What was looked for, in the spelling of the word rule."""


class Paged(Result):
    """A result that is shown and searched a page at a time."""

    def documents_with(self, status: str | None) -> Sequence[Document]:
        return [document for document in self.documents if status in (None, document.status)]

    def page(self, query: str = "", offset: int = 0, limit: int = 50) -> WordPage:
        """Words in the filters' order; with a query, those that match it."""
        listing, enough = self.listing, max(offset + limit, MATCHES_COUNTED)
        places, exact, hidden, text = listing.shown, True, 0, ""
        for spelling, find in self._searches(query):
            places = self._matching(find, listing, enough, kept=True)
            places, exact, text = places[:enough], len(places) <= enough, spelling
            # Beside a full count of matches, the hidden ones are not worth another pass.
            if exact and self.removed.distinct:
                hidden = len(self._matching(find, self.ranked, enough, kept=False)[:enough])
            if len(places) or hidden:
                break
        some = places[offset : offset + limit]
        words = list(take(listing.words, some))
        return WordPage(listing.ranks_at(some), words, len(places), exact, hidden, text)

    def _searches(self, typed: str) -> Iterator[tuple[str, Finder]]:
        """What was typed, as it stands and then as the word rule cuts it: Mr. Darcy is mr darcy."""
        if not (plain := respelled(typed, self.options.words)):
            return
        yield plain, partial(search.containing, text=plain)
        with suppress(OptionError):  # Mere punctuation is no query, and has found nothing.
            query = parse_query(typed, self.counts, self.options)
            anywhere = len(query.terms) < self.options.counting.ngram
            if query.wild or (len(query.terms) == 1 and str(query) != plain):
                yield str(query), partial(query.rows, anywhere=anywhere)
            elif str(query) != plain:
                yield str(query), partial(search.containing, text=str(query))

    def _matching(self, find: Finder, listing: Listing, enough: int, kept: bool) -> Integers:
        """The places in the listing of the words that match, among those kept or those hidden."""
        by_count = self.options.filters.sort == "count"
        words = listing.words[: self.kept.end] if kept and by_count else listing.words
        blocks, total = [np.empty(0, np.int64)], 0
        for places in find(words):
            blocks.append(places[self.kept.has(listing.ranks_at(places)) == kept])
            if (total := total + len(blocks[-1])) > enough:
                break
        return np.concatenate(blocks)


def save_for_pages(result: Result, folder: Path) -> None:
    """Store it with what its first page shows: its fields, and a small text's characters."""
    with ThreadPoolExecutor(1, "saving") as pool:  # Saving mostly waits for the disk.
        saving = pool.submit(store.save, result, folder)
        shown: dict[str, object] = {"fields": listed_fields(result.counted)}
        if result.counted.text_bytes <= TOTALLED_BYTES:
            with suppress(InputError):
                shown["totals"] = result.table("summary")[-1]
        saving.result()
    for name, value in shown.items():
        store.write_json(folder, name, value)


class Stored(Paged):
    """A result that `save` wrote, to be read a page at a time."""

    def __init__(self, folder: Path) -> None:
        super().__init__(store.read(folder))
        self.folder, self._format = folder, store.read_json(folder, "summary")["format_version"]
        self.is_indexed = store.has_array(folder, "alphabetical-rows")

    @property
    def lacks_fields(self) -> bool:
        """Whether it was stored before the fields of rows and of metadata were."""
        return bool(self._format < 3)

    @cached_property
    def fields(self) -> dict[str, list[str] | None]:
        """What it can be chosen and grouped by, as `listed_fields` gives it."""
        if (self.folder / "fields.json").exists():
            return dict(store.read_json(self.folder, "fields"))
        return dict(self._remembered("fields", lambda: listed_fields(self.counted)))

    @property
    def totals(self) -> dict[str, Any] | None:
        """The summary's last row, if it was stored."""
        exists = (self.folder / "totals.json").exists()
        return store.read_json(self.folder, "totals") if exists else None

    def documents_with(self, status: str | None) -> Sequence[Document]:
        if status is None:
            return self.documents
        if self._format == 1:
            return super().documents_with(status)
        statuses = store.read_array(self.folder, "statuses")
        rows = np.flatnonzero(statuses == valid_unicode(status).encode())
        return LazyList(len(rows), lambda place: self.documents[int(rows[place])])

    @cached_property
    def paged_crawl(self) -> dict[str, Any] | None:
        """What the crawl report's `to_stored` gave, with each list read as it is used."""
        if not (self.folder / "crawl.json").exists():
            return None
        report: dict[str, Any] = store.read_json(self.folder, "crawl")
        opened = partial(read_list, path=self.folder / "lists.jsonl")
        return report if self._format == 1 else each_list(report, opened)

    @property
    def crawl(self) -> Any:
        """The same with plain lists, and without what only the Crawl tab needs."""
        report = self.paged_crawl
        return report and each_list({key: report[key] for key in report if key != "tab"}, list)

    @cached_property
    def kept(self) -> Kept:
        kept: Kept = self._remembered("kept", lambda: keep(self.counted, self.options))
        return kept

    def _alphabetical(self) -> Listing:
        if not self.is_indexed:
            listing: Listing = self._remembered("listing", super()._alphabetical)
            return listing
        ranks = store.read_array(self.folder, "alphabetical-rows")
        shown: Selection = range(len(ranks))
        if self.removed.distinct:
            masks = map(self.kept.has, in_slices(ranks))
            shown = self._remembered(
                "shown", lambda: true_places(masks, memory_budget(self.options))
            )
        return Listing(store.read_counts(self.folder, "alphabetical"), ranks, shown)

    def _remembered(self, name: str, make: Callable[[], Any]) -> Any:
        memo = _memo(self.folder, (self.folder / "summary.json").stat().st_mtime_ns, self.options)
        if name not in memo:
            memo[name] = make()
        return memo[name]


@lru_cache(maxsize=4)
def _memo(folder: Path, written: int, options: Options) -> dict[str, Any]:
    """What filters keep takes a pass over every word, so it is remembered from page to page.

    It holds none of the result's files, which would keep a deleted job's disk space in use.
    """
    return {}
