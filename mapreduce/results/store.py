"""A result on disk: a folder of NumPy arrays and JSON.

The arrays are mapped, not loaded, so a page of ten million words costs what a page of a few does,
and the code that filters and exports a result in memory serves a stored one too. `save` writes
all that the first page needs. What `index` adds later only makes sorting and searching quick.
"""

import json
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Bytes, Counts, Integers, Postings
from mapreduce.documents import Document, Extent
from mapreduce.errors import LexmillError, OptionError
from mapreduce.options import Options
from mapreduce.results import search
from mapreduce.results.columns import Selection, take, valid_unicode
from mapreduce.results.counted import Caveat, Counted, Forms
from mapreduce.results.filtering import Kept, Listing, keep
from mapreduce.results.output import replacing
from mapreduce.results.paging import LazyList, each_list, read_list, write_list
from mapreduce.results.query import parse_query
from mapreduce.results.result import Result
from mapreduce.results.wordlists import respelled
from mapreduce.scratch import stretches, where
from mapreduce.trace import Trace

FORMAT_VERSION = 2
MATCHES_COUNTED = 10_000
"""A search stops counting its matches here, so that a common letter costs no more than a word."""

Finder = Callable[[Counts, Bytes | None], Iterator[Integers]]
"""Yields the rows that match among some words, with the help of their index if they have one."""

_COUNTS = ("data", "offsets", "counts")
_POSTINGS = ("starts", "documents", "counts")


def save(result: Result, folder: Path) -> None:
    """Write the result as `folder`, whole or not at all, in place of any that is there."""
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700, parents=True)
    try:
        _write(result, draft, folder)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def index(folder: Path) -> None:
    """Add the words in dictionary order, and an index for searching in either order."""
    result = Stored(folder)
    if result.is_indexed:
        return
    every = range(result.distinct_words)
    language = result.options.words.language_code
    # A second copy of the words lets a search in dictionary order stop at a full page.
    ordered = Listing(result.counts, every, every).alphabetical(language, result.room)
    _write_columns(folder, "alphabetical", ordered.words, _COUNTS)
    for order, words in (("ranked", result.counts), ("alphabetical", ordered.words)):
        if len(words.word_bytes) >= search.INDEXED_FROM:
            with _durable(folder / f"{order}-index.npy") as file:
                search.write_index(words, file)
    _write_array(folder / "alphabetical-rows.npy", np.asarray(ordered.ranks))


def _write(result: Result, draft: Path, folder: Path) -> None:
    counted, documents = result.counted, result.documents
    statuses = np.array([document.status for document in documents], np.bytes_)
    with _durable(draft / "lists.jsonl") as lists:
        summary = {
            "format_version": FORMAT_VERSION,
            "total_words": result.total_words,
            "statuses": counted.statuses,
            "caveats": counted.caveats,
            "options": result.options.chosen(),
            "versions": result.versions,
            "notes": result.notes,
            "document_fields": Document._fields,
            "documents": write_list(documents, lists, _placing(draft, folder)),
            "names": write_list(counted.names, lists),
            "groups": None if counted.groups is None else write_list(counted.labels, lists),
        }
        parts = {"summary": summary, "trace": asdict(result.trace)}
        if result.crawl is not None:
            parts["crawl"] = each_list(
                result.crawl.to_stored(),
                partial(write_list, file=lists),
            )
    for name, part in parts.items():
        with _durable(draft / f"{name}.json") as file:
            file.write(json.dumps(part).encode())
    _write_columns(draft, "ranked", result.counts, _COUNTS)
    if result.postings is not None:
        _write_columns(draft, "postings", result.postings, _POSTINGS)
    if counted.ranges is not None:
        _write_array(draft / "ranges.npy", counted.ranges)
    if counted.forms:
        _write_columns(draft, "forms", counted.forms.words, _COUNTS)
        _write_array(draft / "forms-starts.npy", counted.forms.starts)
    _write_array(draft / "sizes.npy", counted.sizes)
    _write_array(draft / "statuses.npy", statuses)


def _placing(draft: Path, folder: Path) -> Callable[[Document], Document]:
    """Refers to text under the folder's parent by a relative path, so that the parent can move."""
    home = folder.parent.absolute()
    places: dict[str | bytes, str] = {}

    def placed(document: Document) -> Document:
        if not (text := document.text):
            return document
        if text.source not in places:
            if isinstance(text.source, bytes):
                path = home / folder.name / f"text-{len(places)}"
                (draft / path.name).write_bytes(text.source)
            else:
                path = Path(text.source).absolute()
            near = path.relative_to(home) if path.is_relative_to(home) else path
            places[text.source] = near.as_posix()
        return document._replace(text=Extent(places[text.source], *text[1:]))

    return placed


@contextmanager
def _durable(path: Path) -> Iterator[BinaryIO]:
    with replacing(path) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _write_columns(folder: Path, group: str, columns: object, names: Sequence[str]) -> None:
    for name in names:
        _write_array(folder / f"{group}-{name}.npy", getattr(columns, name))


def _write_array(path: Path, array: NDArray[Any]) -> None:
    with _durable(path) as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.writelines(np.ascontiguousarray(part).data for part in stretches(array))


def _json(folder: Path, name: str) -> Any:
    return json.loads((folder / f"{name}.json").read_bytes())


def _has(folder: Path, name: str) -> bool:
    return (folder / f"{name}.npy").exists()


def _array(folder: Path, name: str) -> NDArray[Any]:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))


def _columns(folder: Path, group: str, names: Sequence[str]) -> list[NDArray[Any]]:
    return [_array(folder, f"{group}-{name}") for name in names]


def _document(folder: Path, fields: Sequence[str], row: Sequence[Any]) -> Document:
    """Fields that Document has since lost are dropped, and those it has gained are defaults."""
    values = (tuple(value) if isinstance(value, list) else value for value in row)
    saved: dict[str, Any] = {
        x: value for x, value in zip(fields, values, strict=True) if x in Document._fields
    }
    if text := saved.get("text"):
        saved["text"] = Extent(os.path.join(folder.parent, text[0]), *text[1:])
    # Format 1 said this only in words.
    saved.setdefault("guessed", "encoding was guessed" in (saved["reason"] or ""))
    return Document(**saved)


def _mapped(folder: Path, summary: dict[str, Any]) -> Counted:
    lists, statuses = folder / "lists.jsonl", Counter(summary["statuses"])
    known = {"total_words": summary["total_words"], "statuses": statuses}
    if summary["format_version"] == 1:
        whole = lru_cache(1)(lambda: _json(folder, "documents"))
        documents = LazyList(
            statuses.total(),
            lambda row: _document(folder, list(whole()), [x[row] for x in whole().values()]),
        )
    else:
        made = partial(_document, folder, summary["document_fields"])
        documents = read_list(summary["documents"], lists, made)
        known["names"] = read_list(summary["names"], lists)
        known["caveats"] = tuple(Caveat(*caveat) for caveat in summary["caveats"])
    groups = forms = None
    if summary.get("groups"):
        groups = known["labels"] = read_list(summary["groups"], lists)
    if _has(folder, "forms-starts"):
        forms = Forms(Counts(*_columns(folder, "forms", _COUNTS)), _array(folder, "forms-starts"))
    by_document = _has(folder, "postings-starts")
    counted = Counted(
        Counts(*_columns(folder, "ranked", _COUNTS)),
        documents,
        Options.parse(**summary["options"]),
        Trace.from_dict(_json(folder, "trace")),
        Postings(*_columns(folder, "postings", _POSTINGS)) if by_document else None,
        summary["notes"],
        versions={"rule": "1"} | summary["versions"],
        ranges=_array(folder, "ranges") if _has(folder, "ranges") else None,
        groups=groups,
        forms=forms,
    )
    # What was worked out when it was saved takes the place of a pass over it.
    vars(counted).update(known, sizes=_array(folder, "sizes"))
    return counted


class Matches(NamedTuple):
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
        summary = _json(folder, "summary")
        if summary["format_version"] > FORMAT_VERSION:
            raise LexmillError(
                f"This result was written by a newer Lexmill (format {summary['format_version']};"
                f" this one reads up to {FORMAT_VERSION}). Upgrade to open it. It was not changed."
            )
        super().__init__(_mapped(folder, summary))
        self.folder, self._format = folder, summary["format_version"]
        self.is_indexed = _has(folder, "alphabetical-rows")

    def documents_with(self, status: str | None) -> Sequence[Document]:
        if status is None:
            return self.documents
        if self._format == 1:
            return [document for document in self.documents if document.status == status]
        rows = np.flatnonzero(_array(self.folder, "statuses") == valid_unicode(status).encode())
        return LazyList(len(rows), lambda place: self.documents[int(rows[place])])

    @cached_property
    def paged_crawl(self) -> dict[str, Any] | None:
        """What the crawl report's `to_stored` gave, with each list read as it is used."""
        if not (self.folder / "crawl.json").exists():
            return None
        report: dict[str, Any] = _json(self.folder, "crawl")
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
        ranks = _array(self.folder, "alphabetical-rows")
        shown: Selection = range(len(ranks))
        if self.removed.distinct:
            masks = map(self.kept.has, stretches(ranks))
            shown = self._remembered("shown", lambda: where(masks, self.room))
        return Listing(Counts(*_columns(self.folder, "alphabetical", _COUNTS)), ranks, shown)

    def _remembered(self, name: str, make: Callable[[], Any]) -> Any:
        memo = _memo(self.folder, (self.folder / "summary.json").stat().st_mtime_ns, self.options)
        if name not in memo:
            memo[name] = make()
        return memo[name]

    def page(self, query: str = "", offset: int = 0, limit: int = 50) -> Matches:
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
        return Matches(listing.ranks_at(some), words, len(places), exact, hidden, text)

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
        indexed = self.is_indexed and _has(self.folder, name)
        words = listing.words[: self.kept.end] if kept and sort == "count" else listing.words
        blocks, total = [np.empty(0, np.int64)], 0
        for places in find(words, _array(self.folder, name) if indexed else None):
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
