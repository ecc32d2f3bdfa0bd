"""A job's pairs as a table with the columns `key` and `value`, or their values alone as one."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from mapreduce.exports import writers
from mapreduce.exports.formats import PAIRS
from mapreduce.exports.lines import TSV
from mapreduce.exports.table import Batch, Column, Table, Writer
from mapreduce.results.columns import BATCH_BYTES, valid_unicode

AsJson = Callable[[range], Iterator[tuple[list[str], list[str]]]]
"""Yields batches of the keys and of the values with these numbers, each as its JSON."""
AsLines = Callable[[range], Iterator[bytes]]
"""Yields the same pairs as the lines that the reducers wrote."""
Shape = dict[tuple[str, ...], set[type]]
"""The types found at each place: ("key",), ("value",), and ("value", NAME) inside a dict."""

_EXACT = 2**53
_KEY, _VALUE = ("key",), ("value",)
_to_json = json.JSONEncoder(ensure_ascii=False).encode


def pairs_table(
    length: int, as_json: AsJson, as_lines: AsLines, shape: Shape | None = None, **fields: Any
) -> Table:
    """A column of strings or of numbers has that type. Any other column holds JSON.

    With a `shape`, the columns suit more pairs than these.
    """
    types = cache(lambda: shape_of(as_json(range(length))) if shape is None else shape)

    def read(span: range) -> Iterator[Batch]:
        for keys, values in as_json(span) if span else [([], [])]:
            yield (
                _column(parsed(keys), types().get(_KEY, set())),
                _column(parsed(values), types().get(_VALUE, set())),
            )

    def lines(table: Table) -> Iterator[bytes]:
        return as_lines(table.span)

    def written(form: str, span: range) -> Iterator[Iterable[str]]:
        return (map(form.format, *batch) for batch in as_json(span))

    own: dict[str, Writer] = {
        "tsv": lines,
        "json": partial(_json, partial(written, "[{}, {}]")),
        "jsonl": partial(_lines, partial(written, '{{"key": {}, "value": {}}}')),
    }
    return Table("pairs", PAIRS, read, range(length), own_writers=own, **fields)


def values_table(length: int, as_json: AsJson, shape: Shape | None = None, **fields: Any) -> Table:
    """If every value is a dict, they are the rows. Otherwise there is the one column `value`."""
    types = shape_of(as_json(range(length)), values=True) if shape is None else shape
    names = fields_of(types)

    def texts(span: range) -> Iterator[list[str]]:
        return (values for _, values in as_json(span))

    def read(span: range) -> Iterator[Batch]:
        for values in map(parsed, texts(span) if span else [[]]):
            columns = [_field([row.get(x) for row in values], types["value", x]) for x in names]
            yield columns or [_column(values, types.get(_VALUE, set()))]

    def bare(span: range) -> Iterator[Iterable[str]]:
        return (map(_on_one_line, parsed(batch), batch) for batch in texts(span))

    own: dict[str, Writer] = {
        "tsv": _headed_tsv if names else partial(_lines, bare),
        "json": partial(_json, texts),
        "jsonl": partial(_lines, texts),
    }
    columns = tuple(map(valid_unicode, names)) or _VALUE
    return Table("values", columns, read, range(length), own_writers=own, **fields)


def table_of_lines(path: Path, length: int) -> Table:
    """The pairs in a tsv file of a Python job's.

    Their keys are text, unless `keep_keys` has left the keys' JSON beside the file.
    """

    def as_json(span: range) -> Iterator[tuple[list[str], list[str]]]:
        kept = _keys_file(path)
        typed = chain.from_iterable(map(_cells, _batches(kept, span))) if kept.exists() else None
        for cells in map(_cells, _batches(path, span)):
            keys, values = cells[::2], cells[1::2]
            yield list(islice(typed, len(keys)) if typed else map(_to_json, keys)), values

    return pairs_table(length, as_json, lambda span: map(b"".join, _batches(path, span)))


def keep_keys(path: Path, pairs: Iterable[tuple[list[str], list[str]]]) -> None:
    """A tsv file writes 7 and "7" alike, so the keys of the one at `path` are also kept as JSON."""
    with _keys_file(path).open("wb") as file:
        file.writelines(encoded("\n".join([*keys, ""])) for keys, _ in pairs)


def shape_of(batches: Iterable[tuple[list[str], list[str]]], values: bool = False) -> Shape:
    """What decides the columns of these pairs, or of their `values` alone."""
    shape: Shape = {}
    for keys, texts in batches:
        found = parsed(texts)
        shape.setdefault(_VALUE, set()).update(map(_type_of, found))
        if not values:
            shape.setdefault(_KEY, set()).update(map(_type_of, parsed(keys)))
        elif shape[_VALUE] == {dict}:
            seen = dict.fromkeys((name, _type_of(x)) for row in found for name, x in row.items())
            for name, kind in seen:
                shape.setdefault(("value", name), set()).update({kind} - {type(None)})
    return shape


def fields_of(shape: Shape) -> list[str]:
    """The names in the values, if all are dicts, in the order in which they came."""
    return [place[1] for place in shape if place[1:]] if shape.get(_VALUE) == {dict} else []


def parsed(texts: list[str]) -> list[Any]:
    values: list[Any] = json.loads(f"[{','.join(texts)}]")
    return values


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # JSON spells half a surrogate pair just so.


def _keys_file(path: Path) -> Path:
    return path.with_suffix(".keys")


def _batches(path: Path, span: range) -> Iterator[list[bytes]]:
    with path.open("rb") as file:
        deque(islice(file, span.start), maxlen=0)
        left = len(span)
        while left and (lines := file.readlines(BATCH_BYTES)[:left]):
            left -= len(lines)
            yield lines


def _cells(lines: list[bytes]) -> list[str]:
    return b"".join(lines).decode().replace("\n", "\t").split("\t")[:-1]


def _type_of(value: object) -> type:
    """A whole number that a spreadsheet would round is not taken for a number."""
    return object if isinstance(value, int) and abs(value) > _EXACT else type(value)


def _column(cells: list[Any], types: set[type]) -> Column:
    if types and types <= {int, float}:
        return np.array(cells, np.float64 if float in types else np.int64)
    return list(map(valid_unicode, cells if types == {str} else map(_to_json, cells)))


def _field(cells: list[Any], types: set[type]) -> Column:
    """One field of some rows. A row that lacks it, or has None there, leaves a gap."""
    import pyarrow as pa

    if types == {bool}:
        return pa.array(cells, pa.bool_())
    if types and types <= {int, float}:
        return pa.array(cells, pa.float64() if float in types else pa.int64())
    as_text = str if types == {str} else _to_json
    return [cell if cell is None else valid_unicode(as_text(cell)) for cell in cells]


def _on_one_line(value: object, as_json: str) -> str:
    is_plain = isinstance(value, str) and "\n" not in value and "\r" not in value
    return str(value) if is_plain else as_json


def _headed_tsv(table: Table) -> Iterator[bytes]:
    yield encoded("\t".join(map(TSV.escape, table.columns)) + "\n")
    yield from writers.tsv(table)


def _lines(items: Callable[[range], Iterator[Iterable[str]]], table: Table) -> Iterator[bytes]:
    return (encoded("\n".join([*batch, ""])) for batch in items(table.span))


def _json(items: Callable[[range], Iterator[Iterable[str]]], table: Table) -> Iterator[bytes]:
    yield f'{{"{table.name}": ['.encode()
    for number, batch in enumerate(items(table.span)):
        yield encoded((",\n" if number else "\n") + ",\n".join(batch))
    about = json.dumps(table.about, ensure_ascii=False)[1:]
    yield encoded(f"\n]{', ' if table.about else ''}{about}\n")
