"""The fields of whole files, from their folders and a table of metadata, and the choice by them."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator

from mapreduce.documents import NO_GROUP, Document, Metadata
from mapreduce.options import ReadOptions
from mapreduce.readers.identify import partition_fields
from mapreduce.readers.parsed import UnreadableError

_ALL_COUNTED = "It has no fields, so all of its text was counted."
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
        fields = {"folder": posixpath.basename(posixpath.dirname(name.replace(os.sep, "/")))}
        fields |= {field.casefold(): value for field, value in partition_fields(name).items()}
        if self.metadata:
            row = self._row(name) or [""] * len(self.metadata.columns)
            fields |= zip(map(str.casefold, self.metadata.columns), row, strict=True)
        return fields

    def check(self, name: str) -> None:
        """For a document that is no table: raise UnreadableError unless it is to be counted."""
        fields, reading = self.of(name), self._reading
        for wanted in reading.other_fields:
            if wanted.casefold() not in fields:
                raise UnreadableError(
                    f"It has no field called {wanted!r}. Its fields are: {', '.join(fields)}. "
                    "A table of metadata can give it more."
                )
        for wanted, values in reading.conditions.items():
            if (value := fields[wanted.casefold()]) not in values:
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
            _NO_ROW if self.metadata and not self._row(document.name) else None,
            self._reading.unused_on(document.format),
        )
        reason = " ".join([reason, *(x for x in notes if x and x not in reason)]).strip()
        return document._replace(reason=reason or None, group=self.group(document.name))

    def _row(self, name: str) -> tuple[str, ...] | None:
        assert self.metadata
        return next(filter(None, map(self.metadata.rows.get, _ways_to_name(name))), None)


def _ways_to_name(name: str) -> Iterator[str]:
    """A file's path, then ever less of it, each with its endings and then without."""
    parts = as_key(name).split("/")
    for first in range(len(parts)):
        yield (path := "/".join(parts[first:]))
        for _ in range(2):
            yield (path := posixpath.splitext(path)[0])


def as_key(name: str) -> str:
    """A file's name as any system or spreadsheet might spell it."""
    name = unicodedata.normalize("NFC", name.strip().replace("\\", "/"))
    return re.sub(r"^(?:\./)+", "", name)
