"""How a CSV or TSV file is laid out, judged by its first whole rows, however long they are."""

import importlib.util
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee
from types import ModuleType
from typing import NamedTuple

from mapreduce.options import ReadOptions
from mapreduce.readers.records.columns import SAMPLE_ROWS
from mapreduce.readers.records.header import (
    MOST_ROWS_OF_NOTES,
    Header,
    Row,
    has_number,
    header_of,
    names_text,
    reach,
)
from mapreduce.readers.text import D

_SAMPLE_CHARACTERS = 256 * 1024
_FEWEST_SAMPLE_ROWS = 6
_SEPARATORS = "\t;,|"
_ONE_COLUMN = "\x1f"  # A separator that no text holds.
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*+(?:"(?![^\t\r\n])|\Z)')


def _own_csv_module() -> ModuleType:
    """A second instance of the parser behind `csv`, whose limit on a cell is not the host's."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None and spec.loader is not None  # noqa: PT018
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


_CSV = _own_csv_module()

Sample = list[tuple[list[str], int]]
"""A file's first whole rows: the cells of each, and its number of lines."""


class Layout(NamedTuple):
    """What every part of a CSV or TSV file must know in order to read its rows."""

    header: Header
    separator: str
    lines_above: int
    """The number of lines that come before the data."""
    is_bare: bool
    """No cell is quoted, so a quotation mark is text and every line is a row."""
    is_ragged: bool
    """Its writer omits empty last cells."""
    has_backslashes: bool
    """A quotation mark inside a cell has a backslash before it, as Spark writes it."""
    has_quotes: bool
    """Its first rows have quoted cells, so a line may begin inside one."""

    def standard(self, block: D) -> D | bytes:
        """Whole lines of the file, with inner quotation marks doubled. The length is the same."""
        return _doubled(str(block, "latin-1")).encode("latin-1") if self.has_backslashes else block


def layout_of(lines: Iterator[list[str]], reading: ReadOptions) -> Layout | None:
    """Judge a file by as many of its first lines as it takes. None if it has no filled cell."""
    head = _Head(lines, above=max((reading.header_row or 0) - 1, 0))
    chosen = reading.delimiter
    separator, sample = (chosen, head.rows(chosen)) if chosen else _separator(head)
    rows, heights = [cells for cells, _ in sample], [height for _, height in sample]
    if not any(map(reach, rows)):
        return None
    header = header_of(rows, reading.header_row)
    text = head.text(sum(heights))
    # Where quotation marks are doubled, a single one is followed by the end of its cell.
    escaped = rf'\\"(?![{re.escape(separator)}"\r\n]|\Z)'
    has_backslashes = bool(re.search(escaped, text))
    # A program that quotes cells does so for each that has a quotation mark. Much TSV quotes none.
    standard = _doubled(text) if has_backslashes else text
    is_bare = separator == "\t" and '"' in _QUOTED_CELL.sub("", standard)
    widths = [len(cells) for cells in rows[header.first_row :] if reach(cells)]
    short_rows = sum(1 < width < len(header.names) for width in widths)
    return Layout(
        header,
        separator,
        lines_above=sum(heights[: header.first_row]),
        is_bare=is_bare,
        # One short row is a fault. Several among the first are the writer's habit.
        is_ragged=short_rows > 2 or reading.header_row == 0,
        has_backslashes=has_backslashes and not is_bare,
        has_quotes='"' in text and not is_bare,
    )


def quoted_row(lines: Iterable[str], separator: str) -> tuple[list[str] | None, int]:
    """The row that these lines begin with, if its quotes are in order, and the lines read."""
    lines, again = tee(lines)
    cells, height = _strict_row(lines, separator)
    if cells is None:  # A file's first backslash may come long after its first rows.
        read = list(islice(again, height))
        if '\\"' in read[-1]:
            return _strict_row(map(_doubled, chain(read, again)), separator)
    return cells, height


def _strict_row(lines: Iterable[str], separator: str) -> tuple[list[str] | None, int]:
    reader = _CSV.reader(lines, delimiter=separator, strict=True, skipinitialspace=separator != " ")
    try:
        return next(reader), reader.line_num
    except _CSV.Error:
        return None, reader.line_num


def bare_row(line: str, separator: str) -> list[str]:
    """A row in which quotation marks mean nothing, as in much TSV."""
    return line.rstrip("\r\n").split(separator)


def _doubled(text: str) -> str:
    """Turn each \\" into "", unless the backslash is itself the second of a pair."""
    return "\\\\".join(piece.replace('\\"', '""') for piece in text.split("\\\\"))


class _Head:
    """A file's first lines, read as far as some way of parsing them needs."""

    def __init__(self, lines: Iterator[list[str]], above: int) -> None:
        self._unread = lines
        self._lines: list[str] = []
        self.above = above
        """The number of rows that the user says are above the header."""

    def rows(self, separator: str) -> Sample:
        rows: Sample = []
        at = size = filled = 0
        while filled < SAMPLE_ROWS and (line := next(self._from(at), None)):
            cells, height = quoted_row(self._from(at), separator)
            if cells is None:
                cells, height = bare_row(line, separator), 1
            rows.append((cells, height))
            size += sum(map(len, self._lines[at : at + height]))
            at, filled = at + height, filled + (len(rows) > self.above and reach(cells) > 0)
            if size > _SAMPLE_CHARACTERS and len(rows) >= self.above + _FEWEST_SAMPLE_ROWS:
                break
        return rows

    def text(self, lines: int) -> str:
        """So many lines, and more if they are short."""
        size, taken = 0, []
        for line in self._from(0):
            taken.append(line)
            size += len(line)
            if len(taken) >= lines and size >= _SAMPLE_CHARACTERS // 4:
                break
        return "".join(taken)

    def _from(self, start: int) -> Iterator[str]:
        known = map(self._lines.__getitem__, range(start, len(self._lines)))
        return chain(known, chain.from_iterable(map(self._remembered, self._unread)))

    def _remembered(self, lines: list[str]) -> list[str]:
        self._lines += lines
        return lines


def _separator(head: _Head) -> tuple[str, Sample]:
    """The one that gives the most rows of one length, and then the most columns; and its rows."""
    best, best_score = None, (0.0, 0)
    for separator in _SEPARATORS:
        sample = head.rows(separator)
        rows = [cells for cells, _ in sample[head.above :] if reach(cells)]
        widths = [len(cells) for cells in rows]
        for width, times in Counter(n for n in widths if n > 1).most_common(1):
            # Prose has commas too, but not the same number in each line.
            top = widths.index(width)
            is_regular = top == 0 or (
                top < MOST_ROWS_OF_NOTES and times > max(1, 0.75 * (len(widths) - top))
            )
            is_regular |= widths[0] == max(widths) and widths.count(1) < len(widths) / 4
            score = times / len(widths), width
            if is_regular and score > best_score and not _is_punctuation(separator, rows, head):
                best, best_score = (separator, sample), score
    return best or (_ONE_COLUMN, head.rows(_ONE_COLUMN))


def _is_punctuation(separator: str, rows: Sequence[Row], head: _Head) -> bool:
    """Whether the marks stand in the sentences of a single column, below its name."""
    if separator == "\t" or len(rows[0]) > 1:
        return False
    text = head.text(0)
    is_spaced = text.count(separator) == text.count(f"{separator} ")
    return names_text(rows[0]) or (is_spaced and not any(map(has_number, rows)))
