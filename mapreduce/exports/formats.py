"""The output formats. The command, the downloads and `save` all follow from this list.

Writers are named, not imported, so that `--help` can list the formats without loading NumPy.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from mapreduce.errors import OptionError


class OutputFormat(NamedTuple):
    name: str
    writer: str
    """A function that yields a table's bytes; for a folder, one that writes a result there."""
    media_type: str | None = None
    """Formats that have one can be downloaded, and are implied by a file's ending."""
    binary: bool = False
    folder: bool = False
    only_words: bool = False
    """It holds words and their counts, and no other table."""


_SHEET = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
FORMATS = {
    format.name: format
    for format in (
        OutputFormat("table", "mapreduce.exports.writers:terminal"),
        OutputFormat("tsv", "mapreduce.exports.writers:tsv", "text/tab-separated-values"),
        OutputFormat("report", "mapreduce.exports.writers:report", only_words=True),
        OutputFormat("csv", "mapreduce.exports.writers:csv", "text/csv"),
        OutputFormat("json", "mapreduce.exports.writers:json_object", "application/json"),
        OutputFormat("xlsx", "mapreduce.exports.writers:xlsx", _SHEET, binary=True),
        OutputFormat(
            "parquet",
            "mapreduce.exports.writers:parquet",
            "application/vnd.apache.parquet",
            binary=True,
        ),
        OutputFormat(
            "hadoop", "mapreduce.exports.hadoop:write_folder", folder=True, only_words=True
        ),
    )
}
TABLE_FORMATS = tuple(name for name, format in FORMATS.items() if not format.only_words)
MEDIA_TYPES = {name: format.media_type for name, format in FORMATS.items() if format.media_type}


def format_for(path: str | os.PathLike[str]) -> str:
    """The format that a file's name implies; tsv where it implies none."""
    if Path(path).name == "FileForOutput.txt":
        return "report"
    ending = Path(path).suffix.lower().removeprefix(".")
    return ending if ending in MEDIA_TYPES else "tsv"


def find_format(name: str, of_words: bool = True) -> OutputFormat:
    """The format, if it can hold the table: a count's words, or some other."""
    if name not in (choices := FORMATS if of_words else TABLE_FORMATS):
        why = " It holds only words and their counts." if name in FORMATS else ""
        raise OptionError(
            "format", f"Format is {name!r}: this table comes as {', '.join(choices)}.{why}"
        )
    return FORMATS[name]


def encode(table: Any, format: str) -> Iterator[bytes]:
    """Yield a Table's bytes, holding no more than a batch of rows at a time."""
    chosen = find_format(format, of_words=table.columns == ("word", "count"))
    if chosen.folder:
        raise OptionError("format", f"The {format} format is a folder: name a new one with -o DIR.")
    chunks: Iterator[bytes] = (table.own_writers.get(format) or resolve_name(chosen.writer))(table)
    return chunks
