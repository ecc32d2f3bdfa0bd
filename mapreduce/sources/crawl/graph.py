"""A site that is only a list of pages and their links, in a JSON file."""

import json
import threading

from mapreduce.errors import InputError
from mapreduce.sources.crawl.site import Response, Site, Wish
from mapreduce.sources.crawl.urls import INVALID, Scope, canonical, is_web, root_of

SHAPE = '{"pages": [{"address": "http://...", "links": ["http://..."]}]}'


class GraphSite(Site):
    """Crawled from its first page. Its scope is every host that it has a page on."""

    def __init__(self, name: str, data: bytes) -> None:
        try:
            pages = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{name} is neither a zip of a saved site nor JSON ({error})."
                f" A graph looks like {SHAPE}."
            ) from None
        pages = pages.get("pages") if isinstance(pages, dict) else None
        if not pages or not isinstance(pages, list):
            raise InputError(f"{name} lists no pages. A graph looks like {SHAPE}.")
        self._links: dict[str, list[str]] = {}
        for number, page in enumerate(pages, 1):
            match {"links": []} | page if isinstance(page, dict) else None:
                case {"address": str(address), "links": list(links)} if all(
                    isinstance(link, str) for link in links
                ):
                    url = _spelled(address, None)
                    base = url if is_web(url) else None
                    self._links.setdefault(url, []).extend(_spelled(link, base) for link in links)
                case _:
                    raise InputError(
                        f"Page {number} of {name} needs an address and a list of links: {SHAPE}."
                    )
        self.seed = next(iter(self._links))

    def fetch(self, url: str, wish: Wish, stopped: threading.Event) -> Response:
        if url not in self._links:
            return Response(404, problem="not among the graph's pages")
        return Response(200, links=self._links[url])

    def scope(self, seed: str, kind: str) -> Scope:
        return Scope(tuple({root_of(url) if is_web(url) else "" for url in self._links}))

    def robots_folders(self, url: str, seed_folder: str) -> list[str]:
        return []


def _spelled(address: str, base: str | None) -> str:
    """The canonical URL; or, in a graph whose pages have plain names such as p1, the name."""
    url = canonical(address, base)
    return url.removeprefix(INVALID).strip() if base is None else url
