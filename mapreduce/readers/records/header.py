"""Where a table's header is, below any title, and what its columns are called."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.records.columns import Run, run_of_cells
from mapreduce.readers.records.scan import Scan

SAMPLE_ROWS = 100
_MOST_COLUMNS = 16_384  # As in Excel.


class Header(NamedTuple):
    names: list[str]
    first_row: int
    """The number of rows that come before the data."""


def header_of(rows: Sequence[Sequence[str]], scan: Scan) -> Header:
    """Find the header among a table's first rows, and let the scan choose its fields."""
    place = _place(rows, scan)
    top, below = [" ".join(cell.split()) for cell in rows[place]], rows[place + 1 :]
    if len(top) > _MOST_COLUMNS:
        raise UnreadableError(f"It has more than {_MOST_COLUMNS:,} columns. Read it as text.")
    if title := " ".join(" ".join(cell for row in rows[:place] for cell in row).split()):
        scan.remark(f"What stands above the header was left out: {title[:100]}.")
    if _is_data(top, below) and not names_a_field(top, scan):
        scan.remark("It has no header, so its columns are named by their numbers.")
        header = Header([str(number) for number in range(1, len(top) + 1)], place)
    else:
        header = Header(_distinct(top), place + 1)
        if not names_a_field(top, scan) and not any(map(_has_number, below)):
            scan.remark(
                "Its first row was taken for the fields' names. If it is text, use --as text."
            )
    sample = [[*row, *[""] * len(top)][: len(top)] for row in rows[header.first_row :]]
    scan.choose(Run(0, run_of_cells(header.names, sample or [[""] * len(top)]).columns))
    return header


def names_a_field(row: Sequence[str], scan: Scan) -> bool:
    """Whether a row has the name of a field that was asked for, or would be counted unasked."""
    asked = (*scan.query.text, *scan.query.fields, "text")
    names = {name.casefold() for name in asked if not name.isdigit()}
    return any(cell.strip().casefold() in names for cell in row)


def reach(row: Sequence[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((n for n in range(len(row), 0, -1) if row[n - 1].strip()), 0)


def _place(rows: Sequence[Sequence[str]], scan: Scan) -> int:
    """A title reaches less far to the right than the table's usual row."""
    reaches = [reach(row) for row in rows]
    wide = Counter(cells for cells in reaches if cells > 1)
    usual = max(wide, key=lambda cells: (wide[cells], cells), default=1)
    place = next(number for number, cells in enumerate(reaches) if cells >= usual)
    # A header may have no name for its last columns, or stand over a single one.
    named = (number for number in range(place + 1) if names_a_field(rows[number], scan))
    if usual == 1:
        named = (n for n in range(min(len(rows), 5)) if names_a_field(rows[n], scan))
    return next(named, place)


def _is_data(top: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """A header does not start with a number, and its names do not recur."""
    if not top[0]:  # pandas and R give the column of row names no name.
        return False
    if _has_number(top[:1]) or not any(map(reach, below)):
        return True
    # Tables that were joined end to end repeat their whole header.
    others = [row for row in below if len(top) == 1 or list(row) != list(top)]
    return any(a and a == b for row in others for a, b in zip(top, row, strict=False))


def _has_number(row: Sequence[str]) -> bool:
    return any(cell.strip().replace(".", "").isdigit() for cell in row)


def _distinct(names: Sequence[str]) -> list[str]:
    found: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or str(number)
        while name in found:
            name = f"{name} ({number})"
        found[name] = None
    return list(found)
