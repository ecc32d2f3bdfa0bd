"""A job's pairs as a table, with the columns `key` and `value`."""

import json
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from mapreduce.exports.formats import PAIRS
from mapreduce.exports.table import Batch, Column, Table, Writer
from mapreduce.results.columns import BATCH_BYTES, valid_unicode

AsJson = Callable[[range], Iterator[tuple[list[str], list[str]]]]
"""Yields batches of the keys and of the values with these numbers, each as its JSON."""
AsLines = Callable[[range], Iterator[bytes]]
"""Yields the same pairs as the lines that the reducers wrote."""

_EXACT = 2**53


def pairs_table(length: int, as_json: AsJson, as_lines: AsLines, **fields: Any) -> Table:
    """A column of strings or of numbers has that type. Any other column holds JSON."""

    @cache
    def types() -> tuple[set[type], set[type]]:
        found: tuple[set[type], set[type]] = set(), set()
        for batch in as_json(range(length)):
            for seen, texts in zip(found, batch, strict=True):
                seen.update(map(_type_of, parsed(texts)))
        return found

    def read(span: range) -> Iterator[Batch]:
        batches = as_json(span) if span else [([], [])]
        return (list(map(_column, batch, types())) for batch in batches)

    def lines(table: Table) -> Iterator[bytes]:
        return as_lines(table.span)

    own: dict[str, Writer] = {"tsv": lines, "hadoop": lines, "json": partial(_json, as_json)}
    return Table("pairs", PAIRS, read, range(length), own_writers=own, **fields)


def table_of_lines(path: Path, length: int) -> Table:
    """The pairs in a tsv file of a Python job's. Its keys are taken as the text that it has."""

    def batches(span: range) -> Iterator[list[bytes]]:
        with path.open("rb") as file:
            deque(islice(file, span.start), maxlen=0)
            left = len(span)
            while left and (lines := file.readlines(BATCH_BYTES)[:left]):
                left -= len(lines)
                yield lines

    def as_json(span: range) -> Iterator[tuple[list[str], list[str]]]:
        quoted = json.JSONEncoder(ensure_ascii=False).encode
        for lines in batches(span):
            pairs = [line[:-1].decode().split("\t") for line in lines]
            yield [quoted(key) for key, _ in pairs], [value for _, value in pairs]

    return pairs_table(length, as_json, lambda span: map(b"".join, batches(span)))


def parsed(texts: list[str]) -> list[Any]:
    values: list[Any] = json.loads(f"[{','.join(texts)}]")
    return values


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # JSON spells half a surrogate pair just so.


def _type_of(value: object) -> type:
    """A whole number that a spreadsheet would round is not taken for a number."""
    return object if isinstance(value, int) and abs(value) > _EXACT else type(value)


def _column(texts: list[str], types: set[type]) -> Column:
    if types and types <= {int, float}:
        return np.array(parsed(texts), np.float64 if float in types else np.int64)
    return list(map(valid_unicode, parsed(texts) if types == {str} else texts))


def _json(as_json: AsJson, table: Table) -> Iterator[bytes]:
    yield b'{"pairs": ['
    for number, batch in enumerate(as_json(table.span)):
        yield encoded((",\n" if number else "\n") + ",\n".join(map("[{}, {}]".format, *batch)))
    about = json.dumps(table.about, ensure_ascii=False)[1:]
    yield encoded(f"\n]{', ' if table.about else ''}{about}\n")
