"""The input formats: one table for files, archives' members and crawled pages."""

from typing import NamedTuple


class Format(NamedTuple):
    """How a format is known, and what reads it. `readers/identify.py` weighs the signs."""

    reader: str | None
    """The module of `mapreduce.readers` whose `read` takes a Request. None for plain text."""
    endings: tuple[str, ...]
    media_types: tuple[str, ...]
    signature: bytes = b""
    """A pattern for first bytes that decide the format, whatever the file is called."""
    opening: bytes = b""
    """A pattern for first bytes that suggest the format, if the file's name says nothing."""
    member: str = ""
    """For a format that is a zip inside, the member that tells it from other zips."""
    binary: bool = False
    """It has no raw text worth counting, so `--as` leaves it to its reader."""

    @property
    def has_rows(self) -> bool:
        """It is a table, whose reader has `columns` in the place of `read`."""
        return (self.reader or "").startswith("records.")

    @property
    def has_header(self) -> bool:
        """It is a table whose columns are named, if at all, by one of its rows."""
        return self.reader in ("records.csv", "records.sheets")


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
_HEADERS = rb"(?:[\w-]++:[^\n]*+\n(?:[ \t][^\n]*+\n)*+)*?"
MBOX_SEPARATOR = rb"From [^\n]{0,300}? \d\d?:\d\d[^\n]*+\n"

# fmt: off
FORMATS = {
    "text": Format(None, ("txt", "text", "log", "rst"), ("text/plain", "text/x-rst")),
    "markdown": Format(
        "markdown", ("md", "markdown", "mdown", "mkd", "rmd", "qmd"),
        ("text/markdown", "text/x-markdown")),
    "notebook": Format(
        "markdown", ("ipynb",), ("application/x-ipynb+json",),
        rb'\s*+\{\s*+"(?:nbformat": *\d|cells":\s*+\[\s*+\{\s*+"(?:attachments|cell_type)")'),
    "html": Format(
        "html", ("html", "htm", "xhtml", "xht", "shtml"), ("text/html", "application/xhtml+xml"),
        opening=WHOLE_PAGE + b"|" + _FRAGMENT),
    "xml": Format(
        "xml", ("xml", "tei", "dbk", "nxml", "fb2", "fodt", "rss", "atom"),
        ("application/xml", "text/xml", "application/tei+xml"),
        opening=rb"\s*+<(?:\?xml\s|TEI[\s>])"),
    "json": Format(
        "json", ("json",), ("application/json",),
        opening=rb'\s*+(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:'),
    "latex": Format(
        "latex", ("tex", "ltx", "latex"),
        ("application/x-tex", "application/x-latex", "text/x-tex"),
        opening=rb"(?:\s|%[^\n]*+)*+\\(?:documentclass|PassOptionsToPackage|chapter|section)\b"),
    "srt": Format(
        "subtitles", ("srt",), ("application/x-subrip",),
        rb"\s*+\d+\s+\d+:\d\d:\d\d[,.]\d+ *-->"),
    "vtt": Format("subtitles", ("vtt",), ("text/vtt",), rb"WEBVTT\s.*?\d *-->"),
    "sbv": Format("subtitles", ("sbv",), (), rb"\d+:\d\d:\d\d\.\d+,\d+:\d\d:\d\d\.\d+[\r\n]"),
    "ass": Format("subtitles", ("ass", "ssa"), ("text/x-ssa",), rb"\s*+\[Script Info\]"),
    "mhtml": Format(
        "mail", ("mhtml", "mht"), ("multipart/related", "application/x-mimearchive"),
        rb"From: <Saved by |MIME-Version: 1.0\s+Content-Type: multipart/related"),
    "mail": Format(
        "mail", ("eml",), ("message/rfc822",), _HEADERS + rb"(?i:MIME-Version): *1\.0 *[\r\n(]",
        _HEADERS + rb"(?i:Message-ID|Received|Return-Path|Delivered-To|Newsgroups):"),
    "mbox": Format(
        "mail", ("mbox", "mbx"), ("application/mbox",), MBOX_SEPARATOR + rb"(?=[\w-]+:)"),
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
    "jsonl": Format(
        "records.jsonl", ("jsonl", "ndjson"), ("application/x-ndjson", "application/jsonl")),
    "csv": Format("records.csv", ("csv",), ("text/csv",)),
    "tsv": Format("records.csv", ("tsv",), ("text/tab-separated-values",)),
    "parquet": Format(
        "records.columnar", ("parquet",), ("application/vnd.apache.parquet",), rb"PAR1\x15",
        binary=True),
    "arrow": Format(
        "records.columnar", ("arrow", "arrows", "feather"),
        ("application/vnd.apache.arrow.file", "application/vnd.apache.arrow.stream"),
        rb"ARROW1\0\0|FEA1\0|\xff{4}...\0[\x04-\x20]\0{3}", binary=True),
    "orc": Format("records.columnar", ("orc",), (), rb"ORC.{0,200}?[\0-\x08]", binary=True),
    "xlsx": Format(
        "records.sheets", ("xlsx", "xlsm"), (f"{_OPEN_XML}.spreadsheetml.sheet",),
        member="xl/workbook.xml", binary=True),
    "xls": Format(
        "records.sheets", ("xls",), ("application/vnd.ms-excel",), OLD_OFFICE, binary=True),
    "ods": Format("records.sheets", ("ods",), (f"{_OPEN_DOCUMENT}.spreadsheet",), binary=True),
    "warc": Format("records.warc", ("warc", "wet"), ("application/warc",), rb"WARC/[01]\.\d+\r?\n"),
}
"""Each format's way from bytes to text. Of two that fit a file equally well, the first is taken."""
# fmt: on

BY_ENDING = {ending: name for name, format in FORMATS.items() for ending in format.endings}
BY_MEDIA_TYPE = {kind: name for name, format in FORMATS.items() for kind in format.media_types}
