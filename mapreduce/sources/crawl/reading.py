"""Turns a fetched body into spooled text and links."""

import re
from dataclasses import dataclass
from email.message import Message
from functools import lru_cache
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from mapreduce.documents import Document
from mapreduce.errors import LimitError
from mapreduce.options import ReadOptions
from mapreduce.progress import Progress
from mapreduce.readers import html
from mapreduce.readers.parsed import UnreadableError
from mapreduce.settings import Settings, format_size
from mapreduce.sources.crawl.robots import AGENT
from mapreduce.sources.crawl.site import Response
from mapreduce.sources.crawl.urls import canonical, is_web, resolve_all
from mapreduce.sources.crawl.visit import Visit
from mapreduce.sources.files import read_bytes
from mapreduce.spool import Spool

MAX_LINKS_PER_PAGE = 100_000

_PAGE_TYPES = ("text/html", "application/xhtml+xml")
_PAGE_ENDINGS = ("", "html", "htm", "xhtml", "shtml", "php", "asp", "aspx", "jsp", "cfm")
_DOCUMENT_TYPES = {
    "txt": "text/plain",
    "md": "text/markdown",
    "rst": "text/x-rst",
    "csv": "text/csv",
    "pdf": "application/pdf",
    "rtf": "application/rtf",
    "epub": "application/epub+zip",
    "odt": "application/vnd.oasis.opendocument.text",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


def is_readable(url: str, content_type: str) -> bool:
    """Whether a body is worth downloading."""
    media_type = _media_type(url, content_type)
    return media_type in _PAGE_TYPES or media_type in _DOCUMENT_TYPES.values()


def _media_type(url: str, content_type: str) -> str:
    """The declared type; or, where that says nothing, what the URL's ending means."""
    declared = content_type.partition(";")[0].strip().lower()
    if declared not in ("", "application/octet-stream"):
        return declared
    _, dot, ending = unquote(url).partition("?")[0].rpartition("/")[2].lower().rpartition(".")
    if not declared and (not dot or ending in _PAGE_ENDINGS):
        return "text/html"
    return _DOCUMENT_TYPES.get(ending, declared or f".{ending}")


@dataclass(frozen=True)
class PageReader:
    """Reads bodies from any thread."""

    options: ReadOptions
    settings: Settings
    spool: Spool
    progress: Progress

    def read(self, url: str, response: Response) -> Visit:
        """What a successful response holds."""
        if response.links is not None:
            document = Document(url, text=self.spool.add(b""), format="graph")
            return Visit(url, "page", document=document, links=response.links)
        media_type = _media_type(url, response.content_type)
        if response.body is None:
            return Visit(url, "not_downloaded", f"{media_type} is not a type that is counted")
        if len(response.body) > self.settings.max_page_size:
            size = format_size(self.settings.max_page_size)
            return Visit(url, "error", f"too large: over {size} (LEXMILL_MAX_PAGE_SIZE)")
        try:
            if media_type in _PAGE_TYPES:
                return self._page(url, response.body, _charset(response.content_type))
            return self._document(url, response.body, response.content_type or media_type)
        except (LimitError, UnreadableError) as error:
            return Visit(url, "error", str(error))

    def _page(self, url: str, body: bytes, charset: str | None) -> Visit:
        page = html.parse(body, self.options, self.settings.max_html_depth, charset)
        links, nofollow = _links(page.tree, url)
        parsed = html.text_of(page, self.options)
        document = parsed.document(url, self.spool.add(parsed.text))
        scripted = not parsed.text.strip() and b"<script" in page.markup.lower()
        return Visit(url, "page", "", document, links, nofollow, scripted)

    def _document(self, url: str, body: bytes, content_type: str) -> Visit:
        match read_bytes(
            url, body, content_type, self.options, self.settings, self.spool, self.progress
        ):
            case [Document(status="counted") as document]:
                return Visit(url, "page", document=document._replace(name=url))
            case [Document(reason=str(reason))]:
                return Visit(url, "error", reason)
        return Visit(url, "error", "it is an archive, not the document that its type promised")


@lru_cache(maxsize=64)
def _charset(content_type: str) -> str | None:
    header = Message()
    header["Content-Type"] = content_type
    return header.get_content_charset()


def _links(tree: LexborHTMLParser, url: str) -> tuple[list[str], bool]:
    """A page's links in the order of its source, and whether it asks that none be followed."""
    base, nofollow = None, False
    found: dict[str, None] = {}
    for node in tree.css("a[href], area[href], frame[src], iframe[src], base[href], meta[content]"):
        tag, attributes = node.tag, node.attrs
        if tag == "base":
            base = base or canonical(attributes.sget("href"), url)
        elif tag != "meta":
            link = attributes.sget("href" if tag in ("a", "area") else "src")
            found[link.partition("#")[0]] = None
        elif attributes.sget("name").lower() in ("robots", AGENT):
            wishes = attributes.sget("content").lower().replace(",", " ").split()
            nofollow |= "nofollow" in wishes or "none" in wishes
        elif attributes.sget("http-equiv").lower() == "refresh" and (
            target := _REFRESH.match(attributes.sget("content"))
        ):
            found[target[1]] = None
    if len(found) > MAX_LINKS_PER_PAGE:
        raise LimitError(f"it has more than {MAX_LINKS_PER_PAGE:,} different links")
    return resolve_all(list(found), base if base and is_web(base) else url), nofollow
