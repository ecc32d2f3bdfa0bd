"""What every source hands to the engine: documents, each a range of UTF-8 bytes or a reason."""

import io
from dataclasses import dataclass
from typing import Literal, NamedTuple

Status = Literal["counted", "skipped", "failed"]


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
        left = max(self.size - offset, 0)
        with self._replace(start=self.start + offset).open() as file:
            return file.read(left if size is None else min(size, left))


class Document(NamedTuple):
    """One file, archive member, paste or page, and what became of it.

    A named tuple, because a job makes and updates up to 200,000 of them.
    """

    name: str
    status: Status = "counted"
    text: Extent | None = None
    """Where its text is. None unless it is counted."""
    format: str | None = None
    encoding: str | None = None
    reason: str | None = None
    """Why it was skipped or failed; or, when counted, what the user should know about it."""
    preview: str = ""
    words: int = 0
    """Filled in by the count."""
    undecodable: int = 0
    """Bytes that are no text in its encoding. The count adds those it finds in `text`."""
    assumed_utf8: bool = False
    """Only its head was looked at, and that was ASCII. Undecodable bytes call for a reread."""
    guessed: bool = False
    """Its encoding is only a guess."""

    def with_totals(self, words: int, more_undecodable: int) -> "Document":
        """This document as counted. It does what `_replace` would, in half the time."""
        return Document(*self[:7], words, self.undecodable + more_undecodable, *self[9:])


@dataclass(frozen=True)
class Upload:
    """A file that a visitor sent: the name is theirs and only ever shown, the path is ours."""

    name: str
    path: str


@dataclass(frozen=True)
class Text:
    """Text that is already decoded, such as a paste."""

    text: str
    name: str = "text"
