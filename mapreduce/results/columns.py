"""Operations on a column of words that need no kernel, so that a web worker can run them.

Arrow is imported where it is used: a plain count never needs it.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mapreduce.counts import PADDING, Counts, Integers
from mapreduce.scratch import release
from mapreduce.settings import MIB

if TYPE_CHECKING:
    import pyarrow as pa

Selection = range | Integers
"""Row numbers. A range costs nothing, however many rows it has."""

FEW_ROWS = 20_000
"""Up to this many rows, plain Python takes less time than importing Arrow, which is about 60 ms.
On a million words, Arrow applies a stop list seven times as fast."""
BATCH_ROWS = 32_768
BATCH_BYTES = MIB
_PADDING = np.zeros(PADDING, np.uint8)


def arrow_array(column: "list[Any] | NDArray[Any]") -> "pa.Array":
    """Strings or numbers. `pyarrow.array` would first load pandas, wherever that is installed."""
    import pyarrow as pa

    if isinstance(column, np.ndarray):
        has_gaps = column.dtype.kind == "f" and np.isnan(column).any()
        present = (
            pa.py_buffer(np.packbits(~np.isnan(column), bitorder="little")) if has_gaps else None
        )
        buffers = [present, pa.py_buffer(np.ascontiguousarray(column))]
        return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), buffers)
    if None in column:
        return pa.array(column, pa.large_string())
    return Counts.from_pairs((text, 0) for text in column).to_arrow()


def from_numbers(numbers: "pa.Array", dtype: DTypeLike) -> NDArray[Any]:
    """An Arrow array without nulls as NumPy's. `to_numpy` would load pandas."""
    start = numbers.offset * np.dtype(dtype).itemsize
    return np.frombuffer(numbers.buffers()[1] or b"", dtype, len(numbers), start)


def take(counts: Counts, rows: Selection) -> Counts:
    """These rows, in this order."""
    if isinstance(rows, range):
        return counts[rows.start : rows.stop]
    counts = counts[: rows.max(initial=-1) + 1]  # Or deferred rows would be counted for nothing.
    if len(rows) > FEW_ROWS:
        return Counts.from_arrow(counts.to_arrow().take(arrow_array(rows)), counts.counts[rows])
    starts = counts.offsets[rows]
    offsets, places = gathered(starts, counts.offsets[rows + 1] - starts)
    return Counts(np.append(counts.data[places], _PADDING), offsets, counts.counts[rows])


def gathered(starts: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """For rows of varying length put end to end: their new offsets, and each item's old place."""
    edges = np.concatenate([[0], np.cumsum(lengths)])
    return edges, np.repeat(starts - edges[:-1], lengths) + np.arange(edges[-1])


def joined(parts: Sequence[Counts]) -> Counts:
    """The rows of each, one after another."""
    lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
    data = np.concatenate([*(part.word_bytes for part in parts), _PADDING])
    return Counts(data, np.cumsum(lengths), np.concatenate([part.counts for part in parts]))


def batch_slices(rows: range) -> Iterator[slice]:
    """Cut rows into batches. No rows make one empty batch, which gives the columns their types."""
    for start in range(0, max(len(rows), 1), BATCH_ROWS):
        batch = rows[start : start + BATCH_ROWS]
        yield slice(batch.start, batch.start + len(batch))


def by_size(sizes: Integers) -> Iterator[slice]:
    """Cut a batch further if its rows, which have so many bytes each, are long."""
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // BATCH_BYTES)) + 1
    return (slice(*edges) for edges in pairwise([0, *cuts.tolist(), len(sizes)]))


def in_batches(counts: Counts) -> Iterator[Counts]:
    """Every row, in memory that does not grow with their number."""
    for rows in batch_slices(range(len(counts))):
        batch = counts[rows]
        if len(batch.word_bytes) <= BATCH_BYTES:
            yield batch
        else:
            yield from (batch[part] for part in by_size(np.diff(batch.offsets)))
        release(counts)


def valid_unicode(text: str) -> str:
    """Spell out the lone surrogates that stand for undecodable bytes in a file's name."""
    return text.encode(errors="backslashreplace").decode()
