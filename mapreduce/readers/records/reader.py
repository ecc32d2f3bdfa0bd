"""One pass over a file of rows: what is asked, which fields are counted, and what was found."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mapreduce.options import ReadOptions
from mapreduce.readers.identify import partition_fields
from mapreduce.readers.parsed import Parsed, Request, UnreadableError, reader_of
from mapreduce.readers.records.batch import Batch
from mapreduce.readers.records.columns import (
    RawBatch,
    as_strings,
    cells_with_words,
    labels_of,
    record_batch,
    within,
)
from mapreduce.readers.records.summary import NAMED_BAD_ROWS, NAMED_VALUES, Summary, listed
from mapreduce.readers.text import Reopenable
from mapreduce.settings import MIB

_PANDAS_INDEX = tuple(f"__index_level_{level}__" for level in range(4))
_MOST_KEPT = 150
_LABEL_BYTES = 256
"""A column whose cells are longer than this on average holds prose or data, and is not kept."""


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
    first_row: int | None = None
    """Where the part's first row starts, if that is known."""
    every_field: bool = False
    """Give the other columns too, as far as rows could be chosen or grouped by them."""

    @property
    def takes_all(self) -> bool:
        return self.dicts or self.every_field


class TableReader:
    """One pass over one file. Its format's module tells it of fields and bad rows.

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
        file: Reopenable | None = None,
    ) -> None:
        self.parse = parse or (lambda request: reader_of(request.format).read(request))
        self.query = query
        self.name = name
        self.reading = reading
        self.charset = charset
        self.file = file
        self.summary = Summary(whole_rows=query.dicts)
        self.block_bytes = MIB
        """How much of a textual file is parsed at a time."""
        self.start, self.end = query.part or (0, 2**62)
        self.rows_start: int | None = None
        self.rows_end: int | None = None
        """The bytes that were really read, by a format that had to find a part's rows."""
        self.unkept: set[str] = set()
        """The columns that were left out although the query asks for every field."""
        self._text: tuple[str, ...] = ()
        self._prose: set[str] = set()
        self._uncounted: tuple[str, ...] = ()
        self._partition = partition_fields(name)

    def batches(self, format: str, stream: IO[bytes]) -> Iterator[Batch]:
        """The rows of a file, or of the part that the query names. `summary` tells the rest.

        Raises UnreadableError if the file is damaged beyond its rows, or lacks a field asked for.
        """
        self.remark(self.reading.unused_on(format))
        for raw in reader_of(format).columns(stream, self):
            if raw.rows:
                yield self.batch(raw)._replace(strips_colours=self.reading.as_ != "text")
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

    def choose(self, sample: RawBatch, prefix: str = "") -> None:
        """Decide what is counted, from a table's first rows, which every part of it sees alike.

        `prefix` is what all the names begin with, if the rows lie under one key.
        """
        usual = f"{prefix}text"
        named = [name for name in sample.columns if name.casefold() == usual.casefold()]
        self._text = self.query.text or tuple(within(usual, named))
        self.saw(sample.columns)
        if sample.columns:
            self.saw(name for name in self._partition if not within(name, sample.columns))
        if self._text:
            return
        self._prose, self._uncounted = set(), self.query.fields + _PANDAS_INDEX
        if not (texts := self._texts(sample.columns)):  # The fields that choose are the only text.
            self._uncounted = _PANDAS_INDEX
            texts = self._texts(sample.columns)
        for name, cells in texts.items():
            filled = pc.not_equal(sample.columns[name], "").true_count
            if filled <= 2 * (len(cells) - cells.null_count):
                self._prose.add(name)

    def saw(self, names: Iterable[str]) -> None:
        for name in names:
            self.summary.fields.setdefault(name, False)

    @property
    def wanted(self) -> tuple[str, ...] | None:
        """The only fields that a format needs to give. None if it must give all."""
        return self._text + self.query.fields if self._text and not self.query.takes_all else None

    def needed(self, names: Collection[str]) -> list[str]:
        """Those of a table's columns that a format needs to give, and at least one."""
        if self.wanted is None:
            return list(names)
        found = {name for wanted in self.wanted for name in within(wanted, names)}
        return [name for name in names if name in found] or list(names)[:1]

    def has_text(self, raw: RawBatch) -> bool:
        """Whether anything in these rows would be counted."""
        return bool(self._texts(raw.columns))

    def bad_row(self, place: str, fault: str) -> None:
        self.summary.bad_rows += 1
        if len(self.summary.first_bad) < NAMED_BAD_ROWS:
            self.summary.first_bad.append(f"{place} {fault}")

    def remark(self, sentence: str | None) -> None:
        if sentence and sentence not in self.summary.remarks:
            self.summary.remarks.append(sentence)

    def batch(self, raw: RawBatch) -> Batch:
        """What the query wants of these rows."""
        constants = {
            name: pa.repeat(value, raw.rows)
            for name, value in self._partition.items()
            if not within(name, raw.columns)
        }
        texts = self._texts(constants | raw.columns if self.query.text else raw.columns)
        self.saw(raw.columns)
        self.summary.fields.update(dict.fromkeys(texts, True))
        self.summary.rows += raw.rows
        values = {**raw.columns, **raw.unmerged}
        columns = constants | values
        fields = {name: self._values(name, columns, raw.rows) for name in self.query.fields}
        for name in self.reading.conditions.keys() & fields.keys():
            if len(self.summary.values.get(name, ())) < NAMED_VALUES:
                self.summary.add_values(name, fields[name].unique()[:NAMED_VALUES].to_pylist())
        dicts = raw.dicts
        if self.query.dicts and dicts is None:
            dicts = record_batch(values, raw.rows).to_pylist()
        if dicts and constants:
            dicts = [{name: self._partition[name] for name in constants} | row for row in dicts]
        numbers = np.arange(self.summary.rows - raw.rows, self.summary.rows) + 1
        if self.query.every_field:
            fields = self._short(columns) | fields
        cells = record_batch(texts, raw.rows), record_batch(fields, raw.rows)
        batch = Batch(*cells, dicts, numbers, self.reading.group_by).chosen(self.reading.conditions)
        self.summary.not_chosen += raw.rows - len(batch.numbers)
        return batch

    def _short(self, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
        """The columns that could be labels. A table's text is not kept a second time."""
        self.unkept.update(list(columns)[_MOST_KEPT:], within("text", self._text))
        self.unkept.update(x for x in columns if columns[x].nbytes > _LABEL_BYTES * len(columns[x]))
        return {name: column for name, column in columns.items() if name not in self.unkept}

    def _values(self, field: str, columns: dict[str, pa.Array], rows: int) -> pa.Array:
        """What the rows are grouped or chosen by: their own values, or else their file's."""
        if (labels := labels_of(field, columns)) is not None:
            return labels
        is_own = within(field, self.summary.fields)
        return pa.repeat("" if is_own else self.query.defaults.get(field.casefold(), ""), rows)

    def _texts(self, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
        """The cells to count, by column."""
        if self._text:
            named = (name for text in self._text for name in within(text, columns))
            return {name: as_strings(columns[name]) for name in named}
        left_out = {name for field in self._uncounted for name in within(field, columns)}
        texts = {name: as_strings(columns[name]) for name in self._prose & columns.keys()}
        # A column that began empty, or with numbers, may still have words further down.
        others = columns.keys() - left_out - self._prose
        texts |= cells_with_words({name: columns[name] for name in others})
        return {name: texts[name] for name in columns if name in texts}
