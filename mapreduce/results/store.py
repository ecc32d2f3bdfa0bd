"""A result on disk: a folder of NumPy arrays and JSON that is written once and then only read.

The arrays are mapped, not loaded, so a page of ten million words costs what a page of a few does,
and the code that filters and exports a result in memory serves a stored one too.
"""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Counts, Integers, Postings
from mapreduce.documents import Document, Extent
from mapreduce.errors import LexmillError
from mapreduce.options import Options
from mapreduce.results.columns import Selection, dictionary_order, take
from mapreduce.results.filtering import Kept, keep
from mapreduce.results.result import Result
from mapreduce.results.search import build_index, containing
from mapreduce.results.wordlists import respelled
from mapreduce.trace import Trace

FORMAT_VERSION = 1
MATCHES_COUNTED = 10_000
"""A search stops counting its matches here, so that a common letter costs no more than a word."""


def save(result: Result, folder: Path) -> None:
    """Write the result as `folder`, whole or not at all, in place of any that is there.

    Text that lies under the folder's parent is referred to by a relative path, so that the parent
    can be moved or restored.
    """
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700, parents=True)
    try:
        for name, content in _files(result, folder):
            with open(draft / name, "wb") as file:
                _write(content, file)
                file.flush()
                os.fsync(file.fileno())
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write(content: Any, file: BinaryIO) -> None:
    if isinstance(content, np.ndarray):
        np.save(file, content)
    elif isinstance(content, Iterator):
        file.writelines(content)
    else:
        file.write(json.dumps(content).encode())


def _files(result: Result, folder: Path) -> Iterator[tuple[str, Any]]:
    summary = {
        "format_version": FORMAT_VERSION,
        "total_words": result.total_words,
        "statuses": Counter(document.status for document in result.documents),
        "options": result.options.chosen(),
        "versions": result.versions,
        "notes": result.notes,
    }
    yield "summary.json", summary
    yield "trace.json", asdict(result.trace)
    if result.crawl is not None:
        # Its links can run to 100 MB, which is too much to hold twice more.
        yield "crawl.json", map(str.encode, json.JSONEncoder().iterencode(result.crawl.to_dict()))
    yield from _document_files(result.documents, folder)
    order = dictionary_order(result.counts, result.options.words.language_code)
    # A second copy of the words lets a search in dictionary order stop at a full page.
    for name, counts in (("ranked", result.counts), ("alphabetical", take(result.counts, order))):
        yield from _arrays(name, counts)
        if (index := build_index(counts)) is not None:
            yield f"{name}-index.npy", index
    if result.postings is not None:
        yield from _arrays("postings", result.postings)
    yield "alphabetical-rows.npy", order
    yield "sizes.npy", result.sizes


def _arrays(group: str, columns: Counts | Postings) -> Iterator[tuple[str, Any]]:
    return ((f"{group}-{name}.npy", column) for name, column in vars(columns).items())


def _document_files(documents: Sequence[Document], folder: Path) -> Iterator[tuple[str, Any]]:
    home = folder.parent.absolute()
    places: dict[str | bytes, str] = {}
    for source in dict.fromkeys(document.text.source for document in documents if document.text):
        if isinstance(source, bytes):
            name = f"text-{len(places)}"
            yield name, iter([source])
            path = home / folder.name / name
        else:
            path = Path(source).absolute()
        places[source] = (path.relative_to(home) if path.is_relative_to(home) else path).as_posix()
    columns: dict[str, list[Any]] = {
        name: [row[index] for row in documents] for index, name in enumerate(Document._fields)
    }
    columns["text"] = [x.text and (places[x.text.source], *x.text[1:]) for x in documents]
    yield "documents.json", columns


@dataclass(frozen=True)
class Page:
    """Some rows of a result, and how many there are in all."""

    rows: Selection
    words: list[tuple[str, int]]
    total: int
    exact: bool = True
    """False when a search stopped counting: there are more than `total` matches."""


class Stored(Result):
    """A result that `save` wrote. Each part is read when it is first used."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        summary = self._json("summary")
        if summary["format_version"] > FORMAT_VERSION:
            raise LexmillError(
                f"This result was written by a newer Lexmill (format {summary['format_version']};"
                f" this one reads up to {FORMAT_VERSION}). Upgrade to open it. It was not changed."
            )
        self.total_words = summary["total_words"]
        self.statuses: Counter[str] = Counter(summary["statuses"])
        self.options = Options.parse(**summary["options"])
        self.versions = summary["versions"]
        self.notes = summary["notes"]

    def _json(self, name: str) -> Any:
        return json.loads((self.folder / f"{name}.json").read_bytes())

    def _array(self, name: str) -> NDArray[Any]:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r"))

    def _counts(self, group: str) -> Counts:
        return Counts(*(self._array(f"{group}-{name}") for name in ("data", "offsets", "counts")))

    def _index(self, group: str) -> NDArray[np.uint8] | None:
        exists = (self.folder / f"{group}-index.npy").exists()
        return self._array(f"{group}-index") if exists else None

    @cached_property
    def counts(self) -> Counts:  # type: ignore[override]
        return self._counts("ranked")

    @cached_property
    def postings(self) -> Postings | None:  # type: ignore[override]
        names = [f"postings-{name}" for name in ("starts", "documents", "counts")]
        if not (self.folder / f"{names[0]}.npy").exists():
            return None
        return Postings(*map(self._array, names))

    @cached_property
    def sizes(self) -> Integers:
        return self._array("sizes")

    @cached_property
    def trace(self) -> Trace:  # type: ignore[override]
        return Trace.from_dict(self._json("trace"))

    @cached_property
    def crawl(self) -> dict[str, Any] | None:
        """What the crawl report's `to_dict` gave."""
        return self._json("crawl") if (self.folder / "crawl.json").exists() else None

    @cached_property
    def documents(self) -> Sequence[Document]:  # type: ignore[override]
        columns, home = self._json("documents"), str(self.folder.parent)
        columns["text"] = [x and Extent(os.path.join(home, x[0]), *x[1:]) for x in columns["text"]]
        rows = zip(*columns.values(), strict=True)
        return [Document(**dict(zip(columns, row, strict=True))) for row in rows]

    @property
    def partial(self) -> bool:
        return self.statuses["failed"] > 0

    @cached_property
    def kept(self) -> Kept:
        return self._view.kept

    @cached_property
    def rows(self) -> Selection:
        alphabetical = self.options.filters.sort == "word"
        if alphabetical and not self.removed.distinct:
            return self._array("alphabetical-rows")
        view = self._view
        if view.rows is None:
            order = self._array("alphabetical-rows")
            view.rows = order[view.kept.has(order)] if alphabetical else view.kept.ranked()
        return view.rows

    @property
    def _view(self) -> "_View":
        return _view(self.folder, (self.folder / "summary.json").stat().st_mtime_ns, self.options)

    def page(self, query: str = "", offset: int = 0, limit: int = 50) -> Page:
        """Rows in the filters' order; with a query, those whose word contains it."""
        rows, exact = self._matching(query, max(offset + limit, MATCHES_COUNTED))
        total = len(rows) if exact else len(rows) - 1
        rows = rows[offset : offset + limit]
        return Page(rows, list(take(self.counts, rows)), total, exact)

    def _matching(self, query: str, enough: int) -> tuple[Selection, bool]:
        if not (text := respelled(query, self.options.words)):
            return self.rows, True
        found: Iterable[Integers]
        if self.options.filters.sort == "word":
            order, words = self._array("alphabetical-rows"), self._counts("alphabetical")
            found = (order[x] for x in containing(words, text, self._index("alphabetical")))
        else:
            found = containing(self.counts[: self.kept.end], text, self._index("ranked"))
        blocks, total = [], 0
        for rows in chain([np.empty(0, np.int64)], found):
            blocks.append(rows[self.kept.has(rows)])
            if (total := total + len(blocks[-1])) > enough:
                break
        return np.concatenate(blocks)[: enough + 1], total <= enough


@dataclass
class _View:
    kept: Kept
    rows: Selection | None = None


@lru_cache(maxsize=4)
def _view(folder: Path, written: int, options: Options) -> _View:
    """What filters keep takes a pass over every word, so it is remembered from page to page.

    It holds no mapped file, which would keep a deleted job's disk space in use.
    """
    stored = Stored(folder)
    return _View(keep(stored.counts, stored.total_words, options))
