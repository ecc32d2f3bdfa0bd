"""A batch of rows as lines of text, at about the speed of copying them."""

import json
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mapreduce.counts import PADDING, Counts, buffers
from mapreduce.results.columns import arrow_array

if TYPE_CHECKING:
    import pyarrow as pa

FORMULA_SIGNS = "=+-@\t\r"
_CSV_SIGNS = '",;\t\r\n'


class Escaping(NamedTuple):
    """How a format writes text. Only cells that have one of its signs go through Python."""

    escape: Callable[[str], str]
    anywhere: str
    first: str = ""

    def apply(self, cells: Counts) -> Counts:
        data, edges = cells.word_bytes, cells.offsets - cells.offsets[0]
        text, lowest = data.tobytes(), data.min(initial=255)
        found = [sign for sign in self.anywhere.encode() if sign >= lowest and sign in text]
        rows = [np.searchsorted(edges, np.flatnonzero(data == sign), "right") - 1 for sign in found]
        if self.first and text:
            starts_so = np.isin(np.arange(256), list(self.first.encode()))
            rows.append(np.flatnonzero(starts_so.take(data.take(edges[:-1], mode="clip"))))
        if not any(map(len, rows)):
            return cells
        odd = np.unique(np.concatenate(rows))
        cuts = [0, *np.column_stack([edges[odd], edges[odd + 1]]).ravel().tolist(), len(text)]
        pieces = [text[start:end] for start, end in pairwise(cuts)]
        pieces[1::2] = escaped = [self.escape(cell.decode()).encode() for cell in pieces[1::2]]
        lengths = np.diff(edges, prepend=0)
        lengths[odd + 1] = list(map(len, escaped))
        data = np.frombuffer(b"".join([*pieces, bytes(PADDING)]), np.uint8)
        return Counts(data, np.cumsum(lengths), cells.counts)

    def apply_to_arrow(self, cells: "pa.Array") -> "pa.Array":
        return self.apply(Counts(*buffers(cells), np.empty(len(cells), np.int64))).to_arrow()


def _csv_cell(text: str) -> str:
    # A spreadsheet runs a cell that starts like a formula; an apostrophe makes it text.
    if text.lstrip(" '").startswith(tuple(FORMULA_SIGNS)):
        text = f"'{text}"
    return text if set(_CSV_SIGNS).isdisjoint(text) else '"' + text.replace('"', '""') + '"'


_TSV_ESCAPES = str.maketrans({"\t": r"\t", "\r": r"\r", "\n": r"\n"})
_json_string = json.JSONEncoder(ensure_ascii=False).encode
TSV = Escaping(lambda text: text.translate(_TSV_ESCAPES), "\t\r\n")
CSV = Escaping(_csv_cell, _CSV_SIGNS, first=f"{FORMULA_SIGNS} '")
JSON = Escaping(lambda text: _json_string(text)[1:-1], '"\\' + "".join(map(chr, range(32))))


def word_lines(words: Counts, escaping: Escaping, form: tuple[str, str, str], many: bool) -> bytes:
    """Each word and its count, with the form's texts before, between and after them.

    Only a table of `many` rows is worth loading the kernel for.
    """
    words, (before, between, after) = escaping.apply(words), form
    if not many:
        return "".join([f"{before}{word}{between}{count}{after}" for word, count in words]).encode()
    from mapreduce.kernel.columns import word_lines

    return word_lines(words, *form)


def delimited(batch: "pa.RecordBatch", escaping: Escaping, between: str, end: str) -> bytes:
    pieces: list[str | pa.Array] = []
    for column in batch.columns:
        text = column.cast("large_string")
        text = text.fill_null(_scalar("")) if text.null_count else text
        pieces += [escaping.apply_to_arrow(text) if column.type == text.type else text, between]
    return _bytes(_joined(*pieces[:-1], end))


def json_objects(batch: "pa.RecordBatch", before: str, after: str) -> bytes:
    """Each row as an object, between these texts."""
    pieces: list[str | pa.Array] = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        opening = ", " if pieces else before + "{"
        pieces += [f"{opening}{_json_string(name)}: ", _json_cells(column)]
    return _bytes(_joined(*pieces, "}" + after))


def _json_cells(column: "pa.Array") -> "pa.Array":
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_map(column.type):
        pairs = _joined(_json_cells(column.keys), ": ", _json_cells(column.items))
        lists = pa.ListArray.from_arrays(column.offsets, pairs)
        return _joined("{", pc.binary_join(lists, _scalar(", ")), "}")
    if column.type == pa.large_string():
        quoted = _joined('"', JSON.apply_to_arrow(column), '"')
        column = pc.if_else(column.is_valid(), quoted, None) if column.null_count else quoted
    return column.cast("large_string").fill_null(_scalar("null"))


def _joined(*pieces: "str | pa.Array") -> "pa.Array":
    """Join constants and columns of strings, row by row."""
    import pyarrow.compute as pc

    typed = (_scalar(x) if isinstance(x, str) else x for x in (*pieces, ""))
    return pc.binary_join_element_wise(*typed)


def _scalar(text: str) -> "pa.Scalar":
    return arrow_array([text])[0]


def _bytes(strings: "pa.Array") -> bytes:
    data, offsets = buffers(strings)
    return data[offsets[0] :].tobytes()
