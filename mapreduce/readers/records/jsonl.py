"""JSON lines, and arrays of objects."""

import codecs
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.json

from mapreduce.readers.records.columns import Run, run_of_table
from mapreduce.readers.records.lines import LONGEST_ROW, STRIDE, TextBlocks, count_of, too_long
from mapreduce.readers.records.scan import Scan

Row = dict[str, Any]

_DECODER = json.JSONDecoder(strict=False)
_NOT_BY_LINE = re.compile(rb"\s*+(?:\[\s*+[{\]]|\{\s*?\n)")
_BETWEEN_ROWS = re.compile(r"[\s,]*+")
_SAMPLE_ROWS = 100
_ROWS_IN_A_RUN = 2000
# Where keys are data, as in {"user1": ..., "user2": ...}, a column for each would fill the memory.
_MOST_COLUMNS = 256
_OTHER_KEYS = "other keys"


def columns(stream: IO[bytes], scan: Scan) -> Iterator[Run]:
    lines = TextBlocks(stream, scan)
    return _by_value(lines, scan) if _NOT_BY_LINE.match(lines.head) else _by_line(lines, scan)


def _by_line(lines: TextBlocks, scan: Scan) -> Iterator[Run]:
    """Arrow reads the blocks that fit the rows seen so far. Python reads the others."""
    sample = _first_rows(lines)
    scan.choose(_run_of(sample, scan))
    options, passed = _options_for(sample, scan), 0
    for block in lines.blocks(lambda window: window.find(b"\n", 0, STRIDE) + 1):
        count = count_of(b"\n", block) + (not block.endswith(b"\n"))
        table = options and _table(block, options)
        if table is not None and table.num_rows == count and not scan.query.dicts:
            yield run_of_table(table)
        else:
            rows = []
            for number, line in enumerate(lines.decoded(block).split("\n"), passed + 1):
                if (row := _row(line)) is not None:
                    rows.append(row)
                elif line.strip(" \t\r\0\x1a"):
                    scan.bad_row(lines.place(number), "is not a whole JSON object")
            yield _run_of(rows, scan)
            options = _options_for(sample + rows, scan)
        passed += count


def _first_rows(lines: TextBlocks) -> list[Row]:
    first = lines.first_lines().decode(errors="replace").split("\n", _SAMPLE_ROWS)[:_SAMPLE_ROWS]
    return [row for row in map(_row, first) if row is not None]


def _row(line: str) -> Row | None:
    try:
        value = _DECODER.decode(line.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _options_for(rows: list[Row], scan: Scan) -> pyarrow.json.ParseOptions | None:
    """A schema is always given: left to infer one, Arrow rewrites the strings that are dates."""
    names = scan.summary.fields
    if not rows or len(names) > _MOST_COLUMNS:
        return None
    # Other keys can be passed over if each wanted field is one column, which has been seen.
    narrow = scan.wanted is not None and all(name in names for name in scan.wanted)
    if narrow:
        needed = scan.needed(names)
        keys = {*needed, *(name.partition(".")[0] for name in needed)}
        rows = [{key: row[key] for key in keys if key in row} for row in rows]
    try:
        schema = pa.schema(pa.array(rows).type)
    except (pa.ArrowException, OverflowError, UnicodeError):  # The rows have no one shape.
        return None
    unexpected = "ignore" if narrow else "error"
    return pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior=unexpected)


def _table(block: bytes, options: pyarrow.json.ParseOptions) -> pa.Table | None:
    at_once = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    with suppress(pa.ArrowException):
        table = pyarrow.json.read_json(pa.py_buffer(block), at_once, options)
        table.validate(full=True)
        return table
    return None


def _by_value(lines: TextBlocks, scan: Scan) -> Iterator[Run]:
    """Rows that are spread over lines, or share one. These give no place to resume or to cut."""
    rows = _values(lines, scan)
    chosen = False
    while some := list(islice(rows, _ROWS_IN_A_RUN if chosen else _SAMPLE_ROWS)):
        run = _run_of(some, scan)
        if not chosen:
            scan.choose(run)
            chosen = True
        yield run


def _values(lines: TextBlocks, scan: Scan) -> Iterator[Row]:
    pieces, decoder = lines.pieces(), codecs.getincrementaldecoder("utf-8")("surrogateescape")
    text, at, line, in_array, ended = "", 0, 1, False, False
    while True:
        start = _BETWEEN_ROWS.match(text, at).end()  # type: ignore[union-attr]
        line, at = line + text.count("\n", at, start), start
        if text.startswith("]" if in_array else "[", at):
            at, in_array = at + 1, not in_array
            continue
        try:
            value, end = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError):
            if ended:
                break
            if len(text) - at > LONGEST_ROW:
                raise too_long() from None
            # Twice as much each time, so that a long row is parsed only a few times.
            more = bytearray()
            while len(more) <= len(text) - at and not ended:
                more += (piece := next(pieces, None)) or b""
                ended = piece is None
            text, at = text[at:] + decoder.decode(more, ended), 0
            continue
        yield value if isinstance(value, dict) else {"value": value}
        line, at = line + text.count("\n", at, end), end
    if in_array or at < len(text):
        scan.bad_row(
            lines.place(line), "is cut short or is not JSON, and nothing after it was read"
        )


def _run_of(rows: list[Row], scan: Scan) -> Run:
    """Rows of any shape, as columns of strings."""
    cells: defaultdict[str, dict[int, list[str]]] = defaultdict(dict)
    asked = tuple(f"{name}.".casefold() for name in (*scan.query.text, *scan.query.fields, "text"))
    for number, row in enumerate(rows):
        for name, value in _leaves(row):
            full = len(cells) >= _MOST_COLUMNS and name not in cells
            if full and not f"{name}.".casefold().startswith(asked):
                name = _OTHER_KEYS
            cell = cells[name]
            if value is not None:
                cell.setdefault(number, []).append(value)
    flat = {_sound(name): _column(column, len(rows)) for name, column in cells.items()}
    return Run(len(rows), flat, rows if scan.query.dicts else None)


def _leaves(row: Row) -> Iterator[tuple[str, str | None]]:
    """Each value under its name, written as Arrow would write it. Of a list, only the strings."""
    waiting = [(key, value, False) for key, value in reversed(row.items())]
    while waiting:
        name, value, listed = waiting.pop()
        if isinstance(value, str):
            yield name, value
        elif isinstance(value, dict):
            waiting += ((f"{name}.{k}"[:500], v, listed) for k, v in reversed(value.items()))
        elif isinstance(value, list):
            waiting += ((name, inner, True) for inner in reversed(value))
        else:
            yield name, None if listed or value is None else str(value).lower().removesuffix(".0")


def _column(cells: dict[int, list[str]], rows: int) -> pa.Array:
    strings: list[str | None] = [None] * rows
    for number, lines in cells.items():
        strings[number] = "\n".join(lines)
    try:
        return pa.array(strings, pa.string())
    except UnicodeError:
        return pa.array([string and _sound(string) for string in strings], pa.string())


def _sound(text: str) -> str:
    """Without the lone surrogates that JSON can spell, as where a text was cut inside an emoji."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
