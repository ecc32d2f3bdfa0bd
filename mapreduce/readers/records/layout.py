"""How a table is laid out, judged by its first whole rows: separator, quoting and header.

Which fields are asked for plays no part, so a table has the same columns under any options.
"""

import importlib.util
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from types import ModuleType
from typing import NamedTuple

from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.records.columns import Run, run_of_cells
from mapreduce.readers.records.scan import Scan

SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 256 * 1024
_FEWEST_SAMPLE_ROWS = 6
_MOST_COLUMNS = 16_384  # As in Excel.
_SEPARATORS = "\t;,|"
_ONE_COLUMN = "\x1f"  # A separator that no text holds.
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*+(?:"(?![^\t\r\n])|\Z)')
_NUMBER = re.compile(r"[^\w]*+\d[\W\d]*+")


def _own_csv_module() -> ModuleType:
    """A second instance of the parser behind `csv`, whose limit on a cell is not the host's."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None and spec.loader is not None  # noqa: PT018
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


_CSV = _own_csv_module()


class Header(NamedTuple):
    names: list[str]
    first_row: int
    """The number of rows that come before the data."""


class Layout(NamedTuple):
    """What every part of a CSV or TSV file must know in order to read its rows."""

    names: list[str]
    separator: str
    lines_above: int
    """The number of lines that come before the data."""
    is_bare: bool
    """No cell is quoted, so a quotation mark is text and every line is a row."""
    is_ragged: bool
    """Its writer omits empty last cells."""
    has_backslashes: bool
    """A quotation mark inside a cell has a backslash before it, as Spark writes it."""

    def standard(self, block: bytes) -> bytes:
        """Whole lines of the file, with inner quotation marks doubled. The length is the same."""
        return _doubled(block) if self.has_backslashes else block


def layout_of(lines: Iterable[str], scan: Scan) -> Layout | None:
    """Judge a file by as many of its first lines as it takes. None if it has no filled cell."""
    head = _Head(lines)
    separator = _separator(head)
    sample = head.rows(separator)
    rows = [cells for cells, _ in sample]
    if not any(map(reach, rows)):
        return None
    header = header_of(rows, scan)
    scan.require()
    text = "".join(head.lines[: sum(height for _, height in sample)])
    widths = [len(cells) for cells in rows[header.first_row :] if reach(cells)]
    return Layout(
        header.names,
        separator,
        lines_above=sum(height for _, height in sample[: header.first_row]),
        # A program that quotes cells does so for each that has a quotation mark.
        is_bare=separator == "\t" and '"' in _QUOTED_CELL.sub("", text),
        # One short row is a fault. Several among the first are the writer's habit.
        is_ragged=sum(1 < width < len(header.names) for width in widths) > 2,
        has_backslashes=False,
    )


def quoted_row(lines: Iterable[str], separator: str) -> tuple[list[str] | None, int]:
    """The row that these lines begin with, if its quotes are in order, and the lines read."""
    reader = _CSV.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    try:
        return next(reader), reader.line_num
    except _CSV.Error:
        return None, reader.line_num


def bare_row(line: str, separator: str) -> list[str]:
    """A row in which quotation marks mean nothing, as in much TSV."""
    return line.rstrip("\r\n").split(separator)


def _doubled(block: bytes) -> bytes:
    return b"\\\\".join(piece.replace(b'\\"', b'""') for piece in block.split(b"\\\\"))


class _Head:
    """A file's first lines, read as far as some way of parsing them needs."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._unread = iter(lines)
        self.lines: list[str] = []

    def rows(self, separator: str) -> list[tuple[list[str], int]]:
        """The first whole rows: the cells of each, and its number of lines."""
        rows: list[tuple[list[str], int]] = []
        at = size = 0
        while len(rows) < SAMPLE_ROWS and (line := next(self._from(at), None)):
            cells, height = quoted_row(self._from(at), separator)
            if cells is None:
                cells, height = bare_row(line, separator), 1
            rows.append((cells, height))
            at, size = at + height, size + sum(map(len, cells))
            if size > _SAMPLE_CHARACTERS and len(rows) >= _FEWEST_SAMPLE_ROWS:
                break
        return rows

    def _from(self, start: int) -> Iterator[str]:
        for number in count(start):
            if number == len(self.lines):
                self.lines += islice(self._unread, 1)
            if number == len(self.lines):
                return
            yield self.lines[number]


def _separator(head: _Head) -> str:
    """The one that gives the most rows of one length, and then the most columns."""
    if any(_names_text(cells) for cells, _ in head.rows(_ONE_COLUMN)[:1]):
        return _ONE_COLUMN
    best, best_score = _ONE_COLUMN, (0.0, 0)
    for separator in _SEPARATORS:
        widths = [len(cells) for cells, _ in head.rows(separator) if reach(cells)]
        for width, times in Counter(n for n in widths if n > 1).most_common(1):
            # Prose has commas too, but not the same number in each line.
            top = widths.index(width)
            regular = top == 0 or (top < 20 and times > max(1, 0.75 * (len(widths) - top)))
            regular |= widths[0] == max(widths) and widths.count(1) < len(widths) / 4
            if regular and (score := (times / len(widths), width)) > best_score:
                best, best_score = separator, score
    return best


def _names_text(row: Sequence[str]) -> bool:
    return any(cell.strip().casefold() == "text" for cell in row)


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
