"""What a crawl found. Plain records, so that a web worker can show them without the crawler."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

from mapreduce.context import Context
from mapreduce.crawling.keywords import count_keywords
from mapreduce.documents import Document
from mapreduce.errors import InputError
from mapreduce.printable import plural

STOP_REASONS = {
    "finished": "no work was left",
    "failed": "no seed could be read",
    "max-pages": "it reached the page limit",
    "max-words": "it reached the word limit",
    "timeout": "it reached the time limit",
    "cancelled": "it was cancelled",
    "asked-to-wait": "the site asked for too long a wait",
    "too-large": "the site has more text or links than one job may hold",
}


class SeedError(InputError):
    """No seed could be read. The report says what was tried."""

    def __init__(self, message: str, report: "CrawlReport") -> None:
        super().__init__(message, report)
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])


class Page(NamedTuple):
    """A page that was read."""

    url: str
    parent: str | None
    """The page that first led here."""
    links: Sequence[str]
    links_to_visited: int
    words: int
    keywords: dict[str, int]
    title: str = ""


class Miss(NamedTuple):
    """A link that gave no page, with the reason and a page that links there."""

    url: str
    reason: str
    parent: str | None


class Fetch(NamedTuple):
    """One try at one URL. Times are seconds since the crawl began."""

    url: str
    thread: int
    start: float
    end: float
    status: int
    """0 if there was no answer."""


MISSES = {
    "error": "Error",
    "disallowed": "Barred",
    "external": "Outside",
    "not_downloaded": "Not downloaded",
    "excluded": "Excluded",
}
"""The report's lists of misses, with their headings."""
MAPS = ("redirects", "duplicates", "attachments")


@dataclass(frozen=True)
class CrawlReport:
    """The pages of a crawl in the order that it took them, and what became of every other link."""

    seed: str
    final_url: str
    """Where the seed's redirects led."""
    live: bool
    """Whether the URLs were fetched over the network."""
    stop_reason: str
    waiting: int
    threads: int
    wall_seconds: float
    pages: list[Page]
    skipped: list[str]
    """Pages that were read and were linked to again after they were first seen."""
    error: list[Miss]
    disallowed: list[Miss]
    external: list[Miss]
    not_downloaded: list[Miss]
    """Links to types that hold no text that we can read."""
    redirects: dict[str, str]
    requests: list[Fetch]
    notes: list[str]
    if_no_words: str
    """Why there are no words, should the count find none."""
    keywords: dict[str, int] = field(default_factory=dict)
    seeds: list[str] = field(default_factory=list)
    """All of them. `seed` is the first, or else the first of a list of addresses."""
    duplicates: dict[str, str] = field(default_factory=dict)
    """For each page that was read and not counted again, the page that it repeats."""
    excluded: list[Miss] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    attachments: dict[str, str] = field(default_factory=dict)
    """For each document that came inside a page, that page."""

    @property
    def success(self) -> list[str]:
        return [page.url for page in self.pages]

    @property
    def total_words(self) -> int:
        return sum(page.words for page in self.pages)

    @property
    def request_seconds(self) -> float:
        """The sum of the request times. It is not the time of a crawl on one thread."""
        return sum(request.end - request.start for request in self.requests)

    @property
    def outcome(self) -> str:
        """One sentence on why the crawl stopped and what was left."""
        return (
            f"The crawl stopped because {STOP_REASONS[self.stop_reason]}, with"
            f" {plural(len(self.pages), 'page')} read and {self.waiting:,} still waiting."
        )

    @property
    def warnings(self) -> list[str]:
        """What a user who sees only the word counts still has to know."""
        early = [] if self.stop_reason == "finished" else [self.outcome]
        failed = [f"{plural(len(self.error), 'link')} could not be read."] if self.error else []
        return early + failed + self.notes

    @property
    def partial(self) -> bool:
        """Whether the crawl was stopped with pages still waiting."""
        return self.waiting > 0

    def require_pages(self) -> None:
        """Raise SeedError if the crawl failed, because no seed could be read."""
        if self.stop_reason == "failed":
            raise SeedError(self.if_no_words, self)

    def with_counts(self, documents: Sequence[Document], context: Context) -> Self:
        """This report with each page's words and keywords, once the documents are counted."""
        owners = {url: url for url in self.success} | self.attachments
        ours = [document for document in documents if document.text and document.name in owners]

        def by_page(counts: Iterable[int]) -> Counter[str]:
            sums: Counter[str] = Counter()
            for document, count in zip(ours, counts, strict=True):
                sums[owners[document.name]] += count
            return sums

        words = by_page(document.words for document in ours)
        hits = {word: by_page(counts) for word, counts in count_keywords(ours, context).items()}
        pages = [
            page._replace(words=words[page.url], keywords={k: hits[k][page.url] for k in hits})
            for page in self.pages
        ]
        notes = self.notes if words.total() else [self.if_no_words, *self.notes]
        totals = {word: counts.total() for word, counts in hits.items()}
        return replace(self, pages=pages, keywords=totals, notes=notes)

    def pages_with(self, keyword: str) -> list[tuple[int, str]]:
        """The count and URL of each page that has a keyword."""
        return [(page.keywords[keyword], page.url) for page in self.pages if page.keywords[keyword]]

    def tree(self) -> Iterator[tuple[int, Page]]:
        """Each page with its level, followed by the pages that it first led to."""
        read = set(self.success)
        children = defaultdict(list)
        for page in reversed(self.pages):
            children[page.parent if page.parent in read else None].append(page)
        stack = [(0, page) for page in children[None]]
        while stack:
            level, page = stack.pop()
            yield level, page
            stack += [(level + 1, child) for child in children[page.url]]

    def to_stored(self) -> dict[str, Any]:
        """The JSON form, and under "tab" what a page needs to show a part of it at a time."""
        tab = {
            "outcome": self.outcome,
            "success": [
                (level, page.url, page.title, page.words, len(page.links), page.links_to_visited)
                for level, page in self.tree()
            ],
            "keywords": {
                str(number): self.pages_with(keyword)
                for number, keyword in enumerate(self.keywords, 1)
            },
        }
        # Only lists are stored a part at a time, so maps that grow with the site become lists.
        saved = self.to_dict()
        return saved | {name: list(saved[name].items()) for name in MAPS} | {"tab": tab}

    def to_dict(self) -> dict[str, Any]:
        """The JSON form. Each kind of link is a list of URLs, and `details` has the rest."""
        saved = {item.name: getattr(self, item.name) for item in fields(self)}
        return (
            {"success": self.success, "total_words": self.total_words}
            | saved
            | {kind: [miss.url for miss in saved[kind]] for kind in MISSES}
            | {name: [row._asdict() for row in saved[name]] for name in ("pages", "requests")}
            | {"details": {kind: [miss._asdict() for miss in saved[kind]] for kind in MISSES}}
            | {"request_seconds": self.request_seconds}
        )

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Undo `to_dict`, also that of a release that had fewer keys."""
        values = {item.name: saved[item.name] for item in fields(cls) if item.name in saved}
        values["pages"] = [Page(**row) for row in saved["pages"]]
        values["requests"] = [Fetch(**row) for row in saved["requests"]]
        for kind in MISSES:
            values[kind] = [Miss(**row) for row in saved["details"].get(kind, ())]
        return cls(**values)


def _crawl_txt(page: Page) -> str:
    return f"<{page.url}>\n" + "".join(f"\t<{link}>\n" for link in page.links)


def _results_txt(page: Page) -> str:
    return f"<{page.url}>\n\t<No of links to Visited pages: {page.links_to_visited}>\n"


FILES: dict[str, Callable[[Page], str]] = {"crawl.txt": _crawl_txt, "results.txt": _results_txt}
"""The files that list the pages, and what each has for one page."""
