"""The files in a folder, and which of them are only an operating system's clutter."""

import os
import re
from collections.abc import Iterator
from operator import attrgetter

from mapreduce.documents import Document, File

_CLUTTER = re.compile(
    r"(?:[^/]*+/)*?(?:(?:__MACOSX|\.git|\.hg|\.svn|\.ipynb_checkpoints|__pycache__)(?:/|$)"
    r"|(?:\.DS_Store|[Tt]humbs\.db|[Dd]esktop\.ini|_SUCCESS|\.[^/]*\.crc|(?:\._|~\$|\.~lock\.)[^/]*)$)"
)


def clutter(name: str) -> str | None:
    """Why to skip this entry of a folder or an archive, if no person wrote it."""
    return "A system or a program keeps it for its own use." if _CLUTTER.match(name) else None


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
    """Each file under a folder, in name order, and a record of each thing left out."""
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        try:
            with os.scandir(current) as listing:
                entries = sorted(listing, key=attrgetter("name"))
        except OSError as error:
            yield unopened(current, error)
            continue
        inner, absolute = [], os.path.join(os.path.abspath(current), "")
        for entry in entries:
            if reason := clutter(entry.name) or _not_a_file(entry):
                yield Document(shown(entry.path), "skipped", reason=reason)
            elif entry.is_dir(follow_symlinks=False):
                inner.append(entry.path)
            else:
                yield listed(entry.path, absolute + entry.name)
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
