"""The sheets of xlsx, xls and ods files. Each has a header of its own."""

import io
import json
from collections.abc import Iterator
from typing import IO

from mapreduce.readers.parsed import DAMAGED, ENCRYPTED, Parsed, Request, UnreadableError
from mapreduce.readers.records.columns import Run, run_of_cells
from mapreduce.readers.records.layout import SAMPLE_ROWS, header_of, reach
from mapreduce.readers.records.scan import Scan

_ROWS_IN_A_RUN = 10_000


def columns(stream: IO[bytes], scan: Scan) -> Iterator[Run]:
    if not scan.start == 0 < scan.end:
        return
    # A small file with one far cell can make the library ask for more memory than there is.
    book = scan.parse(Request("xlsx", stream.read()))
    scan.remark(book.note)
    for sheet in io.BytesIO(book.text):
        rows = json.loads(sheet)
        header = header_of(rows[:SAMPLE_ROWS], scan)
        for first in range(header.first_row, len(rows), _ROWS_IN_A_RUN):
            yield run_of_cells(header.names, rows[first : first + _ROWS_IN_A_RUN])


def read(request: Request) -> Parsed:
    """For a parser process: each visible sheet's filled rows, as a line of JSON."""
    import python_calamine as calamine

    sheets, hidden = [], []
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(request.data())) as book:
            for sheet in book.sheets_metadata:
                if sheet.visible != calamine.SheetVisibleEnum.Visible:
                    hidden.append(f"The hidden sheet {sheet.name} was left out.")
                elif sheet.typ == calamine.SheetTypeEnum.WorkSheet:
                    cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python()
                    sheets.append(list(filter(reach, (list(map(_shown, row)) for row in cells))))
    except calamine.PasswordError:
        raise UnreadableError(ENCRYPTED) from None
    except calamine.CalamineError as error:
        too_wide = "Its filled cells lie too far apart. Delete the stray ones, or save it as CSV."
        raise UnreadableError(too_wide if "Cell limit" in str(error) else DAMAGED) from None
    text = "\n".join(json.dumps(rows) for rows in sheets if rows)
    return Parsed(text.encode(), request.format, "", note=" ".join(hidden))


def _shown(cell: object) -> str:
    """A sheet keeps the year 1999 as 1999.0."""
    if isinstance(cell, bool):
        return str(cell).lower()
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
