"""Objects on S3. Each process uses its own credentials, as the AWS tools would find them."""

import io
import os
import re
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import lru_cache, partial
from itertools import chain
from typing import IO, Any

from pyarrow import fs

from mapreduce.documents import Document, File, Input
from mapreduce.errors import InputError, PassingError
from mapreduce.readers.parsed import CHANGED, REFUSED, UnreadableError
from mapreduce.settings import MIB
from mapreduce.sources import folders

SCHEME = "s3://"
AT_ONCE = 16
"""How many small requests a task makes side by side."""
_SMALLEST_REQUEST, _LARGEST_REQUEST = MIB // 2, 8 * MIB
_WILDCARD = re.compile(r"[*?\[]")
_ERROR = re.compile(r"AWS Error ([A-Z_]+(?: \(HTTP status \d+\))?)")
_REFUSED = re.compile(r"ACCESS_DENIED|INVALID_ACCESS_KEY|SIGNATURE_|EXPIRED|status 40[013]")
_MISSING = re.compile(r"NO_SUCH_|NOT_FOUND|status 404")
_ARCHIVED = "S3 lists it but does not give it. If it is archived, as in Glacier, restore it first."
_EMPTY_PART = "Arrow cannot read a key that has // in it. Copy the object to another key."
_ERROR_PAGE = "Failed to flush response stream"
"""All that Arrow says of an error whose page is longer than the bytes that were asked for."""


def path_of(url: str) -> str:
    """The bucket and the key."""
    path = url[len(SCHEME) :]
    if not re.fullmatch(r"[\w.-]+", path.partition("/")[0]):
        # What stands there may be a secret, so it is not repeated.
        raise InputError(
            "An S3 address is s3://bucket/key. Credentials go in AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or in ~/.aws."
        )
    return path


def listed(url: str) -> list[File | Document]:
    """The objects at a key, under a prefix or matching a glob, in the order of their names."""
    try:
        with errors_sorted(url):
            found = sorted(_found(path_of(url)), key=lambda entry: entry.path)
    except UnreadableError as error:
        raise InputError(f"{url} cannot be listed. {error.reason}") from None
    if not found:
        raise InputError(f"There is nothing at {url}.")
    return [_input(entry) for entry in found]


def _found(path: str) -> list[fs.FileInfo]:
    objects, folder, pattern = store(path), path.rstrip("/"), ".*"
    if "//" in path:
        raise UnreadableError(_EMPTY_PART)
    if "*" in path or "?" in path:
        return _matching(objects, path)
    # As on a disk, a name such as report[1].pdf is first taken as it stands.
    if (entry := objects.get_file_info(folder)).is_file:
        return [entry]
    if entry.type == fs.FileType.NotFound:
        if "[" in path:
            return _matching(objects, path)
        # To S3, a prefix need not end at a slash.
        folder, pattern = folder.rpartition("/")[0] or folder, re.escape(path) + ".*"
    return [each for each in _under(objects, pattern, True, folder) if each.is_file]


def _matching(objects: fs.S3FileSystem, glob: str) -> list[fs.FileInfo]:
    """Go down a level at a time, and list only the folders that match so far."""
    bucket, *parts = glob.split("/")
    folders, entries = [bucket], []
    for depth, part in enumerate(parts, 1):
        is_deep = "**" in part
        if depth < len(parts) and not _WILDCARD.search(part):
            folders = [f"{folder}/{part}" for folder in folders]
            continue
        pattern = _as_pattern(glob if is_deep else "/".join([bucket, *parts[:depth]]))
        with ThreadPoolExecutor(AT_ONCE) as pool:
            entries = list(chain(*pool.map(partial(_under, objects, pattern, is_deep), folders)))
        if is_deep:
            break
        folders = [entry.path for entry in entries if not entry.is_file]
    return [entry for entry in entries if entry.is_file]


def _under(objects: fs.S3FileSystem, pattern: str, is_deep: bool, folder: str) -> list[fs.FileInfo]:
    entries = objects.get_file_info(fs.FileSelector(folder, True, is_deep))
    return [entry for entry in entries if re.fullmatch(pattern, entry.path, re.S)]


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
    if "//" in entry.path:
        return Document(url, "failed", reason=_EMPTY_PART)
    return File(url, url, entry.size, entry.mtime_ns or 0)


def _with_content(input: Input) -> Input:
    """A small object with its bytes. If they cannot be had, its reader will say why."""
    if isinstance(input, File) and input.is_remote and input.size <= MIB and not input.cut_as:
        with suppress(UnreadableError, PassingError), open_object(input, 0, None) as stream:
            return input._replace(content=stream.read(input.size))
    return input


def fetched_ahead(inputs: Iterable[Input]) -> Iterator[Input]:
    """The inputs in order. A small object takes longer to ask for than to count."""
    with ThreadPoolExecutor(AT_ONCE, "S3") as pool:
        asked = deque[Future[Input]]()
        for input in inputs:
            asked.append(pool.submit(_with_content, input))
            if len(asked) > AT_ONCE:
                yield asked.popleft().result()
        yield from (each.result() for each in asked)


def open_object(file: File, start: int, stop: int | None) -> IO[bytes]:
    """Some bytes of an object, or all from `start`."""
    if file.content is not None:
        stream = io.BytesIO(file.content[:stop])
        stream.seek(start)
        return stream
    return io.BufferedReader(_Object(file, start, stop))


class _Object(io.RawIOBase):
    """Each request asks for twice as much as the last, for as long as reading goes straight on."""

    def __init__(self, file: File, start: int, stop: int | None) -> None:
        self._url, self._at = file.path, start
        self._size, self._stop = file.size, file.size if stop is None else min(stop, file.size)
        self._held, self._held_at = memoryview(b""), 0
        self._source = self._opened()
        written = self._source.metadata().get("Last-Modified")  # In whole seconds.
        is_newer = written and 0 < file.modified < _nanoseconds(written)
        if is_newer or self._source.size() != file.size:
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

    def _opened(self) -> Any:
        path = self._url[len(SCHEME) :]
        with errors_sorted(self._url):
            return store(path).open_input_file(path)

    def _fetch(self, size: int) -> None:
        with errors_sorted(self._url):
            self._held, self._held_at = memoryview(self._requested(size)), self._at
        # Arrow cannot ask for one version of an object, so we look whether it is still that one.
        is_whole = size == self._size
        if not is_whole and self._opened().metadata().get("ETag") != self._source.metadata().get(
            "ETag"
        ):
            raise UnreadableError(CHANGED)
        if len(self._held) < size:
            raise PassingError(f"{self._url} stopped coming before its end.")

    def _requested(self, size: int) -> Any:
        for pause in (0, 0.2, 1):
            time.sleep(pause)
            try:
                return self._source.read_at(size, self._at)
            except OSError as error:
                if _ERROR_PAGE not in str(error):
                    raise
        raise UnreadableError(_ARCHIVED)


def _nanoseconds(timestamp: bytes) -> int:
    return int(datetime.fromisoformat(timestamp.decode()).timestamp()) * 10**9


@contextmanager
def errors_sorted(url: str) -> Iterator[None]:
    """Tell what another try may cure from what it will not. A server's own words may name a key."""
    try:
        yield
    except OSError as error:
        said = re.sub(r"'.*' in bucket '[^']*'", "", str(error), count=1, flags=re.S)
        kind = found[1] if (found := _ERROR.search(said)) else "error"
        if re.search("INVALID_OBJECT_STATE|not valid for the object.s (storage|access)", said):
            raise UnreadableError(_ARCHIVED) from None
        if _REFUSED.search(kind):
            raise UnreadableError(REFUSED) from None
        is_missing = _MISSING.search(kind) or re.match(r"Bucket '.*' not found", said)
        if is_missing or isinstance(error, FileNotFoundError):
            raise UnreadableError("S3 has no such bucket or key.") from None
        raise PassingError(f"S3 did not answer for {url}: {kind}.") from None


def store(path: str) -> fs.S3FileSystem:
    settings = tuple(sorted(item for item in os.environ.items() if item[0].startswith("AWS_")))
    return _connected(path.partition("/")[0], settings)


@lru_cache(8)
def _connected(bucket: str, settings: tuple[tuple[str, str], ...]) -> fs.S3FileSystem:
    """It is never sent to another process, since a pickled one holds its keys."""
    given = dict(settings)
    endpoint = given.get("AWS_ENDPOINT_URL_S3") or given.get("AWS_ENDPOINT_URL")
    region = given.get("AWS_REGION") or given.get("AWS_DEFAULT_REGION")
    # By default a busy store gets 3 s to answer, also where it copies a large part.
    connect = partial(fs.S3FileSystem, connect_timeout=5, request_timeout=30)
    if endpoint:  # Without a region, Arrow would ask Amazon for one.
        return connect(endpoint_override=endpoint, region=region or "us-east-1")
    return connect(region=fs.resolve_s3_region(bucket))
