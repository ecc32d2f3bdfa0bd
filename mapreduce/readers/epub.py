"""EPUB to text: its chapters in reading order, each read as a web page.

anydoc reads EPUB too, but passes over encrypted and ill-formed chapters without a word.
"""

import io
import posixpath
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote
from xml.etree import ElementTree

from mapreduce.options import ReadOptions
from mapreduce.readers import html
from mapreduce.readers.parsed import Parsed, Request, UnreadableError

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_UTF8_NAME = 0x800
_LOST = "It is missing from the book, or damaged. Download the book again."


class Book:
    """The zip that an EPUB is, with its members found by the names that the book calls them."""

    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        members = self._zip.infolist()
        self._members = {_folded(_name_of(member)): member for member in members}
        self._members |= {member.filename: member for member in members}

    def __contains__(self, name: str) -> bool:
        return _folded(name) in self._members

    def __getitem__(self, name: str) -> bytes:
        return self._zip.read(self._members.get(name) or self._members[_folded(name)])

    def xml(self, name: str) -> ElementTree.Element:
        return ElementTree.fromstring(self[name].lstrip())


def read(request: Request) -> Parsed:
    """Read every chapter of a book, and name those that cannot be read."""
    book = Book(request.data())
    pages = list(_pages(book))
    chapters = [page for page in pages if not page.lower().endswith(_PICTURES)]
    # Fonts are often encrypted in books that are free to read.
    if _encrypted(book).intersection(pages):
        raise UnreadableError("It is encrypted (DRM). Count a copy that has no DRM.")
    parts, lost = [], []
    for chapter in chapters:
        try:
            page = request._replace(content=book[chapter], charset=None, with_links=False)
        except (KeyError, zipfile.BadZipFile, zlib.error):
            lost.append(chapter)
        else:
            parts.append(html.read(page, xhtml=True))
    text = b"\n".join(part.text for part in parts)
    if pages and not chapters:
        raise UnreadableError("Its pages are pictures. Run them through OCR first.")
    return Parsed(
        text,
        "epub",
        note=parts[0].note if parts and not text.strip() else None,
        undecodable=sum(part.undecodable for part in parts),
        lost=(", ".join(lost), _LOST) if lost else None,
    )


def _pages(book: Book) -> Iterator[str]:
    """The names of the book's pages in reading order, but for its table of contents."""
    path = book.xml("META-INF/container.xml").findall(".//{*}rootfile")[0].attrib["full-path"]
    package = book.xml(path)
    items = {item.get("id"): item.attrib for item in package.iterfind(".//{*}item")}
    # EPUB 2 only says on which page the contents are, and that page may hold the whole book.
    contents = {entry.get("href") for entry in package.iterfind(".//{*}reference[@type='toc']")}
    for id in dict.fromkeys(entry.get("idref", "") for entry in package.iterfind(".//{*}itemref")):
        item = items.get(id, {})
        href = item.get("href", id)
        name = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(href)))
        if "nav" in item.get("properties", "").split():
            continue
        if not (href in contents and name in book and _is_mostly_links(book[name])):
            yield name


def _is_mostly_links(page: bytes) -> bool:
    links, whole = (
        len(html.read(Request("html", page, ReadOptions(select=selector)), xhtml=True).text.split())
        for selector in ("a[href]", "body")
    )
    return 2 * links > whole


def _name_of(member: zipfile.ZipInfo) -> str:
    """A book's names are UTF-8 even where the zip does not say so, and zipfile assumes cp437."""
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _folded(name: str) -> str:
    """Books made on macOS and Windows may spell one name in two ways."""
    return unicodedata.normalize("NFC", name).lower()


def _encrypted(book: Book) -> set[str]:
    if "META-INF/encryption.xml" not in book:
        return set()
    listing = book.xml("META-INF/encryption.xml")
    return {unquote(item.get("URI", "")) for item in listing.iterfind(".//{*}CipherReference")}
