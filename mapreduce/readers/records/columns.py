"""Rows as flat Arrow columns, how their values are written, and which cells hold text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapreduce.options.parts import WHOLE_NUMBER, YEAR, YEAR_OF

SAMPLE_ROWS = 100
"""How many of a table's first rows decide how all of it is read."""

_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
# Numbers, amounts and dates, and what programs write for a truth value or for no value.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|[teo]\w*ber)?"
_NOT_TEXT = (
    rf"(?i)^\s*(?:\PL*(?:(?:\d\PL*{_MONTH}|{_MONTH}\PL*\d)\PL*)?"
    r"(?:\d(?:e[-+]?\d+|t\d[\d:.+-]*z?|\s?[ap]m|\s?utc))?\PL*"
    r"|n/?a|nan|null|none|true|false|-?inf|#(?:n/a|\w+(?:/0)?[!?])|\\n)\s*$"
)


class RawBatch(NamedTuple):
    """Rows that follow each other, as the file has them, before any field or row is chosen."""

    rows: int
    columns: dict[str, pa.Array]
    """A nested key is named as `a.b`. A column in which no row has a value may be absent."""
    dicts: list[dict[str, Any]] | None = None
    """The rows themselves, if they were asked for and the columns do not say all."""
    unmerged: Mapping[str, pa.Array] = MappingProxyType({})
    """A sheet's merged cell is counted once, but is the value of each row that it spans."""

    @classmethod
    def of_table(cls, table: pa.Table | pa.RecordBatch, with_dicts: bool = False) -> Self:
        """Arrow's rows, with nested columns made flat."""
        columns: dict[str, pa.Array] = {}
        for name, column in zip(table.schema.names, table.columns, strict=True):
            if isinstance(column, pa.ChunkedArray):
                column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
            columns.update(_flat(name, column))
        return cls(table.num_rows, columns, table.to_pylist() if with_dicts else None)

    @classmethod
    def of_cells(cls, names: Sequence[str], rows: Sequence[Sequence[str]]) -> Self:
        """Rows of strings, each as long as `names`."""
        columns = (pa.array(cells, pa.string()) for cells in zip(*rows, strict=True))
        return cls(len(rows), dict(zip(names, columns, strict=False)))


def _flat(name: str, column: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    """A column's leaves. Whatever holds text comes as strings, and all else keeps its type."""
    kind = column.type
    if is_string(column) or isinstance(kind, pa.UuidType):
        yield name, column
    elif isinstance(kind, pa.BaseExtensionType):
        yield from _flat(name, column.storage)
    elif pa.types.is_dictionary(kind):
        yield from ((n, v.take(column.indices)) for n, v in _flat(name, column.dictionary))
    elif pa.types.is_run_end_encoded(kind):
        yield from _flat(name, pc.run_end_decode(column))
    elif pa.types.is_struct(kind):
        for field, child in zip(kind, column.flatten(), strict=True):
            yield from _flat(f"{name}.{field.name}", child)
    elif pa.types.is_map(kind):  # Its keys are names, as those of a JSON object are.
        pairs = column.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        yield from _flat(name, pa.ListArray.from_arrays(pairs.offsets, pairs.values.field(1)))
    elif hasattr(kind, "value_type"):  # Any kind of list.
        ends = np.cumsum(pc.list_value_length(column).fill_null(0).to_numpy())
        for inner, values in _flat(name, column.flatten()):
            lists = pa.LargeListArray.from_arrays(np.append(0, ends), values)
            yield inner, as_strings(lists) if is_string(values) else lists
    elif pa.types.is_string_view(kind):
        yield name, column.cast(pa.large_string())
    else:
        yield name, _decoded(column) if kind in _BYTES else column


def _decoded(column: pa.Array) -> pa.Array:
    """Bytes as strings if they are text, as Impala and older writers leave it."""
    with suppress(pa.ArrowInvalid):
        strings = column.cast(pa.large_string())
        if not pc.match_substring_regex(strings, r"[\x00-\x08]").true_count:
            return strings
    return column


def is_string(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def may_hold_text(column: pa.Array) -> bool:
    """Whether its type could, whatever the values are."""
    return is_string(column) or column.type in _BYTES


def as_strings(column: pa.Array) -> pa.Array:
    """Any cells as a person would type them. A list's values become the lines of one cell."""
    kind = column.type
    if is_string(column):
        return column
    if pa.types.is_large_list(kind):
        values = as_strings(column.values).cast(pa.large_string())
        present = np.append(0, np.cumsum(values.is_valid().to_numpy(zero_copy_only=False)))
        lines = pa.LargeListArray.from_arrays(present[column.offsets], values.drop_null())
        return pc.binary_join(lines, pa.scalar("\n", values.type))
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        numbers = column.cast(pa.string()).dictionary_encode()
        plain = [plain_number(number) for number in numbers.dictionary.to_pylist()]
        return pa.array(plain, pa.string()).take(numbers.indices)
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        times = pc.local_timestamp(column) if getattr(kind, "tz", None) else column
        zeros = r"(?: 00:00:00)?(?:\.0+)?$"
        return pc.replace_substring_regex(times.cast(pa.string()), zeros, "", max_replacements=1)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_date(kind):
        return column.cast(pa.string())
    if kind in _BYTES:  # The count reports the bytes that are not UTF-8.
        return column.cast(pa.large_string(), safe=False)
    return pa.array([None if x is None else str(x) for x in column.to_pylist()], pa.string())


def as_labels(column: pa.Array) -> pa.Array:
    """The strings that rows are grouped or chosen by. A missing value is empty."""
    if column.type in _BYTES or pa.types.is_fixed_size_binary(column.type):
        column = pa.array([cell.hex() if cell else "" for cell in column.to_pylist()], pa.string())
    labels = pc.utf8_trim_whitespace(as_strings(column)).fill_null("")
    if not pc.match_substring(labels, ".0").true_count:
        return labels
    distinct = labels.dictionary_encode()
    whole = pc.replace_substring_regex(distinct.dictionary, WHOLE_NUMBER, r"\1")
    return whole.take(distinct.indices)


def labels_of(field: str, columns: Mapping[str, pa.Array]) -> pa.Array | None:
    """The labels in the column that a user's name for a field means, if there is one."""
    if not (found := within(field, columns)):
        return None
    labels = as_labels(columns[found[0]])
    if len(found[0]) >= len(field.strip()):
        return labels
    dates = labels.dictionary_encode()
    years = pc.struct_field(pc.extract_regex(dates.dictionary, YEAR), "year")
    return years.fill_null("").take(dates.indices)


def record_batch(columns: dict[str, pa.Array], rows: int) -> pa.RecordBatch:
    """It knows its number of rows even if it has no columns."""
    if columns:
        return pa.record_batch(columns)
    return pa.record_batch({"": pa.nulls(rows)}).select([])


def plain_number(number: str) -> str | None:
    """Without an exponent or zeros after its last decimal. NaN is no value."""
    digits = f"{Decimal(number):f}" if "e" in number.lower() else number
    if "." in digits:
        return digits.rstrip("0").removesuffix(".")
    return None if digits == "nan" else digits


def cells_with_words(columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
    """The columns of strings that have words, less the cells that are only a number or a date.

    Arrow takes 3 ms to compile the pattern, so it runs once, on the distinct cells of all columns.
    """
    lettered = {name: cells for name, cells in columns.items() if _may_have_letters(cells)}
    if not lettered:
        return {}
    arrays = list(lettered.values())
    if len({array.type for array in arrays}) > 1:
        arrays = [array.cast(pa.large_string()) for array in arrays]
    distinct = pa.concat_arrays(arrays).dictionary_encode(null_encoding="encode")
    is_text = pc.invert(pc.match_substring_regex(distinct.dictionary, _NOT_TEXT)).fill_null(False)
    if not is_text.true_count:
        return {}
    masks = is_text.to_numpy(zero_copy_only=False)[distinct.indices].reshape(len(arrays), -1)
    return {
        name: cells if mask.all() else pc.if_else(mask, cells, None)
        for (name, cells), mask in zip(lettered.items(), masks, strict=True)
        if mask.any()
    }


def _may_have_letters(column: pa.Array) -> bool:
    data = column.buffers()[2] if is_string(column) and len(column) else None
    return bool(data and np.frombuffer(data, np.uint8).max() >= ord("A"))


def within(field: str, names: Iterable[str]) -> list[str]:
    """The columns that a user's name for a field means: itself, or the keys nested in it.

    Capitals matter only where they tell two columns apart. `date.year` may mean the column `date`.
    """
    names = list(names)
    for fold in str, str.casefold:
        wanted = fold(field.strip())
        if found := [name for name in names if f"{fold(name)}.".startswith(f"{wanted}.")]:
            return [name for name in found if fold(name) == wanted] or found
    return [name for name in names if f"{name}{YEAR_OF}".casefold() == wanted]
