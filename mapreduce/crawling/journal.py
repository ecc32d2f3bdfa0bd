"""Lets an interrupted crawl go on without fetching its finished pages again."""

import json
from pathlib import Path
from typing import Any

from mapreduce.crawling.reading import Visit
from mapreduce.documents import Document, Extent

FILE_NAME = "crawl-2.jsonl"
_KEPT = ("page", "redirect", "sitemap", "index")


class Journal:
    """A line of JSON for each page, redirect and sitemap, written after the page's text is spooled.

    The next run crawls from the seed again, and takes these from here instead of the site.
    Misses are left out, since they deserve another try. With no folder, nothing is kept.
    """

    def __init__(self, folder: Path | None) -> None:
        self.earlier: dict[str, Visit] = {}
        self._file = None
        if folder is None:
            return
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = (folder / FILE_NAME).open("a+b")
        self._file.seek(0)
        for line in self._file:
            if visit := _decode(line, folder):
                self.earlier[visit.url] = visit

    def record(self, visit: Visit) -> None:
        if self._file and visit.kind in _KEPT and self.earlier.get(visit.url) is not visit:
            # The line feed comes first, to end a line that a crash cut short.
            self._file.write(b"\n" + _encode(visit))
            self._file.flush()

    def close(self) -> None:
        if self._file:
            self._file.close()


def _encode(visit: Visit) -> bytes:
    def row(document: Document) -> dict[str, object]:
        text = document.text
        return document._asdict() | {"text": text and [Path(str(text.source)).name, *text[1:]]}

    return json.dumps(visit._asdict() | {"documents": list(map(row, visit.documents))}).encode()


def _decode(line: bytes, folder: Path) -> Visit | None:
    """The visit on a line, unless a crash took part of the line or of its text."""
    try:
        visit = json.loads(line)
        for document in visit["documents"]:
            if document["text"]:
                name, start, end = document["text"]
                if (folder / name).stat().st_size < end:
                    return None
                document["text"] = Extent(str(folder / name), start, end)
    except (ValueError, FileNotFoundError):
        return None
    return Visit(**visit | {"documents": list(map(_document, visit["documents"]))})


def _document(row: dict[str, Any]) -> Document:
    """A document from its JSON form, in which its tuples became lists."""
    return Document._make(tuple(x) if isinstance(x, list) else x for x in Document(**row))
