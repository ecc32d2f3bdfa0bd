"""The sheets of xlsx, xls and ods files. Each has a header of its own."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time, timedelta
from itertools import chain
from typing import IO, Any

import python_calamine as calamine

from mapreduce.formats import OLD_OFFICE
from mapreduce.readers.parsed import DAMAGED, ENCRYPTED, Parsed, Request, UnreadableError
from mapreduce.readers.records.columns import SAMPLE_ROWS, RawBatch, plain_number
from mapreduce.readers.records.header import header_of, reach
from mapreduce.readers.records.reader import TableReader
from mapreduce.readers.text import HEAD

_ROWS_IN_A_BATCH = 10_000
_OLD_DATES_LOST = "Any date before 1900 in it is read as 00:00:00. To keep those, save it as xlsx."
_NOT_COMPUTED = (
    "It has formulas that no program has computed, which are read as empty or as 0."
    " Have Excel or LibreOffice recalculate it, and save it again."
)


def columns(stream: IO[bytes], reader: TableReader) -> Iterator[RawBatch]:
    if not reader.start == 0 < reader.end:
        return
    # A small file with one far cell can make the library ask for more memory than there is.
    book = reader.parse(Request("xlsx", stream.read()))
    reader.remark(book.note)
    for sheet in io.BytesIO(book.text):
        rows, unmerged = json.loads(sheet)
        filled = [number for number, row in enumerate(rows) if row]
        last = filled[: SAMPLE_ROWS + (reader.reading.header_row or 0)][-1]
        header = header_of(rows[: last + 1], reader.reading.header_row)
        header.tell(reader)
        rows, unmerged = (list(filter(None, x[header.first_row :])) for x in (rows, unmerged))
        for first in range(0, len(rows), _ROWS_IN_A_BATCH):
            some = slice(first, first + _ROWS_IN_A_BATCH)
            values = RawBatch.of_cells(header.names, unmerged[some]).columns
            yield RawBatch.of_cells(header.names, rows[some])._replace(unmerged=values)


def read(request: Request) -> Parsed:
    """For a parser process: a line of JSON for each visible sheet, with its rows in two forms."""
    data = request.data()
    sheets, notes = [], []
    try:
        with _opened(data) as book:
            for sheet in book.sheets_metadata:
                if sheet.visible != calamine.SheetVisibleEnum.Visible:
                    notes.append(f"The hidden sheet {sheet.name} was left out.")
                elif sheet.typ == calamine.SheetTypeEnum.WorkSheet:
                    cells = _sheet(book, sheet.name)
                    if any(rows := _rows(cells, data, notes)):
                        sheets.append([rows, _unmerged(rows, cells)])
    except calamine.PasswordError:
        raise UnreadableError(ENCRYPTED) from None
    except calamine.CalamineError as error:
        too_wide = "Its filled cells lie too far apart. Delete the stray ones, or save it as CSV."
        raise UnreadableError(too_wide if "Cell limit" in str(error) else DAMAGED) from None
    if _has_uncomputed_formulas(data):
        notes.append(_NOT_COMPUTED)
    text = "\n".join(map(json.dumps, sheets))
    return Parsed(text.encode(), request.format, note=" ".join(dict.fromkeys(notes)))


def _has_uncomputed_formulas(data: bytes) -> bool:
    """Libraries save a formula with no value, or with 0, and ask Excel to compute it on opening."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if re.search(rb"fullCalcOnLoad=.(?:1|true)", archive.read("xl/workbook.xml")):
            sheets = (x for x in archive.namelist() if x.startswith("xl/worksheets/"))
            return any(
                re.search(rb"</f>(?:<v ?/>|<v>0?</v>|</c>)", archive.read(x)) for x in sheets
            )
    return False


def _opened(data: bytes) -> calamine.CalamineWorkbook:
    return calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))


def _sheet(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    with suppress(calamine.MergedCellsNotSupported):
        return book.get_sheet_by_name(name, load_merged_cells=True)
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _unmerged(rows: list[list[str]], sheet: calamine.CalamineSheet) -> list[list[str]]:
    """The rows with each merged cell's value in all the rows that it spans. [] if none has any."""
    try:
        tall = [(start, end) for start, end in sheet.merged_cell_ranges or () if end[0] > start[0]]
    except calamine.MergedCellsNotSupported:  # It is an ods file.
        return []
    copies = list(map(list, rows)) if tall else []
    for (top, column), (bottom, _) in tall:
        column -= sheet.start[1] if sheet.start else 0
        if top < len(rows) and 0 <= column < len(rows[top]):
            for row in filter(None, copies[top + 1 : bottom + 1]):
                row[column] = rows[top][column]
    return copies


def _rows(sheet: calamine.CalamineSheet, data: bytes, notes: list[str]) -> list[list[str]]:
    """Every row from the first, so that each keeps its number. An empty one has no cells."""
    cells = sheet.to_python()
    if time in map(type, chain.from_iterable(cells)):
        if data.startswith(b"PK") and b"xl/workbook.xml" in data:
            _restore_old_dates(cells, sheet.name, data)
        elif re.match(OLD_OFFICE, data) and time() in chain.from_iterable(cells):
            notes.append(_OLD_DATES_LOST)
    above: list[list[str]] = [[]] * (sheet.start[0] if sheet.start else 0)
    rows = (list(map(_shown, row)) for row in cells)
    return above + [row if reach(row) else [] for row in rows]


def _restore_old_dates(cells: list[list[Any]], name: str, xlsx: bytes) -> None:
    """A date before 1900 is a negative number of days, which the library takes for a time of day.

    It gives the number itself if it finds no styles to say that this is a date.
    """
    with _opened(xlsx.replace(b"xl/styles.xml", b"xl/styles.off")) as book:
        numbers = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
    day_zero = None
    for row, its_numbers in zip(cells, numbers, strict=True):
        for column, days in enumerate(its_numbers):
            if isinstance(row[column], time) and isinstance(days, float) and days < 0:
                day_zero = day_zero or _day_zero(xlsx)
                with suppress(OverflowError):  # It is before the year 1.
                    moment = day_zero + timedelta(seconds=round(days * 86_400))
                    row[column] = moment.date() if days.is_integer() else moment


def _day_zero(xlsx: bytes) -> datetime:
    with zipfile.ZipFile(io.BytesIO(xlsx)) as archive, archive.open("xl/workbook.xml") as book:
        is_from_1904 = re.search(rb"date1904=.(?:1|true)", book.read(HEAD))
    return datetime(1904, 1, 1) if is_from_1904 else datetime(1899, 12, 30)


def _shown(cell: object) -> str:
    """As a sheet shows it, though it keeps the year 1999 as 1999.0, and 36:00:00 as days."""
    if isinstance(cell, float):
        return plain_number(repr(cell)) or ""
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        sign = "-" if cell.days < 0 else ""
        return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
