"""The options that say how files become text."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from mapreduce.errors import OptionError
from mapreduce.formats import FORMATS
from mapreduce.options.parts import Condition, conditions_in
from mapreduce.options.spec import option

_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


class Insisted(str):
    """An encoding chosen for one document. It holds even if the bytes could be UTF-8."""


# fmt: off
@dataclass(frozen=True)
class ReadOptions:
    """How files become text."""

    encoding: str | None = option(
        None, "text", "Encoding", "Read text in this encoding, unless it is plainly UTF-8.",
        metavar="NAME")
    as_: str | None = option(
        None, "text", "Read as",
        "Read files in this format instead of detecting it. With text, markup is counted too."
        " With pairs, a job of your own reads a saved output.",
        metavar="FORMAT", choices=(*FORMATS, "pairs"))
    select: str | None = option(
        None, "text", "Only these elements",
        "Count only the elements of HTML and XML that this CSS selector matches.", metavar="CSS")
    include: tuple[str, ...] = option(
        (), "texts", "Only these documents",
        "Count only documents whose name or URL matches, such as *.tex.", metavar="GLOB")
    exclude: tuple[str, ...] = option(
        (), "texts", "Not these documents",
        "Leave out documents whose name or URL matches, such as */drafts/*.", metavar="GLOB")
    field: tuple[str, ...] = option(
        (), "texts", "Fields to count",
        "The column or key that holds a table's text. a.b is a nested key.", metavar="NAME")
    where: tuple[str, ...] = option(
        (), "texts", "Only where",
        "Count only the rows or documents that have this value, or with != those that do not.",
        metavar="FIELD=VALUE")
    metadata: str | None = option(
        None, "text", "Metadata",
        "A CSV or a sheet with a column that names files. The others are their fields.",
        metavar="TABLE", local=True)
    no_metadata: bool = option(
        False, "switch", "No metadata",
        "Count a table as text even if a column of it names the other files.")
    separator: str | None = option(
        None, "text", "Separator",
        "The character between a CSV's cells, or tab or space, if the guess is wrong.",
        metavar="CHAR")
    header: str | None = option(
        None, "text", "Header row",
        "The row of a CSV or a sheet that names the columns, from 1, or none.", metavar="ROW")
    group_by: str | None = option(
        None, "text", "Group by",
        "Also count each word for each value of this field, such as year.", metavar="FIELD")
    main_content: bool = option(
        False, "switch", "Main content only", "Leave out the menus and footers of web pages.")
    document_encoding: tuple[str, ...] = option(
        (), "texts", "Encoding of one document", "Read this one document in this encoding.",
        metavar="DOCUMENT=NAME")

    def __post_init__(self) -> None:
        if self.encoding is not None:
            _check_encoding("encoding", self.encoding)
        for encoding in self.document_encodings.values():
            _check_encoding("document_encoding", encoding)
        conditions_in(self.where)
        if (mark := self.delimiter) is not None and not re.fullmatch(r"[\x01-\t -!#-~]", mark):
            message = "it must be tab, space or one ASCII character other than a quotation mark"
            raise OptionError("separator", f"The separator is {self.separator!r}: {message}.")
        if self.header is not None and not re.fullmatch(r"(?i)none|[1-9][0-9]{0,2}", self.header):
            message = f"The header is {self.header!r}: it must be a row from 1 to 999, or none."
            raise OptionError("header", message)
        if self.select is not None:
            _check_selector(self.select)

    @property
    def delimiter(self) -> str | None:
        """The character that `separator` stands for."""
        return _NAMED_SEPARATORS.get((self.separator or "").lower(), self.separator)

    @property
    def header_row(self) -> int | None:
        """The header's row from 1, or 0 if there is no header. None if it is to be found."""
        if self.header is None:
            return None
        return int(self.header) if self.header.isdigit() else 0

    def unused_on(self, format: str | None) -> str | None:
        """A note for a document of this format, if it has no use for a separator or a header."""
        known = FORMATS.get(format or "", FORMATS["text"])
        if self.separator is not None and known.reader != "records.csv":
            return "It was not read as CSV, so `separator` did not apply."
        if self.header is not None and not known.has_header:
            return "It was not read as CSV or as a sheet, so `header` did not apply."
        return None

    @cached_property
    def conditions(self) -> dict[str, Condition]:
        """What `where` asks of each field, unless any value will do."""
        return {x: y for x, y in conditions_in(self.where).items() if y.refused or not y.takes_any}

    @property
    def other_fields(self) -> tuple[str, ...]:
        """The fields that rows and documents are chosen or grouped by."""
        return tuple(dict.fromkeys(filter(None, [*conditions_in(self.where), self.group_by])))

    def wants(self, name: str) -> bool:
        """Whether `include` and `exclude` let the document of this name or URL be counted."""
        return (not self.include or _matches(name, self.include)) and not self.excludes(name)

    def excludes(self, name: str) -> bool:
        """Whether `exclude` names it. This is all to ask of an archive, before its members."""
        return bool(self.exclude) and _matches(name, self.exclude)

    @cached_property
    def document_encodings(self) -> dict[str, str]:
        """The encoding chosen for each document that has one, by its name."""
        return dict(entry.rpartition("=")[::2] for entry in self.document_encoding)

    def encoding_for(self, name: str) -> str | None:
        """The encoding that the user chose for this document, or else for all."""
        own = self.document_encodings.get(name)
        return Insisted(own) if own else self.encoding

    def notes_if_unused(self, names: Collection[str]) -> list[str]:
        """A note for each document that has an encoding chosen, but is none of these."""
        unknown = self.document_encodings.keys() - names
        return [
            f"No document is called {name!r}, so its `document_encoding` had no effect."
            " Give the whole name, as the list of documents shows it."
            for name in sorted(unknown)
        ]


def _matches(name: str, globs: tuple[str, ...]) -> bool:
    """A glob may fit the whole name or what follows any slash in it, so `notes.txt` is enough."""
    name = "/" + name.replace(os.sep, "/")
    return any(
        name.endswith(f"/{glob}") or fnmatchcase(name, f"*/{glob.removeprefix('./')}")
        for glob in (typed.replace(os.sep, "/") for typed in globs)
    )


def _check_selector(selector: str) -> None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("").css(selector)
    except SelectolaxError:
        message = f"The selector is {selector!r}: it must be CSS, such as article or div.text > p."
        raise OptionError("select", message) from None


def _check_encoding(option: str, name: str) -> None:
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        message = f"Encoding is {name!r}: it must be a name such as utf-8 or cp1252."
        raise OptionError(option, message) from None
