"""The sheets of xlsx, xls and ods files. Each has a header of its own."""

import io
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import python_calamine as calamine

from mapreduce.readers.parsed import DAMAGED, ENCRYPTED, UnreadableError
from mapreduce.readers.records.columns import Run, run_of_cells
from mapreduce.readers.records.header import SAMPLE_ROWS, header_of, reach
from mapreduce.readers.records.scan import Scan

_ROWS_IN_A_RUN = 10_000


def columns(stream: IO[bytes], scan: Scan) -> Iterator[Run]:
    if not scan.start == 0 < scan.end:
        return
    data = io.BytesIO(stream.read())
    try:
        with calamine.CalamineWorkbook.from_filelike(data) as book:
            for sheet in book.sheets_metadata:
                if sheet.visible != calamine.SheetVisibleEnum.Visible:
                    scan.remark(f"The hidden sheet {sheet.name} was left out.")
                elif sheet.typ == calamine.SheetTypeEnum.WorkSheet:
                    cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                    yield from _runs(cells, scan)
    except calamine.PasswordError:
        raise UnreadableError(ENCRYPTED) from None
    except calamine.CalamineError:
        raise UnreadableError(DAMAGED) from None


def _runs(sheet: calamine.CalamineSheet, scan: Scan) -> Iterator[Run]:
    if sheet.start is None:
        return
    width = sheet.width
    rows = filter(reach, ([_shown(cell) for cell in row[-width:]] for row in sheet.iter_rows()))
    if sample := list(islice(rows, SAMPLE_ROWS)):
        header = header_of(sample, scan)
        data = chain(sample[header.first_row :], rows)
        while some := list(islice(data, _ROWS_IN_A_RUN)):
            yield run_of_cells(header.names, some)


def _shown(cell: object) -> str:
    """A sheet keeps the year 1999 as 1999.0."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
