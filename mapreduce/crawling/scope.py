"""Which URLs belong to a crawl, and the one string that stands for each."""

from collections import defaultdict

from mapreduce.crawling.reading import Visit
from mapreduce.crawling.site import Site
from mapreduce.crawling.urls import (
    canonical,
    folder_of,
    is_web,
    means_the_same_in_its_folder,
    other_scheme,
)
from mapreduce.settings import MIB

MAX_LINK_BYTES = 256 * MIB
"""For all of a crawl's links together: about 600,000 ordinary ones."""
BYTES_PER_URL = 300
"""What a distinct URL takes beside its characters, in the frontier and the report."""
BYTES_PER_MENTION = 16
_REMEMBERED = 50_000


class Scope:
    """The URLs that links are followed to: the folders or hosts that the seeds have led to.

    Sites link to themselves under both http and https, so a prefix has a twin under the other.
    """

    def __init__(self, site: Site, kind: str) -> None:
        self.seeds = {seed: seed for seed in map(site.page_of, site.seeds)}
        """For each seed that is no sitemap, where its redirects have led."""
        self._site = site
        self._kind = kind
        self._update()

    def move(self, seed: str, url: str) -> None:
        self.seeds[seed] = url
        self._update()

    def drop(self, seed: str) -> None:
        del self.seeds[seed]
        self._update()

    def __contains__(self, url: str) -> bool:
        return url.startswith(self._prefixes) or url.startswith(self._twins)

    def spell(self, url: str) -> str:
        """The page that a canonical URL gives, under the scope's own scheme if it is in scope."""
        return self._site.page_of(other_scheme(url) if url.startswith(self._twins) else url)

    def _update(self) -> None:
        urls = self.seeds.values()
        self.folders = list(dict.fromkeys(map(folder_of, urls)))
        self._prefixes = tuple({p for url in urls for p in self._site.prefixes(url, self._kind)})
        twins = (other_scheme(prefix) for prefix in self._prefixes if is_web(prefix))
        self._twins = tuple(twin for twin in twins if not twin.startswith(self._prefixes))


class LinkResolver:
    """Turns links as written into URLs, and keeps account of the memory that those take."""

    def __init__(self, scope: Scope) -> None:
        self.size = 0
        self._scope = scope
        # Thousands of pages have the same links, so they share one string for each.
        self._urls: dict[str, str] = {}
        # On a site with a menu of 150 links, resolving each once saves a third of the CPU time.
        self._by_folder: dict[str, dict[str, str]] = defaultdict(dict)
        self._remembered = 0

    @property
    def is_full(self) -> bool:
        return self.size > MAX_LINK_BYTES

    def links_of(self, visit: Visit) -> list[str]:
        """A page's or a sitemap's distinct links, up to the limit on their memory."""
        if self._remembered > _REMEMBERED:
            self._by_folder.clear()
            self._remembered = 0
        known = self._by_folder[folder_of(visit.base or "")]
        links: dict[str, None] = {}
        for href in visit.hrefs.split("\0")[:-1]:
            if (url := known.get(href)) is None:
                if self.is_full:
                    break
                url = self._shared(canonical(href, visit.base) if visit.base else href)
                if means_the_same_in_its_folder(href):
                    known[href] = url
                    self._remembered += 1
            links[url] = None
        self.size += BYTES_PER_MENTION * len(links)
        return list(links)

    def _shared(self, url: str) -> str:
        url = self._scope.spell(url)
        if url not in self._urls:
            self.size += BYTES_PER_URL + 2 * len(url)  # The report is written out as a copy.
        return self._urls.setdefault(url, url)
