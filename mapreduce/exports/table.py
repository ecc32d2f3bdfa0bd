"""A table that is made a batch at a time: what every export, page and data frame starts from."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from mapreduce.counts import Counts, buffers
from mapreduce.drafts import AnyPath, write_whole
from mapreduce.engine.partitioner import text_hashes
from mapreduce.errors import OptionError
from mapreduce.exports.aligned import aligned, cells
from mapreduce.exports.formats import find_format, output_format
from mapreduce.exports.output import compressed, refuse_inputs
from mapreduce.results.columns import arrow_array, batch_slices

if TYPE_CHECKING:
    import pyarrow as pa

Column = Any
"""A list of strings, a NumPy array of numbers, the words of a Counts, or an Arrow array.

NaN stands for a figure that a row does not have. An Arrow map holds counts by name, which
formats that cannot nest write as `a (3), b (1)`.
"""
Batch = Sequence[Column]
Writer = Callable[["Table"], Iterator[bytes]]

PREVIEW_ROWS = 20


def _values(column: Column) -> list[Any]:
    if isinstance(column, Counts):
        return column.words()
    if isinstance(column, np.ndarray):
        values: list[Any] = column.tolist()
        return [x if x == x else None for x in values] if column.dtype.kind == "f" else values
    return column if isinstance(column, list) else column.to_pylist(maps_as_pydicts="strict")


def _flat(column: Column) -> Column:
    if not hasattr(column, "keys"):
        return column
    return [
        ", ".join(f"{key} ({count})" for key, count in cell.items()) for cell in _values(column)
    ]


def _array(column: Column) -> "pa.Array":
    if isinstance(column, Counts):
        return column.to_arrow()
    return arrow_array(column) if isinstance(column, list | np.ndarray) else column


def _slices(columns: Batch, span: range) -> Iterator[Batch]:
    return ([column[rows] for column in columns] for rows in batch_slices(span))


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Rows under named columns. Iterating gives each row as a dict; a slice is a table too."""

    name: str
    """What the rows are: their key in JSON, and the name of their sheet."""
    columns: tuple[str, ...]
    read: Callable[[range], Iterator[Batch]]
    """Makes the rows with these numbers."""
    span: range
    methods: str = ""
    """How the figures were made, in a line fit for a methods section."""
    about: dict[str, Any] = field(default_factory=dict)
    """Further keys for JSON."""
    footer: str = ""
    """What a terminal shows after the last row."""
    inputs: Sequence[str] = ()
    """The files that it was made from, which `save` will not replace."""
    provenance: dict[str, Any] = field(default_factory=dict)
    """The word rule and the filters as data, for formats that have a place for them."""
    parts: int = 0
    """How many files a folder of it has, if it is a result's whole output."""
    own_writers: Mapping[str, Writer] = field(default_factory=dict)
    """By format, where these rows have a form of their own in place of the common one."""
    headings: Mapping[str, str] = field(default_factory=dict)
    """What people are shown in the place of some columns' names, which programs rely on."""

    @classmethod
    def of(cls, name: str, columns: dict[str, Column], methods: str, **about: Any) -> Self:
        """A table whose columns are all in memory."""
        length = len(next(iter(columns.values())))
        read = partial(_slices, list(columns.values()))
        return cls(name, tuple(columns), read, range(length), methods, about)

    def loaded(self) -> Self:
        """The same rows, made now, so that they outlive what they were read from."""
        return self._holding(self.to_arrow())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.loaded())

    def _holding(self, arrow: "pa.Table") -> Self:
        columns = {name: arrow[name].combine_chunks() for name in self.columns}
        held = self.of(self.name, columns, self.methods)
        return replace(self, read=held.read, span=held.span, own_writers={})

    def __len__(self) -> int:
        return len(self.span)

    @overload
    def __getitem__(self, rows: slice) -> Self: ...
    @overload
    def __getitem__(self, rows: int) -> dict[str, Any]: ...
    def __getitem__(self, rows: slice | int) -> Self | dict[str, Any]:
        if not isinstance(rows, slice):
            return next(iter(replace(self, span=range(self.span[rows], self.span[rows] + 1))))
        wanted = self.span[rows] or self.span[:0]
        if wanted.step == 1:
            return replace(self, span=wanted)
        first, last = sorted((wanted[0], wanted[-1]))
        between = replace(self, span=range(first, last + 1)).to_arrow()
        return self._holding(between.take(np.array(wanted) - first))

    def batches(self) -> Iterator[Batch]:
        return self.read(self.span)

    def lists(self) -> Iterator[list[list[Any]]]:
        """The batches, with each column as a list of Python objects."""
        return ([_values(column) for column in batch] for batch in self.batches())

    def rows(self) -> Iterator[tuple[Any, ...]]:
        for batch in self.lists():
            yield from zip(*batch, strict=True)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows())

    def arrow_batches(self) -> Iterator["pa.RecordBatch"]:
        import pyarrow as pa

        for batch in self.batches():
            yield pa.record_batch([_array(column) for column in batch], names=list(self.columns))

    def flat(self) -> Self:
        """The same table with its maps written out as text."""

        def read(span: range) -> Iterator[Batch]:
            return ([_flat(column) for column in batch] for batch in self.read(span))

        return replace(self, read=read)

    def to_arrow(self) -> "pa.Table":
        import pyarrow as pa

        return pa.Table.from_batches(self.arrow_batches())

    def to_pandas(self) -> Any:
        """A pandas DataFrame. Install pandas first."""
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        """A Polars DataFrame. Install Polars first."""
        import polars

        return polars.DataFrame(self.to_arrow())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def chunks(self, format: str) -> Iterator[bytes]:
        """Yield the table's bytes, holding no more than a batch of rows at a time."""
        chosen = find_format(format, self.columns)
        chunks = (self.own_writers.get(chosen.name) or resolve_name(chosen.writer))(self)
        return compressed(chunks, chosen.compression) if chosen.compression else chunks

    def save(self, path: AnyPath, format: str | None = None) -> None:
        """Write every row to a file, in the format that its ending implies, or to a folder."""
        chosen = output_format(path, format, self.columns)
        refuse_inputs(path, self.inputs)
        if not chosen.folder:
            write_whole(path, self.chunks(chosen.ending))
        elif chosen.name == "hadoop" and not self.parts:
            raise OptionError("format", f"The {format} format sorts its rows: save the result.")
        else:
            from mapreduce.exports.folder import Folder  # It loads Arrow.

            with Folder(path) as folder:
                is_shared = self.parts > 1 and "word" in self.columns
                parts = self._shared_out() if is_shared else [self]
                drafts = [folder.draft(part.chunks(chosen.ending)) for part in parts]
                folder.commit(drafts, chosen.part_ending())

    def _shared_out(self) -> Iterator[Self]:
        """The rows of each part, chosen by their words as in Hadoop. They wait on the disk."""
        places: list[list[int]] = [[] for _ in range(self.parts)]
        lengths, no_rows = [0] * self.parts, next(self[:0].arrow_batches()).columns

        def read(part: int, span: range) -> Iterator[Batch]:
            """A writer asks for all the rows, or for none."""
            for place in places[part] if span else ():
                file.seek(place)
                yield pickle.load(file)
            if not span:
                yield no_rows

        with tempfile.TemporaryFile(prefix="lexmill-") as file:
            for batch in filter(len, self.arrow_batches()):
                owners = text_hashes(*buffers(batch["word"])) % self.parts
                for part in np.unique(owners):
                    rows = batch.take(arrow_array(np.flatnonzero(owners == part)))
                    places[part].append(file.tell())
                    pickle.dump(rows.columns, file)
                    lengths[part] += len(rows)
            for part, length in enumerate(lengths):
                yield replace(self, read=partial(read, part), span=range(length))

    def _extent(self) -> str:
        return f"{min(PREVIEW_ROWS, len(self))} of {len(self):,} rows"

    def __repr__(self) -> str:
        lines = aligned(self.columns, self[:PREVIEW_ROWS].flat().lists)
        return f"{''.join(lines)}({self._extent()})"

    def _repr_html_(self) -> str:
        def row(tag: str, texts: Sequence[str]) -> str:
            inner = (f'<{tag} dir="auto">{escape(text)}</{tag}>' for text in texts)
            return f"<tr>{''.join(inner)}</tr>"

        batches = self[:PREVIEW_ROWS].flat().lists()
        body = (row("td", x) for batch in batches for x in zip(*map(cells, batch), strict=True))
        # The classes keep a notebook's MathJax from reading words with $ as formulas.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table><thead>{row("th", self.columns)}'
            f"</thead><tbody>{''.join(body)}</tbody>"
            f"</table><p>{self._extent()}. {escape(self.methods)}</p></div>"
        )
