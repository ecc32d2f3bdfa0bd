"""Gathers visits into documents and the lists of a report."""

from collections.abc import Iterable, Iterator

from mapreduce.crawling.duplicates import Duplicates
from mapreduce.crawling.frontier import Frontier
from mapreduce.crawling.reading import Visit
from mapreduce.crawling.report import MISSES, Miss, Page
from mapreduce.crawling.urls import host_of
from mapreduce.documents import Document
from mapreduce.options import Options
from mapreduce.printable import plural

DUPLICATE = "It repeats another page, so it is not counted again."


class Findings:
    """The pages and misses so far, in the order that the frontier gave them out."""

    def __init__(self, named: list[str], frontier: Frontier, options: Options) -> None:
        self.visits: dict[str, Visit] = {}
        """The visit to each page that was read, by its URL."""
        self.links: dict[str, list[str]] = {}
        self.misses: dict[str, dict[str, Miss]] = {kind: {} for kind in MISSES}
        self.duplicates = Duplicates(self.visits, by_title=bool(options.reading.select))
        self.sitemaps: list[str] = []
        self.words = 0
        """Known only if the crawl has a word limit."""
        self.text_bytes = 0
        self._named = named
        self._frontier = frontier
        self._options = options
        self._loops: dict[str, str] = {}

    def add_page(self, visit: Visit, links: list[str]) -> str | None:
        """Take in a page, and give the earlier one that has the same text."""
        visit = self.visits[visit.url] = visit._replace(hrefs="")
        self.links[visit.url] = links
        self.text_bytes += sum(document.text.size for document in visit.documents if document.text)
        if not (original := self.duplicates.add(visit)):
            self.words += sum(document.words for document in visit.documents)
        return original

    def add_miss(self, kind: str, url: str, reason: str, parent: str | None) -> None:
        if link := self._frontier.redirected_from.get(url):
            reason += f" (redirected from {link})"
        self.misses[kind].setdefault(url, Miss(url, reason, parent))

    def add_loop(self, urls: Iterable[str], reason: str) -> None:
        """Redirects that lead nowhere. The error belongs to each link that leads into them."""
        self._loops.update(dict.fromkeys(urls, reason))

    def find_near_duplicates(self) -> None:
        """Take the near duplicates out of the count too."""
        self.duplicates.find_near(self._frontier.end_of)
        counted = (visit for url, visit in self.visits.items() if url not in self.duplicates)
        self.words = sum(document.words for visit in counted for document in visit.documents)

    def documents(self) -> list[Document]:
        """The pages' documents, and a failed one for each seed or listed address that gave none."""
        documents: list[Document] = []
        for url, visit in self.visits.items():
            repeated = url in self.duplicates
            documents += (
                [Document(url, "skipped", reason=DUPLICATE)] if repeated else visit.documents
            )
        failed = (Document(miss.url, "failed", reason=miss.reason) for miss in self.unread())
        return [*documents, *failed]

    def attachments(self) -> dict[str, str]:
        parts = ((url, part) for url, visit in self.visits.items() for part in visit.documents)
        return {part.name: url for url, part in parts if part.name != url}

    def pages(self) -> list[Page]:
        end_of, parents, read = self._frontier.end_of, self._frontier.parents, self.visits
        reaching = read.keys() | {url for url in self._frontier.redirects if end_of(url) in read}
        return [
            Page(
                url, parents[url], links, len(reaching.intersection(links)), 0, {}, read[url].title
            )
            for url, links in self.links.items()
        ]

    def skipped(self) -> list[str]:
        """The pages that were read and were linked to again after they were first seen."""
        end_of = self._frontier.end_of
        seen = set(map(end_of, self._named))
        again: dict[str, None] = {}
        for page, links in self.links.items():
            for url in map(end_of, () if self.visits[page].nofollow else links):
                if url in seen:
                    again[url] = None
                seen.add(url)
        return [url for url in again if url in self.visits]

    def listed_misses(self) -> dict[str, list[Miss]]:
        listed = {
            kind: [miss for url, miss in misses.items() if url not in self.visits]
            for kind, misses in self.misses.items()
        }
        listed["error"] += [
            Miss(url, reason, parent)
            for url, parent in (self._frontier.parents.items() if self._loops else ())
            if url not in self._frontier.redirected_from
            and (end := self._frontier.end_of(url)) not in self.visits
            and (reason := self._loops.get(end))
        ]
        return listed

    def unread(self) -> list[Miss]:
        """The seeds and listed addresses that gave nothing, though the user wanted them."""
        misses = self.listed_misses()
        del misses["excluded"]
        sitemaps = set(self.sitemaps)
        return [
            miss
            for listed in misses.values()
            for miss in listed
            if miss.parent is None and miss.url not in sitemaps
        ]

    def notes(self, seeds: dict[str, str]) -> Iterator[str]:
        """What was left out, where a user might expect it to be in."""
        for seed, final_url in seeds.items():
            if final_url != seed:
                yield f"The seed led to {final_url}, and the crawl went on from there."
        hosts = set(map(host_of, seeds.values()))
        left_out = sum(host_of(url) in hosts for url in self.misses["external"] if "//" in url)
        if left_out and left_out >= len(self.visits) / 4 and self._options.crawl.scope == "folder":
            yield (
                f"The folder scope left out {plural(left_out, 'address')} elsewhere on the host."
                " Choose the host scope to take in all of it."
            )
        if too_deep := self._frontier.too_deep:
            yield f"The depth limit left out {plural(too_deep, 'link')}."
        if closed := sum(visit.nofollow for visit in self.visits.values()):
            yield f"The links of {plural(closed, 'page')} were not followed, as asked (nofollow)."

    def why_no_words(self) -> str:
        """The likeliest cause, should the count find no words."""
        documents = [document for visit in self.visits.values() for document in visit.documents]
        if not any(document.text for document in documents) and (
            documents or self.misses["excluded"]
        ):
            return "the patterns to include and exclude leave no page to count"
        if documents and (selector := self._options.reading.select):
            return f"the selector {selector} matches no text on the pages"
        if any(visit.scripted for visit in self.visits.values()):
            return "the site needs JavaScript to show its text, and the crawler runs none"
        if any(document.format == "graph" for document in documents):
            return "a JSON graph holds only links"
        if documents:
            return "the pages that were read are empty"
        for kind, misses in self.listed_misses().items():
            for miss in misses:
                verb = "failed" if kind == "error" else "was not read"
                return (
                    f"{'the page' if miss.parent else 'the seed'} {miss.url} {verb}: {miss.reason}"
                )
        if self.sitemaps and not self._frontier:
            return "the sitemap lists no pages"
        return "the crawl stopped before its first page was read"
