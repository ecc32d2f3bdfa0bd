"""Where the header of a CSV or a sheet is, below any notes, and what its columns are called.

Which fields are asked for plays no part, so a table has the same columns whatever is counted.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.records.columns import RawBatch
from mapreduce.readers.records.reader import TableReader

MOST_ROWS_OF_NOTES = 20
_CELLS_TO_JUDGE_BY = 2000
_CELL_START = 1000
_MOST_COLUMNS = 16_384  # As in Excel.
_NUMBER = re.compile(r"\W*+\d[\W\d]*+")
_COLUMN_NAME = re.compile(r"[A-Za-z_][\w.]*+(?: \w++)?", re.ASCII)

Row = Sequence[str]


class Header(NamedTuple):
    names: list[str]
    first_row: int
    """The number of rows that come before the data."""
    remarks: list[str]
    sample: RawBatch
    """The starts of the cells in the first rows."""

    def tell(self, reader: TableReader) -> None:
        """Let the reader choose its fields."""
        for remark in self.remarks:
            reader.remark(remark)
        reader.choose(self.sample)


def header_of(rows: Sequence[Row], given: int | None) -> Header:
    """Find the header among a table's first rows, unless the user has `given` its number."""
    remarks = []
    if given and not any(map(reach, rows[given - 1 : given])):
        raise UnreadableError(f"Its row {given} is empty, so that cannot be the header.")
    place = _place(rows) if given is None else max(given - 1, 0)
    top, below = [" ".join(cell.split()) for cell in rows[place]], rows[place + 1 :]
    lengths = Counter(len(row) for row in rows[place:] if reach(row))
    if title := " ".join(" ".join(cell for row in rows[:place] for cell in row).split()):
        remarks.append(f"What stands above the header was left out: {title[:100]}.")
    if given == 0 or (given is None and _is_data(top, below)):
        remarks.append("It has no header, so its columns are named by their numbers.")
        top, first_row = [""] * (max(lengths) if given == 0 else len(top)), place
    else:
        if given is None and not _is_plainly_header(top, below):
            remarks.append(
                f"Its first row was taken for the fields' names: {', '.join(top)[:100]}."
                " To count it, use `header=none`."
            )
        is_short = lengths[len(top) + 1] == lengths.total() - 1
        if is_short and any(reach(row) > len(top) for row in below):
            top.insert(0, "")  # R writes no name above the names of the rows.
        first_row = place + 1
    if len(top) > _MOST_COLUMNS:
        raise UnreadableError(f"It has more than {_MOST_COLUMNS:,} columns. Read it as text.")
    names, empty = _distinct(top), [""] * len(top)
    filled = ([*row, *empty][: len(top)] for row in rows[first_row:])
    sample = [[cell[:_CELL_START] for cell in row] for row in filled]
    return Header(names, first_row, remarks, RawBatch.of_cells(names, sample or [empty]))


def reach(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return next((n for n in range(len(row), 0, -1) if row[n - 1].strip()), 0)


def _place(rows: Sequence[Row]) -> int:
    """The table's first row. A title reaches less far to the right than its usual row."""
    reaches = [reach(row) for row in rows]
    wide = Counter(cells for cells in reaches if cells > 1)
    usual = max(wide, key=lambda cells: (wide[cells], cells), default=1)
    first = next(number for number, cells in enumerate(reaches) if cells >= usual)
    # A header may have no name for some columns, or stand over a single one.
    for number, row in enumerate(rows[: first + 1 if usual > 1 else 5]):
        if names_text(row):
            return number
    above = rows[first - 1] if first else []
    may_be_names = reach(above) > 1 or 0 < reach(above) == len(above) == usual - 1
    if may_be_names and _is_data(rows[first], rows[first + 1 :]):
        return first - 1
    return _below_notes(rows, first, usual)


def _below_notes(rows: Sequence[Row], first: int, width: int) -> int:
    """Notes may be as wide as the table, but they have gaps, or an empty row below them."""
    if _is_plainly_header(rows[first], rows[first + 1 :]):
        return first
    for number in range(first + 1, min(len(rows) - 1, first + MOST_ROWS_OF_NOTES)):
        row, notes = rows[number], rows[first:number]
        if _filled(row) < width or has_number(row):
            continue
        most_filled = max(map(_filled, notes))
        is_apart = most_filled < width or not reach(notes[-1])
        is_sparse = width > 2 and most_filled <= width / 2
        if is_sparse or (is_apart and _is_plainly_header(row, rows[number + 1 :])):
            return number
    return first


def _is_plainly_header(top: Row, below: Sequence[Row]) -> bool:
    """Whether it has the name `text`, or a name above a column of nothing but numbers."""
    return names_text(top) or any(
        name.strip() and not _is_number(name) and cells and all(map(_is_number, cells))
        for name, cells in zip(top, _filled_columns(top, below), strict=True)
    )


def _is_data(top: Row, below: Sequence[Row]) -> bool:
    """Whether the first row is like the others: in most of the columns that can tell."""
    # pandas and R give the column of row names no name.
    if not top[0] or _is_plainly_header(top, below):
        return False
    if not any(map(reach, below)):  # An export of no rows still has its header.
        return not all(map(_COLUMN_NAME.fullmatch, top))
    if _is_number(top[0]):
        return True
    votes = 0
    has_one_number = sum(map(_is_number, top)) == 1  # Names that are numbers come in a series.
    for name, cells in zip(top, _filled_columns(top, below), strict=True):
        lengths = {len(cell) for cell in cells if _is_number(cell)}
        if name in cells or (has_one_number and _is_number(name) and len(name) in lengths):
            votes += 1
        elif name and 0 < len(set(cells)) <= len(cells) / 3:  # A few answers, and not this one.
            votes -= 1
    return votes > 0


def _filled_columns(top: Row, below: Sequence[Row]) -> Iterator[list[str]]:
    """For each of the first row's cells, the filled ones below it. A wide table needs few rows."""
    # Tables that were joined end to end repeat their whole header.
    rows = [row for row in below if len(top) == 1 or list(row) != list(top)]
    rows = rows[: max(_CELLS_TO_JUDGE_BY // len(top), 10)]
    for column in range(len(top)):
        yield [cell for row in rows if column < len(row) and (cell := row[column].strip())]


def names_text(row: Row) -> bool:
    return any(cell.strip().casefold() == "text" for cell in row)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_number(cell: str) -> bool:
    """A number, an amount or a date, without letters."""
    return bool(_NUMBER.fullmatch(cell))


def has_number(row: Row) -> bool:
    return any(map(_is_number, row))


def _distinct(names: Sequence[str]) -> list[str]:
    found: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or str(number)
        while name in found:
            name = f"{name} ({number})"
        found[name] = None
    return list(found)
