"""Finds the pages that repeat another, so that their words count once."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from itertools import chain, islice, pairwise
from operator import ne

from mapreduce.crawling.reading import Visit
from mapreduce.rules.segmentation import UNSPACED
from mapreduce.settings import MIB

MOST_ADDED = 0.15
"""A near duplicate adds at most this share of its own text: a date, a counter, a sort order."""
MOST_MISSING = 0.5
"""It lacks at most this share of the original's, as a print view lacks the comments."""
MOST_NUMBERS = 3
"""How many numbers a server may print anew at each request: a date, a time and a counter."""
LARGEST_COMPARED = MIB
TEMPLATE_SAMPLE = 7

# Scripts without spaces are compared by the character.
_TOKEN = re.compile(f"[{UNSPACED}]|[^\\s{UNSPACED}]+")
_DIGITS = b"0123456789"
_FOLDER_PAGE = re.compile(r"/(?:(?:index|default)\.(?:s?html?|php|aspx?|jsp))?$", re.I)

Shingles = frozenset[tuple[str, str]]


class Duplicates:
    """Takes the pages in the crawl's order. Of two that are the same, the first is counted."""

    def __init__(self, pages: Mapping[str, Visit], by_title: bool) -> None:
        self._pages = pages
        # With a selector, two products may well have the same text: "In stock".
        self._by_title = by_title
        self._repeats: dict[str, str] = {}
        self._first: dict[tuple[int, str], Visit] = {}
        self._with_canonical: list[Visit] = []
        self._at_path: dict[str, list[Visit]] = defaultdict(list)
        self._without_digits = cache(lambda url: hash(tuple(_lines(pages[url], digits=False))))
        # These caches do not refer to self, which would keep every page until a garbage collection.
        shingles = self._shingles = lru_cache(2 * TEMPLATE_SAMPLE)(lambda u: _shingles(pages[u]))
        self._shared_by = lru_cache(2)(lambda urls: _in_most_of(list(map(shingles, urls))))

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
            self._with_canonical.append(page)
        self._at_path[_page_path(page.url)].append(page)
        return None

    def find_near(self, end_of: Callable[[str], str]) -> None:
        """Find the pages that nearly repeat others. `end_of` gives where redirects lead."""
        self._find_by_canonical_link(end_of)
        for pages in self._at_path.values():
            if len(pages) > 1:
                self._find_at_one_path([page for page in pages if page.url not in self])
        self._find_compilations()

    def _find_by_canonical_link(self, end_of: Callable[[str], str]) -> None:
        """If the page that the link names was not read, the first to name it stands for it."""
        stand_ins: dict[str, str] = {}
        for page in self._with_canonical:
            named = end_of(str(page.canonical))
            if named not in self._pages or self._pages[named].checksum is None:
                named = stand_ins.setdefault(named, page.url)
            original = self._pages[self._original(named)]
            if page.url not in self and original is not page and self._is_near(page, original):
                self._repeats[page.url] = original.url

    def _find_at_one_path(self, pages: list[Visit]) -> None:
        """A server that prints the time or a counter never gives the same text twice."""
        by_query: dict[str, Visit] = {}
        by_letters: dict[int, Visit] = {}
        for page in pages:
            twin = by_query.setdefault(page.url.partition("?")[2], page)
            alike = by_letters.setdefault(self._without_digits(page.url), page)
            if twin is not page and (twin is alike or self._is_near(page, twin)):
                self._repeats[page.url] = twin.url
            elif alike is not page and self._differs_only_in_template(page, alike):
                self._repeats[page.url] = alike.url

    def _differs_only_in_template(self, page: Visit, original: Visit) -> bool:
        """Whether a few numbers differ, in lines that most other pages have too, as a footer."""
        if sum(map(ne, _text(page).split(), _text(original).split())) > MOST_NUMBERS:
            return False
        changed = {line.translate(None, _DIGITS) for line in {*_lines(page)} - {*_lines(original)}}
        others = self._sample(page, original)
        having = sum(changed.issubset(_lines(self._pages[url], digits=False)) for url in others)
        return page.title == original.title and 2 * having > len(others)

    def _find_compilations(self) -> None:
        """Find pages marked noindex that are made of other pages, as a book's print view is."""
        counted = [page for page in self._first.values() if page.url not in self]
        marked = {page.url: set(_lines(page)) for page in counted if page.noindex}
        if not marked:
            return
        others = [page for page in counted if not page.noindex]
        wanted: set[bytes] = set().union(*marked.values())
        holders: dict[bytes, list[str]] = defaultdict(list)
        for page in others:
            for line in wanted.intersection(_lines(page)):
                holders[line].append(page.url)
        for url, lines in marked.items():
            own = sum(len(line) for line in lines if line not in holders)
            copied: Counter[str] = Counter()
            for line in sorted(lines & holders.keys()):
                if len(holders[line]) <= max(len(others) // 2, 1):  # Not a line of the menu.
                    copied[holders[line][0]] += len(line)
            if len(copied) > 1 and own <= MOST_ADDED * (own + copied.total()):
                self._repeats[url] = copied.most_common(1)[0][0]

    def _original(self, url: str) -> str:
        while url in self._repeats:
            url = self._repeats[url]
        return url

    def _is_near(self, page: Visit, original: Visit) -> bool:
        sizes = (d.text.size for d in (*page.documents, *original.documents) if d.text)
        if max(sizes) > LARGEST_COMPARED or (self._by_title and page.title != original.title):
            return False
        template = self._shared_by(self._sample(page, original))
        ours, theirs = (self._shingles(visit.url) - template for visit in (page, original))
        added, missing = len(ours - theirs), len(theirs - ours)
        return added <= MOST_ADDED * len(ours) and missing <= MOST_MISSING * len(theirs)

    def _sample(self, page: Visit, original: Visit) -> tuple[str, ...]:
        """Other pages, which show the site's template. Menus make short pages look alike."""
        paths = {_page_path(page.url), _page_path(original.url)}
        others = [
            other
            for other in islice(self._first.values(), 10 * TEMPLATE_SAMPLE)
            if _page_path(other.url) not in paths and other.documents[0].format == "html"
        ]
        # Other views of the same page would pass its text off as the template.
        others = [other for other in others if other.canonical != page.canonical] or others
        return tuple(other.url for other in others[:TEMPLATE_SAMPLE])


class SessionIds:
    """Learns of session ids under unknown names, which would make a small site endless."""

    def __init__(self) -> None:
        self._proven: set[tuple[str, ...]] = set()

    def explain(self, duplicate: str, original: str, links: Iterable[str]) -> bool:
        """Whether a duplicate's new links differ from known pages only by a session id.

        A parameter is taken for one if it is all that differs between the duplicate's address and
        the original's, and each page that the links lead to has had such a duplicate too.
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


def _page_path(url: str) -> str:
    """The same for /post, /post/ and /post/index.html."""
    return _FOLDER_PAGE.sub("", _path(url))


def _query(url: str) -> list[str]:
    return [pair for pair in url.partition("?")[2].split("&") if pair]


def _text(page: Visit, size: int | None = None) -> bytes:
    return b"\n".join(document.text.read(0, size) for document in page.documents if document.text)


def _lines(page: Visit, digits: bool = True) -> list[bytes]:
    """The lines of a page that are not blank, without their spaces."""
    return _text(page).translate(None, b" \t" if digits else b" \t" + _DIGITS).split()


def _shingles(page: Visit) -> Shingles:
    """Each word with the one before it on its line, so that the order of lines does not matter."""
    lines = _text(page, LARGEST_COMPARED).decode(errors="replace").splitlines()
    return frozenset(pair for line in lines for pair in pairwise(["", *_TOKEN.findall(line)]))


def _in_most_of(pages: list[Shingles]) -> Shingles:
    counts = Counter(chain.from_iterable(pages))
    return frozenset(shingle for shingle, count in counts.items() if 2 * count > len(pages))
