"""The input formats: one table for files, archives' members and crawled pages."""

from typing import NamedTuple


class Format(NamedTuple):
    """How a format is known, and what reads it. `readers/identify.py` weighs the signs."""

    reader: str | None
    """The module of `mapreduce.readers` whose `read` takes a Request. None for plain text."""
    endings: tuple[str, ...]
    media_types: tuple[str, ...]
    signature: bytes = b""
    """A pattern for first bytes that settle the format, whatever the file is called."""
    opening: bytes = b""
    """A pattern for first bytes that suggest the format, if the file's name says nothing."""
    member: str = ""
    """For a format that is a zip inside, the member that tells it from other zips."""
    binary: bool = False
    """It has no raw text worth counting, so `--as` leaves it to its reader."""


_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
_OPEN_XML = "application/vnd.openxmlformats-officedocument"
OLD_OFFICE = rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_LEAD = rb"(?:\xef\xbb\xbf)?\s{0,64}"
_PROLOGUE = rb"\s*+(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*+)*+"
WHOLE_PAGE = _PROLOGUE + rb"<(?i:!doctype\s+(?:html|svg)|html|head|body|svg)(?=[\s>])"
_FRAGMENT = (
    _PROLOGUE + rb"<(?i:a|article|b|br|center|div|font|h[1-6]|link|main|meta|p|script|section|span"
    rb"|style|table|title|ul)[\s>].*?</[a-zA-Z]"
)

# fmt: off
FORMATS = {
    "text": Format(
        None, ("txt", "text", "log", "rst", "csv"), ("text/plain", "text/x-rst", "text/csv")),
    "markdown": Format(None, ("md", "markdown"), ("text/markdown", "text/x-markdown")),
    "html": Format(
        "html", ("html", "htm", "xhtml", "xht", "shtml"), ("text/html", "application/xhtml+xml"),
        opening=WHOLE_PAGE + b"|" + _FRAGMENT),
    "pdf": Format(
        "pdf", ("pdf",), ("application/pdf",), _LEAD + rb"%PDF-\d\.\d *[\r\n%]", binary=True),
    "epub": Format(
        "epub", ("epub",), ("application/epub+zip",), member="META-INF/container.xml", binary=True),
    "rtf": Format(
        "office", ("rtf",), ("application/rtf", "text/rtf"), _LEAD + rb"\{\\rtf", binary=True),
    "odt": Format("office", ("odt",), (f"{_OPEN_DOCUMENT}.text",), binary=True),
    "docx": Format(
        "office", ("docx",), (f"{_OPEN_XML}.wordprocessingml.document",),
        member="word/document.xml", binary=True),
    "doc": Format("office", ("doc", "dot"), ("application/msword",), OLD_OFFICE, binary=True),
    "odp": Format("office", ("odp",), (f"{_OPEN_DOCUMENT}.presentation",), binary=True),
    "pptx": Format(
        "office", ("pptx", "ppsx"), (f"{_OPEN_XML}.presentationml.presentation",),
        member="ppt/presentation.xml", binary=True),
    "ppt": Format(
        "office", ("ppt", "pps"), ("application/vnd.ms-powerpoint",), OLD_OFFICE, binary=True),
}
"""Each format's way from bytes to text. Of two that fit a file equally well, the first is taken."""
# fmt: on

BY_ENDING = {ending: name for name, format in FORMATS.items() for ending in format.endings}
BY_MEDIA_TYPE = {kind: name for name, format in FORMATS.items() for kind in format.media_types}
