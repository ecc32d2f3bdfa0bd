"""JSON lines, and arrays of objects, which may lie under a key."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import groupby, islice
from operator import itemgetter
from typing import IO

import pyarrow as pa
import pyarrow.json

from mapreduce.formats import BY_ENDING
from mapreduce.readers.identify import ending_of, wraps_rows
from mapreduce.readers.records.columns import SAMPLE_ROWS, RawBatch, plain_number, within
from mapreduce.readers.records.json_values import DECODER, Row, Values
from mapreduce.readers.records.lines import TextBlocks, line_feeds_in
from mapreduce.readers.records.reader import TableReader
from mapreduce.readers.text import Data

_NOT_BY_LINE = re.compile(rb"\s*+(?:\[\s*+[{\]]|\{\s*?\n)")
_ROWS_IN_A_BATCH = 2000
_AT_ONCE = 240_000
"""Characters of a list that Arrow gets as one value. It refuses one of over a million bytes."""
_LONGEST_LABEL = 200
"""A longer string beside a list of rows is prose, and not a label such as a version."""
# Where keys are data, as in {"user1": ..., "user2": ...}, a column for each would fill the memory.
_MOST_COLUMNS = 256
_OTHER_KEYS = "other keys"


def columns(stream: IO[bytes], reader: TableReader) -> Iterator[RawBatch]:
    lines = TextBlocks(stream, reader)
    is_said_to_be_lines = "jsonl" in (reader.reading.as_, BY_ENDING.get(ending_of(reader.name)))
    is_wrapped = not is_said_to_be_lines and wraps_rows(lines.head)
    if is_wrapped or _NOT_BY_LINE.match(lines.head):
        return _by_value(lines, reader, is_wrapped)
    return _by_line(lines, reader)


def _by_line(lines: TextBlocks, reader: TableReader) -> Iterator[RawBatch]:
    """Arrow reads the blocks that fit the rows seen so far. Python reads the others."""
    sample = _first_rows(lines)
    reader.choose(_batch_of(sample, reader))
    options, passed = _options_for(sample, reader), 0
    for block in lines.blocks():
        count = line_feeds_in(block) + (block[-1:] != b"\n")
        table = options and _table(block, options)
        if table is not None and table.num_rows == count:
            yield RawBatch.of_table(table)
        elif lines.divide(block):
            continue
        else:
            rows = []
            for number, line in enumerate(lines.decoded(block).split("\n"), passed + 1):
                if (row := _row(line)) is not None:
                    rows.append(row)
                elif line.strip(" \t\r\0\x1a"):
                    reader.bad_row(lines.place(number), "is not a whole JSON object")
            yield _batch_of(rows, reader)
            options = _options_for(sample + rows, reader)
        passed += count


def _first_rows(lines: TextBlocks) -> list[Row]:
    first = lines.first_lines().decode(errors="replace").split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    return [row for row in map(_row, first) if row is not None]


def _row(line: str) -> Row | None:
    try:
        value = DECODER.decode(line.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _needs_python(reader: TableReader) -> bool:
    """Whether Arrow is of no use for any rows: they are wanted whole, or their keys are data."""
    return reader.query.dicts or len(reader.summary.fields) > _MOST_COLUMNS


def _options_for(rows: list[Row], reader: TableReader) -> pyarrow.json.ParseOptions | None:
    """A schema is always given: left to infer one, Arrow rewrites the strings that are dates."""
    names = reader.summary.fields
    if not rows or _needs_python(reader):
        return None
    # Other keys can be passed over if each wanted field is one column, which has been seen.
    # That saves over a third of the parse for rows with a few other keys.
    narrow = reader.wanted is not None and all(name in names for name in reader.wanted)
    if narrow:
        needed = reader.needed(names)
        keys = {*needed, *(name.partition(".")[0] for name in needed)}
        rows = [{key: row[key] for key in keys if key in row} for row in rows]
    return _shaped_like(rows, "ignore" if narrow else "error")


def _shaped_like(rows: list[Row], unexpected: str) -> pyarrow.json.ParseOptions | None:
    try:
        schema = pa.schema(pa.array(rows).type)
    except (pa.ArrowException, OverflowError, UnicodeError):  # The rows have no one shape.
        return None
    return pyarrow.json.ParseOptions(schema, unexpected_field_behavior=unexpected)


def _table(block: Data, options: pyarrow.json.ParseOptions) -> pa.Table | None:
    at_once = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    with suppress(pa.ArrowException):
        table = pyarrow.json.read_json(pa.py_buffer(block), at_once, options)
        table.validate(full=not _refuses_bad_text())
        return table
    return None


@cache
def _refuses_bad_text() -> bool:
    """Whether Arrow's parser checks UTF-8, as newer ones do. Another check costs a twentieth."""
    at_once = pyarrow.json.ReadOptions(use_threads=False)
    for string in b"\xff", rb"\udc00", rb"\ud800":
        with suppress(pa.ArrowException):
            pyarrow.json.read_json(pa.py_buffer(b'{"text": "%b"}' % string), at_once)
            return False
    return True


def _by_value(lines: TextBlocks, reader: TableReader, is_wrapped: bool) -> Iterator[RawBatch]:
    """Rows that are spread over lines, or share one. These give no place to resume or to cut.

    Each list that lies under a key is a table of its own, as a sheet is.
    """
    values = Values(lines.pieces())
    beside: Row = {}
    for prefix, found in groupby(values.rows(beside if is_wrapped else None), itemgetter(0)):
        rows, size = map(itemgetter(1), found), SAMPLE_ROWS
        while some := list(islice(rows, size)):
            raw = _batch_of(some, reader, prefix)
            if size == SAMPLE_ROWS:
                reader.choose(raw, prefix)
            yield _with_labels(raw, beside, reader)
            if len(some) == size:  # After fewer, `values` has gone on past this list.
                for raw in _rows_like(some, values, reader, prefix):
                    yield _with_labels(raw, beside, reader)
            size = _ROWS_IN_A_BATCH
    if beside:
        raw = _batch_of([beside], reader)
        strings = (value or "" for _, value in _leaves(beside, ()))
        if "text" in beside or any(len(string) > _LONGEST_LABEL for string in strings):
            reader.choose(raw)
        reader.saw(raw.columns)
        if reader.has_text(raw):
            yield raw
    if values.is_damaged:
        fault = "is cut short or is not JSON, and nothing after it was read"
        reader.bad_row(lines.place(values.line), fault)


def _rows_like(
    rows: list[Row], values: Values, reader: TableReader, prefix: str
) -> Iterator[RawBatch]:
    """Arrow reads on in the list for as long as its rows have the shape of these."""
    if _needs_python(reader):
        return
    if options := _shaped_like([{"rows": rows}], "error"):
        options.newlines_in_values = True
        while raw := values.next_rows(_AT_ONCE, partial(_listed, options, prefix)):
            yield raw


def _listed(options: pyarrow.json.ParseOptions, prefix: str, rows: bytes) -> RawBatch | None:
    table = _table(b'{"rows": %b}' % rows, options)
    if table is None or table.num_rows != 1:
        return None
    raw = RawBatch.of_table(pa.RecordBatch.from_struct_array(table["rows"][0].values))
    return raw._replace(columns={prefix + name: column for name, column in raw.columns.items()})


def _with_labels(raw: RawBatch, beside: Row, reader: TableReader) -> RawBatch:
    """The rows, with each value from beside their list that they are chosen or grouped by."""
    for name in (name for field in reader.query.fields for name in within(field, beside)):
        for leaf, cell in _batch_of([{name: beside[name]}], reader).columns.items():
            raw.columns[leaf] = pa.repeat(cell[0], raw.rows)
    return raw


def _batch_of(rows: list[Row], reader: TableReader, prefix: str = "") -> RawBatch:
    """Rows of any shape, as columns of strings."""
    cells: defaultdict[str, dict[int, list[str]]] = defaultdict(dict)
    names = set(reader.summary.fields)
    named = *reader.query.text, *reader.query.fields, f"{prefix}text"
    asked = tuple(f"{name}.".casefold() for name in named)
    for number, row in enumerate(rows):
        for name, value in _leaves(row, asked, prefix):
            if name not in names:
                if len(names) < _MOST_COLUMNS or f"{name}.".casefold().startswith(asked):
                    names.add(name)
                else:
                    name = _OTHER_KEYS
            cell = cells[name]
            if value is not None:
                cell.setdefault(number, []).append(value)
    flat = {_sound(name): _column(column, len(rows)) for name, column in cells.items()}
    return RawBatch(len(rows), flat, rows if reader.query.dicts else None)


def _leaves(row: Row, asked: tuple[str, ...], prefix: str = "") -> Iterator[tuple[str, str | None]]:
    """Each value under its name, written as `as_strings` would write it.

    A list of numbers may be very long, so they are written only if their field is `asked` for.
    """
    waiting = [(prefix + key, value, False) for key, value in reversed(row.items())]
    while waiting:
        name, value, listed = waiting.pop()
        if isinstance(value, str):
            yield name, value
        elif isinstance(value, dict):
            waiting += ((f"{name}.{k}"[:500], v, listed) for k, v in reversed(value.items()))
        elif isinstance(value, list):
            waiting += ((name, inner, True) for inner in reversed(value))
        elif value is None or (listed and not f"{name}.".casefold().startswith(asked)):
            yield name, None
        else:
            yield name, plain_number(repr(value)) if type(value) is float else str(value).lower()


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
