"""A table's bytes in each of the output formats."""

import io
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from mapreduce.counts import Counts
from mapreduce.errors import LimitError
from mapreduce.exports import lines
from mapreduce.exports.aligned import aligned
from mapreduce.exports.formats import WORDS
from mapreduce.exports.table import Table
from mapreduce.results import columns

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_CHARACTERS = 32_767
_RATE = "#,##0.0"
_ROUNDED = {
    "per_million": _RATE, "log_likelihood": _RATE, "zipf": _RATE,
    "log_ratio": "0.00", "log_dice": "0.00", "dp": "0.000", "mattr": "0.000",
}  # fmt: skip
"""How a sheet shows these columns. Its cells hold the exact figures."""
_TOTALS = {"count": "total_words", "reference_count": "reference_total_words"}
"""Columns of counts, and their texts' sizes in `about`. A sheet adds a rate for each."""


def terminal(table: Table) -> Iterator[bytes]:
    yield from map(str.encode, aligned(table.columns, table.flat().lists))
    if table.footer:
        yield f"\n{table.footer}".encode()


def report(table: Table) -> Iterator[bytes]:
    """FileForOutput.txt."""
    yield f"{table.footer}\n".encode()
    yield from tsv(table)


def tsv(table: Table) -> Iterator[bytes]:
    yield from _delimited(table, lines.TSV, "\t", "\n")


def csv(table: Table) -> Iterator[bytes]:
    # Without the byte order mark Excel reads the file in the local code page.
    yield f"\ufeff{','.join(map(lines.CSV.escape, table.columns))}\r\n".encode()
    yield from _delimited(table, lines.CSV, ",", "\r\n")


def _delimited(table: Table, escaping: lines.Escaping, between: str, end: str) -> Iterator[bytes]:
    if _is_words(table):
        return _words(table, escaping, ("", between, end))
    batches = table.flat().arrow_batches()
    return (lines.delimited(batch, escaping, between, end) for batch in batches)


def json_object(table: Table) -> Iterator[bytes]:
    about = json.dumps(table.about | {"methods": table.methods}, ensure_ascii=False)
    yield f'{about[:-1]}, "{table.name}": ['.encode(errors="backslashreplace")
    batches = filter(None, _json_rows(table, ",\n", ""))
    yield next(batches, b"").removeprefix(b",")
    yield from batches
    yield b"\n]}\n"


def json_lines(table: Table) -> Iterator[bytes]:
    return _json_rows(table, "", "\n")


def _json_rows(table: Table, before: str, after: str) -> Iterator[bytes]:
    if _is_words(table):
        yield from _words(table, lines.JSON, (before + '{"word": "', '", "count": ', "}" + after))
    elif len(table) <= columns.FEW_ROWS:
        encode = json.JSONEncoder(ensure_ascii=False).encode
        for batch in table.lists():
            rows = (dict(zip(table.columns, row, strict=True)) for row in zip(*batch, strict=True))
            yield "".join(f"{before}{encode(row)}{after}" for row in rows).encode()
    else:
        yield from (lines.json_objects(batch, before, after) for batch in table.arrow_batches())


def _words(table: Table, escaping: lines.Escaping, form: tuple[str, str, str]) -> Iterator[bytes]:
    many = len(table) > columns.FEW_ROWS
    return (lines.word_lines(words, escaping, form, many) for words, _ in table.batches())


def _is_words(table: Table) -> bool:
    return table.columns == WORDS and isinstance(next(table[:0].batches())[0], Counts)


def parquet(table: Table) -> Iterator[bytes]:
    import pyarrow.parquet as pq

    sink, writer = io.BytesIO(), None
    stated = {"methods": table.methods, "provenance": json.dumps(table.provenance)}
    for batch in table.arrow_batches():
        schema = batch.schema.with_metadata(stated)
        repeating = [name for name in table.columns if name != "word"]
        writer = writer or pq.ParquetWriter(sink, schema, use_dictionary=repeating)
        writer.write_batch(batch)
        yield sink.getvalue()
        sink.seek(0)
        sink.truncate()
    if writer:
        writer.close()
    yield sink.getvalue()


def xlsx(table: Table) -> Iterator[bytes]:
    import xlsxwriter

    if len(table.columns) > SHEET_COLUMNS:
        raise LimitError(f"A sheet holds {SHEET_COLUMNS:,} columns. Choose another format.")

    rated = {name: total for name, total in _TOTALS.items() if total in table.about}
    rates = [(table.columns.index(name), table.about[total]) for name, total in rated.items()]
    headings = [table.headings.get(name, name) for name in table.columns]
    headings += [f"{headings[place]} per million" for place, _ in rates]
    rounded = [*map(_ROUNDED.get, table.columns), *(_RATE for _ in rates)]
    rows = table.flat().rows()
    if rates:
        rows = ((*row, *(row[place] * 1e6 / total for place, total in rates)) for row in rows)

    with tempfile.TemporaryDirectory(prefix="lexmill-") as folder:
        path = Path(folder, "table.xlsx")
        settings = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with xlsxwriter.Workbook(path, settings) as book:
            book.set_properties(
                {"comments": table.methods, "keywords": json.dumps(table.provenance)}
            )
            bold = book.add_format({"bold": True})
            looks = [form and book.add_format({"num_format": form}) for form in rounded]
            for part, _ in enumerate(range(0, max(len(table), 1), SHEET_ROWS - 1), 1):
                sheet = book.add_worksheet(table.name if part == 1 else f"{table.name} {part}")
                sheet.set_column(0, len(headings) - 1, 20)
                sheet.freeze_panes(1, 0)
                for place, name in enumerate(headings):
                    sheet.write_string(0, place, _fit_cell(name), bold)
                for number, row in zip(range(1, SHEET_ROWS), rows, strict=False):
                    for place, value in enumerate(row):
                        if isinstance(value, str):
                            sheet.write_string(number, place, _fit_cell(value))
                        elif isinstance(value, bool):
                            sheet.write_boolean(number, place, value)
                        elif value is not None:
                            sheet.write_number(number, place, value, looks[place])
        with path.open("rb") as file:
            yield from iter(lambda: file.read(1 << 20), b"")


def _fit_cell(text: str) -> str:
    return text if len(text) <= CELL_CHARACTERS else text[: CELL_CHARACTERS - 1] + "…"
