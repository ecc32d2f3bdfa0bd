"""CSV and TSV, as spreadsheets and programs save them."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mapreduce.readers.records.columns import RawBatch
from mapreduce.readers.records.header import reach
from mapreduce.readers.records.layout import Layout, bare_row, layout_of, quoted_row
from mapreduce.readers.records.lines import LONGEST_ROW, TextBlocks, after_last_line, line_feeds_in
from mapreduce.readers.records.reader import TableReader
from mapreduce.readers.text import Data

_QUOTES = re.compile(rb'"+')
_REST_OF_ROW = re.compile(rb'[^"]*+"(?:[^"\n]++|"[^"]*+")*+\n')
"""From inside a quoted cell."""


def columns(stream: IO[bytes], reader: TableReader) -> Iterator[RawBatch]:
    lines = TextBlocks(stream, reader)
    judge = partial(layout_of, lines.head_lines(), reader.reading)
    if layout := reader.file.once("layout", judge) if reader.file else judge():
        layout.header.tell(reader)
        reader.require()
        yield from _Table(layout, lines, reader).batches()


class _Table:
    """Arrow reads the blocks in which all is in order. Python reads the others, row by row."""

    def __init__(self, layout: Layout, lines: TextBlocks, reader: TableReader) -> None:
        names, separator = layout.header.names, layout.separator
        self._names = names
        self._layout = layout
        self._lines = lines
        self._reader = reader
        self._passed = 0
        self._parsing = pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char=False if layout.is_bare else '"',
            newlines_in_values=True,
        )
        self._converting = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), include_columns=reader.needed(names)
        )
        self._empty_row = re.compile(rb"\n%b++\r?\n" % re.escape(separator).encode())
        self._cell_edges = f"{separator}\r\n".encode()

    def batches(self) -> Iterator[RawBatch]:
        lines, guess = self._lines, self._row_start if self._layout.has_quotes else None
        for block in lines.blocks(guess, self._layout.lines_above):
            block = self._layout.standard(block)
            cut = self._end_of_sound_rows(block)
            if cut and (raw := self._by_arrow(memoryview(block)[:cut])):
                self._passed += line_feeds_in(memoryview(block)[:cut])
                lines.give_back([block[cut:]])
                yield raw
            elif not lines.divide(block):
                yield self._by_python(block)

    def _end_of_sound_rows(self, block: Data) -> int:
        """The end of the last line that an even number of quotation marks precede.

        It is 0 if Arrow, which forgives any use of those, might read them other than Python does.
        """
        end = after_last_line(block, len(block))
        if self._layout.is_bare:
            return end
        data = np.frombuffer(block, np.uint8)
        quotes = np.flatnonzero(data == ord('"'))
        while (count := quotes.searchsorted(end)) % 2:
            end = after_last_line(block, quotes[count - 1])
        # Before the first byte comes the last of these rows, a line feed.
        data, quotes = data[:end], quotes[:count]
        beside = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]])
        return 0 if beside.tobytes().translate(None, self._cell_edges + b'"') else end

    def _by_arrow(self, block: memoryview) -> RawBatch | None:
        at_once = pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(block) + 1, column_names=self._names
        )
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.py_buffer(block), at_once, self._parsing, self._converting
            )
            # A spreadsheet saves an empty row as separators alone, which Arrow takes for a row.
            has_gaps = pc.min(pc.binary_length(table[0])).as_py() == 0
            if not (has_gaps and self._empty_row.search(b"\n" + block)):
                return RawBatch.of_table(table)
        return None

    def _by_python(self, block: Data) -> RawBatch:
        """The rows that start in the block. The last may go on for any number of lines."""
        # `splitlines` would also cut at a form feed, and at others.
        lines = io.StringIO(self._lines.decoded(block), newline="\n").readlines()
        rows, at, in_block = [], 0, len(lines)
        taken: list[bytes] = []
        is_unclosed = False

        def lines_from(first: int) -> Iterator[str]:
            nonlocal is_unclosed
            yield from (lines[number] for number in range(first, len(lines)))
            size = sum(map(len, taken))
            while size <= LONGEST_ROW and (line := self._lines.next_line()):
                taken.append(line := self._layout.standard(line))
                lines.append(line.decode(errors="replace"))
                size += len(line)
                yield lines[-1]
            is_unclosed = True

        while at < in_block:
            cells: list[str] | None
            cells, height, is_unclosed = bare_row(lines[at], self._layout.separator), 1, False
            if '"' in lines[at] and not (self._layout.is_bare and self._fits(cells)):
                cells, height = quoted_row(lines_from(at), self._layout.separator)
            if cells and self._layout.is_ragged and lines[at + height - 1].endswith("\n"):
                cells += [""] * (len(self._names) - len(cells))
            if cells is None or not self._fits(cells):
                cells, height = self._mended(lines[at], cells, height, is_unclosed, at)
            if reach(cells):
                rows.append(cells[: len(self._names)])
            at += height
        self._passed += at
        self._lines.decoded(b"".join(taken[: at - in_block]))  # To count their faults.
        self._lines.give_back(taken[at - in_block :])
        return RawBatch.of_cells(self._names, rows)

    def _fits(self, cells: list[str]) -> bool:
        return not reach(cells) or reach(cells) <= len(self._names) <= len(cells)

    def _mended(
        self, line: str, cells: list[str] | None, height: int, is_unclosed: bool, at: int
    ) -> tuple[list[str], int]:
        """A row's cells if its quotes are only part of its text, or else none, and its height."""
        bare = bare_row(line, self._layout.separator)
        if self._fits(bare) and (self._layout.separator == "\t" or not is_unclosed):
            return bare, 1
        if cells is None:
            fault, height = "has a quotation mark that is not closed", 1
        else:
            fault = f"has {len(cells)} fields, not {len(self._names)}"
        self._reader.bad_row(self._lines.place(self._passed + at + 1), fault)
        return [], height

    def _row_start(self, window: bytes) -> int | None:
        """A guess. The first quotation mark that plainly opens or closes a cell shows whether the
        window began inside one."""
        window, has_flipped = self._layout.standard(window), False
        for quotes in _QUOTES.finditer(window):
            start, end = quotes.span()
            if (end - start) % 2 == 0:
                continue
            may_open = window[max(start - 1, 0) : start] in self._cell_edges
            may_close = window[end : end + 1] in self._cell_edges
            if may_open != may_close:
                if may_close == has_flipped:
                    return 0
                return row.end() if (row := _REST_OF_ROW.match(window)) else None
            has_flipped = not has_flipped
        return None
