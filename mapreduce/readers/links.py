"""The links of an HTML page, as they are written. A crawl resolves and follows them."""

import re

from selectolax.lexbor import LexborHTMLParser

from mapreduce.readers.parsed import Links

_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


def links_of(tree: LexborHTMLParser) -> Links:
    """Anchors, image maps, frames and refreshes, each once, in the order of the source."""
    base, nofollow = None, False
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
        elif tag == "meta" and value("name").lower() in ("robots", "lexmill"):
            wishes = value("content").lower().replace(",", " ").split()
            nofollow |= "nofollow" in wishes or "none" in wishes
        elif tag == "meta" and value("http-equiv").lower() == "refresh":
            found |= dict.fromkeys(_REFRESH.findall(value("content"))[:1])
    return Links(list(found), base, nofollow)
