"""CSV and TSV, as spreadsheets and programs save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mapreduce.readers.records.columns import Run, run_of_cells, run_of_table
from mapreduce.readers.records.header import SAMPLE_ROWS, header_of, names_a_field, reach
from mapreduce.readers.records.lines import BLOCK, STRIDE, TextBlocks, count_of
from mapreduce.readers.records.scan import Scan

_SEPARATORS = "\t;,|"
_ONE_COLUMN = "\x1f"  # A separator that no text holds.
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*+(?:"(?![^\t\r\n])|\Z)')
_LONGEST_QUOTE = 16 * BLOCK
"""A quotation mark that stays open for longer is taken never to close."""

csv.field_size_limit(2**31 - 1)


def columns(stream: IO[bytes], scan: Scan) -> Iterator[Run]:
    lines = TextBlocks(stream, scan)
    head = lines.first_lines().decode(errors="replace")
    separator = _separator(head, scan)
    sample = list(islice(_rows(_split(head), separator), SAMPLE_ROWS))
    if not any(reach(cells) for cells, _ in sample):
        return
    header = header_of([cells for cells, _ in sample], scan)
    scan.require()
    # A program that quotes cells does so for each that has a quotation mark. Much TSV quotes none.
    is_bare = separator == "\t" and '"' in _QUOTED_CELL.sub("", head)
    table = _Table(header.names, separator, is_bare, lines, scan)
    # One short row is a fault. Several among the first are a writer that omits empty last cells.
    widths = [len(cells) for cells, _ in sample[header.first_row :] if reach(cells)]
    table.is_ragged = sum(1 < width < len(header.names) for width in widths) > 2
    above = sum(height for _, height in sample[: header.first_row]) if scan.start == 0 else 0
    yield from table.runs(above)


def _split(text: str) -> list[str]:
    """TextBlocks with their ends. `splitlines` would also cut at a form feed, and at others."""
    return io.StringIO(text, newline="\n").readlines()


def _rows(lines: list[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and its number of lines."""
    at = 0
    while at < len(lines):
        cells, height = _quoted_row(lines, at, separator)
        if cells is None:
            cells, height = _bare_row(lines[at], separator), 1
        yield cells, height
        at += height


def _quoted_row(lines: list[str], at: int, separator: str) -> tuple[list[str] | None, int]:
    """The row that starts at a line, if its quotes are in order, and how many lines were read."""
    following = (lines[number] for number in range(at, len(lines)))
    reader = csv.reader(following, delimiter=separator, strict=True, skipinitialspace=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None, reader.line_num


def _bare_row(line: str, separator: str) -> list[str]:
    """A row in which quotation marks mean nothing, as in much TSV."""
    return line.rstrip("\r\n").split(separator)


def _separator(head: str, scan: Scan) -> str:
    """The one that gives the most rows of one length, and then the most columns."""
    lines = _split(head)
    if lines and names_a_field([lines[0].strip().strip('"')], scan):
        return _ONE_COLUMN
    best, best_score = _ONE_COLUMN, (0.0, 0)
    for separator in _SEPARATORS:
        rows = (cells for cells, _ in _rows(lines, separator) if reach(cells))
        widths = [len(cells) for cells in islice(rows, SAMPLE_ROWS)]
        for width, times in Counter(n for n in widths if n > 1).most_common(1):
            # Prose has commas too, but not the same number in each line.
            top = widths.index(width)
            regular = top == 0 or (top < 20 and times > max(1, 0.75 * (len(widths) - top)))
            regular |= widths[0] == max(widths) and widths.count(1) < len(widths) / 4
            if regular and (score := (times / len(widths), width)) > best_score:
                best, best_score = separator, score
    return best


class _Table:
    """Arrow reads the blocks in which all is in order. Python reads the others, row by row."""

    def __init__(
        self, names: list[str], separator: str, is_bare: bool, lines: TextBlocks, scan: Scan
    ) -> None:
        self._names = names
        self._separator = separator
        self._is_bare = is_bare
        self._lines = lines
        self._scan = scan
        self._passed = 0
        self.is_ragged = False
        self._parsing = pyarrow.csv.ParseOptions(
            delimiter=separator, quote_char=False if is_bare else '"', newlines_in_values=True
        )
        self._converting = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), include_columns=scan.needed(names)
        )
        between = re.escape(separator).encode()
        cell = rb'(?: *+"(?:[^"]++|"")*+"|[^"%b\r\n](?:[^"%b\r\n]|"(?![%b\r\n]))*+|)' % (
            (between,) * 3
        )
        self._sound_rows = re.compile(
            rb"(?:%b(?:%b%b){%d}\r?\n|\r?\n)*+" % (cell, between, cell, len(names) - 1)
        )
        self._empty_row = re.compile(rb"\n%b++\r?\n" % between)

    def runs(self, lines_above: int) -> Iterator[Run]:
        rest = b""
        for block in chain(self._lines.blocks(self._row_start), [b""]):
            last, block = not block, rest + block
            while lines_above and block:
                block = block.partition(b"\n")[2]
                lines_above, self._passed = lines_above - 1, self._passed + 1
            cut = block.rfind(b"\n") + 1 if self._is_bare else _end_of_rows(block)
            if cut and (run := self._by_arrow(memoryview(block)[:cut])):
                self._passed += count_of(b"\n", memoryview(block)[:cut])
                rest = block[cut:]
                yield run
            else:
                run, rest = self._by_python(block, last)
                yield run
        if rest:
            yield self._by_python(rest, last=True)[0]

    def _by_arrow(self, block: memoryview) -> Run | None:
        if not self._is_bare and self._has_stray_quotes(block):
            return None
        at_once = pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(block) + 1, column_names=self._names
        )
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.py_buffer(block), at_once, self._parsing, self._converting
            )
            # A spreadsheet saves an empty row as separators alone, which Arrow takes for a row.
            has_gaps = pc.min(pc.binary_length(table[0])).as_py() == 0
            return None if has_gaps and self._has_empty_row(block) else run_of_table(table)
        return None

    def _has_stray_quotes(self, block: memoryview) -> bool:
        """Whether Arrow, which forgives any use of quotes, might read it other than Python does."""
        data = np.frombuffer(block, np.uint8)
        quotes = np.flatnonzero(data == ord('"'))
        edges = np.frombuffer(f'{self._separator}"\r\n'.encode(), np.uint8)
        # Before the block's first byte comes its last, a line feed.
        beside = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]])
        return not np.isin(beside, edges, kind="table").all()

    def _has_empty_row(self, block: memoryview) -> bool:
        return bool(self._empty_row.search(b"\n" + block))

    def _by_python(self, block: bytes, last: bool) -> tuple[Run, bytes]:
        """The block's whole rows, and what is left for the next block to complete."""
        lines, rows, at = _split(self._lines.decoded(block)), [], 0
        while at < len(lines):
            cells: list[str] | None
            cells, height = _bare_row(lines[at], self._separator), 1
            if '"' in lines[at] and not (self._is_bare and self._fits(cells)):
                cells, height = _quoted_row(lines, at, self._separator)
            runs_on = cells is None and at + height == len(lines)
            if runs_on and not last and sum(map(len, lines[at:])) < _LONGEST_QUOTE:
                break
            if cells and self.is_ragged and lines[at + height - 1].endswith("\n"):
                cells += [""] * (len(self._names) - len(cells))
            if cells is None or not self._fits(cells):
                cells, height = self._mended(lines[at], cells, height, runs_on, at)
            if reach(cells):
                rows.append(cells[: len(self._names)])
            at += height
        self._passed += at
        return run_of_cells(self._names, rows), "".join(lines[at:]).encode()

    def _fits(self, cells: list[str]) -> bool:
        return not reach(cells) or reach(cells) <= len(self._names) <= len(cells)

    def _mended(
        self, line: str, cells: list[str] | None, height: int, runs_on: bool, at: int
    ) -> tuple[list[str], int]:
        """A row's cells if its quotes are only part of its text, or else none, and its height."""
        bare = _bare_row(line, self._separator)
        if self._fits(bare) and (self._separator == "\t" or not runs_on):
            return bare, 1
        if cells is None:
            fault, height = "has a quotation mark that is not closed", 1
        else:
            fault = f"has {len(cells)} fields, not {len(self._names)}"
        self._scan.bad_row(self._lines.place(self._passed + at + 1), fault)
        return [], height

    def _row_start(self, window: bytes) -> int:
        """A line feed may lie inside quotes. A row starts where only sound rows follow for long."""
        if self._is_bare:
            return window.find(b"\n", 0, STRIDE) + 1
        end = 0
        while 0 < (start := window.find(b"\n", end) + 1) <= STRIDE:
            end = self._sound_rows.match(window, start).end()  # type: ignore[union-attr]
            if end - start >= STRIDE // 2:
                return start
        return 0


def _end_of_rows(block: bytes) -> int:
    """The end of the last line that an even number of quotation marks precede, or 0."""
    end = block.rfind(b"\n") + 1
    odd = count_of(b'"', memoryview(block)[:end]) % 2
    while odd:
        start = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
        odd, end = (odd + block.count(b'"', start, end)) % 2, start
    return end
