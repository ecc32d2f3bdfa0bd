"""Rows lined up for a terminal."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from mapreduce.printable import printable

WIDEST = 64
"""A longer cell sticks out of its column instead of widening every line."""

_HEADINGS = {"count": "FREQUENCY", "reference_count": "REFERENCE"}


def cell(value: Any) -> str:
    """A value as text that cannot act on the terminal."""
    if isinstance(value, str):
        return value if value.isprintable() else printable(value)
    return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def aligned(columns: Sequence[str], rows: Callable[[], Iterable[Sequence[Any]]]) -> Iterator[str]:
    """Yield a heading, then the rows, with numbers to the right. The rows are read twice."""
    headings = [_HEADINGS.get(name, name.upper().replace("_", " ")) for name in columns]
    widths = [len(heading) for heading in headings]
    # A concordance's left context leans on its word.
    to_right = [name == "left" for name in columns]
    widest = [math.inf if leans else WIDEST for leans in to_right]
    for batch in _transposed(rows()):
        for index, column in enumerate(batch):
            fitting = (width for width in map(_width, map(cell, column)) if width <= widest[index])
            widths[index] = max(widths[index], max(fitting, default=0))
            to_right[index] |= isinstance(column[0], int | float)

    def padded(texts: Iterable[str], index: int) -> Iterable[str]:
        if to_right[index]:
            return (" " * (widths[index] - _width(text)) + text for text in texts)
        if index == len(columns) - 1:
            return texts
        return (text + " " * (widths[index] - _width(text)) for text in texts)

    def lines(batch: Sequence[Sequence[Any]]) -> str:
        cells = (padded(map(cell, column), index) for index, column in enumerate(batch))
        return "\n".join(map("  ".join, zip(*cells, strict=True))) + "\n"

    yield lines([[heading] for heading in headings])
    yield from map(lines, _transposed(rows()))


def _transposed(rows: Iterable[Sequence[Any]]) -> Iterator[list[tuple[Any, ...]]]:
    rows = iter(rows)
    while batch := list(zip(*islice(rows, 4096), strict=True)):
        yield batch
