"""The output formats. The commands, `save`, the API and the pages' buttons follow from this list.

Writers are named, not imported, so that `--help` can list the formats without loading NumPy.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from mapreduce import formats as inputs
from mapreduce.drafts import AnyPath
from mapreduce.errors import OptionError

Columns = tuple[str, ...]
WORDS: Columns = ("word", "count")
PAIRS: Columns = ("key", "value")
COMPRESSIONS = ("gz", "zst")
_OTHER_COMPRESSIONS = ("bz2", "xz", "lz4", "zip", "7z", "gzip", "zstd")


class OutputFormat(NamedTuple):
    name: str
    writer: str
    """A function of a Table that yields its bytes."""
    label: str = ""
    """The text of its button."""
    media_type: str = ""
    """Formats that have one can be downloaded, and are implied by a file's ending."""
    binary: bool = False
    folder: bool = False
    """Its rows are shared out among the part files of a new folder."""
    only: tuple[Columns, ...] = ()
    """The columns of the tables that it can hold, if it cannot hold every table."""
    compression: str = ""

    @property
    def ending(self) -> str:
        """Its name with its compression, such as `jsonl.gz`."""
        return f"{self.name}.{self.compression}" if self.compression else self.name

    def part_ending(self, has_header: bool = False) -> str:
        """What follows `part-r-00000`. As in Hadoop, plain lines have no ending."""
        is_plain = self.name in ("tsv", "hadoop", "table", "report") and not has_header
        return f".{self.ending}".removeprefix(f".{self.name}" if is_plain else "")


_IN = "mapreduce.exports.writers"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_PARQUET = "application/vnd.apache.parquet"
FORMATS = {
    format.name: format
    for format in (
        OutputFormat("table", f"{_IN}:terminal"),
        OutputFormat("xlsx", f"{_IN}:xlsx", "Excel (xlsx)", _XLSX, binary=True),
        OutputFormat("csv", f"{_IN}:csv", "CSV", "text/csv"),
        OutputFormat("tsv", f"{_IN}:tsv", "TSV", "text/tab-separated-values"),
        OutputFormat("json", f"{_IN}:json_object", "JSON", "application/json"),
        OutputFormat("jsonl", f"{_IN}:json_lines", "JSON lines", "application/x-ndjson"),
        OutputFormat("parquet", f"{_IN}:parquet", "Parquet", _PARQUET, binary=True),
        OutputFormat("report", f"{_IN}:report", only=(WORDS,)),
        OutputFormat("hadoop", f"{_IN}:tsv", folder=True, only=(WORDS, PAIRS)),
    )
}


def formats_of(columns: Columns = ()) -> tuple[str, ...]:
    """The names of the formats that can hold a table with these columns."""
    return tuple(name for name, each in FORMATS.items() if not each.only or columns in each.only)


def media_types() -> dict[str, str]:
    return {name: each.media_type for name, each in FORMATS.items() if each.media_type}


def format_for(path: AnyPath, default: str = "tsv", chosen: str | None = None) -> str:
    """The format that was chosen, or else the one that a file's name implies.

    A name that ends in .gz or .zst is compressed, whichever it is.
    """
    file = Path("" if is_folder(path) else path)
    if _ending(file) in _OTHER_COMPRESSIONS:
        raise OptionError("output", f"Cannot write {file.suffix}: end the name with .gz or .zst.")
    compression = _ending(file) if _ending(file) in COMPRESSIONS else ""
    file = file.with_suffix("") if compression else file
    if file.name == "FileForOutput.txt":
        default = "report"
    read_as = inputs.FORMATS[inputs.BY_ENDING.get(_ending(file), "text")]
    if read_as.binary and not chosen and _ending(file) not in media_types():
        endings = ", ".join(f".{name}" for name in media_types())
        raise OptionError("output", f"Cannot write {file.suffix}. These can be: {endings}.")
    name = chosen or (_ending(file) if _ending(file) in media_types() else default)
    if not compression or name.endswith(f".{compression}") or name == "hadoop":
        return name
    if "." in name:
        raise OptionError("format", f"Format is {name!r}, but the output ends in .{compression}.")
    return f"{name}.{compression}"


def find_format(name: str, columns: Columns = ()) -> OutputFormat:
    """The format. Raises OptionError unless it can hold a table with these columns."""
    plain, dot, compression = name.partition(".")
    if plain not in (choices := formats_of(columns)):
        why = " It holds only words and their counts." if plain in FORMATS else ""
        raise OptionError(
            "format", f"Format is {name!r}: this table comes as {', '.join(choices)}.{why}"
        )
    if dot and (compression not in COMPRESSIONS or FORMATS[plain].folder):
        message = f"Format is {name!r}: only .gz or .zst may follow a format, and not hadoop."
        raise OptionError("format", message)
    return FORMATS[plain]._replace(compression=compression)


def output_format(
    path: AnyPath, chosen: str | None, columns: Columns, default: str = "tsv"
) -> OutputFormat:
    """The format in which a table with these columns is written to this file or folder."""
    format = find_format(format_for(path, default, chosen), columns)
    if os.fspath(path).startswith("s3://") and not (format.folder or is_folder(path)):
        raise OptionError("output", "Output to S3 is a folder of parts: end it with a slash.")
    if re.match(r"(?!s3:)[a-zA-Z]\w+://", os.fspath(path)):
        raise OptionError("output", "Output goes to a path, or to s3://bucket/prefix/.")
    return format._replace(folder=True) if is_folder(path) else format


def is_folder(path: AnyPath) -> bool:
    """A slash at the end of an output asks for part files."""
    return os.fspath(path).endswith(("/", os.sep))


def _ending(file: Path) -> str:
    return file.suffix.lower().removeprefix(".").replace("ndjson", "jsonl")
