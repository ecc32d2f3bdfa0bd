"""One pass over a file of rows: what is asked, which fields are counted, and what was found."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from importlib import import_module
from types import MappingProxyType
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from mapreduce.formats import FORMATS
from mapreduce.options import ReadOptions
from mapreduce.readers.parsed import Parsed, Request, UnreadableError
from mapreduce.readers.records.columns import (
    Run,
    as_strings,
    holds_text,
    is_mostly_text,
    is_string,
    within,
)
from mapreduce.readers.records.summary import Summary, listed


class RowQuery(NamedTuple):
    """What is wanted of a file's rows."""

    text: tuple[str, ...] = ()
    """The fields to count. With none, the one named `text`, or else all that hold text."""
    fields: tuple[str, ...] = ()
    """Fields whose values are wanted beside the text, to group or choose rows by."""
    part: tuple[int, int] | None = None
    """A range of bytes. However a file is cut into these, each row is in exactly one."""
    dicts: bool = False
    """Give each row whole as well."""
    defaults: Mapping[str, str] = MappingProxyType({})
    """Values for `fields` that the table lacks, by their names in lower case."""


class Batch(NamedTuple):
    """Rows that follow each other."""

    texts: pa.RecordBatch
    """The strings to count, a column for each field. A cell may be null."""
    fields: pa.RecordBatch
    """The query's `fields` of the same rows, as strings. A missing value is empty."""
    dicts: list[dict[str, Any]] | None


class Scan:
    """One pass over one file. A reader tells it of the fields and the bad rows that it meets.

    `charset` is what a server or a mail said that the file's encoding is. `parse` has a request
    answered where a crash can do no harm. By default that is here.
    """

    def __init__(
        self,
        query: RowQuery = RowQuery(),  # noqa: B008
        name: str = "",
        reading: ReadOptions = ReadOptions(),
        charset: str | None = None,
        parse: Callable[[Request], Parsed] | None = None,
    ) -> None:
        self.parse = parse or (lambda request: _reader(request.format).read(request))
        self.query = query
        self.name = name
        self.reading = reading
        self.charset = charset
        self.summary = Summary(whole_rows=query.dicts)
        self.start, self.end = query.part or (0, 2**62)
        self._text: tuple[str, ...] = ()
        self._prose: set[str] = set()

    def batches(self, format: str, stream: IO[bytes]) -> Iterator[Batch]:
        """The rows of a file, or of the part that the query names. `summary` tells the rest.

        Raises UnreadableError if the file is damaged beyond its rows, or lacks a field asked for.
        """
        for run in _reader(format).columns(stream, self):
            if run.rows:
                yield self.batch(run)
        self.require()

    def require(self) -> None:
        """Raise UnreadableError if the table lacks a field that was asked for."""
        query, known = self.query, self.summary.fields
        others = (name for name in query.fields if name.casefold() not in query.defaults)
        for name in *query.text, *others:
            if known and not within(name, known):
                raise UnreadableError(
                    f"It has no field called {name!r}. Its fields are: {listed(known)}."
                )

    def choose(self, sample: Run) -> None:
        """Settle what is counted, from a table's first rows, which every part of it sees alike."""
        named = [name for name in sample.columns if name.casefold() == "text"]
        self._text = self.query.text or tuple(within("text", named))
        if not self._text:
            self._prose = {name for name, cells in sample.columns.items() if is_mostly_text(cells)}
        self.saw(sample.columns)

    def saw(self, names: Iterable[str]) -> None:
        for name in names:
            self.summary.fields.setdefault(name, False)

    @property
    def wanted(self) -> tuple[str, ...] | None:
        """The only fields that a reader needs to give. None if it must give all."""
        return self._text + self.query.fields if self._text and not self.query.dicts else None

    def needed(self, names: Collection[str]) -> list[str]:
        """Those of a table's columns that a reader needs to give, and at least one."""
        if self.wanted is None:
            return list(names)
        found = {name for wanted in self.wanted for name in within(wanted, names)}
        return [name for name in names if name in found] or list(names)[:1]

    def bad_row(self, place: str, fault: str) -> None:
        self.summary.add_bad_row(place, fault)

    def remark(self, sentence: str | None) -> None:
        if sentence and sentence not in self.summary.remarks:
            self.summary.remarks.append(sentence)

    def batch(self, run: Run) -> Batch:
        """What the query wants of these rows."""
        texts = self._texts(run.columns)
        self.saw(run.columns)
        self.summary.fields.update(dict.fromkeys(texts, True))
        self.summary.rows += run.rows
        fields = {}
        for name in self.query.fields:
            if found := within(name, run.columns):
                cells = as_strings(run.columns[found[0]])
                fields[name] = pc.utf8_trim_whitespace(cells).fill_null("")
            else:
                is_own = within(name, self.summary.fields)
                value = "" if is_own else self.query.defaults.get(name.casefold(), "")
                fields[name] = pa.repeat(value, run.rows)
        dicts = run.dicts
        if self.query.dicts and dicts is None:
            dicts = _record_batch(run.columns, run.rows).to_pylist()
        return Batch(_record_batch(texts, run.rows), _record_batch(fields, run.rows), dicts)

    def _texts(self, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
        if self._text:
            named = {name: columns[name] for text in self._text for name in within(text, columns)}
            return {n: as_strings(c) for n, c in named.items()}
        texts = {}
        for name, cells in columns.items():
            if name in self._prose:
                texts[name] = as_strings(cells)
            # A column that began empty, or with numbers, may still have words further down.
            elif is_string(cells) and (text := holds_text(cells)).true_count:
                texts[name] = pc.if_else(text, cells, None)
        return texts


def _reader(format: str) -> Any:
    return import_module(f"mapreduce.readers.{FORMATS[format].reader}")


def _record_batch(columns: dict[str, pa.Array], rows: int) -> pa.RecordBatch:
    """It knows its number of rows even if it has no columns."""
    if columns:
        return pa.record_batch(columns)
    return pa.record_batch({"": pa.nulls(rows)}).select([])
