"""CSV and TSV, as spreadsheets and programs save them."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mapreduce.readers.records.columns import Run, run_of_cells, run_of_table
from mapreduce.readers.records.layout import Layout, bare_row, layout_of, quoted_row, reach
from mapreduce.readers.records.lines import BLOCK, STRIDE, TextBlocks, count_of
from mapreduce.readers.records.scan import Scan

_LONGEST_QUOTE = 16 * BLOCK
"""A quotation mark that stays open for longer is taken never to close."""


def columns(stream: IO[bytes], scan: Scan) -> Iterator[Run]:
    lines = TextBlocks(stream, scan)
    if layout := layout_of(lines.head_lines(), scan):
        yield from _Table(layout, lines, scan).runs(layout.lines_above if scan.start == 0 else 0)


def _split(text: str) -> list[str]:
    """TextBlocks with their ends. `splitlines` would also cut at a form feed, and at others."""
    return io.StringIO(text, newline="\n").readlines()


class _Table:
    """Arrow reads the blocks in which all is in order. Python reads the others, row by row."""

    def __init__(self, layout: Layout, lines: TextBlocks, scan: Scan) -> None:
        names, separator, is_bare = layout.names, layout.separator, layout.is_bare
        self._layout = layout
        self._names = names
        self._separator = separator
        self._is_bare = is_bare
        self._lines = lines
        self._scan = scan
        self._passed = 0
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
            last, block = not block, rest + self._layout.standard(block)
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
            cells, height = bare_row(lines[at], self._separator), 1
            if '"' in lines[at] and not (self._is_bare and self._fits(cells)):
                following = (lines[number] for number in range(at, len(lines)))
                cells, height = quoted_row(following, self._separator)
            runs_on = cells is None and at + height == len(lines)
            if runs_on and not last and sum(map(len, lines[at:])) < _LONGEST_QUOTE:
                break
            if cells and self._layout.is_ragged and lines[at + height - 1].endswith("\n"):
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
        bare = bare_row(line, self._separator)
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
        window, end = self._layout.standard(window), 0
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
