"""What a user's job gives: its pairs, its counters and its traces."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mapreduce.documents import Document
from mapreduce.drafts import AnyPath
from mapreduce.engine.shuffle import Batches, loaded
from mapreduce.exports.pairs import encoded, pairs_table, parsed, values_table
from mapreduce.exports.table import Table
from mapreduce.trace import Trace
from mapreduce.userjobs import keys
from mapreduce.userjobs.keys import Key, to_json
from mapreduce.userjobs.pairs import Reduced

_ROWS = 20_000


@dataclass(frozen=True, repr=False)
class JobResult:
    """Iterate over it for the pairs, in key order. Each value is as JSON gives it back."""

    batches: Batches[Reduced]
    traces: list[Trace]
    """One for each step of the chain."""
    documents: list[Document]
    notes: list[str]
    parts: int = 1
    """How many files Hadoop's format has."""
    paths: Sequence[str] = ()
    """The inputs, which are never written over."""
    is_text: bool = False
    """The values are the rest of a command's lines, and not JSON."""

    def __iter__(self) -> Iterator[tuple[Key, Any]]:
        for pairs in self._slices(range(len(self))):
            yield from zip(pairs.keys, parsed(self._values(pairs)), strict=True)

    def __len__(self) -> int:
        return sum(map(len, self.batches))

    def __getitem__(self, key: Key) -> Any:
        """The value of a key that has one. Raises KeyError for one with none, or with several."""
        if len(values := self._lookup.get(key, ())) > 1:
            raise KeyError(f"{key!r} has {len(values):,} values. Use get_all to have them all.")
        if not values:
            raise KeyError(key)
        return values[0]

    def __contains__(self, key: Key) -> bool:
        """Whether some pair has this key, or is this pair."""
        is_pair = isinstance(key, tuple) and len(key) == 2 and keys.is_key(key[0])
        return bool(keys.is_key(key) and key in self._lookup) or (
            is_pair and key[1] in self.get_all(key[0])
        )

    def get(self, key: Key, default: Any = None) -> Any:
        return self[key] if key in self._lookup else default

    def get_all(self, key: Key) -> list[Any]:
        """The values of all the pairs with this key."""
        return list(self._lookup.get(key, ()))

    @cached_property
    def _lookup(self) -> dict[Key, list[Any]]:
        found: dict[Key, list[Any]] = {}
        for key, value in self:
            found.setdefault(key, []).append(value)
        return found

    def to_pandas(self, values: bool = False) -> Any:
        return self.table(values).to_pandas()

    def to_polars(self, values: bool = False) -> Any:
        return self.table(values).to_polars()

    def to_arrow(self, values: bool = False) -> Any:
        return self.table(values).to_arrow()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table().__arrow_c_stream__(requested_schema)

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()

    def __repr__(self) -> str:
        return f"<JobResult: {len(self):,} pairs>"

    @property
    def trace(self) -> Trace:
        """That of the step that read the documents."""
        return self.traces[0]

    @property
    def counters(self) -> dict[str, int]:
        """Summed over the steps."""
        sums = Counter[str]()
        for trace in self.traces:
            sums.update(trace.counters)
        return dict(sums)

    @property
    def partial(self) -> bool:
        """Whether some document or row could not be read."""
        return any(document.status == "failed" or document.bad_rows for document in self.documents)

    def __getstate__(self) -> dict[str, Any]:
        """Pairs that were spilled go along, since their file ends with this process."""
        return vars(self) | {"batches": list(loaded(self.batches))}

    def table(self, values: bool = False) -> Table:
        """The pairs under the columns `key` and `value`, or only their `values`."""
        about = {
            "counters": self.counters,
            "steps": [{"counters": trace.counters} for trace in self.traces],
            "partial": self.partial,
            "notes": self.notes,
        }
        if values:
            return values_table(len(self), self._as_json, about=about, inputs=self.paths)
        return pairs_table(
            len(self), self._as_json, self._lines, about=about, inputs=self.paths, parts=self.parts
        )

    def save(self, path: AnyPath, format: str | None = None, values: bool = False) -> None:
        """Write a file, in the format that its ending implies, or Hadoop's folder."""
        self.table(values).save(path, format)

    def json_lines(self) -> Iterator[bytes]:
        """Each pair on a line, as the next step of a chain reads them."""
        for batch in self._as_json(range(len(self))):
            yield encoded("".join(map("[{}, {}]\n".format, *batch)))

    def _slices(self, span: range) -> Iterator[Reduced]:
        first = 0
        for pairs in loaded(self.batches):
            stop = min(span.stop - first, len(pairs))
            for row in range(max(span.start - first, 0), stop, _ROWS):
                yield pairs[row : min(row + _ROWS, stop)]
            first += len(pairs)

    def _lines(self, span: range) -> Iterator[bytes]:
        for pairs in self._slices(span):
            written, tab = (pairs.keys, "") if self.is_text else (keys.written(pairs.keys), "\t")
            yield encoded("\n".join([*map(tab.join, zip(written, pairs.values, strict=True)), ""]))

    def _values(self, pairs: Reduced) -> list[str]:
        return [to_json(rest[1:]) for rest in pairs.values] if self.is_text else pairs.values

    def _as_json(self, span: range) -> Iterator[tuple[list[str], list[str]]]:
        return (
            (list(map(to_json, pairs.keys)), self._values(pairs)) for pairs in self._slices(span)
        )
