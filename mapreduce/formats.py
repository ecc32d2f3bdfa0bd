"""The input formats: one table for files, archives' members and crawled pages."""

from typing import NamedTuple


class Format(NamedTuple):
    """How a format is known, and what reads it."""

    reader: str | None
    """The module of `mapreduce.readers` whose `read` takes a Request. None for plain text."""
    endings: tuple[str, ...]
    media_types: tuple[str, ...]


_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
_OPEN_XML = "application/vnd.openxmlformats-officedocument"

FORMATS = {
    "text": Format(None, ("txt", "rst", "csv"), ("text/plain", "text/x-rst", "text/csv")),
    "markdown": Format(None, ("md", "markdown"), ("text/markdown", "text/x-markdown")),
    "html": Format(
        "html", ("html", "htm", "xhtml", "xht", "shtml"), ("text/html", "application/xhtml+xml")
    ),
    "pdf": Format("pdf", ("pdf",), ("application/pdf",)),
    "epub": Format("epub", ("epub",), ("application/epub+zip",)),
    "rtf": Format("office", ("rtf",), ("application/rtf", "text/rtf")),
    "odt": Format("office", ("odt",), (f"{_OPEN_DOCUMENT}.text",)),
    "docx": Format("office", ("docx",), (f"{_OPEN_XML}.wordprocessingml.document",)),
}
