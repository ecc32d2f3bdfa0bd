"""What a crawl found. Plain records, so that a web worker can show them without the crawler."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

from mapreduce.context import Context
from mapreduce.documents import Document
from mapreduce.options import Options
from mapreduce.progress import Progress

STOP_REASONS = {
    "finished": "no work was left",
    "max-pages": "it reached the page limit",
    "max-words": "it reached the word limit",
    "timeout": "it reached the time limit",
    "cancelled": "it was cancelled",
    "asked-to-wait": "the site asked for too long a wait",
    "too-large": "the site has more text or links than one job may hold",
}


class Page(NamedTuple):
    """A page that was read."""

    url: str
    parent: str | None
    """The page that first led here."""
    links: Sequence[str]
    links_to_visited: int
    words: int
    keywords: dict[str, int]


class Miss(NamedTuple):
    """A link that gave no page, with the reason and a page that links there."""

    url: str
    reason: str
    parent: str | None


class Request(NamedTuple):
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
}
"""The report's lists of misses, with their headings."""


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
    requests: list[Request]
    notes: list[str]
    if_no_words: str
    """Why there are no words, should the count find none."""
    keywords: dict[str, int] = field(default_factory=dict)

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
            f" {len(self.pages):,} page(s) read and {self.waiting:,} still waiting."
        )

    @property
    def warnings(self) -> list[str]:
        """What a user who sees only the word counts still has to know."""
        early = [] if self.stop_reason == "finished" else [self.outcome]
        failed = [f"{len(self.error):,} link(s) could not be read."] if self.error else []
        return early + failed + self.notes

    def misses(self) -> dict[str, list[Miss]]:
        """Each list of misses under its heading."""
        return {heading: getattr(self, kind) for kind, heading in MISSES.items()}

    @property
    def partial(self) -> bool:
        """Whether the crawl was stopped with pages still waiting."""
        return self.waiting > 0

    def require_pages(self) -> None:
        """Raise InputError if the crawl failed, because no seed could be read."""

    def files(self) -> Iterator[tuple[str, Iterator[bytes]]]:
        """The name and content of each file that a stored result keeps this report in."""
        yield "crawl.json", map(str.encode, json.JSONEncoder().iterencode(self.to_dict()))

    def to_stored(self) -> dict[str, Any]:
        return self.to_dict()

    def with_counts(self, documents: Sequence[Document], context: Context) -> Self:
        return self.counted(documents, context.options, context.progress)

    def counted(self, documents: Sequence[Document], options: Options, progress: Progress) -> Self:
        """This report with each page's words and keywords, once the documents are counted."""
        from mapreduce.sources.crawl.keywords import count_keywords

        by_name = {document.name: document for document in documents}
        ours = [by_name[page.url] for page in self.pages]
        hits = count_keywords(ours, options, progress)
        pages = [
            page._replace(words=ours[i].words, keywords={word: hits[word][i] for word in hits})
            for i, page in enumerate(self.pages)
        ]
        notes = self.notes if any(page.words for page in pages) else [self.if_no_words, *self.notes]
        totals = {word: sum(counts) for word, counts in hits.items()}
        return replace(self, pages=pages, keywords=totals, notes=notes)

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
        """Undo `to_dict`."""
        values = {item.name: saved[item.name] for item in fields(cls)}
        values["pages"] = [Page(**row) for row in saved["pages"]]
        values["requests"] = [Request(**row) for row in saved["requests"]]
        for kind in MISSES:
            values[kind] = [Miss(**row) for row in saved["details"][kind]]
        return cls(**values)
