"""Words and their counts as columns: the form they have from the map task to the result."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow as pa

Bytes = NDArray[np.uint8]
Integers = NDArray[np.int64]
Rows = NDArray[np.int32]

PADDING = 16
"""Spare bytes after the last word, since the kernel loads and stores 16 bytes at a time."""


def end_to_end(words: list[str]) -> tuple[Bytes, Integers]:
    """Words as the `data` and `offsets` of Counts."""
    text = "".join(words)
    sizes = map(len, words if text.isascii() else map(str.encode, words))
    offsets = np.zeros(len(words) + 1, np.int64)
    np.cumsum(np.fromiter(sizes, np.int64, len(words)), out=offsets[1:])
    return np.frombuffer(bytearray(text.encode() + bytes(PADDING)), np.uint8), offsets


def stable_order(numbers: Integers) -> Integers:
    """As a stable `argsort`, in a quarter of its time. The numbers must fit in 32 bits."""
    order = numbers << 32 | np.arange(len(numbers))
    order.sort()
    return order & 0xFFFFFFFF


def edges_of(strings: "pa.Array") -> NDArray[Any]:
    """Where each of an Arrow array's strings starts, and where the last ends."""
    import pyarrow as pa  # A plain count never needs it.

    width = np.int32 if strings.type == pa.string() else np.int64
    return np.frombuffer(strings.buffers()[1], width)[strings.offset :][: len(strings) + 1]


def buffers(strings: "pa.LargeStringArray") -> tuple[Bytes, Integers]:
    """An Arrow array's bytes and offsets."""
    edges = edges_of(strings)
    return np.frombuffer(strings.buffers()[2], np.uint8, edges[-1]), edges


@dataclass(frozen=True, eq=False)
class Counts:
    """Row i is the UTF-8 word `data[offsets[i]:offsets[i + 1]]`, seen `counts[i]` times.

    This is Arrow's layout for large strings. `offsets` need not start at 0, and `data` goes on
    for at least PADDING bytes after the last word.
    """

    data: Bytes
    offsets: Integers
    counts: Integers

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[str, int]]) -> Self:
        rows = list(pairs)
        data, offsets = end_to_end([word for word, _ in rows])
        return cls(data, offsets, np.array([count for _, count in rows], np.int64))

    @classmethod
    def from_arrow(cls, words: "pa.LargeStringArray", counts: Integers) -> Self:
        data, offsets = buffers(words)
        return cls(np.append(data, np.zeros(PADDING, np.uint8)), offsets.copy(), counts)

    def __len__(self) -> int:
        return len(self.counts)

    def __iter__(self) -> Iterator[tuple[str, int]]:
        """Yield (word, count), making Python strings of a few thousand rows at a time."""
        for start in range(0, len(self), 8192):
            batch = self[start : start + 8192]
            yield from zip(batch.words(), batch.counts.tolist(), strict=True)

    def __getitem__(self, rows: slice) -> Self:
        """A range of rows, without a copy."""
        start, stop, _ = rows.indices(len(self))
        stop = max(start, stop)
        return type(self)(self.data, self.offsets[start : stop + 1], self.counts[start:stop])

    def __eq__(self, other: object) -> bool:
        """Whether both have the same rows in the same order."""
        return (
            isinstance(other, Counts)
            and np.array_equal(self.counts, other.counts)
            and np.array_equal(np.diff(self.offsets), np.diff(other.offsets))
            and np.array_equal(self.word_bytes, other.word_bytes)
        )

    def words(self) -> list[str]:
        data = self.word_bytes.tobytes()
        edges = (self.offsets - self.offsets[0]).tolist()
        return [data[start:end].decode() for start, end in pairwise(edges)]

    def to_arrow(self) -> "pa.LargeStringArray":
        """The words, without a copy."""
        import pyarrow as pa  # A plain count never needs it.

        offsets, data = pa.py_buffer(self.offsets), pa.py_buffer(self.data)
        return pa.LargeStringArray.from_buffers(len(self), offsets, data)

    def sort_key(self, row: int) -> tuple[int, bytes]:
        """What ranks a row: the commonest come first, and ties are in code point order."""
        return -int(self.counts[row]), self[row : row + 1].word_bytes.tobytes()

    @property
    def word_bytes(self) -> Bytes:
        """The words end to end, with nothing before or after."""
        return self.data[self.offsets[0] : self.offsets[-1]]

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def nbytes(self) -> int:
        return self.word_bytes.nbytes + 2 * self.counts.nbytes


class Deferred(Counts):
    """Ranked counts whose rows with a count of 1 are worked out only if they are asked for."""

    def __init__(self, repeated: Counts, singles: int, count_all: Callable[[], Counts]) -> None:
        self.repeated, self.singles, self._count_all = repeated, singles, count_all

    @cached_property
    def _all(self) -> Counts:
        return self._count_all()

    def __getattr__(self, name: str) -> Any:
        if name not in ("data", "offsets", "counts"):
            raise AttributeError(name)
        return getattr(self._all, name)

    def __len__(self) -> int:
        return len(self.repeated) + self.singles

    def __getitem__(self, rows: slice) -> Any:
        start, stop, _ = rows.indices(len(self))
        return (self.repeated if stop <= len(self.repeated) else self._all)[start:stop]

    def __reduce__(self) -> tuple[Any, ...]:
        return Counts, (self.data, self.offsets, self.counts)

    @property
    def total(self) -> int:
        return self.repeated.total + self.singles


@dataclass(frozen=True, eq=False)
class Postings:
    """Each word's count in each document that has it.

    Entries `starts[i]:starts[i + 1]` belong to row i of the Counts that these go with. They are
    in document order, and `documents` holds indexes into the job's whole list of documents.
    Until a job has ended, and the list is known, it holds their 64-bit ids.
    """

    starts: Integers
    documents: NDArray[Any]
    counts: Integers

    def __getitem__(self, rows: slice) -> Self:
        """The entries of a range of rows, without a copy."""
        start, stop, _ = rows.indices(len(self.starts) - 1)
        return type(self)(self.starts[start : max(start, stop) + 1], self.documents, self.counts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Postings) and all(
            map(np.array_equal, self.columns(), other.columns())
        )

    def columns(self) -> tuple[Integers, NDArray[Any], Integers]:
        """Each row's number of entries, and then those entries' documents and counts."""
        entries = slice(self.starts[0], self.starts[-1])
        return np.diff(self.starts), self.documents[entries], self.counts[entries]


@dataclass(frozen=True)
class Index:
    """Words with their postings: an inverted index."""

    words: Counts
    postings: Postings

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(self.words[rows], self.postings[rows])

    @property
    def total(self) -> int:
        return self.words.total

    @property
    def nbytes(self) -> int:
        entries = int(self.postings.starts[-1] - self.postings.starts[0])
        return self.words.nbytes + 8 * len(self) + 16 * entries
