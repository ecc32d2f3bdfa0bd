"""One pass over a file of rows: what is asked, which fields are counted, and what was found."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from mapreduce.options import ReadOptions
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.records.columns import Run, holds_text, is_mostly_text, is_string, within

_NAMED_BAD_ROWS = 5
_NAMED_FIELDS = 30


class Query(NamedTuple):
    """What is wanted of a file's rows."""

    text: tuple[str, ...] = ()
    """The fields to count. With none, the one named `text`, or else all that hold text."""
    fields: tuple[str, ...] = ()
    """Fields whose values are wanted beside the text, to group or choose rows by."""
    part: tuple[int, int] | None = None
    """A range of bytes. However a file is cut into these, each row is in exactly one."""
    dicts: bool = False
    """Give each row whole as well."""


class Batch(NamedTuple):
    """Rows that follow each other."""

    texts: pa.RecordBatch
    """The strings to count, a column for each field. A cell may be null."""
    fields: pa.RecordBatch
    """The query's `fields` of the same rows, as strings. A missing value is empty."""
    dicts: list[dict[str, Any]] | None


@dataclass
class Summary:
    """What became of a file's rows. Those of its parts add up, in the order of the parts."""

    rows: int = 0
    bad_rows: int = 0
    first_bad: list[str] = field(default_factory=list)
    """Where the first few bad rows are, and what is wrong with each."""
    fields: dict[str, bool] = field(default_factory=dict)
    """Every field that was seen, and whether it was counted."""
    remarks: list[str] = field(default_factory=list)
    encoding: str | None = None
    guessed: bool = False
    undecodable: int = 0

    def __add__(self, other: "Summary") -> "Summary":
        both = self.fields | other.fields
        return Summary(
            self.rows + other.rows,
            self.bad_rows + other.bad_rows,
            (self.first_bad + other.first_bad)[:_NAMED_BAD_ROWS],
            {name: counted or self.fields.get(name, False) for name, counted in both.items()},
            list(dict.fromkeys(self.remarks + other.remarks)),
            other.encoding
            if self.encoding in (None, "utf-8") and other.encoding
            else self.encoding,
            self.guessed or other.guessed,
            self.undecodable + other.undecodable,
        )

    @property
    def note(self) -> str:
        """What was counted and what was left out."""
        counted = [name for name, is_counted in self.fields.items() if is_counted]
        others = [name for name, is_counted in self.fields.items() if not is_counted]
        said = [f"Counted: {_listed(counted)}." if counted else "No field holds text."]
        if others:
            said.append(f"Left out: {_listed(others)}.")
        return " ".join(said + self.remarks)

    @property
    def problem(self) -> str | None:
        """Why the result is partial, if it is."""
        if not self.bad_rows:
            return None
        rows = "1 row" if self.bad_rows == 1 else f"{self.bad_rows:,} rows"
        more = "; and others" if self.bad_rows > len(self.first_bad) else ""
        return f"{rows} could not be read: {'; '.join(self.first_bad)}{more}."

    def require(self, query: Query) -> None:
        """Raise UnreadableError if the file has rows and lacks a field that was asked for."""
        for name in query.text + query.fields:
            if self.fields and not within(name, self.fields):
                raise UnreadableError(
                    f"It has no field called {name!r}. Its fields are: {_listed(self.fields)}."
                )


def _listed(names: Collection[str]) -> str:
    shown = ", ".join(name[:60] for name in list(names)[:_NAMED_FIELDS])
    return shown + (f" and {len(names) - _NAMED_FIELDS:,} more" * (len(names) > _NAMED_FIELDS))


class Scan:
    """One pass over one file. A reader tells it of the fields and the bad rows that it meets.

    `charset` is what a server or a mail said that the file's encoding is.
    """

    def __init__(
        self,
        query: Query = Query(),  # noqa: B008
        name: str = "",
        reading: ReadOptions = ReadOptions(),
        charset: str | None = None,
    ) -> None:
        self.query = query
        self.name = name
        self.reading = reading
        self.charset = charset
        self.summary = Summary()
        self.start, self.end = query.part or (0, 2**62)
        self._text: tuple[str, ...] = ()
        self._prose: set[str] = set()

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
        self.summary.bad_rows += 1
        if len(self.summary.first_bad) < _NAMED_BAD_ROWS:
            self.summary.first_bad.append(f"{place} {fault}")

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
            found = within(name, run.columns)
            cells = run.columns[found[0]] if found else pa.nulls(run.rows)
            fields[name] = pc.utf8_trim_whitespace(cells.cast(pa.string())).fill_null("")
        dicts = run.dicts
        if self.query.dicts and dicts is None:
            dicts = _record_batch(run.columns, run.rows).to_pylist()
        return Batch(_record_batch(texts, run.rows), _record_batch(fields, run.rows), dicts)

    def _texts(self, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
        if self._text:
            named = {name: columns[name] for text in self._text for name in within(text, columns)}
            return {n: c if is_string(c) else c.cast(pa.string()) for n, c in named.items()}
        texts = {}
        for name, cells in columns.items():
            if name in self._prose:
                texts[name] = cells.cast(pa.string()) if not is_string(cells) else cells
            # A column that began empty, or with numbers, may still have words further down.
            elif is_string(cells) and (text := holds_text(cells)).true_count:
                texts[name] = pc.if_else(text, cells, None)
        return texts


def _record_batch(columns: dict[str, pa.Array], rows: int) -> pa.RecordBatch:
    """It knows its number of rows even if it has no columns."""
    if columns:
        return pa.record_batch(columns)
    return pa.record_batch({"": pa.nulls(rows)}).select([])
