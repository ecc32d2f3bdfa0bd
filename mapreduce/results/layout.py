"""The files of a stored result: NumPy arrays, and JSON for the rest. Format 1 is still read."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Counts, Postings
from mapreduce.documents import Document, Extent
from mapreduce.exports.output import replacing
from mapreduce.options import Options
from mapreduce.results.counted import Caveat, Counted, Forms
from mapreduce.results.paging import LazyList, each_list, read_list, write_list
from mapreduce.results.result import Result
from mapreduce.scratch import stretches
from mapreduce.trace import Trace

FORMAT_VERSION = 2
COUNTS = ("data", "offsets", "counts")
_POSTINGS = ("starts", "documents", "counts")


def write_result(result: Result, draft: Path, folder: Path) -> None:
    counted, documents = result.counted, result.documents
    statuses = np.array([document.status for document in documents], np.bytes_)
    with durable(draft / "lists.jsonl") as lists:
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
        parts = {"summary": summary, "trace": asdict(result.trace)}
        if result.crawl is not None:
            parts["crawl"] = each_list(
                result.crawl.to_stored(),
                partial(write_list, file=lists),
            )
    for name, part in parts.items():
        with durable(draft / f"{name}.json") as file:
            file.write(json.dumps(part).encode())
    write_columns(draft, "ranked", result.counts, COUNTS)
    if result.postings is not None:
        write_columns(draft, "postings", result.postings, _POSTINGS)
    if counted.ranges is not None:
        write_array(draft / "ranges.npy", counted.ranges)
    if counted.forms:
        write_columns(draft, "forms", counted.forms.words, COUNTS)
        write_array(draft / "forms-starts.npy", counted.forms.starts)
    write_array(draft / "sizes.npy", counted.sizes)
    write_array(draft / "statuses.npy", statuses)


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


@contextmanager
def durable(path: Path) -> Iterator[BinaryIO]:
    with replacing(path) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def write_columns(folder: Path, group: str, columns: object, names: Sequence[str]) -> None:
    for name in names:
        write_array(folder / f"{group}-{name}.npy", getattr(columns, name))


def write_array(path: Path, array: NDArray[Any]) -> None:
    with durable(path) as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.writelines(np.ascontiguousarray(part).data for part in stretches(array))


def read_json(folder: Path, name: str) -> Any:
    return json.loads((folder / f"{name}.json").read_bytes())


def has_array(folder: Path, name: str) -> bool:
    return (folder / f"{name}.npy").exists()


def read_array(folder: Path, name: str) -> NDArray[Any]:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))


def _read_columns(folder: Path, group: str, names: Sequence[str]) -> list[NDArray[Any]]:
    return [read_array(folder, f"{group}-{name}") for name in names]


def read_counts(folder: Path, group: str) -> Counts:
    return Counts(*_read_columns(folder, group, COUNTS))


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


def read_counted(folder: Path, summary: dict[str, Any]) -> Counted:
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
    groups = forms = None
    if summary.get("groups"):
        groups = known["labels"] = read_list(summary["groups"], lists)
    if has_array(folder, "forms-starts"):
        forms = Forms(read_counts(folder, "forms"), read_array(folder, "forms-starts"))
    by_document = has_array(folder, "postings-starts")
    counted = Counted(
        read_counts(folder, "ranked"),
        documents,
        Options.parse(**summary["options"]),
        Trace.from_dict(read_json(folder, "trace")),
        Postings(*_read_columns(folder, "postings", _POSTINGS)) if by_document else None,
        summary["notes"],
        versions={"rule": "1"} | summary["versions"],
        ranges=read_array(folder, "ranges") if has_array(folder, "ranges") else None,
        groups=groups,
        forms=forms,
    )
    # What was worked out when it was saved takes the place of a pass over it.
    vars(counted).update(known, sizes=read_array(folder, "sizes"))
    return counted
