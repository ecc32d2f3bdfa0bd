"""A table that is made a batch at a time: what every export, page and data frame starts from."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any

from mapreduce.counts import Counts
from mapreduce.results.columns import to_arrow

if TYPE_CHECKING:
    import pyarrow as pa

Column = Any
"""A list of strings, a NumPy array of numbers, the words of a Counts, or an Arrow array."""
Batch = Sequence[Column]

BATCH_ROWS = 65_536
PREVIEW_ROWS = 20


def batch_slices(rows: int, size: int = BATCH_ROWS) -> Iterator[slice]:
    """Cut rows into batches. No rows make one empty batch, which gives the columns their types."""
    return (slice(start, start + size) for start in range(0, max(rows, 1), size))


def values(column: Column) -> list[Any]:
    """A column as Python objects."""
    if isinstance(column, Counts):
        return column.words()
    return column if isinstance(column, list) else list(column.tolist())


def _array(column: Column) -> "pa.Array":
    import pyarrow as pa

    if isinstance(column, Counts):
        return to_arrow(column)
    return pa.array(column, pa.large_string() if isinstance(column, list) else None)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Rows under named columns. Iterating gives each row as a dict."""

    name: str
    """What the rows are: their key in JSON, and the name of their sheet."""
    columns: tuple[str, ...]
    batches: Callable[[], Iterator[Batch]]
    length: int
    methods: str = ""
    """How the figures were made, in a line fit for a methods section."""
    about: dict[str, Any] = field(default_factory=dict)
    """Further keys for JSON."""

    def __len__(self) -> int:
        return self.length

    def rows(self) -> Iterator[tuple[Any, ...]]:
        for batch in self.batches():
            yield from zip(*map(values, batch), strict=True)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows())

    def arrow_batches(self) -> Iterator["pa.RecordBatch"]:
        import pyarrow as pa

        for batch in self.batches():
            yield pa.record_batch([_array(column) for column in batch], names=list(self.columns))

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

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write every row to a file, in the format that its ending implies."""
        from mapreduce.results import formats

        formats.save(formats.encode(self, format or formats.format_for(path)), path)

    def _preview(self) -> list[tuple[Any, ...]]:
        return list(islice(self.rows(), PREVIEW_ROWS))

    def _extent(self) -> str:
        return f"{min(PREVIEW_ROWS, len(self))} of {len(self):,} rows"

    def __repr__(self) -> str:
        from mapreduce.results.aligned import aligned

        text = io.StringIO()
        text.writelines(aligned(self.columns, self._preview))
        return f"{text.getvalue()}({self._extent()})"

    def _repr_html_(self) -> str:
        from html import escape

        from mapreduce.results.aligned import cell

        def row(tag: str, cells: Sequence[Any]) -> str:
            inner = (f'<{tag} dir="auto">{escape(cell(value))}</{tag}>' for value in cells)
            return f"<tr>{''.join(inner)}</tr>"

        # The class keeps a notebook's MathJax from reading words with $ as formulas.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table><thead>{row("th", self.columns)}'
            f"</thead><tbody>{''.join(row('td', cells) for cells in self._preview())}</tbody>"
            f"</table><p>{self._extent()}. {escape(self.methods)}</p></div>"
        )
