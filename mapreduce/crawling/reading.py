"""Turns a fetched body into spooled text and links."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple
from urllib.parse import unquote

from mapreduce.context import Context
from mapreduce.crawling import sitemaps
from mapreduce.crawling.site import Response
from mapreduce.crawling.urls import canonical, is_web
from mapreduce.documents import Document, File
from mapreduce.errors import LimitError
from mapreduce.formats import BY_ENDING, BY_MEDIA_TYPE, FORMATS
from mapreduce.readers import processes, worker
from mapreduce.readers.identify import identify
from mapreduce.readers.parsed import Parsed, Request, UnreadableError
from mapreduce.settings import KIB, format_size
from mapreduce.sources import folders
from mapreduce.sources.files import charset_of, read_bytes
from mapreduce.sources.inputs import read_inputs
from mapreduce.sources.sheets import metadata_of

MAX_LINKS_PER_PAGE = 100_000
LITTLE_HTML = 32 * KIB
"""More than this at once goes to a parser process, where it holds up neither the GIL nor a stop."""
NOT_WANTED = "left out by the patterns to include and exclude"

_SCRIPT_ENDINGS = ("", "php", "asp", "aspx", "jsp", "cfm")
_SAYS_NOTHING = (
    "",
    "octet-stream",
    "binary",
    "unknown",
    "download",
    "x-download",
    "force-download",
)
_LISTS_OF_PAGES = sitemaps.SITEMAPS + sitemaps.FEEDS


class Visit(NamedTuple):
    """What became of a URL: a page, a redirect, a sitemap, or one of the report's kinds of miss."""

    url: str
    kind: Literal[
        "page", "redirect", "sitemap", "index", "error", "disallowed", "excluded", "not_downloaded"
    ]
    detail: str = ""
    """A redirect's target, the reason for a miss, or what is wrong with a sitemap."""
    documents: Sequence[Document] = ()
    """A page is one document, or several if it is an archive or a mail with attachments."""
    hrefs: str = ""
    """Its links as written, each ended by a NUL. A list would take far more memory."""
    base: str | None = None
    """What they are relative to. None if they need no resolving."""
    title: str = ""
    canonical: str | None = None
    checksum: int | None = None
    """A checksum of its text without the spaces. None if it has no text."""
    nofollow: bool = False
    scripted: bool = False
    """Whether it has a script and no text."""
    sets_cookie: bool = False
    reloads: bool = False
    """Whether it refreshes to itself."""
    noindex: bool = False
    """Whether it asks search engines to leave it out, as a copy of other pages does."""


class PageReader:
    """Reads bodies from any thread."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._reading = context.options.reading
        self._metadata = metadata_of(context)
        # Once a URL is included, so are the attachments in it.
        whole = replace(context.options, reading=replace(self._reading, include=()))
        self._for_files = context.with_options(whole)

    def takes(self, url: str, response: Response) -> bool:
        """Whether a link's body is worth downloading, for its text or for its links."""
        format = _format(url, response)
        return format == "html" or (format is not None and self._reading.wants(url))

    def takes_named(self, url: str, response: Response) -> bool:
        """The same for a seed or a sitemap, which may be packed or of any type that files are."""
        return not _media_type(url, response).startswith(("image/", "audio/", "video/", "font/"))

    def is_plain_page(self, url: str, response: Response) -> bool:
        """Whether a link's response can go straight to `read_pages`."""
        body = response.body or b""
        return (
            0 < len(body) <= self._context.settings.max_page_size
            and _format(url, response) == "html"
            and sitemaps.root_element(body) not in _LISTS_OF_PAGES
        )

    def read_pages(self, pages: Sequence[tuple[str, Response]]) -> list[Visit]:
        """Read several HTML pages together."""
        settings, progress = self._context.settings, self._context.progress
        depth = settings.max_html_depth
        html = Request("html", b"", self._reading, max_html_depth=depth, with_links=True)
        requests = [
            html._replace(name=url, content=page.body or b"", charset=charset_of(page.content_type))
            for url, page in pages
        ]
        if sum(len(request.content) for request in requests) < LITTLE_HTML:
            answers = list(map(worker.answer, requests))
        else:
            answers = processes.parse_many(requests, settings, progress.cancelled.is_set)
        return [
            self._or_error(self._page, url, response, parsed)
            for (url, response), parsed in zip(pages, answers, strict=True)
        ]

    def read(self, url: str, response: Response, role: str) -> Visit:
        """What a successful response holds. `role` is "seed", "sitemap" or "link"."""
        return self._or_error(self._read, url, response, role)

    def _or_error(self, read: Callable[..., Visit], url: str, *arguments: object) -> Visit:
        try:
            return read(url, *arguments)
        except (UnreadableError, LimitError) as error:
            self._context.progress.check()  # A parser that was stopped is no fault of the page.
            return Visit(url, "error", str(error))

    def _read(self, url: str, response: Response, role: str) -> Visit:
        body, limit = response.body, self._context.settings.max_page_size
        if response.links is not None:
            document = Document(url, text=self._context.spool.add(b""), format="graph")
            return Visit(url, "page", documents=[document], hrefs=_joined(response.links))
        if response.path and not sitemaps.begins_one(body or b""):
            file = folders.listed(_file_name(url, response), response.path)
            if isinstance(file, File):
                file = file._replace(metadata=self._metadata)
            return self._of_parts(url, read_inputs([file], self._context))
        if body is not None and len(body) > limit:
            raise LimitError(f"too large: over {format_size(limit)} (LEXMILL_MAX_PAGE_SIZE)")
        is_named_one = role == "sitemap" or "sitemap" in url
        if body and role != "link" and (sitemap := sitemaps.read(body, limit, is_named_one)):
            kind: Literal["index", "sitemap"] = "index" if sitemap.is_index else "sitemap"
            return Visit(url, kind, sitemap.damage, hrefs=_joined(sitemap.addresses), base=url)
        if role == "sitemap":
            return Visit(url, "error", "it is named as a sitemap, but is none")

        format = _format(url, response)
        if format not in (None, "html") and not self._reading.wants(url):
            return Visit(url, "excluded", NOT_WANTED)
        if role == "seed" and format is None and body is not None:
            name = _file_name(url, response)
            parts = read_bytes(name, body, response.content_type, self._context, self._metadata)
            return self._of_parts(url, parts)
        if format is None or body is None:
            named = _media_type(url, response) or response.content_type or "this"
            return Visit(url, "not_downloaded", f"{named} is not a type that is counted")
        if role == "link" and sitemaps.root_element(body) in _LISTS_OF_PAGES:
            return Visit(url, "not_downloaded", "a feed or a sitemap only repeats other pages")
        if format == "html":
            return self.read_pages([(url, response)])[0]
        if not _says_nothing(response):
            return self._file(url, body, response.content_type)
        return self._file(url, body, next(iter(FORMATS[format].media_types), ""))

    def _page(self, url: str, response: Response, parsed: Parsed | UnreadableError) -> Visit:
        if isinstance(parsed, UnreadableError):
            raise parsed
        body, links = response.body or b"", parsed.links
        assert links
        if len(links.targets) > MAX_LINKS_PER_PAGE:
            raise LimitError(f"it has more than {MAX_LINKS_PER_PAGE:,} different links")

        if not self._reading.wants(url):
            left_out = Document(url, "skipped", reason="It was read only for its links.")
            visit = Visit(url, "page", documents=[left_out])
        elif self._reading.as_ not in (None, "html", "text"):
            visit = self._file(url, body, response.content_type)
        else:
            document = parsed.document(url, self._context.spool.add(parsed.text))
            visit = Visit(url, "page", documents=[document], checksum=_checksum([parsed.text]))
        base = canonical(links.base, url) if links.base else url
        base = base if is_web(base) else url
        by_header = [canonical(response.refresh, url)] if response.refresh is not None else []
        by_meta = [canonical(links.refresh, base)] if links.refresh else []
        return visit._replace(
            hrefs=_joined(by_header + links.targets),
            base=base,
            title=links.title,
            canonical=links.canonical and canonical(links.canonical, base),
            nofollow=links.nofollow or response.nofollow,
            noindex=links.noindex,
            scripted=not parsed.text.strip() and b"<script" in body.lower(),
            reloads=url in by_header + by_meta,
        )

    def _file(self, url: str, body: bytes, content_type: str) -> Visit:
        parts = read_bytes(url, body, content_type, self._for_files, self._metadata)
        return self._of_parts(url, parts)

    def _of_parts(self, url: str, parts: list[Document]) -> Visit:
        if texts := [part.text for part in parts if part.text]:
            is_small = sum(text.size for text in texts) <= self._context.settings.max_page_size
            checksum = _checksum(text.read() for text in texts) if is_small else None
            return Visit(url, "page", documents=parts, checksum=checksum)
        reasons = " ".join(part.reason for part in parts if part.reason)
        if any(part.status == "failed" for part in parts):
            raise UnreadableError(reasons)
        return Visit(url, "not_downloaded", reasons)


def _format(url: str, response: Response) -> str | None:
    """The format that a response is read in, or None if it holds nothing to count."""
    media_type = _media_type(url, response)
    if not _says_nothing(response):
        return BY_MEDIA_TYPE.get(media_type)
    if (ending := media_type[1:]) not in _SCRIPT_ENDINGS:
        return BY_ENDING.get(ending)
    try:
        sniffed = identify("", (response.body or b"")[:4096])
    except UnreadableError:
        return None
    if sniffed != "text" and sniffed in FORMATS:
        return sniffed
    return None if response.content_type else "html"


def _media_type(url: str, response: Response) -> str:
    """The declared type; or, where that says nothing, the name's ending with its dot."""
    if not _says_nothing(response):
        return response.content_type.partition(";")[0].strip().lower()
    name = response.file_name or unquote(url).partition("?")[0].rpartition("/")[2]
    _, dot, ending = name.lower().rpartition(".")
    return dot and dot + ending


def _file_name(url: str, response: Response) -> str:
    """A name for a download that ends as its file's does, since that tells its format."""
    name = response.file_name or url.partition("?")[0].rpartition("/")[2]
    return url if url.endswith(name) else f"{url}/{name}"


def _says_nothing(response: Response) -> bool:
    subtype = response.content_type.partition(";")[0].rpartition("/")[2]
    return subtype.strip().lower() in _SAYS_NOTHING


def _joined(links: list[str]) -> str:
    return "\0".join([*links, ""])


def _checksum(texts: Iterable[bytes]) -> int | None:
    letters = b"".join(text.translate(None, b" \t\r\n") for text in texts)
    return zlib.crc32(letters) + (len(letters) << 32) if letters else None
