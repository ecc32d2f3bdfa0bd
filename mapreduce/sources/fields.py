"""The fields of whole files, from their folders and a table of metadata, and the choice by them."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from mapreduce.documents import NO_GROUP, Document, Metadata, natural_order
from mapreduce.options import ReadOptions
from mapreduce.options.parts import YEAR_OF, year_in
from mapreduce.printable import plural
from mapreduce.readers.identify import partition_fields
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.records.summary import listed

_ALL_COUNTED = "It has no fields, so all of its text was counted."
_MAY_BE_A_TABLE = "If it is a table, say so with `as_=csv` or `as_=jsonl`."
IS_METADATA = "It is the table of metadata."
UNDOING = " `no_metadata` counts it as text."
_NO_ROW = "The metadata has no row for it."


class NotChosenError(UnreadableError):
    """The user's choice of documents leaves this one out."""

    status = "skipped"


class FileFields:
    """Gives each document of a job its fields. Capitals in a field's name do not matter."""

    def __init__(self, reading: ReadOptions, metadata: Metadata | None = None) -> None:
        self._reading = reading
        self.metadata = metadata
        self.in_use = bool(reading.other_fields or reading.field or reading.unused_on(None))

    def of(self, name: str) -> dict[str, str]:
        """The fields of this document that the options ask for, by their names in lower case."""
        fields = self._all(name)
        values = {x.casefold(): value_in(fields, x) for x in self._reading.other_fields}
        return {field: value for field, value in values.items() if value is not None}

    def check(self, name: str, format: str | None) -> None:
        """For a document that is no table: raise UnreadableError unless it is to be counted."""
        fields, reading = self.of(name), self._reading
        for wanted in reading.other_fields:
            if wanted.casefold() not in fields:
                raise UnreadableError(
                    f"It has no field called {wanted!r}. Its fields are: {listed(self._all(name))}."
                    f" A table of metadata can give it more. {self._advice(format)}".rstrip()
                )
        for wanted, condition in reading.conditions.items():
            if not condition.holds(value := fields[wanted.casefold()]):
                raise NotChosenError(f"It was left out, as its {wanted} is {value or 'empty'}.")

    def group(self, name: str) -> str | None:
        if not (field := self._reading.group_by):
            return None
        return self.of(name).get(field.casefold()) or NO_GROUP

    def described(self, document: Document) -> Document:
        """A document that is no table with its group, and a word on options that missed it."""
        if document.status != "counted" or document.rows is not None or document.group:
            return document
        reason = document.reason or ""
        notes = (
            _ALL_COUNTED if self._reading.field else None,
            self._reading.unused_on(document.format),
        )
        advice = any(notes) and self._advice(document.format)
        reason = " ".join([reason, *(x for x in (*notes, advice) if x and x not in reason)]).strip()
        return document._replace(reason=reason or None, group=self.group(document.name))

    def _advice(self, format: str | None) -> str:
        """A table passes for plain text in a pipe, or under an ending such as Excel's `.txt`."""
        was_guessed = format == "text" and not self._reading.as_
        return _MAY_BE_A_TABLE if was_guessed and not self.metadata else ""

    def _all(self, name: str) -> dict[str, str]:
        return fields_of(name, row_for(name, self.metadata) if self.metadata else None)


def fields_of(name: str, row: Mapping[str, str] | None) -> dict[str, str]:
    """The fields that a file has from its folders, and from its row of the metadata."""
    folder = posixpath.basename(posixpath.dirname(name.replace(os.sep, "/")))
    return {"folder": folder, **partition_fields(name), **(row or {})}


def value_in(fields: Mapping[str, str], wanted: str) -> str | None:
    """The value that a user's name for a field means, or None if there is no such field."""
    folded = {name.casefold(): value for name, value in fields.items()}
    if (wanted := wanted.casefold()) in folded:
        return folded[wanted]
    date = folded.get(wanted.removesuffix(YEAR_OF))
    return date and year_in(date)


def key_for(name: str, metadata: Metadata) -> str | None:
    """What the metadata calls this file, if it has a row for it."""
    return next((key for key in ways_to_name(name) if key in metadata.rows), None)


def row_for(name: str, metadata: Metadata) -> dict[str, str]:
    """A file that has no row has empty values."""
    row = metadata.rows.get(key_for(name, metadata) or "", [""] * len(metadata.columns))
    return dict(zip(metadata.columns, row, strict=True))


def with_row(document: Document, metadata: Metadata) -> Document:
    """A counted document with its row of the metadata, or a note that there is none."""
    if document.status != "counted":
        return document
    if not key_for(document.name, metadata):
        document = document._replace(reason=f"{document.reason or ''} {_NO_ROW}".lstrip())
    return document._replace(metadata=row_for(document.name, metadata))


def notes_on_fit(documents: Sequence[Document], metadata: Metadata) -> list[str]:
    """Where the metadata came from, which files it misses, and which rows match no file."""
    keys = {document.name: key_for(document.name, metadata) for document in documents}
    missed = [x.name for x in documents if x.status == "counted" and not keys[x.name]]
    notes = []
    if metadata.found_as:
        notes.append(
            f"{metadata.found_as} names the other files, so it was taken as their metadata"
            f" ({listed(metadata.columns)}) and not counted.{UNDOING}"
        )
    if missed:
        files = plural(len(missed), "file")
        notes.append(f"The metadata has no row for {files}: {listed(missed, 300)}.")
    if spare := sorted(metadata.rows.keys() - keys.values(), key=natural_order):
        rows = plural(len(spare), "row")
        notes.append(f"No file matches {rows} of the metadata: {listed(spare, 300)}.")
    return notes


def ways_to_name(name: str) -> Iterator[str]:
    """A file's path, then ever less of it, each with its endings and then without."""
    parts = as_key(name).split("/")
    for first in range(len(parts)):
        yield (path := "/".join(parts[first:]))
        for _ in range(2):
            yield (path := posixpath.splitext(path)[0])


def as_key(name: str) -> str:
    """A file's name as any system or spreadsheet might spell it."""
    name = unicodedata.normalize("NFC", name.strip().replace("\\", "/"))
    return re.sub(r"^(?:\./)+", "", name) if name.startswith("./") else name
