"""The formats that Arrow reads: Parquet by row groups, ORC by stripes, and its own by batches."""

import io
from collections.abc import Iterable, Iterator
from typing import IO

import pyarrow as pa
import pyarrow.feather
import pyarrow.orc
import pyarrow.parquet

from mapreduce.readers.parsed import DAMAGED, UnreadableError
from mapreduce.readers.records.columns import SAMPLE_ROWS, RawBatch, may_hold_text, within
from mapreduce.readers.records.reader import TableReader
from mapreduce.settings import MIB

_MOST_ROWS_IN_A_BATCH = 8192


def columns(stream: IO[bytes], reader: TableReader) -> Iterator[RawBatch]:
    # The table of contents is at the end.
    source = stream if stream.seekable() else io.BytesIO(stream.read())
    signature = source.read(4)
    source.seek(0)
    try:
        if signature == b"PAR1":
            yield from _parquet(source, reader)
        elif reader.start == 0 < reader.end:
            yield from _in_small_batches(_batches(source, signature), reader)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno:  # The disk's trouble, not the file's.
            raise
        raise UnreadableError(f"{DAMAGED} ({str(error)[:200]})") from None


def _parquet(source: IO[bytes], reader: TableReader) -> Iterator[RawBatch]:
    file = pyarrow.parquet.ParquetFile(
        source,
        buffer_size=max(reader.block_bytes // 4, MIB),
        pre_buffer=False,
        page_checksum_verification=True,
        coerce_int96_timestamp_unit="us",  # Nanoseconds reach only from 1677 to 2262.
    )
    schema = file.schema_arrow
    empty = RawBatch.of_table(pa.RecordBatch.from_pylist([], schema))
    reader.choose(empty)
    reader.require()
    names = _needed(schema, empty, reader)
    if reader.wanted is None and (first := next(file.iter_batches(SAMPLE_ROWS, None, names), None)):
        reader.choose(RawBatch.of_table(first))
    offset = 0  # Near enough to where a group lies, and never past the file's end.
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        if reader.start <= offset < reader.end and group.num_rows:
            rows = _rows_in_a_batch(group.num_rows, group.total_byte_size, reader)
            for batch in file.iter_batches(rows, [number], names, use_threads=False):
                yield RawBatch.of_table(batch, reader.query.dicts)
        offset += sum(group.column(n).total_compressed_size for n in range(group.num_columns))


def _needed(schema: pa.Schema, empty: RawBatch, reader: TableReader) -> list[str]:
    """The top-level columns to read: those that are asked for, or else that could hold text."""
    leaves = reader.needed(empty.columns)
    if reader.wanted is None and not reader.query.takes_all:
        asked = {name for field in reader.query.fields for name in within(field, leaves)}
        leaves = [name for name in leaves if name in asked or may_hold_text(empty.columns[name])]
    tops = {name[:end] for name in leaves for end, mark in enumerate(f"{name}.") if mark == "."}
    return [name for name in schema.names if name in tops] or schema.names[:1]


def _batches(source: IO[bytes], signature: bytes) -> Iterator[pa.RecordBatch]:
    """The rows of ORC, of Arrow's files and streams, and of the first version of Feather."""
    if signature.startswith(b"ORC"):
        orc = pyarrow.orc.ORCFile(source)
        yield from map(orc.read_stripe, range(orc.nstripes))
    elif signature == b"FEA1":
        yield from pyarrow.feather.read_table(source).to_batches()
    elif signature == b"ARRO":
        file = pa.ipc.open_file(source)
        yield from map(file.get_batch, range(file.num_record_batches))
    else:
        yield from pa.ipc.open_stream(source)


def _in_small_batches(batches: Iterable[pa.RecordBatch], reader: TableReader) -> Iterator[RawBatch]:
    for batch in filter(len, batches):
        batch.validate(full=True)  # Arrow trusts the offsets in a file.
        if not reader.summary.fields:
            reader.choose(RawBatch.of_table(batch.slice(0, SAMPLE_ROWS)))
            reader.require()
        rows = _rows_in_a_batch(len(batch), batch.get_total_buffer_size(), reader)
        for first in range(0, len(batch), rows):
            yield RawBatch.of_table(batch.slice(first, rows), reader.query.dicts)


def _rows_in_a_batch(rows: int, size: int, reader: TableReader) -> int:
    """About a block's worth, and at least two megabytes'."""
    wanted = max(reader.block_bytes, 2 * MIB)
    return min(max(1, wanted * rows // (size + 1)), _MOST_ROWS_IN_A_BATCH)
