"""Rows as flat Arrow columns, and which of their cells hold text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

# Numbers, amounts and dates, and what programs write for a truth value or for no value.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|[teo]\w*ber)?"
_NOT_TEXT = (
    rf"(?i)^\s*(?:\PL*(?:(?:\d\PL*{_MONTH}|{_MONTH}\PL*\d)\PL*)?"
    r"(?:\d(?:e[-+]?\d+|t\d[\d:.+-]*z?|\s?[ap]m|\s?utc))?\PL*"
    r"|n/?a|nan|null|none|true|false|-?inf|#(?:n/a|\w+(?:/0)?[!?])|\\n)\s*$"
)


class Run(NamedTuple):
    """Rows that follow each other, as a reader found them."""

    rows: int
    columns: dict[str, pa.Array]
    """A nested key is named as `a.b`. A column in which no row has a value may be absent."""
    dicts: list[dict[str, Any]] | None = None
    """The rows themselves, if they were asked for and the columns do not say all."""


def run_of_table(table: pa.Table | pa.RecordBatch, with_dicts: bool = False) -> Run:
    """Arrow's rows, with nested columns made flat."""
    columns: dict[str, pa.Array] = {}
    for name, column in zip(table.schema.names, table.columns, strict=True):
        if isinstance(column, pa.ChunkedArray):
            column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        columns.update(_flat(name, column))
    return Run(table.num_rows, columns, table.to_pylist() if with_dicts else None)


def run_of_cells(names: Sequence[str], rows: Sequence[Sequence[str]]) -> Run:
    """Rows of strings, each as long as `names`."""
    columns = (pa.array(cells, pa.string()) for cells in zip(*rows, strict=True))
    return Run(len(rows), dict(zip(names, columns, strict=False)))


def _flat(name: str, column: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    kind = column.type
    if pa.types.is_dictionary(kind):
        yield from ((n, v.take(column.indices)) for n, v in _flat(name, column.dictionary))
    elif pa.types.is_struct(kind):
        for field, child in zip(kind, column.flatten(), strict=True):
            yield from _flat(f"{name}.{field.name}", child)
    elif pa.types.is_map(kind):
        pairs = pa.struct([("key", kind.key_type), ("value", kind.item_type)])
        yield from _flat(name, column.cast(pa.list_(pairs)))
    elif hasattr(kind, "value_type"):  # Any kind of list. Its strings become one cell's lines.
        lists = column.cast(pa.large_list(kind.value_type))
        for inner, values in _flat(name, lists.values):
            if is_string(values):
                lines = pa.LargeListArray.from_arrays(lists.offsets, values.fill_null(""))
                yield inner, pc.binary_join(lines, pa.scalar("\n", values.type))
            else:
                yield inner, pa.nulls(len(column))
    else:
        yield name, column.cast(pa.string()) if pa.types.is_string_view(kind) else column


def is_string(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def as_strings(column: pa.Array) -> pa.Array:
    """Any cells as text. Bytes are taken for UTF-8, and a date is written without its midnight."""
    if is_string(column):
        return column
    strings = column.cast(pa.string(), safe=False)
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(
            strings, r"(?: 00:00:00)?(?:\.0+)?$", "", max_replacements=1
        )
    return strings


def holds_text(column: pa.Array) -> pa.Array:
    """For each string, whether it has words and not only a number or a date."""
    return pc.invert(pc.match_substring_regex(column, _NOT_TEXT))


def is_mostly_text(column: pa.Array) -> bool:
    """Whether at least half of the cells that are filled hold text."""
    if not is_string(column):
        return False
    filled = column.filter(pc.not_equal(column, ""))
    return 0 < len(filled) <= 2 * holds_text(filled).true_count


def within(field: str, names: Iterable[str]) -> list[str]:
    """The columns that a user's name for a field means: itself, or the keys nested in it.

    Capitals matter only where they tell two columns apart.
    """
    names = list(names)
    for fold in str, str.casefold:
        wanted = fold(field.strip())
        if found := [name for name in names if f"{fold(name)}.".startswith(f"{wanted}.")]:
            return [name for name in found if fold(name) == wanted] or found
    return []
