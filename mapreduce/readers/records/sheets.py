"""The sheets of xlsx, xls and ods files. Each has a header of its own."""

import io
import json
from collections.abc import Iterator
from datetime import timedelta
from typing import IO

import python_calamine as calamine

from mapreduce.readers.parsed import DAMAGED, ENCRYPTED, Parsed, Request, UnreadableError
from mapreduce.readers.records.columns import SAMPLE_ROWS, RawBatch, plain_number
from mapreduce.readers.records.header import header_of, reach
from mapreduce.readers.records.reader import TableReader

_ROWS_IN_A_BATCH = 10_000


def columns(stream: IO[bytes], reader: TableReader) -> Iterator[RawBatch]:
    if not reader.start == 0 < reader.end:
        return
    # A small file with one far cell can make the library ask for more memory than there is.
    book = reader.parse(Request("xlsx", stream.read()))
    reader.remark(book.note)
    for sheet in io.BytesIO(book.text):
        rows = json.loads(sheet)
        filled = [number for number, row in enumerate(rows) if row]
        last = filled[: SAMPLE_ROWS + (reader.reading.header_row or 0)][-1]
        header = header_of(rows[: last + 1], reader)
        rows = list(filter(None, rows[header.first_row :]))
        for first in range(0, len(rows), _ROWS_IN_A_BATCH):
            yield RawBatch.of_cells(header.names, rows[first : first + _ROWS_IN_A_BATCH])


def read(request: Request) -> Parsed:
    """For a parser process: each visible sheet's rows, as a line of JSON."""
    sheets, hidden = [], []
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(request.data())) as book:
            for sheet in book.sheets_metadata:
                if sheet.visible != calamine.SheetVisibleEnum.Visible:
                    hidden.append(f"The hidden sheet {sheet.name} was left out.")
                elif sheet.typ == calamine.SheetTypeEnum.WorkSheet:
                    sheets.append(
                        _rows(book.get_sheet_by_name(sheet.name, load_merged_cells=False))
                    )
    except calamine.PasswordError:
        raise UnreadableError(ENCRYPTED) from None
    except calamine.CalamineError as error:
        too_wide = "Its filled cells lie too far apart. Delete the stray ones, or save it as CSV."
        raise UnreadableError(too_wide if "Cell limit" in str(error) else DAMAGED) from None
    text = "\n".join(json.dumps(rows) for rows in sheets if any(rows))
    return Parsed(text.encode(), request.format, note=" ".join(hidden))


def _rows(sheet: calamine.CalamineSheet) -> list[list[str]]:
    """Every row from the first, so that each keeps its number. An empty one has no cells."""
    above: list[list[str]] = [[]] * (sheet.start[0] if sheet.start else 0)
    rows = (list(map(_shown, row)) for row in sheet.to_python())
    return above + [row if reach(row) else [] for row in rows]


def _shown(cell: object) -> str:
    """As a sheet shows it, though it keeps the year 1999 as 1999.0, and 36:00:00 as days."""
    if isinstance(cell, float):
        return plain_number(repr(cell)) or ""
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        sign = "-" if cell.days < 0 else ""
        return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
