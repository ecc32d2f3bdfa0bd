"""Turns a fetched body into spooled text and links."""

from dataclasses import dataclass
from urllib.parse import unquote

from mapreduce.context import Context
from mapreduce.documents import Document
from mapreduce.errors import LimitError
from mapreduce.readers import processes, worker
from mapreduce.readers.parsed import Request, UnreadableError
from mapreduce.settings import KIB, format_size
from mapreduce.sources.crawl.site import Response
from mapreduce.sources.crawl.urls import canonical, is_web, resolve_all
from mapreduce.sources.crawl.visit import Visit
from mapreduce.sources.files import charset_of, read_bytes

MAX_LINKS_PER_PAGE = 100_000
SMALL_PAGE = 32 * KIB
"""Larger pages go to parser processes, where they hold up neither the GIL nor a stop."""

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

    context: Context

    def read(self, url: str, response: Response) -> Visit:
        """What a successful response holds."""
        if response.links is not None:
            document = Document(url, text=self.context.spool.add(b""), format="graph")
            return Visit(url, "page", document=document, links=response.links)
        media_type = _media_type(url, response.content_type)
        if response.body is None:
            return Visit(url, "not_downloaded", f"{media_type} is not a type that is counted")
        if len(response.body) > self.context.settings.max_page_size:
            size = format_size(self.context.settings.max_page_size)
            return Visit(url, "error", f"too large: over {size} (LEXMILL_MAX_PAGE_SIZE)")
        if media_type in _PAGE_TYPES:
            return self._page(url, response.body, response.content_type)
        try:
            return self._document(url, response.body, response.content_type or media_type)
        except LimitError as error:
            return Visit(url, "error", str(error))

    def _page(self, url: str, body: bytes, content_type: str) -> Visit:
        depth = self.context.settings.max_html_depth
        task = Request(
            "html", body, self.context.options.reading, url, charset_of(content_type), depth, True
        )
        if len(body) < SMALL_PAGE:
            parsed = worker.answer(task)
        else:
            parsed = processes.parse(
                task, self.context.settings, self.context.progress.cancelled.is_set
            )
        if isinstance(parsed, UnreadableError):
            self.context.progress.check()  # A parser that was stopped is no fault of the page.
            return Visit(url, "error", parsed.reason)
        assert parsed.links
        targets, base, nofollow = parsed.links
        if len(targets) > MAX_LINKS_PER_PAGE:
            return Visit(url, "error", f"it has more than {MAX_LINKS_PER_PAGE:,} different links")
        base = base and canonical(base, url)
        links = resolve_all(targets, base if base and is_web(base) else url)
        document = parsed.document(url, self.context.spool.add(parsed.text))
        scripted = not parsed.text.strip() and b"<script" in body.lower()
        return Visit(url, "page", "", document, links, nofollow, scripted)

    def _document(self, url: str, body: bytes, content_type: str) -> Visit:
        parts = read_bytes(url, body, content_type, self.context)
        counted = [part for part in parts if part.status == "counted"]
        reasons = " ".join(part.reason for part in parts if part.reason)
        if len(counted) == 1:
            document = counted[0]._replace(name=url, reason=reasons or None)
            return Visit(url, "page", document=document)
        self.context.progress.check()
        return Visit(url, "error", "it is an archive, not one document" if counted else reasons)
