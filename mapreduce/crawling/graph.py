"""A site that is only a list of pages and their links, in a JSON file."""

import json
import threading

from mapreduce.crawling.site import Accept, Response, Site
from mapreduce.crawling.urls import INVALID, canonical, is_web, root_of
from mapreduce.errors import InputError

SHAPE = '{"pages": [{"address": "http://...", "links": ["http://..."]}]}'


class GraphSite(Site):
    """Crawled from its first page. Its scope is every host that it has a page on."""

    def __init__(self, name: str, data: bytes) -> None:
        try:
            pages = json.loads(data)
        except (ValueError, RecursionError) as error:
            line = (
                f" (see line {error.lineno:,})" if isinstance(error, json.JSONDecodeError) else ""
            )
            raise InputError(
                f"{name} is neither a zip of a saved site nor JSON{line}."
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
        self.seeds = [next(iter(self._links))]

    def fetch(self, url: str, accept: Accept, stopped: threading.Event) -> Response:
        if url not in self._links:
            return Response(404, problem="not among the graph's pages")
        return Response(200, links=self._links[url])

    def prefixes(self, seed: str, scope: str) -> list[str]:
        return list({root_of(url) if is_web(url) else "" for url in self._links})


def _spelled(address: str, base: str | None) -> str:
    """The canonical URL; or, in a graph whose pages have plain names such as p1, the name."""
    url = canonical(address, base)
    return url.removeprefix(INVALID).strip() if base is None else url
