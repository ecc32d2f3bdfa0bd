"""The files in a folder, and which of them are only a program's working files."""

import os
import re
from collections.abc import Iterable, Iterator
from operator import attrgetter

from mapreduce.documents import Document, File, in_number_order

_NAME = attrgetter("name")
# Each is known by its whole name: a leading underscore says nothing, as Jekyll's _posts shows.
_WORKING_FOLDERS = (
    r"__MACOSX|\.git|\.hg|\.svn|\.ipynb_checkpoints|__pycache__|\.cache|\.dvc|\.venv"
    r"|\.obsidian|\.Rproj\.user|\.quarto|\.idea|\.vscode|\.[Tt]rash(?:es|-\d+)?"
    r"|_temporary|_spark_metadata|_delta_log|\.hoodie|_impala_insert_staging"
    r"|\.(?:spark|hive)-staging[^/]*+|__magic(?:_job-[^/]*+)?"
)
_WORKING_FILES = (
    r"\.DS_Store|[Tt]humbs\.db|[Dd]esktop\.ini|(?:\._|~\$|\.~lock\.)[^/]*+"
    r"|_SUCCESS|_(?:common_)?metadata|_(?:started|committed)_(?:vacuum)?\d+|\.[^/]*\.crc"
    r"|\.part-[^/]*\.inprogress[^/]*+|\.gitattributes"
    # Hugging Face's datasets keep a copy of their rows for each `map` that was run on them.
    r"|cache-[0-9a-f]{16}(?:_\d+_of_\d+)?\.arrow|dataset_(?:infos?|dict)\.json"
)
_CLUTTER = re.compile(rf"(?:[^/]*+/)*?(?:(?:{_WORKING_FOLDERS})(?:/|$)|(?:{_WORKING_FILES})$)")
_WORKING_ENDINGS = ("._COPYING_", "_$folder$")
# The logs of Delta Lake, Hudi and Iceberg.
_TABLE_LOG = re.compile(
    r"/(?:_delta_log|\.hoodie|metadata/(?:v\d+|\d+-[-\da-f]{36})(?:\.gz)?\.metadata\.json)[/\0]"
)
VERSIONED = (
    "It is part of a Delta, Iceberg or Hudi table, whose files also hold deleted rows and earlier "
    "versions. Export the current version as Parquet, and count that."
)


def clutter(name: str) -> str | None:
    """Why to skip this file, or this folder if a slash ends it: no person wrote it."""
    if _CLUTTER.match(name) or name.endswith(_WORKING_ENDINGS):
        return "A system or a program keeps it for its own use."
    return None


def versioned_tables(names: Iterable[str]) -> tuple[str, ...]:
    """How the names begin that lie in a table of which only a log says what rows it has."""
    # One search of all the names, as there may be 200,000.
    paths = "/" + "\0/".join(names).replace(os.sep, "/") + "\0"
    starts = (log.start() for log in _TABLE_LOG.finditer(paths))
    return tuple({paths[paths.rfind("\0", 0, start) + 2 : start + 1] for start in starts})


def shown(path: str) -> str:
    """A path as a document's name. Bytes that are no text are spelled out, as in caf\\xe9."""
    if path.isascii():
        return path
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def unopened(path: str, error: OSError) -> Document:
    """The record of a file or folder that the system would not open."""
    reason = f"It cannot be opened: {error.strerror}. Check that it is there, and its permissions."
    return Document(shown(path), "failed", reason=reason)


def listed(name: str, path: str) -> File | Document:
    """A file with its size, or the record of why it has none."""
    try:
        status = os.stat(path)
    except OSError as error:
        return unopened(name, error)
    return File(shown(name), path, status.st_size, status.st_mtime_ns)


def walk(folder: str) -> Iterator[File | Document]:
    """Each file under a folder, in order, and a record of each thing left out."""
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        try:
            with os.scandir(current) as listing:
                entries = in_number_order(sorted(listing, key=_NAME), _NAME)
        except OSError as error:
            yield unopened(current, error)
            continue
        inner = []
        given, absolute = os.path.join(current, ""), os.path.join(os.path.abspath(current), "")
        for entry in entries:
            name, is_folder = entry.name, entry.is_dir(follow_symlinks=False)
            if reason := clutter(f"{name}/" if is_folder else name) or _not_a_file(entry):
                yield Document(shown(entry.path), "skipped", reason=reason)
            elif is_folder:
                inner.append(entry.path)
            else:
                # Names that are made in order lie side by side, which speeds up each later pass.
                yield listed(given + name, absolute + name)
        waiting += reversed(inner)


def _not_a_file(entry: os.DirEntry[str]) -> str | None:
    if entry.is_file(follow_symlinks=False) or entry.is_dir(follow_symlinks=False):
        return None
    if os.path.isdir(entry):
        return "It is a link to a folder. Name it by itself to count it."
    # A broken link goes on, and fails when it is listed.
    if os.path.exists(entry) and not os.path.isfile(entry):
        return "It is a pipe, a socket or a device. Name it by itself to count it."
    return None
