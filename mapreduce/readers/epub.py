"""EPUB to text: its chapters in reading order, each read as a web page.

anydoc reads EPUB too, but passes over encrypted and ill-formed chapters without a word.
"""

import io
import posixpath
import zipfile
from urllib.parse import unquote
from xml.etree import ElementTree

from mapreduce.readers import html
from mapreduce.readers.parsed import Parsed, Request, UnreadableError, preview_of


def read(request: Request) -> Parsed:
    """Read every chapter of a book, and name those that are missing."""
    with zipfile.ZipFile(io.BytesIO(request.data())) as book:
        chapters = _chapters(book)
        # Fonts are often encrypted in books that are free to read.
        if _encrypted(book).intersection(chapters):
            raise UnreadableError("It is encrypted (DRM). Count a copy that has no DRM.")
        present = set(book.namelist())
        parts = [
            html.read(Request("html", book.read(chapter), max_html_depth=request.max_html_depth))
            for chapter in chapters
            if chapter in present
        ]
    text = b"\n".join(part.text for part in parts)
    missing = ", ".join(chapter for chapter in chapters if chapter not in present)
    return Parsed(
        text,
        "epub",
        preview_of(" ".join(part.preview for part in parts)),
        undecodable=sum(part.undecodable for part in parts),
        lost=(missing, "It is missing from the book. Download the book again.")
        if missing
        else None,
    )


def _chapters(book: zipfile.ZipFile) -> list[str]:
    container = ElementTree.fromstring(book.read("META-INF/container.xml"))
    path = container.findall(".//{*}rootfile")[0].attrib["full-path"]
    package = ElementTree.fromstring(book.read(path).lstrip())
    places = {item.get("id"): item.get("href", "") for item in package.iterfind(".//{*}item")}
    spine = dict.fromkeys(item.get("idref", "") for item in package.iterfind(".//{*}itemref"))
    folder = posixpath.dirname(path)
    return [posixpath.normpath(posixpath.join(folder, unquote(places.get(id, id)))) for id in spine]


def _encrypted(book: zipfile.ZipFile) -> set[str]:
    if "META-INF/encryption.xml" not in book.namelist():
        return set()
    listing = ElementTree.fromstring(book.read("META-INF/encryption.xml"))
    return {unquote(item.get("URI", "")) for item in listing.iterfind(".//{*}CipherReference")}
