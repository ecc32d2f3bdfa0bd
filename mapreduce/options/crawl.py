"""The options that say how a site is crawled."""

import re
from dataclasses import dataclass

from mapreduce.errors import OptionError
from mapreduce.options.spec import option, specs

_LOGIN = re.compile(r"^(\w+://)?[^/]*@")


# fmt: off
@dataclass(frozen=True)
class CrawlOptions:
    """How a site is crawled."""

    keyword: tuple[str, ...] = option(
        (), "texts", "Keywords", "Report the pages that have this word or phrase.", metavar="WORD")
    urls: tuple[str, ...] = option(
        (), "texts", "List of addresses", "Count these pages, and follow no links.",
        metavar="FILE")
    sitemap: bool = option(
        False, "switch", "Use the sitemaps",
        "Also start from the pages in the sitemaps that robots.txt names.")
    order: str = option(
        "bfs", "text", "Crawl order", "Breadth-first or depth-first.", choices=("bfs", "dfs"))
    scope: str = option(
        "folder", "text", "Scope", "Stay in the seed's folder, or on its host.",
        choices=("folder", "host"))
    max_pages: int = option(
        1000, "integer", "Page limit", "Stop after reading K pages.", metavar="K", low=1)
    max_words: int | None = option(
        None, "integer", "Word limit", "Stop once K words have been read.", metavar="K", low=1)
    max_depth: int | None = option(
        None, "integer", "Depth limit", "Go at most K links from the seed.", metavar="K")
    timeout_ms: int | None = option(
        None, "integer", "Time limit (ms)", "Stop after this many milliseconds.",
        metavar="MS", low=1)
    delay: float = option(
        0.0, "number", "Delay (s)", "Wait this long between requests.",
        metavar="SECONDS", high=3600)
    start: str | None = option(
        None, "text", "Start page", "The first page of a saved site. Default: index.html.",
        metavar="PAGE")
    root_url: str | None = option(
        None, "text", "Root URL", "Where a saved site came from, so that absolute links resolve.",
        metavar="URL")

    def __post_init__(self) -> None:
        if not all(keyword.strip() for keyword in self.keyword):
            raise OptionError("keyword", "A keyword is empty: give a word or a phrase to look for.")
        # An entry may be a whole list. Options are stored and shown, so no password stays in them.
        lines = (line.strip() for entry in self.urls for line in entry.splitlines())
        urls = tuple(_LOGIN.sub(r"\1", line) for line in lines if line and line[0] != "#")
        if self.urls and not urls:
            raise OptionError("urls", "The list of addresses is empty: give one on each line.")
        object.__setattr__(self, "urls", urls)

    @property
    def chosen(self) -> list[str]:
        """The labels of the options that differ from their defaults."""
        declared = specs(CrawlOptions).items()
        return [spec.label for name, spec in declared if getattr(self, name) != spec.default]

    @property
    def notes_if_unused(self) -> list[str]:
        """What a job that crawls nothing has to say of these options."""
        note = f"Nothing was crawled, so these options had no effect: {', '.join(self.chosen)}."
        return [note] if self.chosen else []
