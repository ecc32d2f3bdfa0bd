"""Sitemaps and their indexes, as sitemaps.org has them: XML or plain text, gzipped or not."""

import re
import zlib
from typing import NamedTuple
from xml.parsers import expat

from mapreduce.readers.parsed import UnreadableError

GZIP = b"\x1f\x8b"
_ROOT = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:(?:<\?.*?\?>|<!--.*?-->)\s*+)*+<(?:\w+:)?(\w+)", re.S)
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


def begins_one(body: bytes) -> bool:
    """Whether this is the start of a sitemap in XML."""
    return root_element(_unpacked(body[:8192], 4096)) in ("urlset", "sitemapindex")


def read(body: bytes, limit: int, may_be_text: bool) -> Sitemap | None:
    """The sitemap in a body, or None if it is none. Unpacks at most `limit` bytes."""
    if not (is_xml := begins_one(body)) and not may_be_text:
        return None
    if len(body := _unpacked(body, limit + 1)) > limit:
        raise UnreadableError("too large once it is unpacked (LEXMILL_MAX_PAGE_SIZE)")
    if is_xml:
        return _from_xml(body)
    lines = body.decode("utf-8-sig", "replace").split()
    is_list = lines and all(line.startswith(("http://", "https://")) for line in lines)
    return Sitemap(lines) if is_list else None


def _unpacked(body: bytes, size: int) -> bytes:
    try:
        return zlib.decompressobj(31).decompress(body, size) if body.startswith(GZIP) else body
    except zlib.error:
        raise UnreadableError("its gzip data is damaged") from None


def _from_xml(body: bytes) -> Sitemap:
    addresses: list[str] = []
    path: list[str] = []
    text: list[str] = []

    def start(name: str, attributes: object) -> None:
        path.append(name)
        text.clear()

    def end(name: str) -> None:
        # The loc of an image or a video lies deeper.
        if len(path) == 3 and name.rpartition(":")[2] == "loc" and "".join(text).strip():
            addresses.append("".join(text).strip())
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
