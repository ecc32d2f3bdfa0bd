"""A result on disk: a folder of NumPy arrays and JSON.

The arrays are mapped, not loaded, so a page of ten million words costs what a page of a few does,
and the code that filters and exports a result in memory serves a stored one too. `save` writes
all that the first page needs. What `index` adds later only makes the dictionary order quick.
"""

import json
import os
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Counts, Postings
from mapreduce.documents import Document, Extent
from mapreduce.drafts import replacing, write_whole
from mapreduce.errors import LexmillError
from mapreduce.options import Options
from mapreduce.progress import Progress
from mapreduce.results.counted import Caveat, Counted, Forms
from mapreduce.results.filtering import Filtered, Listing
from mapreduce.results.paging import LazyList, each_list, read_list, write_list
from mapreduce.scratch import in_slices
from mapreduce.trace import Trace

FORMAT_VERSION = 3
"""2 added paged lists, and 3 the fields of documents and of kept rows."""


def save(result: Filtered, folder: Path) -> None:
    """Write the result as `folder`, whole or not at all, in place of any that is there."""
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700, parents=True)
    try:
        _write(result, draft, folder)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def index(folder: Path, progress: Progress) -> None:
    """Add a copy of the words in dictionary order, so that a search in it can stop at a full page.

    It stops as soon as it is told to, since somebody's count may be waiting for the runner.
    """
    if not has_array(folder, "alphabetical-rows"):
        counted = read(folder)
        every = range(len(counted.counts))
        ordered = Listing(counted.counts, every, every).alphabetical(counted.options, progress)
        _write_columns(folder, "alphabetical", ordered.words)
        _write_array(folder / "alphabetical-rows.npy", np.asarray(ordered.ranks))


def _write(result: Filtered, draft: Path, folder: Path) -> None:
    counted, documents = result.counted, result.documents
    statuses = np.array([document.status for document in documents], np.bytes_)
    with replacing(draft / "lists.jsonl", stored=True) as lists:
        summary = {
            "format_version": FORMAT_VERSION,
            "total_words": result.total_words,
            "statuses": counted.statuses,
            "caveats": counted.caveats,
            "options": result.options.chosen(),
            "versions": result.versions,
            "notes": result.notes,
            "document_fields": Document._fields,
            "documents": write_list(documents, lists, _placing(draft, folder)),
            "names": write_list(counted.names, lists),
            "groups": None if counted.groups is None else write_list(counted.labels, lists),
        }
        assert counted.trace
        parts = {"summary": summary, "trace": asdict(counted.trace)}
        if counted.crawl is not None:
            parts["crawl"] = each_list(counted.crawl.to_stored(), partial(write_list, file=lists))
    for name, part in parts.items():
        write_json(draft, name, part)
    _write_columns(draft, "ranked", result.counts)
    if result.postings is not None:
        _write_columns(draft, "postings", result.postings)
    if counted.ranges is not None:
        _write_array(draft / "ranges.npy", counted.ranges)
    if counted.forms:
        _write_columns(draft, "forms", counted.forms.words)
        _write_array(draft / "forms-starts.npy", counted.forms.starts)
    _write_array(draft / "sizes.npy", counted.sizes)
    _write_array(draft / "statuses.npy", statuses)


def _placing(draft: Path, folder: Path) -> Callable[[Document], Document]:
    """Refers to text under the folder's parent by a relative path, so that the parent can move."""
    home = folder.parent.absolute()
    places: dict[str | bytes, str] = {}

    def placed(document: Document) -> Document:
        if not (text := document.text):
            return document
        if text.source not in places:
            if isinstance(text.source, bytes):
                path = home / folder.name / f"text-{len(places)}"
                (draft / path.name).write_bytes(text.source)
            else:
                path = Path(text.source).absolute()
            near = path.relative_to(home) if path.is_relative_to(home) else path
            places[text.source] = near.as_posix()
        return document._replace(text=Extent(places[text.source], *text[1:]))

    return placed


def _write_columns(folder: Path, group: str, columns: Counts | Postings) -> None:
    for name, array in vars(columns).items():
        _write_array(folder / f"{group}-{name}.npy", array)


def _write_array(path: Path, array: NDArray[Any]) -> None:
    with replacing(path, stored=True) as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.writelines(np.ascontiguousarray(part).data for part in in_slices(array))


def write_json(folder: Path, name: str, value: object) -> None:
    write_whole(folder / f"{name}.json", [json.dumps(value).encode()], stored=True)


def read_json(folder: Path, name: str) -> Any:
    return json.loads((folder / f"{name}.json").read_bytes())


def has_array(folder: Path, name: str) -> bool:
    return (folder / f"{name}.npy").exists()


def read_array(folder: Path, name: str) -> NDArray[Any]:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))


def read_counts(folder: Path, group: str) -> Counts:
    return Counts(*(read_array(folder, f"{group}-{x}") for x in ("data", "offsets", "counts")))


def _document(folder: Path, fields: Sequence[str], row: Sequence[Any]) -> Document:
    """Fields that Document has since lost are dropped, and those it has gained are defaults."""
    values = (tuple(value) if isinstance(value, list) else value for value in row)
    saved: dict[str, Any] = {
        x: value for x, value in zip(fields, values, strict=True) if x in Document._fields
    }
    if text := saved.get("text"):
        saved["text"] = Extent(os.path.join(folder.parent, text[0]), *text[1:])
    # Format 1 said this only in words.
    saved.setdefault("guessed", "encoding was guessed" in (saved["reason"] or ""))
    return Document(**saved)


def read(folder: Path) -> Counted:
    """What `save` wrote, in today's format or an earlier one."""
    summary = read_json(folder, "summary")
    if summary["format_version"] > FORMAT_VERSION:
        raise LexmillError(
            f"This result was written by a newer Lexmill (format {summary['format_version']};"
            f" this one reads up to {FORMAT_VERSION}). Upgrade to open it. It was not changed."
        )
    lists, statuses = folder / "lists.jsonl", Counter(summary["statuses"])
    known = {"total_words": summary["total_words"], "statuses": statuses}
    if summary["format_version"] == 1:
        whole = lru_cache(1)(lambda: read_json(folder, "documents"))
        documents = LazyList(
            statuses.total(),
            lambda row: _document(folder, list(whole()), [x[row] for x in whole().values()]),
        )
    else:
        made = partial(_document, folder, summary["document_fields"])
        documents = read_list(summary["documents"], lists, made)
        known["names"] = read_list(summary["names"], lists)
        known["caveats"] = tuple(Caveat(*caveat) for caveat in summary["caveats"])
    groups = forms = postings = None
    if summary.get("groups"):
        groups = known["labels"] = read_list(summary["groups"], lists)
    if has_array(folder, "forms-starts"):
        forms = Forms(read_counts(folder, "forms"), read_array(folder, "forms-starts"))
    if has_array(folder, "postings-starts"):
        columns = ("postings-starts", "postings-documents", "postings-counts")
        postings = Postings(*(read_array(folder, name) for name in columns))
    counted = Counted(
        read_counts(folder, "ranked"),
        documents,
        Options.parse(**summary["options"]),
        Trace.from_dict(read_json(folder, "trace")),
        postings,
        summary["notes"],
        versions={"rule": "1"} | summary["versions"],
        ranges=read_array(folder, "ranges") if has_array(folder, "ranges") else None,
        groups=groups,
        forms=forms,
    )
    # Fill the cached properties with what was saved, so that none needs a pass over the data.
    vars(counted).update(known, sizes=read_array(folder, "sizes"))
    return counted
