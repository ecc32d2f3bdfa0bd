"""A job's output, or one task's, on its way from the engine's batches to a table."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from mapreduce.engine.shuffle import Batches, loaded
from mapreduce.exports.pairs import Shape, encoded, pairs_table, parsed, values_table
from mapreduce.exports.table import Table
from mapreduce.progress import Progress
from mapreduce.userjobs import keys
from mapreduce.userjobs.keys import Key
from mapreduce.userjobs.pairs import Reduced
from mapreduce.userjobs.values import to_json

_ROWS = 20_000


@dataclass(frozen=True)
class JobPairs:
    batches: Batches[Reduced]
    is_text: bool = False
    """The values are the rest of a command's lines, and not JSON."""
    progress: Progress = field(default_factory=Progress)

    def __len__(self) -> int:
        return sum(map(len, self.batches))

    def __iter__(self) -> Iterator[tuple[Key, Any]]:
        for pairs in self._slices(range(len(self))):
            values = [rest[1:] for rest in pairs.values] if self.is_text else parsed(pairs.values)
            yield from zip(pairs.keys, values, strict=True)

    def table(self, values: bool, shape: Shape | None = None, **fields: Any) -> Table:
        if values:
            return values_table(len(self), self.as_json, shape, **fields)
        return pairs_table(len(self), self.as_json, self._lines, shape, **fields)

    def as_json(self, span: range) -> Iterator[tuple[list[str], list[str]]]:
        for pairs in self._slices(span):
            if self.is_text:
                yield list(map(_quoted, pairs.keys)), [_quoted(x[1:]) for x in pairs.values]
            else:
                yield keys.as_json(pairs.keys), pairs.values

    def _lines(self, span: range) -> Iterator[bytes]:
        for pairs in self._slices(span):
            if self.is_text:  # A command's bytes come out as it wrote them.
                lines = map(str.__add__, pairs.keys, pairs.values)
                yield "\n".join([*lines, ""]).encode(errors="surrogateescape")
            else:
                lines = map("{}\t{}".format, keys.written(pairs.keys), pairs.values)
                yield encoded("\n".join([*lines, ""]))

    def _slices(self, span: range) -> Iterator[Reduced]:
        first = 0
        for pairs in loaded(self.batches):
            stop = min(span.stop - first, len(pairs))
            for row in range(max(span.start - first, 0), stop, _ROWS):
                self.progress.advance(0)
                yield pairs[row : min(row + _ROWS, stop)]
            first += len(pairs)


def json_lines(batches: Batches[Reduced], is_text: bool) -> Iterator[bytes]:
    """Each pair on a line, as the next step of a chain reads them."""
    pairs = JobPairs(batches, is_text)
    for batch in pairs.as_json(range(len(pairs))):
        yield encoded("".join([f"[{key}, {value}]\n" for key, value in zip(*batch, strict=True)]))


def _quoted(text: str) -> str:
    """JSON has no place for a byte that is not UTF-8, so each becomes U+FFFD."""
    return to_json(text.encode(errors="surrogateescape").decode(errors="replace"))
