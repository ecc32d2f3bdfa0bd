"""Operations on a column of words that need no kernel, so that a web worker can run them.

Arrow is imported where it is used: a plain count never needs it.
"""

import os
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import PADDING, Bytes, Counts, Integers

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

Selection = range | Integers
"""Row numbers. A range costs nothing, however many rows it has."""

FEW_ROWS = 20_000
"""Python is done with this many rows before Arrow has loaded."""
_PADDING = np.zeros(PADDING, np.uint8)


def to_arrow(counts: Counts) -> "pa.LargeStringArray":
    """The words, without a copy."""
    import pyarrow as pa

    offsets, data = pa.py_buffer(counts.offsets), pa.py_buffer(counts.data)
    return pa.LargeStringArray.from_buffers(len(counts), offsets, data)


def arrow_array(column: "list[Any] | NDArray[Any]") -> "pa.Array":
    """Strings or numbers. `pyarrow.array` would first load pandas, wherever that is installed."""
    import pyarrow as pa

    if isinstance(column, np.ndarray):
        buffers = [None, pa.py_buffer(np.ascontiguousarray(column))]
        return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), buffers)
    if None in column:
        return pa.array(column, pa.large_string())
    return to_arrow(Counts.from_pairs((text, 0) for text in column))


def layout(strings: "pa.LargeStringArray") -> tuple[Bytes, Integers]:
    """An Arrow array's bytes and offsets."""
    _, offsets, data = strings.buffers()
    edges = np.frombuffer(offsets, np.int64, len(strings) + 1, strings.offset * 8)
    return np.frombuffer(data, np.uint8, edges[-1]), edges


def from_arrow(words: "pa.LargeStringArray", counts: Integers) -> Counts:
    data, offsets = layout(words)
    return Counts(np.append(data, _PADDING), offsets, counts)


def take(counts: Counts, rows: Selection) -> Counts:
    """These rows, in this order."""
    if isinstance(rows, range):
        return counts[rows.start : rows.stop]
    if len(rows) > FEW_ROWS:
        return from_arrow(to_arrow(counts).take(arrow_array(rows)), counts.counts[rows])
    offsets, places = gathered(counts.offsets, rows)
    return Counts(np.append(counts.data[places], _PADDING), offsets, counts.counts[rows])


def gathered(offsets: Integers, rows: Integers) -> tuple[Integers, Integers]:
    """For rows of varying length put end to end: their new offsets, and each item's old place."""
    starts = offsets[rows]
    lengths = offsets[rows + 1] - starts
    edges = np.concatenate([[0], np.cumsum(lengths)])
    return edges, np.repeat(starts - edges[:-1], lengths) + np.arange(edges[-1])


def rows_of(words: Counts, among: Counts) -> Integers:
    """Each word's row in the other count, or -1."""
    import pyarrow.compute as pc

    if len(words) >= len(among):
        return np.array(pc.index_in(to_arrow(words), to_arrow(among)).fill_null(-1), np.int64)
    # Arrow builds a hash table of its second argument, so that should be the shorter.
    back, rows = rows_of(among, words), np.full(len(words), -1)
    rows[back[back >= 0]] = np.flatnonzero(back >= 0)
    return rows


def as_array(rows: Selection) -> Integers:
    return np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows


def dictionary_order(counts: Counts, language: str) -> Integers:
    """The rows in the order of that language's dictionaries, or in Unicode's common order."""
    import pyarrow as pa

    with _database(os.getpid()).cursor() as database:
        known = {name for (name,) in database.execute("PRAGMA collations").fetchall()}
        collation = language if language in known - {"nfc"} else "en"
        database.register(
            "words", pa.table({"word": to_arrow(counts), "i": np.arange(len(counts))})
        )
        query = f'SELECT i FROM words ORDER BY word COLLATE "{collation}", i'
        return np.asarray(database.execute(query).fetchnumpy()["i"], np.int64)


@cache
def _database(process: int) -> "duckdb.DuckDBPyConnection":
    """Opening one takes seven times as long as sorting a book's words. A fork needs its own."""
    import duckdb

    return duckdb.connect(config={"autoinstall_known_extensions": False})


def tab_separated(counts: Counts) -> bytes:
    """The lines `word TAB count`. Each distinct count is written out only once."""
    values, which = np.unique(counts.counts, return_inverse=True)
    endings = np.array([b"\t%d\n" % value for value in values.tolist()], np.bytes_)
    sizes = np.column_stack([np.diff(counts.offsets), np.char.str_len(endings)[which]])
    in_word = np.repeat(np.tile([True, False], len(counts)), sizes.ravel())
    padded = endings[which].view(np.uint8)
    lines = np.empty(len(in_word), np.uint8)
    lines[in_word] = counts.word_bytes
    lines[~in_word] = padded[padded != 0]
    return lines.tobytes()
