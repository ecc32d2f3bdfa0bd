"""Lets an interrupted crawl go on without fetching its finished pages again."""

import json
from hashlib import sha256
from pathlib import Path

from mapreduce.documents import Document, Extent
from mapreduce.sources.crawl.visit import Visit

VERSION = 1


class Journal:
    """A line of JSON for each page and redirect, written after the page's text is spooled.

    The next run crawls from the seed again, and takes these from here instead of the site.
    Misses are left out, since they deserve another try. With no folder, nothing is kept.
    """

    def __init__(self, folder: Path | None, seed: str) -> None:
        self.earlier: dict[str, Visit] = {}
        self._file = None
        if folder is None:
            return
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = folder / f"crawl-{VERSION}-{sha256(seed.encode()).hexdigest()[:16]}.jsonl"
        self._file = path.open("a+b")
        self._file.seek(0)
        for line in self._file:
            if visit := _decode(line, folder):
                self.earlier[visit.url] = visit

    def record(self, visit: Visit) -> None:
        if self._file and visit.kind in ("page", "redirect") and visit.url not in self.earlier:
            # The line feed comes first, to end a line that a crash cut short.
            self._file.write(b"\n" + _encode(visit))
            self._file.flush()

    def close(self) -> None:
        if self._file:
            self._file.close()


def _encode(visit: Visit) -> bytes:
    row = visit._asdict()
    if visit.document and (text := visit.document.text):
        extent = [Path(str(text.source)).name, text.start, text.end]
        row["document"] = visit.document._asdict() | {"text": extent}
    return json.dumps(row).encode()


def _decode(line: bytes, folder: Path) -> Visit | None:
    """The visit on a line, unless a crash took part of the line or of its text."""
    try:
        row = json.loads(line)
        if document := row["document"]:
            name, start, end = document["text"]
            if (folder / name).stat().st_size < end:
                return None
            row["document"] = Document(
                **document | {"text": Extent(str(folder / name), start, end)}
            )
    except (ValueError, FileNotFoundError):
        return None
    return Visit(**row)
