"""The one form in which text leaves the readers: blocks of records."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from mapreduce.context import Context
from mapreduce.documents import Document, Extent
from mapreduce.errors import InputError

if TYPE_CHECKING:  # A crawl starts before NumPy has loaded.
    from mapreduce.counts import Integers

FIRST_GROUP = 1 << 61

Row = dict[str, Any]
Fill = Callable[[memoryview], int]
"""As `readinto`: it puts more text into a space, and says how much. 0 is the end."""


class Block(NamedTuple):
    """The text of one record, or of several with a line feed between them."""

    fill: Fill
    documents: "Sequence[int] | Integers"
    """The id of each record's document."""
    ends: "Sequence[int] | Integers" = ()
    """Where each record but the last ends, after its line feed."""
    is_open: bool = False
    """Another task has the rest of the last record."""
    groups: "Sequence[int] | Integers | None" = None
    """The id of each record's group. Either every block of a job has them, or none."""
    field_ends: "Sequence[int] | Integers" = ()
    """Where one field of a row ends and the next begins."""
    rows: list[Row] | None = None
    """For a job that wants whole rows: some of one table's, in the place of text."""

    @classmethod
    def of_rows(cls, document: int, rows: list[Row]) -> "Block":
        return cls(fill_from_memory(b""), [document], rows=rows)


@dataclass
class Labels:
    """What the ids in a task's blocks stand for. It grows as the split is read."""

    names: dict[int, str] = field(default_factory=dict)
    tables: set[int] = field(default_factory=set)
    """The documents whose records are rows."""
    groups: dict[int, str] = field(default_factory=dict)
    """Each group's value of the field."""

    def group(self, value: str) -> int:
        """A group's id, which is the same in every task, and no document's."""
        from hashlib import blake2b  # It loads OpenSSL, which a plain count does without.

        digest = blake2b(value.encode(errors="surrogatepass"), digest_size=8).digest()
        self.groups[id := FIRST_GROUP | int.from_bytes(digest) >> 3] = value
        return id


class Stream:
    """A document, or a range of one, that is read as it is mapped and never held whole."""

    name: str
    is_on_disk = True
    """Its text is about as long as its file, and so a measure of progress."""
    bytes_given = 0

    def blocks(self, id: int, labels: Labels) -> Iterator[Block]:
        """Its text, under this document id."""
        raise NotImplementedError

    def document(self) -> Document:
        """The record of what has been read."""
        raise NotImplementedError

    def keep(self, context: Context) -> Document:
        """Read it all, and give its record with the text kept for later."""
        raise NotImplementedError

    @property
    def row_span(self) -> tuple[int | None, int | None]:
        """If it is a range of a table's bytes: where its first row began, and its last ended."""
        return None, None

    def close(self) -> None:
        """Free the file, if one is open."""


def fill_from_memory(text: bytes | memoryview) -> Fill:
    import numpy as np  # It copies without the GIL.

    rest = np.frombuffer(text, np.uint8)

    def fill(space: memoryview) -> int:
        nonlocal rest
        some, rest = rest[: len(space)], rest[len(space) :]
        np.frombuffer(space, np.uint8, len(some))[:] = some
        return len(some)

    return fill


def fill_from(texts: list[Extent]) -> Fill:
    """Read texts that are all in memory, or that lie side by side in one file."""
    source, at, _ = texts[0]
    stop = texts[-1].end
    if isinstance(source, bytes) and len(texts) > 1:
        return fill_from_memory(b"\n".join([text[a:b] for text, a, b in texts]))  # type: ignore[misc]
    file: io.FileIO | io.BytesIO | None = None

    def fill(space: memoryview) -> int:
        nonlocal at, file
        try:
            file = file or texts[0].open()
            got = file.readinto(space[: stop - at]) or 0
        except OSError as error:
            raise InputError(f"{source!s} cannot be read again: {error.strerror}.") from None
        at += got
        if not got:
            file.close()
            if at < stop:
                raise InputError(f"{source!s} got shorter while it was being counted.")
        return got

    return fill
