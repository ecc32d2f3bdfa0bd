"""A result on disk: a folder of NumPy arrays and JSON.

The arrays are mapped, not loaded, so a page of ten million words costs what a page of a few does,
and the code that filters and exports a result in memory serves a stored one too. `save` writes
all that the first page needs. What `index` adds later only makes sorting and searching quick.
"""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mapreduce.counts import Bytes, Counts, Integers
from mapreduce.documents import Document
from mapreduce.errors import LexmillError, OptionError
from mapreduce.options import Options
from mapreduce.progress import Progress
from mapreduce.results import layout, search
from mapreduce.results.columns import Selection, take, valid_unicode
from mapreduce.results.filtering import Kept, Listing, keep
from mapreduce.results.layout import FORMAT_VERSION
from mapreduce.results.paging import LazyList, each_list, read_list
from mapreduce.results.result import Result
from mapreduce.results.wordlists import respelled
from mapreduce.scratch import stretches, where
from mapreduce.views.query import parse_query

MATCHES_COUNTED = 10_000
"""A search stops counting its matches here, so that a common letter costs no more than a word."""

Finder = Callable[[Counts, Bytes | None], Iterator[Integers]]
"""Yields the rows that match among some words, with the help of their index if they have one."""


def save(result: Result, folder: Path) -> None:
    """Write the result as `folder`, whole or not at all, in place of any that is there."""
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700, parents=True)
    try:
        layout.write_result(result, draft, folder)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def index(folder: Path, progress: Progress) -> None:
    """Add the words in dictionary order, and an index for searching in either order.

    It stops as soon as it is told to, since somebody's count may be waiting for the runner.
    """
    result = Stored(folder)
    if result.is_indexed:
        return
    every = range(result.distinct_words)
    language = result.options.words.language_code
    # A second copy of the words lets a search in dictionary order stop at a full page.
    ordered = Listing(result.counts, every, every).alphabetical(language, result.room, progress)
    layout.write_columns(folder, "alphabetical", ordered.words, layout.COUNTS)
    for order, words in (("ranked", result.counts), ("alphabetical", ordered.words)):
        if len(words.word_bytes) >= search.INDEXED_FROM:
            with layout.durable(folder / f"{order}-index.npy") as file:
                search.write_index(words, file, progress)
    layout.write_array(folder / "alphabetical-rows.npy", np.asarray(ordered.ranks))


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


class Stored(Result):
    """A result that `save` wrote, to be read a page at a time."""

    def __init__(self, folder: Path) -> None:
        summary = layout.read_json(folder, "summary")
        if summary["format_version"] > FORMAT_VERSION:
            raise LexmillError(
                f"This result was written by a newer Lexmill (format {summary['format_version']};"
                f" this one reads up to {FORMAT_VERSION}). Upgrade to open it. It was not changed."
            )
        super().__init__(layout.read_counted(folder, summary))
        self.folder, self._format = folder, summary["format_version"]
        self.is_indexed = layout.has_array(folder, "alphabetical-rows")

    def documents_with(self, status: str | None) -> Sequence[Document]:
        if status is None:
            return self.documents
        if self._format == 1:
            return [document for document in self.documents if document.status == status]
        rows = np.flatnonzero(
            layout.read_array(self.folder, "statuses") == valid_unicode(status).encode()
        )
        return LazyList(len(rows), lambda place: self.documents[int(rows[place])])

    @cached_property
    def paged_crawl(self) -> dict[str, Any] | None:
        """What the crawl report's `to_stored` gave, with each list read as it is used."""
        if not (self.folder / "crawl.json").exists():
            return None
        report: dict[str, Any] = layout.read_json(self.folder, "crawl")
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
        ranks = layout.read_array(self.folder, "alphabetical-rows")
        shown: Selection = range(len(ranks))
        if self.removed.distinct:
            masks = map(self.kept.has, stretches(ranks))
            shown = self._remembered("shown", lambda: where(masks, self.room))
        return Listing(layout.read_counts(self.folder, "alphabetical"), ranks, shown)

    def _remembered(self, name: str, make: Callable[[], Any]) -> Any:
        memo = _memo(self.folder, (self.folder / "summary.json").stat().st_mtime_ns, self.options)
        if name not in memo:
            memo[name] = make()
        return memo[name]

    def page(self, query: str = "", offset: int = 0, limit: int = 50) -> WordPage:
        """Words in the filters' order; with a query, those that match it."""
        listing, enough = self.listing, max(offset + limit, MATCHES_COUNTED)
        places, exact, hidden, text = listing.shown, True, 0, ""
        for spelling, find in self._searches(query):
            places = self._matching(find, listing, self.options.filters.sort, enough, kept=True)
            places, exact, text = places[:enough], len(places) <= enough, spelling
            # Beside a full count of matches, the hidden ones are not worth another pass.
            if exact and self.removed.distinct:
                hidden = len(
                    self._matching(find, self.ranked, "count", enough, kept=False)[:enough]
                )
            if len(places) or hidden:
                break
        some = places[offset : offset + limit]
        words = list(take(listing.words, some))
        return WordPage(listing.ranks_at(some), words, len(places), exact, hidden, text)

    def _searches(self, typed: str) -> Iterator[tuple[str, Finder]]:
        """What was typed, as it stands and then as the word rule cuts it: Mr. Darcy is mr darcy."""

        def containing(text: str) -> tuple[str, Finder]:
            return text, lambda words, index: search.containing(words, text, index)

        if not (plain := respelled(typed, self.options.words)):
            return
        yield containing(plain)
        with suppress(OptionError):  # Mere punctuation is no query, and has found nothing.
            query = parse_query(typed, self.counts, self.options)
            anywhere = len(query.terms) < self.options.counting.ngram
            if query.wild or (len(query.terms) == 1 and str(query) != plain):
                yield str(query), lambda words, _: query.rows(words, anywhere)
            elif str(query) != plain:
                yield containing(str(query))

    def _matching(
        self, find: Finder, listing: Listing, sort: str, enough: int, kept: bool
    ) -> Integers:
        """The places in the listing of the words that match, among those kept or those hidden."""
        name = "alphabetical-index" if sort == "word" else "ranked-index"
        indexed = self.is_indexed and layout.has_array(self.folder, name)
        words = listing.words[: self.kept.end] if kept and sort == "count" else listing.words
        blocks, total = [np.empty(0, np.int64)], 0
        for places in find(words, layout.read_array(self.folder, name) if indexed else None):
            blocks.append(places[self.kept.has(listing.ranks_at(places)) == kept])
            if (total := total + len(blocks[-1])) > enough:
                break
        return np.concatenate(blocks)


@lru_cache(maxsize=4)
def _memo(folder: Path, written: int, options: Options) -> dict[str, Any]:
    """What filters keep takes a pass over every word, so it is remembered from page to page.

    It holds none of the result's files, which would keep a deleted job's disk space in use.
    """
    return {}
