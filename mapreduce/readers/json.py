"""JSON to the strings among its values."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from mapreduce.readers.parsed import Parsed, Request, UnreadableError
from mapreduce.readers.text import Decoded

# Numbers are not wanted, and float takes any length of digits, as int does not.
_DECODER = json.JSONDecoder(strict=False, parse_int=float)
_VALUE_START = re.compile(r"\S")
# Settings files have comments, and commas with nothing after them. Strings are matched to be kept.
_COMMENT = r"//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/|\Z)"
_LOOSE = re.compile(
    rf'("(?:[^"\\]++|\\.)*+(?:"|\Z))|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[\]}}])', re.S
)


def read(request: Request) -> Parsed:
    """Read one value, or several that follow each other. Keys are not prose."""
    source = Decoded.of(request)
    with suppress(UnreadableError):
        if not (parsed := _read(source)).lost:
            return parsed
    strict = _LOOSE.sub(lambda found: found[1] or "\n" * found[0].count("\n"), source.text)
    return _read(source._replace(text=strict))


def _read(source: Decoded) -> Parsed:
    strings: list[str] = []
    end, lost = 0, None
    try:
        while start := _VALUE_START.search(source.text, end):
            value, end = _DECODER.raw_decode(source.text, start.start())
            _gather([value], strings)
    except RecursionError:
        raise UnreadableError("Its JSON is nested too deep to read. Read it as text.") from None
    except json.JSONDecodeError as error:
        reason = (
            f"It is cut short or is not JSON, at line {error.lineno:,}, column {error.colno:,}. "
            "Mend it, or read it as text."
        )
        if not strings:
            raise UnreadableError(reason) from None
        lost = f"from line {error.lineno:,}", reason
    return source.parsed("\n".join(strings), lost=lost)


def _gather(values: Iterable[object], strings: list[str]) -> None:
    for value in values:
        if type(value) is str:
            strings.append(value)
        elif type(value) is dict:
            _gather(value.values(), strings)
        elif type(value) is list:
            _gather(value, strings)
