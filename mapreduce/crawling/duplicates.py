"""Finds the pages that repeat another, so that their words count once."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import chain, islice, pairwise

from mapreduce.crawling.reading import Visit
from mapreduce.settings import MIB

MOST_ADDED = 0.15
"""A near duplicate adds at most this share of its own text: a date, a counter, a sort order."""
MOST_MISSING = 0.5
"""It lacks at most this share of the original's, as a print view lacks the comments."""
LARGEST_COMPARED = MIB
TEMPLATE_SAMPLE = 7

# Scripts without spaces are compared by the character.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff"
_TOKEN = re.compile(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+")

Shingles = frozenset[tuple[str, str]]


class Duplicates:
    """Takes the pages in the crawl's order. Of two that are the same, the first is counted."""

    def __init__(self, pages: Mapping[str, Visit], by_title: bool) -> None:
        self._pages = pages
        # With a selector, two products may well have the same text: "In stock".
        self._by_title = by_title
        self._repeats: dict[str, str] = {}
        self._first: dict[tuple[int, str], Visit] = {}
        self._unsettled: list[Visit] = []
        self._shingles = lru_cache(2 * TEMPLATE_SAMPLE)(lambda url: _shingles(pages[url]))
        self._shared_by = lru_cache(2)(self._in_most_of)

    def __contains__(self, url: str) -> bool:
        return url in self._repeats

    def originals(self) -> dict[str, str]:
        """For each duplicate, the page that is counted in its place."""
        return {url: self._original(url) for url in self._repeats}

    def add(self, page: Visit) -> str | None:
        """Take in a page, and give the earlier one that has the same text."""
        if page.checksum is None:
            return None
        first = self._first.setdefault((page.checksum, page.title * self._by_title), page)
        if first is not page and _text(first).split() == _text(page).split():
            self._repeats[page.url] = first.url
            return first.url
        if page.canonical:
            self._unsettled.append(page)
        return None

    def settle(self, end_of: Callable[[str], str]) -> None:
        """Find the pages that nearly repeat the one that their canonical link names.

        If that one was not read, the first page to name it stands for it.
        """
        stand_ins: dict[str, str] = {}
        for page in self._unsettled:
            named = end_of(str(page.canonical))
            if named not in self._pages or self._pages[named].checksum is None:
                named = stand_ins.setdefault(named, page.url)
            original = self._pages[self._original(named)]
            if page.url not in self and original is not page and self._is_near(page, original):
                self._repeats[page.url] = original.url

    def _original(self, url: str) -> str:
        while url in self._repeats:
            url = self._repeats[url]
        return url

    def _is_near(self, page: Visit, original: Visit) -> bool:
        sizes = (d.text.size for d in (*page.documents, *original.documents) if d.text)
        if max(sizes) > LARGEST_COMPARED or (self._by_title and page.title != original.title):
            return False
        template = self._template(page, original)
        ours, theirs = (self._shingles(visit.url) - template for visit in (page, original))
        added, missing = len(ours - theirs), len(theirs - ours)
        return added <= MOST_ADDED * len(ours) and missing <= MOST_MISSING * len(theirs)

    def _template(self, page: Visit, original: Visit) -> Shingles:
        """What most other pages have too. Menus would make any two short pages look alike."""
        paths = {_path(page.url), _path(original.url)}
        others = [
            other
            for other in islice(self._first.values(), 10 * TEMPLATE_SAMPLE)
            if _path(other.url) not in paths and other.documents[0].format == "html"
        ]
        # Other views of the same page would pass its text off as the template.
        others = [other for other in others if other.canonical != page.canonical] or others
        return self._shared_by(tuple(other.url for other in others[:TEMPLATE_SAMPLE]))

    def _in_most_of(self, urls: tuple[str, ...]) -> Shingles:
        counts = Counter(chain.from_iterable(map(self._shingles, urls)))
        return frozenset(shingle for shingle, count in counts.items() if 2 * count > len(urls))


class SessionIds:
    """Learns of session ids under unknown names, which would make a small site endless."""

    def __init__(self) -> None:
        self._proven: set[tuple[str, ...]] = set()

    def explain(self, duplicate: str, original: str, links: Iterable[str]) -> bool:
        """Whether a duplicate only leads to more of the same, given its links that are new.

        It does if they pass on the parameters in which it differs from its original, and those
        have been seen to make no difference to each page that they lead to.
        """
        names = {_name(pair) for pair in set(_query(duplicate)) ^ set(_query(original))}

        def without(url: str) -> tuple[str, ...]:
            return _path(url), *(pair for pair in _query(url) if _name(pair) not in names)

        self._proven.add(without(duplicate))
        pages = set(map(without, links))
        return bool(names) and len(pages) > 1 and pages <= self._proven


def _name(pair: str) -> str:
    return pair.partition("=")[0]


def _path(url: str) -> str:
    return url.partition("?")[0]


def _query(url: str) -> list[str]:
    return [pair for pair in url.partition("?")[2].split("&") if pair]


def _text(page: Visit, size: int | None = None) -> bytes:
    return b"\n".join(document.text.read(0, size) for document in page.documents if document.text)


def _shingles(page: Visit) -> Shingles:
    """Each word with the one before it on its line, so that the order of lines does not matter."""
    lines = _text(page, LARGEST_COMPARED).decode(errors="replace").splitlines()
    return frozenset(pair for line in lines for pair in pairwise(["", *_TOKEN.findall(line)]))
