"""A result in each of its output formats."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, BinaryIO

from mapreduce.errors import OptionError
from mapreduce.results import formats, hadoop, tables
from mapreduce.results.columns import take
from mapreduce.results.formats import format_for

if TYPE_CHECKING:
    from mapreduce.results.result import Result

__all__ = ["FORMATS", "chunks", "format_for", "save", "write"]

FORMATS = ("table", "tsv", "report", "json", "csv", "xlsx", "parquet", "hadoop")


def chunks(result: "Result", format: str, table: str | None = None) -> Iterator[bytes]:
    """Yield the bytes of one of the result's tables.

    Without a choice of table that is its words. When it was counted by document, a terminal gets
    their dispersion, a file the document-term table, and JSON both in one.
    """
    if format == "hadoop":
        raise OptionError("format", "The hadoop format is a folder: name a new one with -o DIR.")
    if format == "report":
        totals = f"Total words: {result.total_words}\nDistinct words: {result.distinct_words}\n\n"
        return chain([totals.encode()], formats.encode(result.table(), "tsv"))
    by_document = table is None and result.postings is not None
    if format == "json" and table in (None, "words"):
        words = tables.dispersion(result, per_document=True) if by_document else result.table()
        return formats.encode(replace(words, about=result.summary()), format)
    if by_document:
        table = "dispersion" if format == "table" else "terms"
    return formats.encode(result.table(table or "words"), format)


def write(result: "Result", format: str, stream: BinaryIO, table: str | None = None) -> None:
    formats.send(chunks(result, format, table), stream)


def save(
    result: "Result", path: str | os.PathLike[str], format: str | None, table: str | None
) -> None:
    if format == "hadoop":
        counts = take(result.counts, result.kept.ranked())
        hadoop.write_folder(counts, result.options.engine.reducers or 1, path)
    else:
        formats.save(chunks(result, format or format_for(path), table), path)
