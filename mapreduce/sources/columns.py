"""Strings that a program holds, as rows: any iterable, or a pandas, Polars or Arrow column."""

import sys
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from mapreduce.readers.records.batch import Batch
from mapreduce.readers.records.columns import RawBatch, is_string
from mapreduce.readers.records.reader import TableReader
from mapreduce.settings import MIB

_ROWS_AT_A_TIME = 65_536


def batches_in(values: Any, reader: TableReader) -> Generator[Batch, None, None]:
    """A column is a table whose one field is `text`. A data frame has fields of its own."""
    is_first = True
    for array in _arrays(values):
        if pa.types.is_struct(array.type):
            raw = RawBatch.of_table(pa.RecordBatch.from_struct_array(array), reader.query.dicts)
        else:
            raw = RawBatch.of_table(pa.record_batch({"text": array}))
            _require_strings(raw, array.type)
        if is_first:
            reader.choose(raw)
            reader.require()
            is_first = False
        yield reader.batch(raw)


def _require_strings(raw: RawBatch, kind: pa.DataType) -> None:
    column = raw.columns["text"]
    if not is_string(column) and column.null_count < raw.rows:
        raise TypeError(f"count_text takes strings, and this column holds {kind}.")


def _arrays(values: Any) -> Iterator[pa.Array]:
    """The values in Arrow's form, a few megabytes at a time."""
    if isinstance(values, Mapping):  # Only its keys would be counted.
        raise TypeError("count_text takes strings, not a dict. Give it the dict's values().")
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(values, pandas.Series | pandas.Index):
        values = pa.array(values)  # Older versions offer no Arrow stream.
    if hasattr(values, "__arrow_c_stream__"):
        chunks = pa.chunked_array(values).chunks
    elif hasattr(values, "__arrow_c_array__"):
        chunks = [pa.array(values)]
    else:
        yield from map(_array_of, _some_at_a_time(values))
        return
    for chunk in chunks:
        size = (
            chunk.get_total_buffer_size() if pa.types.is_string_view(chunk.type) else chunk.nbytes
        )
        rows = min(max(2 * MIB * len(chunk) // (size + 1), 1), _ROWS_AT_A_TIME)
        yield from (chunk.slice(start, rows) for start in range(0, len(chunk), rows))


def _some_at_a_time(values: Iterable[Any]) -> Iterator[list[str | None]]:
    some: list[str | None] = []
    size = 0
    for value in values:
        if isinstance(value, str):
            size += len(value)
        elif value is not None and value == value:  # NaN is how pandas says that there is none.
            raise TypeError(f"count_text takes strings, not {type(value).__name__}.")
        else:
            value = None
        some.append(value)
        if size > MIB or len(some) == _ROWS_AT_A_TIME:
            yield some
            some, size = [], 0
    if some:
        yield some


def _array_of(strings: list[str | None]) -> pa.Array:
    try:
        return pa.array(strings, pa.large_string())
    except UnicodeError:  # A lone surrogate goes on as bytes that are reported as undecodable.
        encoded = [string and string.encode(errors="surrogatepass") for string in strings]
        return pa.array(encoded, pa.large_binary()).view(pa.large_string())
