"""The fields of a finished count's documents and rows, and the values that they have."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mapreduce.counts import Integers
from mapreduce.documents import NO_GROUP, Document, natural_order
from mapreduce.errors import OptionError
from mapreduce.options.parts import YEAR_OF, year_in
from mapreduce.readers.records.summary import listed
from mapreduce.results.counted import Counted
from mapreduce.sources.fields import fields_of, value_in
from mapreduce.sources.kept_rows import KeptRows
from mapreduce.views.lines import by_document

DOCUMENT = "document"
"""The field whose value is a document's name."""
MOST_LISTED = 1000
_FIRST_ROWS = 2 * MOST_LISTED
_DATE = re.compile(
    r"[12]\d{3}([-/.][01]?\d\b|[01]\d[0-3]\d$)"  # 1850-03-04, 18500304
    r"|(\d\d?[-/.] ?){2}[12]\d{3}\b"  # 3/4/1850
    r"|\d\d?\w*\W+[^\W\d]{3,10}\W+[12]\d{3}$"  # 4 March 1850
    r"|(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w*\W+(\d\d?\w*\W+)?[12]\d{3}$"
)


class NotKeptError(OptionError):
    """The input has this field, but the result does not."""


class Values(NamedTuple):
    """Some values of a field, and which of them each row or place has."""

    distinct: list[str]
    codes: Integers


def columns_for(field: str, document: Document) -> list[str]:
    """The columns of a table that a field's name means."""
    if not document.fields:
        return []
    from mapreduce.readers.records.columns import within  # It loads Arrow.

    return within(field, document.fields)


def own_value(counted: Counted, index: int, field: str) -> str | None:
    """The value that a whole document has. None if each of its rows has its own."""
    document = counted.documents[index]
    is_grouped = field.casefold() == (counted.options.reading.group_by or "").casefold()
    if is_grouped and document.group:
        return document.group
    if document.row_index is not None and (is_grouped or columns_for(field, document)):
        return None
    fields = {DOCUMENT: counted.names[index]} | fields_of(document.name, document.metadata)
    return value_in(fields, field) or NO_GROUP


def values_at(counted: Counted, field: str, places: Integers) -> Values:
    """A field's value at each occurrence."""
    numbers: dict[str, int] = {}
    codes = np.empty(len(places), np.int64)
    for index, some in by_document(places):
        if value := own_value(counted, index, field):
            codes[some] = numbers.setdefault(value, len(numbers))
            continue
        table = KeptRows(counted.documents[index])
        rows, row_of = np.unique(table.places(places[some, 1]), return_inverse=True)
        values, which = table.values(field, rows)
        codes[some] = np.array([numbers.setdefault(x, len(numbers)) for x in values])[which][row_of]
    return Values(list(numbers), codes)


def require_fields(counted: Counted, fields: Iterable[str], argument: str) -> None:
    """Raise OptionError unless some document has each field, and none has lost it."""
    for field in fields:
        if field.casefold() == (counted.options.reading.group_by or "").casefold():
            continue
        tables = [x for x in counted.documents if x.rows is not None]
        having = [(x, found[0]) for x in tables if (found := columns_for(field, x))]
        if any(x.row_index is not None and name in KeptRows(x).unkept for x, name in having):
            message = f"This result has not kept the values of {field!r}."
            raise NotKeptError(argument, f"{message} Recount with that as its `{argument}`.")
        own = ({DOCUMENT: ""} | fields_of(x.name, x.metadata) for x in counted.documents)
        if not having and all(value_in(each, field) is None for each in own):
            known = listed([*listed_fields(counted), DOCUMENT])
            raise OptionError(argument, f"There is no field called {field!r}. These are: {known}.")


def listed_fields(counted: Counted) -> dict[str, list[str] | None]:
    """The fields that are worth offering, with their values in order. None stands for too many."""
    found: dict[str, set[str]] = {}
    folders = set()
    for document in counted.documents:
        folder = posixpath.dirname(document.name.replace("\\", "/"))
        if document.status == "counted" and (document.metadata or folder not in folders):
            folders.add(folder)
            _add_own(found, fields_of(document.name, document.metadata))
        if document.row_index is not None and document.rows:
            _add_columns(found, document)
    if len(found.get("folder", ())) == 1:
        del found["folder"]
    if field := counted.options.reading.group_by:
        field = next((name for name in found if name.casefold() == field.casefold()), field)
        found[field] = set(counted.groups or ())
    return {
        name: sorted(values, key=natural_order) if len(values) <= MOST_LISTED else None
        for name, values in found.items()
        if values - {NO_GROUP}
    }


def _add_own(found: dict[str, set[str]], fields: dict[str, str]) -> None:
    for name, value in fields.items():
        found.setdefault(name, set()).add(value or NO_GROUP)
        if _DATE.match(value):
            found.setdefault(name + YEAR_OF, set()).add(year_in(value) or NO_GROUP)


def _add_columns(found: dict[str, set[str]], document: Document) -> None:
    table, rows = KeptRows(document), document.rows or 0
    left_out = {*table.unkept, *(() if document.counted_fields[1:] else document.counted_fields)}
    names = [name for name in document.fields if name not in left_out]
    for name in names:
        values = found.setdefault(name, set())
        # A column of ids shows in the first rows that it has too many values.
        for stop in sorted({min(_FIRST_ROWS, rows), rows}):
            if len(values) <= MOST_LISTED:
                values.update(table.values(name, np.arange(stop))[0][: MOST_LISTED + 1])
        if 2 * sum(bool(_DATE.match(value)) for value in values) >= len(values):
            names.append(name + YEAR_OF)
