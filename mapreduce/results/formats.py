"""Any table as a stream of bytes in one of the file formats."""

import io
import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from mapreduce.errors import OptionError
from mapreduce.printable import printable
from mapreduce.results.aligned import aligned
from mapreduce.results.columns import FEW_ROWS, arrow_array, layout, tab_separated
from mapreduce.results.table import Table

if TYPE_CHECKING:
    import pyarrow as pa

MEDIA_TYPES = {
    "tsv": "text/tab-separated-values",
    "csv": "text/csv",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
"""The formats that every table can be downloaded in."""

SHEET_ROWS = 1_048_576
CELL_CHARACTERS = 32_767


def format_for(path: str | os.PathLike[str]) -> str:
    """The format that a file's name implies; tsv where it implies none."""
    if Path(path).name == "FileForOutput.txt":
        return "report"
    ending = Path(path).suffix.lower().removeprefix(".")
    return ending if ending in MEDIA_TYPES else "tsv"


def encode(table: Table, format: str) -> Iterator[bytes]:
    """Yield the table's bytes, holding no more than a batch of rows at a time."""
    if format not in _ENCODERS:
        known = ", ".join(_ENCODERS)
        raise OptionError("format", f"Format is {format!r}: this table comes as {known}.")
    return _ENCODERS[format](table if format in ("json", "parquet") else table.flat())


def save(chunks: Iterable[bytes], path: str | os.PathLike[str]) -> None:
    with open(path, "wb") as file:
        file.writelines(chunks)


def send(chunks: Iterable[bytes], stream: BinaryIO) -> None:
    """Write to an open stream. A terminal gets no control character but tab and line feed."""
    for chunk in chunks:
        if stream.isatty():
            lines = chunk.decode(errors="replace").replace("\r\n", "\n").split("\n")
            chunk = "\n".join("\t".join(map(printable, x.split("\t"))) for x in lines).encode()
        stream.write(chunk)
    stream.flush()


def _table(table: Table) -> Iterator[bytes]:
    return (lines.encode() for lines in aligned(table.columns, table.lists))


def _tsv(table: Table) -> Iterator[bytes]:
    if table.columns == ("word", "count"):
        # Importing Arrow takes longer than the whole of a small count.
        return (tab_separated(words) for words, _ in table.batches())
    return (_lines(batch, _tsv_cells, "\t", "\n") for batch in table.arrow_batches())


def _csv(table: Table) -> Iterator[bytes]:
    # Without the byte order mark Excel reads the file in the local code page.
    yield f"\ufeff{','.join(table.columns)}\r\n".encode()
    for batch in table.arrow_batches():
        yield _lines(batch, _csv_cells, ",", "\r\n")


def _json(table: Table) -> Iterator[bytes]:
    about = json.dumps(table.about | {"methods": table.methods}, ensure_ascii=False)
    yield f'{about[:-1]}, "{table.name}": ['.encode(errors="backslashreplace")
    skip = 1  # The first row has no comma before it.
    for rows in filter(None, _json_rows(table)):
        yield rows[skip:]
        skip = 0
    yield b"\n]}\n"


def _json_rows(table: Table) -> Iterator[bytes]:
    if len(table) <= FEW_ROWS:
        encode = json.JSONEncoder(ensure_ascii=False).encode
        yield "".join(f",\n{encode(row)}" for row in table).encode()
        return
    for batch in table.arrow_batches():
        pieces: list[str | pa.Array] = []
        for name, column in zip(table.columns, batch.columns, strict=True):
            pieces += [f', "{name}": ' if pieces else f',\n{{"{name}": ', _json_cells(column)]
        yield _bytes(_joined(*pieces, "}"))


def _parquet(table: Table) -> Iterator[bytes]:
    import pyarrow.parquet as pq

    sink, writer = io.BytesIO(), None
    for batch in table.arrow_batches():
        schema = batch.schema.with_metadata({"methods": table.methods})
        repeating = [name for name in table.columns if name != "word"]
        writer = writer or pq.ParquetWriter(sink, schema, use_dictionary=repeating)
        writer.write_batch(batch)
        yield sink.getvalue()
        sink.seek(0)
        sink.truncate()
    if writer:
        writer.close()
    yield sink.getvalue()


def _xlsx(table: Table) -> Iterator[bytes]:
    import tempfile

    import xlsxwriter

    with tempfile.TemporaryDirectory(prefix="lexmill-") as folder:
        path = Path(folder, "table.xlsx")
        settings = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with xlsxwriter.Workbook(path, settings) as book:
            book.set_properties({"comments": table.methods})
            bold, rows = book.add_format({"bold": True}), table.rows()
            for part, _ in enumerate(range(0, max(len(table), 1), SHEET_ROWS - 1), 1):
                sheet = book.add_worksheet(table.name if part == 1 else f"{table.name} {part}")
                sheet.set_column(0, len(table.columns) - 1, 20)
                sheet.freeze_panes(1, 0)
                sheet.write_row(0, 0, table.columns, bold)
                for number, row in zip(range(1, SHEET_ROWS), rows, strict=False):
                    for place, value in enumerate(row):
                        if isinstance(value, str):
                            sheet.write_string(number, place, _fit_cell(value))
                        elif value is not None:
                            sheet.write_number(number, place, value)
        with path.open("rb") as file:
            yield from iter(lambda: file.read(1 << 20), b"")


def _fit_cell(text: str) -> str:
    return text if len(text) <= CELL_CHARACTERS else text[: CELL_CHARACTERS - 1] + "…"


_ENCODERS: dict[str, Callable[[Table], Iterator[bytes]]] = {
    "table": _table,
    "tsv": _tsv,
    "json": _json,
    "csv": _csv,
    "xlsx": _xlsx,
    "parquet": _parquet,
}


def _lines(
    batch: "pa.RecordBatch", cells: Callable[["pa.Array"], "pa.Array"], between: str, end: str
) -> bytes:
    pieces: list[str | pa.Array] = []
    for column in batch.columns:
        text = column.cast("large_string")
        text = text.fill_null("") if text.null_count else text
        pieces += [cells(text) if column.type == text.type else text, between]
    return _bytes(_joined(*pieces[:-1], end))


def _joined(*pieces: "str | pa.Array") -> "pa.Array":
    """Join constants and columns of strings, row by row."""
    import pyarrow.compute as pc

    typed = (arrow_array([x])[0] if isinstance(x, str) else x for x in (*pieces, ""))
    return pc.binary_join_element_wise(*typed)


def _bytes(strings: "pa.Array") -> bytes:
    data, offsets = layout(strings)
    return data[offsets[0] :].tobytes()


def _has_any(strings: "pa.Array", characters: bytes) -> bool:
    """Few batches have anything to escape, and finding that out is much quicker than escaping."""
    text = _bytes(strings)
    return any(character in text for character in characters)


def _tsv_cells(text: "pa.Array") -> "pa.Array":
    import pyarrow.compute as pc

    return pc.replace_substring_regex(text, "[\t\r\n]", " ") if _has_any(text, b"\t\r\n") else text


def _csv_cells(text: "pa.Array") -> "pa.Array":
    import pyarrow as pa
    import pyarrow.compute as pc

    if _has_any(text, b"=+-@\t\r"):
        # A spreadsheet runs a cell that starts like a formula; an apostrophe makes it text.
        first = pc.utf8_slice_codeunits(pc.ascii_ltrim(text, " "), 0, 1)
        text = pc.if_else(pc.is_in(first, pa.array(list("=+-@\t\r"))), _joined("'", text), text)
    if _has_any(text, b'",;\t\r\n'):
        quoted = _joined('"', pc.replace_substring(text, '"', '""'), '"')
        text = pc.if_else(pc.match_substring_regex(text, '[",;\t\r\n]'), quoted, text)
    return text


def _json_cells(column: "pa.Array") -> "pa.Array":
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_map(column.type):
        pairs = _joined(_json_cells(column.keys), ": ", _json_cells(column.items))
        lists = pa.ListArray.from_arrays(column.offsets, pairs)
        return _joined("{", pc.binary_join(lists, pa.scalar(", ", pa.large_string())), "}")
    if column.type == pa.large_string():
        text = _bytes(column)
        for code in b'\\"' + bytes(range(32)):
            if code in text:
                column = pc.replace_substring(column, chr(code), json.dumps(chr(code))[1:-1])
        column = _joined('"', column, '"')
    return column.cast("large_string").fill_null("null")
