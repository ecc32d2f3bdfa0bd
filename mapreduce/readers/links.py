"""What a crawl needs of an HTML page. Addresses are as written: the crawl resolves them."""

import re
from itertools import islice

from selectolax.lexbor import LexborHTMLParser

from mapreduce.readers.parsed import Links

# One more than a crawl takes from a page, so that it can tell when there are too many.
_MOST_TARGETS = 100_001
_LONGEST_TITLE = 300
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


def links_of(tree: LexborHTMLParser) -> Links:
    """Anchors, image maps, frames and refreshes, each once, in the order of the source."""
    base = canonical = refresh = None
    robots: set[str] = set()
    found: dict[str, None] = {}
    # Each further selector costs another look at every element, so the tags are sorted out here.
    for node in tree.css("[href], [src], meta"):
        tag, value = node.tag, node.attrs.sget
        if tag in ("a", "area") and "href" in node.attrs:
            found[value("href").partition("#")[0]] = None
        elif tag in ("frame", "iframe") and value("src"):
            found[value("src").partition("#")[0]] = None
        elif tag == "base" and base is None:
            base = value("href")
        elif tag == "link" and "canonical" in value("rel").lower().split():
            canonical = canonical or value("href").strip() or None
        elif tag == "meta" and value("name").lower() in ("robots", "lexmill"):
            robots.update(value("content").lower().replace(",", " ").split())
        elif tag == "meta" and value("http-equiv").lower() == "refresh":
            for target in map(str.strip, _REFRESH.findall(value("content"))[:1]):
                refresh = refresh or target
                found[target] = None
    title = tree.css_first("title:not(svg *)")
    return Links(
        list(islice(found, _MOST_TARGETS)),
        base,
        nofollow=not robots.isdisjoint(("nofollow", "none")),
        title=" ".join(title.text().split())[:_LONGEST_TITLE] if title else "",
        canonical=canonical,
        refresh=refresh,
        noindex=not robots.isdisjoint(("noindex", "none")),
    )
