"""Gathers visits into a report."""

from collections.abc import Iterator

from mapreduce.documents import Document
from mapreduce.sources.crawl.frontier import Frontier
from mapreduce.sources.crawl.report import MISSES, Miss, Page
from mapreduce.sources.crawl.urls import Scope
from mapreduce.sources.crawl.visit import Visit


class Findings:
    """The pages and misses so far, in the order that the frontier gave them out."""

    def __init__(self, seed: str, frontier: Frontier) -> None:
        self.visits: list[Visit] = []
        """Those of the pages that were read."""
        self.misses: dict[str, dict[str, Miss]] = {kind: {} for kind in MISSES}
        self.words = 0
        """Known only if the crawl has a word limit."""
        self.text_bytes = 0
        self._seed = seed
        self._frontier = frontier
        self._loops: dict[str, str] = {}

    def add_page(self, visit: Visit) -> None:
        assert visit.document and visit.document.text  # noqa: PT018
        self.visits.append(visit)
        self.words += visit.document.words
        self.text_bytes += visit.document.text.size

    def add_miss(self, kind: str, url: str, reason: str, parent: str | None) -> None:
        if link := self._frontier.redirected_from.get(url):
            reason += f" (redirected from {link})"
        self.misses[kind].setdefault(url, Miss(url, reason, parent))

    def add_loop(self, last_url: str, reason: str) -> None:
        """Redirects that lead nowhere. The error belongs to each link that leads into them."""
        self._loops[last_url] = reason

    def documents(self) -> list[Document]:
        return [visit.document for visit in self.visits if visit.document]

    def pages(self) -> list[Page]:
        read = {visit.url for visit in self.visits}
        end_of, parents = self._frontier.end_of, self._frontier.parents
        return [
            Page(url, parents[url], links, sum(end_of(link) in read for link in links), 0, {})
            for url, links in ((visit.url, visit.links) for visit in self.visits)
        ]

    def skipped(self) -> list[str]:
        """The pages that were read and were linked to again after they were first seen."""
        end_of = self._frontier.end_of
        seen = {end_of(self._seed)}
        again: dict[str, None] = {}
        for visit in self.visits:
            for url in map(end_of, () if visit.nofollow else visit.links):
                if url in seen:
                    again[url] = None
                seen.add(url)
        read = {visit.url for visit in self.visits}
        return [url for url in again if url in read]

    def listed_misses(self) -> dict[str, list[Miss]]:
        listed = {kind: list(misses.values()) for kind, misses in self.misses.items()}
        listed["error"] += [
            Miss(url, reason, parent)
            for url, parent in self._frontier.parents.items()
            if url not in self._frontier.redirected_from
            and (reason := self._loops.get(self._frontier.end_of(url)))
        ]
        return listed

    def notes(self, final_url: str, host: Scope) -> Iterator[str]:
        """What was left out, where a user might expect it to be in."""
        if final_url != self._seed:
            yield f"The seed led to {final_url}, and the crawl went on from there."
        left_out = sum(url in host for url in self.misses["external"])
        if left_out and left_out >= len(self.visits) / 4:
            yield (
                f"The folder scope left out {left_out:,} linked address(es) elsewhere on the host."
                " To take them in, choose the host scope (--scope host)."
            )
        if too_deep := self._frontier.too_deep:
            yield f"{too_deep:,} link(s) lie beyond the depth limit."
        if closed := sum(visit.nofollow for visit in self.visits):
            yield f"{closed:,} page(s) asked that their links not be followed (meta nofollow)."

    def why_no_words(self) -> str:
        """The likeliest cause, should the count find no words."""
        if any(visit.scripted for visit in self.visits):
            return "the site needs JavaScript to show its text, and the crawler runs none"
        if any(document.format == "graph" for document in self.documents()):
            return "a JSON graph holds only links"
        if self.visits:
            return "the pages that were read are empty"
        for kind, misses in self.listed_misses().items():
            for miss in misses:
                verb = "failed" if kind == "error" else "was not read"
                return f"the seed {miss.url} {verb}: {miss.reason}"
        return "the crawl stopped before its first page was read"
