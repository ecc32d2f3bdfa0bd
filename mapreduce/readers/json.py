"""JSON to the strings among its values."""

import json
import re
from collections.abc import Iterator

from mapreduce.readers.parsed import Parsed, Request, UnreadableError
from mapreduce.readers.text import Decoded

# Numbers are not wanted, and float takes any length of digits, as int does not.
_DECODER = json.JSONDecoder(strict=False, parse_int=float)
_VALUE_START = re.compile(r"\S")


def read(request: Request) -> Parsed:
    """Read one value, or several that follow each other. Keys are not prose."""
    source = Decoded.of(request)
    strings: list[str] = []
    end, lost = 0, None
    try:
        while start := _VALUE_START.search(source.text, end):
            value, end = _DECODER.raw_decode(source.text, start.start())
            strings += strings_in(value)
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


def strings_in(value: object) -> Iterator[str]:
    """The strings in a decoded value, at any depth, in the order in which they were written."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            waiting += reversed(value.values())
        elif isinstance(value, list):
            waiting += reversed(value)
