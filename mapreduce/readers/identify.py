"""Which format a file is in: by its content, and by its name only where content cannot tell."""

import re
from collections.abc import Collection

from mapreduce.readers.parsed import ENCRYPTED, UnreadableError
from mapreduce.readers.text import BYTE_ORDER_MARKS

COMPRESSED = ("gz", "bz2", "xz")

_SIGNATURE = re.compile(
    rb"(?P<gz>\x1f\x8b\x08)"
    rb"|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))"
    rb"|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zip>PK(?:\x03\x04|\x05\x06|\x07\x08))"
    rb"|(?P<tar>.{257}ustar(?:\x00|  \x00))"
    rb"|(?:\xef\xbb\xbf)?\s{0,64}(?:(?P<pdf>%PDF-\d\.\d *[\r\n%])|(?P<rtf>\{\\rtf))"
    rb"|(?P<doc>\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1)"
    rb"|(?P<archive>7z\xbc\xaf\x27\x1c|Rar!\x1a\x07|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|\x1f\x9d\x90)"
    rb"|(?P<postscript>%!PS)"
    rb"|(?P<kindle>.{60}BOOKMOBI)"
    rb"|(?P<mhtml>From: <Saved by |MIME-Version: 1.0\s+Content-Type: multipart/related)",
    re.S,
)
_PROLOGUE = rb"\s*+(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*+)*+"
_PAGE = re.compile(
    _PROLOGUE + rb"<(?:!doctype\s+(?:html|svg)|html|head|body|svg)[\s>]", re.I | re.S
)
_FRAGMENT = re.compile(
    _PROLOGUE + rb"<(?:a|article|b|br|center|div|font|h[1-6]|link|main|meta|p|script|section|span"
    rb"|style|table|title|ul)[\s>].*?</[a-z]",
    re.I | re.S,
)
_BY_ENDING = {
    **dict.fromkeys(("html", "htm", "xhtml", "xht", "shtml"), "html"),
    **dict.fromkeys(("md", "markdown"), "markdown"),
}
_ADVICE = {
    "doc": "It is an old Office file, such as .doc, or an Office file with a password. "
    "Save it as .docx or PDF, with no password.",
    "archive": "It is packed in a format such as 7z, rar or zstd. Unpack it, or pack it as zip.",
    "postscript": "It is PostScript. Convert it to PDF, for example with ps2pdf.",
    "kindle": "It is a Kindle book. Convert it to EPUB.",
    "mhtml": "It is a web archive (.mht). Open it in a browser and save it as HTML.",
    "office": "It is a spreadsheet, slides or a Pages document. Export it as PDF, docx or text.",
}


def identify(name: str, head: bytes) -> str:
    """The format of a file that starts with `head`. What has no other format is "text".

    Raises UnreadableError for a format that is known and not read.
    """
    if signature := _SIGNATURE.match(head):
        format = str(signature.lastgroup)
        if format == "doc" and "EncryptedPackage".encode("utf-16-le") in head:
            raise UnreadableError(ENCRYPTED, "office")
        if format in _ADVICE:
            raise UnreadableError(_ADVICE[format], format)
        return format
    stem, _, ending = name.lower().rpartition(".")
    if ending in COMPRESSED:
        ending = stem.rpartition(".")[2]
    # Old tar files have no signature, and PDF readers pass over junk before theirs.
    if ending in ("tar", "tgz") and b"\0" in head[:100]:
        return "tar"
    if ending == "pdf" and b"%PDF-" in head[:1024]:
        return "pdf"
    named = _BY_ENDING.get(ending)
    if named:
        return named
    start = head[:4096]
    if start.startswith(BYTE_ORDER_MARKS) or b"\0" in start:
        start = start.translate(None, b"\0\xef\xbb\xbf\xfe\xff")
    return "html" if b"<" in start and (_PAGE.match(start) or _FRAGMENT.match(start)) else "text"


def identify_zip(names: Collection[str], media_type: bytes) -> str:
    """Tell a document that is a zip inside from a zip of documents, by its members."""
    if "META-INF/container.xml" in names:
        return "epub"
    if media_type.startswith(b"application/vnd.oasis.opendocument.text"):
        return "odt"
    package = "[Content_Types].xml" in names
    if any(name.startswith("word/" if package else "word/document.xml") for name in names):
        return "docx"
    if package or b"opendocument" in media_type or "Index/Document.iwa" in names:
        raise UnreadableError(_ADVICE["office"], "office")
    return "zip"
