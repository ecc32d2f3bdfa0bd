"""Sitemaps and their indexes, as sitemaps.org has them: XML, a feed or text, gzipped or not."""

import gzip
import io
import re
import zlib
from typing import NamedTuple
from xml.parsers import expat

from mapreduce.readers.parsed import UnreadableError
from mapreduce.settings import MIB

GZIP = b"\x1f\x8b"
_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>)\s*+)*+"
    rb"<(?:\w+:)?(\w+)",
    re.S,
)
SITEMAPS, FEEDS = ("urlset", "sitemapindex"), ("rss", "feed", "RDF")
"""The root elements of each."""
# Where a page's address stands. Those of an image or a video lie deeper.
_ADDRESS_PATHS = (
    ["urlset", "url", "loc"],
    ["sitemapindex", "sitemap", "loc"],
    ["rss", "channel", "item", "link"],
    ["RDF", "item", "link"],
)
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w{1,8};)", re.S)


class Sitemap(NamedTuple):
    """The addresses in a sitemap, as they are written."""

    addresses: list[str]
    is_index: bool = False
    """Whether they are those of further sitemaps."""
    damage: str = ""
    """Why its end could not be read."""


def root_element(body: bytes) -> str:
    """The name of an XML document's first element, or nothing."""
    found = _ROOT.match(body[:4096])
    return found[1].decode() if found else ""


def begins_one(body: bytes, roots: tuple[str, ...] = SITEMAPS) -> bool:
    """Whether this is the start of a sitemap in XML."""
    return root_element(_unpacked(body[:8192], 4096)) in roots


def read(body: bytes, limit: int, is_named_one: bool) -> Sitemap | None:
    """The sitemap in a body, or None if it is none. Unpacks at most `limit` bytes.

    A feed or a plain list is a sitemap only if robots.txt, an index or its own name says so.
    """
    is_xml = begins_one(body, SITEMAPS + FEEDS if is_named_one else SITEMAPS)
    if not (is_xml or is_named_one):
        return None
    if len(body := _unpacked(body, limit + 1)) > limit:
        raise UnreadableError("too large once it is unpacked (LEXMILL_MAX_PAGE_SIZE)")
    if is_xml:
        return _from_xml(body)
    lines = body.decode("utf-8-sig", "replace").split()
    is_list = lines and all(line.startswith(("http://", "https://")) for line in lines)
    return Sitemap(lines) if is_list else None


def _unpacked(body: bytes, size: int) -> bytes:
    """Up to `size` bytes, from all the members of a gzip. One that is cut gives what it has."""
    if not body.startswith(GZIP):
        return body
    unpacked = bytearray()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            while len(unpacked) < size and (block := file.read1(min(size - len(unpacked), MIB))):
                unpacked += block
    except EOFError:
        pass
    except (zlib.error, gzip.BadGzipFile) as error:
        # Some servers print a line end or a comment after the last member.
        if not (unpacked and str(error).startswith("Not a gzipped file")):
            raise UnreadableError("its gzip data is damaged") from None
    return bytes(unpacked)


def _from_xml(body: bytes) -> Sitemap:
    addresses: list[str] = []
    path: list[str] = []
    text: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        path.append(name.rpartition(":")[2])
        text.clear()
        is_atom_link = path == ["feed", "entry", "link"] and "href" in attributes
        if is_atom_link and attributes.get("rel", "alternate") == "alternate":
            addresses.append(attributes["href"].strip())

    def end(name: str) -> None:
        if path in _ADDRESS_PATHS and (address := "".join(text).strip()):
            addresses.append(address)
        path.pop()

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = text.append
    # Sites that print their sitemaps from templates leave blank lines first, and & unescaped.
    mended = _BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", body[body.index(b"<") :])
    damage = ""
    try:
        parser.Parse(mended, True)
    except (expat.ExpatError, ValueError, LookupError):
        damage = f"the sitemap is cut short or damaged at line {parser.CurrentLineNumber:,}"
    return Sitemap(addresses, root_element(body) == "sitemapindex", damage)
