"""Which of a result's tables each format gets, and the writing of it."""

from collections.abc import Iterator
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from mapreduce.exports.formats import encode, find_format, format_for
from mapreduce.exports.output import AnyPath, refuse_inputs, write_whole
from mapreduce.results.filtering import Filtered
from mapreduce.views import tables
from mapreduce.views.catalog import find_view

_PRIVATE = ("text", "inputs", "row_index", "summary")
"""Fields of a document that say where and how this machine read it."""


def chunks(result: Filtered, format: str, table: str | None = None) -> Iterator[bytes]:
    """Yield the bytes of one of the result's tables.

    Without a choice of table that is its words. When it was counted by document, a terminal gets
    their dispersion, a file the document-term table, and JSON both in one. A terminal and JSON
    also get the forms behind lemmas.
    """
    view = find_view(table or "words")
    if find_format(format, of_words=view.name == "words").only_words:
        return encode(tables.words(result, plain=True), format)
    if table is None and result.postings is not None:
        view = find_view("dispersion" if format in ("table", "json") else "terms")
    elif table is None and result.counted.forms and format in ("table", "json"):
        view = find_view("forms")
    if format != "json" or table not in (None, "words"):
        return encode(view.table(result), format)
    details = {"per_document": True} if view.name == "dispersion" else {}
    return encode(replace(view.build(result, **details), about=about(result)), format)


def save(result: Filtered, path: AnyPath, format: str | None, table: str | None) -> None:
    chosen = find_format(format or format_for(path), of_words=table in (None, "words"))
    refuse_inputs(path, result.counted.paths)
    if chosen.folder:
        resolve_name(chosen.writer)(result, path)
    else:
        write_whole(path, chunks(result, chosen.name, table))


def about(result: Filtered) -> dict[str, Any]:
    """Everything but the words, as the JSON format has it."""
    return {
        "total_words": result.total_words,
        "distinct_words": result.distinct_words,
        "removed_words": result.removed.words,
        "removed_distinct_words": result.removed.distinct,
        "partial": result.counted.partial,
        "caveats": [caveat._asdict() for caveat in result.counted.caveats],
        "notes": result.notes,
        # A server's results are shared by link, and its operator's addresses are not.
        "options": result.options.replace(workers=None, dask=None).chosen(),
        "counters": result.counted.trace.counters if result.counted.trace else {},
        **({} if result.counted.groups is None else {"groups": list(result.counted.labels)}),
        "documents": [
            {name: value for name, value in document._asdict().items() if name not in _PRIVATE}
            for document in result.documents
        ],
    }
