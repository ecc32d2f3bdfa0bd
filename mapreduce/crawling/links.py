"""Decides which links, redirects and sitemaps a crawl follows, and logs the others."""

import re
from collections import deque

from mapreduce.crawling.duplicates import SessionIds
from mapreduce.crawling.findings import Findings
from mapreduce.crawling.frontier import Frontier
from mapreduce.crawling.reading import NOT_WANTED, Visit
from mapreduce.crawling.robots import Robots
from mapreduce.crawling.scope import LinkResolver, Scope
from mapreduce.crawling.site import Site
from mapreduce.crawling.urls import INVALID, host_of, is_web
from mapreduce.options import Options

Objection = tuple[str, str]
"""A kind of miss, and the reason."""
_SPHINX_SOURCE = re.compile(r"/_sources/[^?]+\.(?:txt|rst|md|ipynb)$")


class LinkFollower:
    """Puts what was visited into the findings, and what it leads to into the frontier."""

    def __init__(self, site: Site, robots: Robots, options: Options) -> None:
        self._site = site
        self._robots = robots
        self._options = options
        addresses = [*site.seeds, *site.listed]
        self.named = {site.page_of(address): address for address in reversed(addresses)}
        """The pages that the user named, each with the address that they gave."""
        self.frontier = Frontier(options.crawl)
        self.findings = Findings(list(self.named), self.frontier, options)
        self.scope = Scope(site, options.crawl.scope)
        self.resolver = LinkResolver(self.scope)
        self.sitemaps: dict[str, tuple[str, bool]] = {}
        """For each sitemap: what named it, and whether the scope holds for its pages."""
        self.unread_sitemaps: deque[str] = deque()
        self._open_sitemap: str | None = None
        self._session_ids = SessionIds()
        self._verdicts: dict[str, bool] = {}
        urls = dict.fromkeys(map(site.page_of, addresses))
        self.frontier.start_at([u for u in urls if u in self.scope.seeds or self._admit_entry(u)])

    def role_of(self, url: str) -> str:
        return "seed" if url in self.named else "sitemap" if url in self.sitemaps else "link"

    def allows_redirect(self, first: str, url: str, target: str) -> bool:
        """Whether to follow the redirect from `url`, in a chain that began at `first`."""
        self._move_scope(first, target)
        if self.role_of(first) != "link":
            return True
        # A sitemap's page may lie outside any seed's scope. It then keeps to its host.
        if target not in self.scope and (first in self.scope or host_of(first) != host_of(target)):
            objection = "external", f"out of scope (redirected from {url})"
        elif self._options.reading.excludes(target):
            objection = "excluded", f"{NOT_WANTED} (redirected from {url})"
        else:
            return True
        return self._passes(target, objection, self.frontier.parents[url])

    def enter(self, first: str, visit: Visit | None) -> None:
        """Take in the end of the chain that began at `first`. It is None if it merged or broke."""
        if len(self.named) == 1 and first in self.named:
            self.frontier.gates.clear()  # Where the only seed leads is the site, so it stands.
        if not visit:
            self._move_scope(first, self.frontier.end_of(first))
        if self._options.crawl.sitemap and (seed := self.scope.seeds.get(first)):
            for folder in self._site.robots_folders(seed, self.scope.folders):
                for sitemap in self._robots.sitemaps([folder]):
                    self._add_sitemap(sitemap, f"{folder}robots.txt", in_scope=True)
        if visit and visit.kind == "page":
            self._enter_page(visit)
        elif visit and visit.kind in ("sitemap", "index"):
            self._enter_sitemap(first, visit)
        elif visit:
            self._passes(visit.url, (visit.kind, visit.detail), self.frontier.parents[visit.url])
        if self._open_sitemap in (None, first):
            self._queue_next_sitemap()

    def _move_scope(self, first: str, url: str) -> None:
        """A seed's scope lies around the place that its redirects lead to."""
        if first in self.scope.seeds:
            self.scope.move(first, url)
            self._verdicts.clear()

    def _enter_page(self, visit: Visit) -> None:
        url, links = visit.url, self.resolver.links_of(visit)
        visit = visit._replace(canonical=visit.canonical and self.scope.spell(visit.canonical))
        original = self.findings.add_page(visit, links)
        if visit.nofollow or url not in self.scope:
            return
        for link in links:
            if link not in self._verdicts:
                objection = self._objection(link, None) or self._as_source_copy(link, url)
                self._verdicts[link] = self._passes(link, objection, url)
        links = [link for link in links if self._verdicts[link]]
        new = (link for link in links if link not in self.frontier.parents)
        if not (original and self._session_ids.explain(url, original, new)):
            self.frontier.add(url, links)

    def _enter_sitemap(self, first: str, visit: Visit) -> None:
        url, entries = visit.url, self.resolver.links_of(visit)
        self.findings.sitemaps.append(url)
        if visit.detail:
            self._passes(url, ("error", visit.detail), self.frontier.parents[url])
        in_scope = first in self.sitemaps and self.sitemaps[first][1]
        if visit.kind == "index":
            for entry in entries:
                if self._passes(entry, _unless_on(host_of(url), entry), url):
                    self._add_sitemap(entry, url, in_scope)
        else:
            host = None if in_scope else host_of(url)
            pages = [entry for entry in entries if self._admit_entry(entry, url, host)]
            self.frontier.start_at(pages, url)

    def _add_sitemap(self, url: str, parent: str, in_scope: bool) -> None:
        if url not in self.sitemaps and self._passes(url, _unless_on(host_of(url), url), parent):
            self.sitemaps[url] = parent, in_scope
            self.unread_sitemaps.append(url)
            self._verdicts[url] = False

    def _queue_next_sitemap(self) -> None:
        """One at a time, behind the pages of the last, so that a limit leaves the rest unread."""
        self._open_sitemap = None
        while self.unread_sitemaps and not self._open_sitemap:
            if (url := self.unread_sitemaps.popleft()) not in self.frontier.parents:
                self._open_sitemap = url
                self.frontier.start_at([url], self.sitemaps[url][0])

    def _admit_entry(self, url: str, sitemap: str | None = None, host: str | None = None) -> bool:
        """Whether to read an entry of a sitemap or of the user's list."""
        objection = self._objection(url, host if sitemap else host_of(url))
        if not objection and url not in self.scope and not self._options.reading.wants(url):
            objection = "excluded", NOT_WANTED  # Its links would not be followed either.
        return self._passes(url, objection, sitemap)

    def _objection(self, url: str, host: str | None) -> Objection | None:
        """Why not to fetch a URL, which has to be on this host or else in scope."""
        in_scope = host is None and url in self.scope and not url.startswith(INVALID)
        if not in_scope and (objection := _unless_on(host, url)):
            return objection
        if self._options.reading.excludes(url):
            return "excluded", NOT_WANTED
        folders = self._robots.known(self._site.robots_folders(url, self.scope.folders))
        if (bar := self._robots.bar(url, folders)) and not bar.unreachable:
            return "disallowed", bar.reason
        return None

    def _as_source_copy(self, link: str, page: str) -> Objection | None:
        """Sphinx publishes each page's source too. It counts only in the place of its page."""
        is_copy = _SPHINX_SOURCE.search(link) and "/_sources/" not in page
        if is_copy and self._options.reading.wants(page):
            return "not_downloaded", "the source of a page only repeats that page"
        return None

    def _passes(self, url: str, objection: Objection | None, parent: str | None) -> bool:
        if objection:
            self.findings.add_miss(objection[0], url, objection[1], parent)
        return not objection


def _unless_on(host: str | None, url: str) -> Objection | None:
    if url.startswith(INVALID):
        return "error", "not a legal URL, or too long"
    if not is_web(url):
        return "external", "not http or https"
    return None if host_of(url) == host else ("external", "out of scope")
