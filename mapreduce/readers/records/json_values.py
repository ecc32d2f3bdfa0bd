"""Finds the rows in JSON that does not have one on each line."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from mapreduce.readers.records.lines import LONGEST_ROW, too_long
from mapreduce.readers.text import Data

Row = dict[str, Any]
T = TypeVar("T")

DECODER = json.JSONDecoder(strict=False)
_BETWEEN_VALUES = re.compile(r"[\s,:]*+")
_OPENING = re.compile(r'\{\s*+"[^"]*+"')
"""An object as far as its first key, with any indent, which tells it from the objects inside it."""


class Values:
    """JSON that comes in pieces, parsed one row at a time."""

    def __init__(self, pieces: Iterator[Data]) -> None:
        self._pieces = pieces
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._text, self._at, self._has_ended = "", 0, False
        self.line = 1
        self.is_damaged = False

    def rows(self, beside: Row | None) -> Iterator[tuple[str, Row]]:
        """Each row, after the prefix of its names. What wraps the rows is put in `beside`."""
        try:
            while start := self._next_marks()[:1]:
                if start == "[":
                    yield from self._elements("")
                elif start == "{" and beside is not None:
                    yield from self._members("", beside)
                else:
                    yield "", self._row()
        except (ValueError, RecursionError):
            self.is_damaged = True

    def next_rows(self, size: int, parse: Callable[[bytes], T | None]) -> T | None:
        """After a row of a list: have many of the next ones parsed at once, and pass over them.

        Where they end is a guess: before the last object that opens as the first does. If that is
        not between two rows of this list, `parse` gets no valid list of rows, and must give None.
        """
        self._next_marks()
        if len(self._text) - self._at < size and not self._has_ended:
            self._read_more()
        if not (opening := _OPENING.match(self._text, self._at)):
            return None
        end = self._text.rfind(opening[0], opening.end(), self._at + size)
        rows = self._text[self._at : max(end, 0)].rstrip(" \t\r\n").removesuffix(",")
        if not rows or (parsed := parse(f"[{rows}]".encode(errors="surrogateescape"))) is None:
            return None
        self._move_to(end)
        return parsed

    def _elements(self, prefix: str) -> Iterator[tuple[str, Row]]:
        self._at += 1
        while not self._next_marks().startswith("]"):
            yield prefix, self._row()
        self._at += 1

    def _members(self, prefix: str, beside: Row) -> Iterator[tuple[str, Row]]:
        self._at += 1
        while not self._next_marks().startswith("}"):
            name, marks = f"{prefix}{self._value()}", self._next_marks()
            if "".join(marks.split()).startswith("[{"):
                yield from self._elements(f"{name}.")
            elif marks.startswith("{"):
                yield from self._members(f"{name}.", beside)
            else:
                value = self._value()
                beside[name] = [beside[name], value] if name in beside else value
        self._at += 1

    def _row(self) -> Row:
        value = self._value()
        return value if isinstance(value, dict) else {"value": value}

    def _next_marks(self) -> str:
        """Pass over spaces, commas and colons, and show the first characters that follow."""
        while True:
            self._move_to(_BETWEEN_VALUES.match(self._text, self._at).end())  # type: ignore[union-attr]
            if len(marks := self._text[self._at : self._at + 64]) == 64 or self._has_ended:
                return marks
            self._read_more()

    def _value(self) -> object:
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except ValueError:
                if self._has_ended:
                    raise
                self._read_more()
            else:
                self._move_to(end)
                return value

    def _move_to(self, place: int) -> None:
        self.line += self._text.count("\n", self._at, place)
        self._at = place

    def _read_more(self) -> None:
        """Twice as much each time, so that a long row is parsed only a few times."""
        rest, more = self._text[self._at :], bytearray()
        if len(rest) > LONGEST_ROW:
            raise too_long()
        while len(more) <= len(rest) and not self._has_ended:
            more += (piece := next(self._pieces, None)) or b""
            self._has_ended = piece is None
        self._text, self._at = rest + self._decoder.decode(more, self._has_ended), 0
