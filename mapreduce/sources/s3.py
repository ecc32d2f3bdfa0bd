"""Objects on S3. Each process uses its own credentials, as the AWS tools would find them."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any

from pyarrow import fs

from mapreduce.documents import Document, File
from mapreduce.errors import InputError, PassingError
from mapreduce.readers.parsed import CHANGED, UnreadableError
from mapreduce.settings import MIB
from mapreduce.sources import folders

SCHEME = "s3://"
_SMALLEST_REQUEST, _LARGEST_REQUEST = MIB // 2, 8 * MIB
_WILDCARD = re.compile(r"[*?\[]")
_REFUSED = re.compile(r"ACCESS_DENIED|INVALID_ACCESS_KEY|SIGNATURE_|EXPIRED|status 40[013]", re.I)
_MISSING = re.compile(r"NO_SUCH_|NOT_FOUND|does not exist|status 404")


def listed(url: str) -> list[File | Document]:
    """The objects at a key, under a prefix or matching a glob, in the order of their names."""
    path = url[len(SCHEME) :]
    if not re.fullmatch(r"[\w.-]+", path.partition("/")[0]):
        # What stands there may be a secret, so it is not repeated.
        raise InputError(
            "An S3 address is s3://bucket/key. Credentials go in AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or in ~/.aws."
        )
    try:
        with errors_sorted(url):
            found = sorted(_found(path), key=lambda entry: entry.path)
    except UnreadableError as error:
        raise InputError(f"{url} cannot be listed. {error.reason}") from None
    if not found:
        raise InputError(f"There is nothing at {url}.")
    return [_input(entry) for entry in found]


def _found(path: str) -> list[fs.FileInfo]:
    objects = store(path)
    folder, depth, pattern = path.rstrip("/"), 0, ".*"
    if wildcard := _WILDCARD.search(path):
        folder = path[: wildcard.start()].rpartition("/")[0]
        depth, pattern = path.count("/") - folder.count("/"), _as_pattern(path)
    elif (entry := objects.get_file_info(folder)).is_file:
        return [entry]
    elif entry.type == fs.FileType.NotFound:  # To S3, a prefix need not end at a slash.
        folder, pattern = folder.rpartition("/")[0] or folder, re.escape(path) + ".*"
    selector = fs.FileSelector(folder, allow_not_found=True, recursive=depth != 1 or "**" in path)
    entries = objects.get_file_info(selector)
    return [entry for entry in entries if entry.is_file and re.fullmatch(pattern, entry.path, re.S)]


def _as_pattern(glob: str) -> str:
    """As on a disk, * stops at a slash and ** does not."""
    meanings = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces = re.split(r"(\*\*/?|[*?]|\[[^\]]+\])", glob)
    return "".join(
        meanings.get(piece) or piece.replace("[!", "[^") if place % 2 else re.escape(piece)
        for place, piece in enumerate(pieces)
    )


def _input(entry: fs.FileInfo) -> File | Document:
    url = SCHEME + entry.path
    if reason := folders.clutter(entry.path):
        return Document(url, "skipped", reason=reason)
    return File(url, url, entry.size, entry.mtime_ns or 0)


def open_object(file: File, start: int, stop: int | None) -> IO[bytes]:
    """Some bytes of an object, or all from `start`."""
    return io.BufferedReader(_Object(file, start, stop))


class _Object(io.RawIOBase):
    """Each request asks for twice as much as the last, for as long as reading goes straight on."""

    def __init__(self, file: File, start: int, stop: int | None) -> None:
        self._url, self._at = file.path, start
        self._size, self._stop = file.size, file.size if stop is None else min(stop, file.size)
        self._held, self._held_at = memoryview(b""), 0
        path = file.path[len(SCHEME) :]
        with errors_sorted(self._url):
            self._source = store(path).open_input_file(path)
        if self._source.size() != file.size:
            raise UnreadableError(CHANGED)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._stop:
            return 0
        if not 0 <= self._at - self._held_at < len(self._held):
            goes_on = self._at == self._held_at + len(self._held)
            size = max(min(2 * len(self._held) * goes_on, _LARGEST_REQUEST), _SMALLEST_REQUEST)
            self._fetch(min(max(size, len(buffer)), self._stop - self._at))
        some = self._held[self._at - self._held_at :][: len(buffer)]
        buffer[: len(some)] = some
        self._at += len(some)
        return len(some)

    def _fetch(self, size: int) -> None:
        with errors_sorted(self._url):
            self._held, self._held_at = memoryview(self._source.read_at(size, self._at)), self._at
        if len(self._held) < size:
            raise PassingError(f"{self._url} stopped coming before its end.")


@contextmanager
def errors_sorted(url: str) -> Iterator[None]:
    """Tell what another try may cure from what it will not. A server's own words may name a key."""
    try:
        yield
    except OSError as error:
        if _REFUSED.search(str(error)):
            raise UnreadableError("S3 refused access. Check this machine's credentials.") from None
        if isinstance(error, FileNotFoundError) or _MISSING.search(str(error)):
            raise UnreadableError("S3 has no such bucket or key.") from None
        kind = re.search(r"AWS Error ([A-Z_]+(?: \(HTTP status \d+\))?)", str(error))
        raise PassingError(
            f"S3 did not answer for {url}: {kind[1] if kind else 'error'}."
        ) from None


def store(path: str) -> fs.S3FileSystem:
    settings = tuple(sorted(item for item in os.environ.items() if item[0].startswith("AWS_")))
    return _connected(path.partition("/")[0], settings)


@lru_cache(8)
def _connected(bucket: str, settings: tuple[tuple[str, str], ...]) -> fs.S3FileSystem:
    """It is never sent to another process, since a pickled one holds its keys."""
    given = dict(settings)
    endpoint = given.get("AWS_ENDPOINT_URL_S3") or given.get("AWS_ENDPOINT_URL")
    region = given.get("AWS_REGION") or given.get("AWS_DEFAULT_REGION")
    if endpoint:  # Without a region, Arrow would ask Amazon for one.
        return fs.S3FileSystem(endpoint_override=endpoint, region=region or "us-east-1")
    return fs.S3FileSystem(region=fs.resolve_s3_region(bucket))
