"""Parquet, by row groups, and only the columns that are needed."""

import io
from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet

from mapreduce.readers.parsed import DAMAGED, UnreadableError
from mapreduce.readers.records.columns import Run, run_of_table
from mapreduce.readers.records.layout import SAMPLE_ROWS
from mapreduce.readers.records.lines import BLOCK
from mapreduce.readers.records.scan import Scan


def columns(stream: IO[bytes], scan: Scan) -> Iterator[Run]:
    # Its table of contents is at its end.
    source = stream if stream.seekable() else io.BytesIO(stream.read())
    try:
        file = pyarrow.parquet.ParquetFile(
            source, buffer_size=BLOCK, pre_buffer=False, page_checksum_verification=True
        )
        yield from _runs(file, scan)
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # The disk's trouble, not the file's.
            raise
        raise UnreadableError(f"{DAMAGED} ({str(error)[:200]})", "parquet") from None


def _runs(file: pyarrow.parquet.ParquetFile, scan: Scan) -> Iterator[Run]:
    empty = run_of_table(file.schema_arrow.empty_table())
    scan.choose(empty)
    if scan.wanted is None and (first := next(file.iter_batches(SAMPLE_ROWS), None)):
        scan.choose(run_of_table(first))
    scan.require()
    needed = [f"{name}." for name in scan.needed(empty.columns)]
    names = [top for top in file.schema_arrow.names if any(n.startswith(f"{top}.") for n in needed)]
    offset = 0  # Near enough to where a group lies, and never past the file's end.
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        if scan.start <= offset < scan.end and group.num_rows:
            rows = min(max(1, 2 * BLOCK * group.num_rows // (group.total_byte_size + 1)), 8192)
            for batch in file.iter_batches(rows, [number], names, use_threads=False):
                yield run_of_table(batch, scan.query.dicts)
        offset += sum(group.column(n).total_compressed_size for n in range(group.num_columns))
