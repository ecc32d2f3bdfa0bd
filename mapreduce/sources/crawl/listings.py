"""A report as lines of text: the downloads, the keyword lines and the tree."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from mapreduce.sources.crawl.report import CrawlReport, Page


def crawl_txt(report: CrawlReport) -> Iterator[str]:
    """Each page, with its links below it."""
    for page in report.pages:
        yield f"<{page.url}>\n" + "".join(f"\t<{link}>\n" for link in page.links)


def results_txt(report: CrawlReport) -> Iterator[str]:
    """Each page, with the number of its links that lead to pages that were read."""
    for page in report.pages:
        yield f"<{page.url}>\n"
        yield f"\t<No of links to Visited pages: {page.links_to_visited}>\n"


FILES: dict[str, Callable[[CrawlReport], Iterator[str]]] = {
    "crawl.txt": crawl_txt,
    "results.txt": results_txt,
}


def pages_with(report: CrawlReport, keyword: str) -> list[tuple[int, str]]:
    """The count and URL of each page that has a keyword."""
    return [(page.keywords[keyword], page.url) for page in report.pages if page.keywords[keyword]]


def tree(report: CrawlReport) -> Iterator[tuple[int, Page]]:
    """Each page with its level, followed by the pages that it first led to."""
    children = defaultdict(list)
    for page in report.pages:
        children[page.parent].append(page)
    stack = [(0, page) for page in children[None]]
    while stack:
        level, page = stack.pop()
        yield level, page
        stack += [(level + 1, child) for child in reversed(children[page.url])]
