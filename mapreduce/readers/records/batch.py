"""Some rows of a table as a job wants them: their text end to end, their groups, or each whole."""

import json
from collections.abc import Callable, Mapping
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mapreduce.counts import Integers, edges_of
from mapreduce.documents import NO_GROUP
from mapreduce.options.parts import Condition
from mapreduce.readers.text import TERMINAL_CODE, has_escape

_JSON_SCALARS = {str, int, float, bool, type(None)}
_NULL_IS_EMPTY = pc.JoinOptions("replace")
_ENDINGS = {x: (pa.scalar("", x), pa.scalar("\n", x)) for x in (pa.string(), pa.large_string())}
"""An empty last cell, and what is put between cells."""


class Batch(NamedTuple):
    """Rows that follow each other."""

    texts: pa.RecordBatch
    """The strings to count, a column for each field. A cell may be null."""
    fields: pa.RecordBatch
    """The query's `fields` of the same rows, as strings, of which a missing one is empty.

    If it asks for every field, the others are here as the file has them."""
    dicts: list[dict[str, Any]] | None
    numbers: Integers
    """Their places in the table, from 1."""
    group_by: str | None = None
    strips_colours: bool = False
    """Whether `as_text` leaves out a terminal's codes, as is done for a file of plain text."""

    @property
    def nbytes(self) -> int:
        """About how long its text is."""
        return sum(int(edges[-1] - edges[0]) for edges in map(edges_of, self.texts.columns))

    def first_text(self) -> str:
        """The start of its text, for a preview."""
        first = self._replace(texts=self.texts.slice(0, 200), numbers=self.numbers[:200])
        return str(first.as_text()[0][:2000], "utf-8", "ignore")

    def chosen(self, conditions: Mapping[str, Condition]) -> "Batch":
        """The rows that meet the condition on each of these fields."""
        texts, fields, dicts, numbers, *_ = self
        for field, condition in conditions.items():
            mask = meeting(condition, fields[field])
            texts, fields, numbers = texts.filter(mask), fields.filter(mask), numbers[mask]
            dicts = dicts and list(compress(dicts, mask))
        return self._replace(texts=texts, fields=fields, dicts=dicts, numbers=numbers)

    def cells(self) -> list[pa.Array]:
        """The columns as they are counted."""
        columns: list[pa.Array] = self.texts.columns or [pa.nulls(len(self.numbers), pa.string())]
        data = (memoryview(column.buffers()[2] or b"") for column in columns)
        if self.strips_colours and any(map(has_escape, data)):
            return [pc.replace_substring_regex(column, TERMINAL_CODE, "") for column in columns]
        return columns

    def as_text(self) -> tuple[memoryview, Integers, Integers]:
        """The cells with a line feed after each; where each row ends; and where fields meet."""
        return _joined(self.cells())

    def as_json(self) -> tuple[memoryview, Integers, Integers]:
        """The same for whole rows, each of which is one line of JSON."""
        lines = pa.array(list(map(json.dumps, self.whole_rows())), pa.large_string())
        return _joined([lines])

    def whole_rows(self) -> list[dict[str, Any]]:
        """The rows with only JSON's types, whatever the format. A date becomes a string."""
        rows = self.dicts or []
        if {type(value) for row in rows for value in row.values()} <= _JSON_SCALARS:
            return rows
        return list(map(_with_json_types, rows))

    def group_ids(self, id_of: Callable[[str], int]) -> Integers | None:
        """Each row's group, if the job has groups."""
        if not self.group_by:
            return None
        groups = self.fields[self.group_by].dictionary_encode()
        ids = [id_of(value or NO_GROUP) for value in groups.dictionary.to_pylist()]
        return np.asarray(np.array(ids, np.int64)[groups.indices.to_numpy()])


def meeting(condition: Condition, labels: pa.Array) -> NDArray[np.bool_]:
    """Whether each of a field's values meets the condition."""
    wanted, refused = (
        pc.is_in(labels, pa.array(values, labels.type)).to_numpy(zero_copy_only=False)
        for values in condition
    )
    return np.asarray((wanted | condition.takes_any) & ~refused)


def _joined(columns: list[pa.Array]) -> tuple[memoryview, Integers, Integers]:
    kind = columns[0].type if len(columns) == 1 else pa.large_string()
    cells = [column if column.type == kind else column.cast(kind) for column in columns]
    rows = pc.call_function("binary_join_element_wise", [*cells, *_ENDINGS[kind]], _NULL_IS_EMPTY)
    text, edges = memoryview(rows.buffers()[2]).cast("B"), edges_of(rows).astype(np.int64)
    return text[: edges[-1]], edges[1:], _field_ends(cells, edges[:-1])


def _field_ends(cells: list[pa.Array], row_starts: Integers) -> Integers:
    """The end of each cell that is filled and is not its row's last."""
    if len(cells) == 1:
        return np.empty(0, np.int64)
    sizes = np.column_stack([pc.binary_length(each).fill_null(0).to_numpy() for each in cells[:-1]])
    return np.asarray((row_starts[:, None] + (sizes + 1).cumsum(axis=1))[sizes > 0])


def _with_json_types(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_json_types(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_json_types, value))
    if isinstance(value, bytes):  # Encoding it in the same way gives any bytes back.
        return value.decode(errors="surrogateescape")
    return value if type(value) in _JSON_SCALARS else str(value)
