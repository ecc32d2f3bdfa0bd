"""A job's input: files that are still to be read, and the documents that they become."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any, Literal, NamedTuple, TypeVar

T = TypeVar("T")
Status = Literal["counted", "skipped", "failed"]
NO_GROUP = "(none)"
"""The group of what has no value in the field that a job groups by."""
_NUMBER = re.compile("([0-9]+)")
_FROM_NUMBER = re.compile("[0-9][^\0]*")
_PIPE_START = (4 << 20) + 1
"""More than any size that is treated as short."""


class Extent(NamedTuple):
    """A range of UTF-8 text, in the file at a path or in bytes that are held in memory."""

    source: str | bytes
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start

    def open(self) -> io.FileIO | io.BytesIO:
        """Open the source at the start of the range. The caller stops reading at `size`."""
        file = io.BytesIO(self.source) if isinstance(self.source, bytes) else io.FileIO(self.source)
        file.seek(self.start)
        return file

    def read(self, offset: int = 0, size: int | None = None) -> bytes:
        """Read up to `size` bytes from `offset` into the range, and none past its end."""
        start = min(self.start + offset, self.end)
        end = self.end if size is None else min(start + size, self.end)
        if isinstance(self.source, bytes):
            return self.source[start:end]
        with Extent(self.source, start, end).open() as file:
            return file.read(end - start)


class Document(NamedTuple):
    """One file, archive member, paste or page, and what became of it.

    A named tuple, because a job makes and updates up to 200,000 of them.
    """

    name: str
    status: Status = "counted"
    text: Extent | None = None
    """Where its text is. None unless it is counted, and its text is kept."""
    format: str | None = None
    encoding: str | None = None
    reason: str | None = None
    """Why it was skipped or failed; or, when counted, what the user should know about it."""
    preview: str = ""
    words: int = 0
    """Filled in by the count."""
    undecodable: int = 0
    """Bytes that are no text in its encoding. The count adds those it finds in `text`."""
    guessed: bool = False
    """Its encoding is only a guess."""
    inputs: tuple[str, ...] = ()
    """The files that it pulls in, as LaTeX does."""
    rows: int | None = None
    """How many rows were counted, if it is a table."""
    bad_rows: int = 0
    fields: tuple[str, ...] = ()
    """A table's columns."""
    group: str | None = None
    """Its value of the field that the job groups by, unless each row has its own."""
    counted_fields: tuple[str, ...] = ()
    row_index: int | None = None
    """For a table whose text is kept, where in that file the index of its rows starts."""
    uncounted: tuple[int, ...] = ()
    """What list labels and note marks add to each of `rules.measures.MEASURES`."""
    metadata: dict[str, str] | None = None
    """Its row of the job's metadata. Filled in by the count."""
    summary: Any = None
    """What one task saw of a table that several share. No result has it."""

    @property
    def size(self) -> int:
        return self.text.size if self.text else 0

    # These two are called for every file, where `_replace` would be felt.
    def with_text(self, text: Extent | None) -> "Document":
        """This document with its text somewhere else, or nowhere."""
        return tuple.__new__(Document, (*self[:2], text, *self[3:]))

    def with_totals(self, words: int, more_undecodable: int) -> "Document":
        """This document as counted."""
        undecodable = self.undecodable + more_undecodable
        return tuple.__new__(Document, (*self[:7], words, undecodable, *self[9:]))


@dataclass(frozen=True, eq=False)
class Metadata:
    """The fields that a table gives to files: their names, and each file's values."""

    columns: tuple[str, ...]
    rows: dict[str, tuple[str, ...]]
    found_as: str | None = None
    """Its name among the job's files, if no option named it."""


class File(NamedTuple):
    """A file that has been listed. Whoever reads it finds one document in it, or many."""

    name: str
    path: str
    """On a disk, or an address on S3."""
    size: int
    modified: int = 0
    """In nanoseconds."""
    metadata: Metadata | None = None
    """The job's. It travels with the files, as a worker may not have its path."""
    cut_as: Literal["text", "table"] | None = None
    """Set once a look at its head has shown that several tasks can share it."""
    checksum: int | None = None
    """Of its head at that time. It shows whether the file has been replaced since."""
    examined: int | None = None
    """That time, in nanoseconds."""
    content: bytes | None = None
    """Its bytes, if it is small and its task has fetched them ahead of their turn."""

    @property
    def is_remote(self) -> bool:
        return self.path.startswith("s3://")

    def with_content(self, content: bytes) -> "File":
        return tuple.__new__(File, (*self[:-1], content))


@dataclass
class Pipe:
    """What can be read only once: standard input, or a path such as a shell's <(...) gives."""

    name: str
    stream: IO[bytes]

    @cached_property
    def start(self) -> bytes:
        """Its first bytes, which are taken from the stream. Of a short pipe, that is all."""
        start = self.stream.read(_PIPE_START)
        if len(start) < _PIPE_START:  # A terminal that was asked again would wait for Ctrl-D.
            self.stream = io.BytesIO()
        return start

    @property
    def size(self) -> int:
        """It has at least so many bytes."""
        return len(self.start)


class Shelved(NamedTuple):
    """A text that the task that gets it makes for itself, from what lies on a cluster's workers."""

    name: str
    size: int
    """An estimate."""
    blocks: Callable[[], Iterable[bytes]]


Input = File | Pipe | Document | Shelved
"""One entry in a job's list of inputs. A Document has been read already."""


@dataclass(frozen=True)
class Upload:
    """A file that a visitor sent: the name is theirs and only ever shown, the path is ours."""

    name: str
    path: str


@dataclass(frozen=True)
class Text:
    """Text that is already decoded, such as a paste."""

    text: str | Iterable[str | None]
    """One string, or many that are each a row."""
    name: str = "text"


class DistinctNames:
    """Numbers a name that has been given before, as a file manager does: `notes (2).txt`."""

    def __init__(self, to_come: Iterable[str] = ()) -> None:
        """A name that is still `to_come` is kept for its owner."""
        self._uses: dict[str, int] = {}
        self._to_come = set(to_come)

    def __call__(self, name: str) -> str:
        distinct = name
        while distinct in self._uses or (distinct != name and distinct in self._to_come):
            self._uses[name] += 1
            # The endings stay last, since they tell the format.
            distinct = re.sub(r"(\.\w+)*$", rf" ({self._uses[name]})\g<0>", name, count=1)
        self._uses[distinct] = 1
        return distinct


def in_number_order(items: Sequence[T], name_of: Callable[[T], str]) -> list[T]:
    """Files as they came, but those whose names part at a number as 1, 2, 10, and not 1, 10, 2."""
    names, ordered = list(map(name_of, items)), list(items)
    if len(set(map(len, names))) < 2 and names == sorted(names):
        return ordered
    # All the names are searched at once, as there may be 200,000.
    joined = "\0".join(name.replace("\0", "") for name in names)
    parts = _NUMBER.split(joined)
    parts[1::2] = [number.zfill(20) for number in parts[1::2]]
    padded = "".join(parts).split("\0")
    series = defaultdict[str, list[int]](list)
    for place, start in enumerate(_FROM_NUMBER.sub("", joined).split("\0")):
        series[start].append(place)
    for places in series.values():
        for place, source in zip(places, sorted(places, key=padded.__getitem__), strict=True):
            ordered[place] = items[source]
    return ordered


def natural_order(value: str) -> tuple[Any, ...]:
    """Numbers by size, and others as in a file list, where week 2 comes before week 10."""
    if re.fullmatch(r"[-+]?[0-9]{1,300}(\.[0-9]+)?", value):
        return 0, float(value), value
    parts: list[Any] = re.split(r"([0-9]{1,300})", value.casefold())
    parts[1::2] = map(int, parts[1::2])
    return 2 if value == NO_GROUP else 1, parts, value
