"""The fields of a kept table's rows, by which they can be chosen and grouped after the count.

Each batch of rows has an Arrow stream of its own, since in JSON lines any may bring new keys.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapreduce.counts import Bytes, Integers
from mapreduce.documents import NO_GROUP
from mapreduce.options.parts import Condition
from mapreduce.readers.records.batch import Batch, meeting
from mapreduce.readers.records.columns import labels_of, record_batch

_SIZE_OF = "\nsize of "
"""Before a counted field's name, this names the column of its cells' sizes."""


def packed(batch: Batch) -> bytes:
    columns = dict(zip(batch.fields.column_names, batch.fields.columns, strict=True))
    for name, cells in zip(batch.texts.column_names, batch.cells(), strict=False):
        columns[_SIZE_OF + name] = pc.binary_length(cells).fill_null(0)
    rows, sink = record_batch(columns, len(batch.numbers)), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_batch(rows)
    return bytes(sink.getvalue())


class KeptFields(NamedTuple):
    """What is kept of a batch of rows, beside its text."""

    rows: range
    columns: dict[str, pa.Array]
    sizes: dict[str, Integers]
    """Of each counted field's cells. In the text, each cell has a line feed after it."""

    @classmethod
    def unpack(cls, rows: range, stream: Bytes) -> Self:
        batch = pa.ipc.open_stream(pa.py_buffer(stream)).read_next_batch()
        columns = dict(zip(batch.column_names, batch.columns, strict=True))
        sized = [name for name in columns if name.startswith(_SIZE_OF)]
        sizes = {name.removeprefix(_SIZE_OF): columns.pop(name).to_numpy() for name in sized}
        return cls(rows, columns, sizes)

    @classmethod
    def of_groups(
        cls, rows: range, groups: Mapping[str, tuple[list[str], Integers]], sizes: Integers
    ) -> Self:
        columns = {name: pa.array(values).take(codes) for name, (values, codes) in groups.items()}
        return cls(rows, columns, {"": sizes})

    def labels(self, field: str) -> pa.Array:
        labels = labels_of(field, self.columns)
        return (pa.repeat("", len(self.rows)) if labels is None else labels).cast(pa.large_string())

    def chosen(
        self,
        conditions: Mapping[str, Condition],
        uncounted: Collection[str],
        text: Bytes,
        numbers: Integers,
    ) -> Batch:
        """The rows that meet the conditions, as a reader gave them. `text` starts with its own."""
        mask = np.ones(len(self.rows), bool)
        for field, condition in conditions.items():
            mask &= meeting(condition, self.labels(field))
        some, width = np.flatnonzero(mask), len(self.sizes)
        ends = np.cumsum(np.array(list(self.sizes.values()), np.int64).T + 1)
        # The line feeds are cells too, so that the text need not be copied.
        edges = np.append(0, np.column_stack([ends - 1, ends]))
        cells = pa.LargeStringArray.from_buffers(len(edges) - 1, *map(pa.py_buffer, (edges, text)))
        texts = {
            name: cells.take(2 * (some * width + place))
            for place, name in enumerate(self.sizes)
            if name not in uncounted
        }
        fields = {name: column.take(some) for name, column in self.columns.items()}
        rows = len(some)
        return Batch(record_batch(texts, rows), record_batch(fields, rows), None, numbers[some])


def values_at(
    field: str, places: Integers, batches: Iterable[KeptFields]
) -> tuple[list[str], Integers]:
    labels = [
        batch.labels(field).take(some - batch.rows.start)
        for batch in batches
        if len(some := places[slice(*places.searchsorted([batch.rows.start, batch.rows.stop]))])
    ]
    coded = pa.concat_arrays(labels).dictionary_encode()
    return [value or NO_GROUP for value in coded.dictionary.to_pylist()], coded.indices.to_numpy()
