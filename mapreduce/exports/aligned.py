"""Rows lined up for a terminal."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import sub
from typing import Any

from mapreduce.printable import printable

Columns = Sequence[list[Any]]

WIDEST = 64
"""A longer cell sticks out of its column instead of widening every line."""

_HEADINGS = {"count": "FREQUENCY", "reference_count": "REFERENCE"}


def cells(column: list[Any]) -> list[str]:
    """Values of one kind as text that cannot act on a terminal."""
    if (kind := _kind(column)) in (int, bool):
        return ["" if number is None else str(number) for number in column]
    if kind is float:
        return ["" if number is None else f"{number:.3f}" for number in column]
    texts = [text or "" for text in column]
    return texts if "".join(texts).isprintable() else list(map(printable, texts))


def aligned(names: Sequence[str], batches: Callable[[], Iterable[Columns]]) -> Iterator[str]:
    """Yield a heading, then the rows, with numbers to the right. The rows are read twice."""
    headings = [[_HEADINGS.get(name, printable(name.upper().replace("_", " ")))] for name in names]
    widths = [len(heading) for [heading] in headings]
    # A concordance's left context leans on its word, however wide it is.
    to_right = [name == "left" for name in names]
    for batch in batches():
        for index, column in enumerate(batch):
            to_right[index] |= _kind(column) in (int, float)
            fitting = (x for x in set(_widths(cells(column))) if x <= WIDEST or to_right[index])
            widths[index] = max(widths[index], max(fitting, default=0))

    def padded(index: int, column: list[Any]) -> Iterable[str]:
        texts = cells(column)
        if index == len(names) - 1 and not to_right[index]:
            return texts
        lengths = (widths[index] - extra for extra in map(sub, _widths(texts), map(len, texts)))
        return map(str.rjust if to_right[index] else str.ljust, texts, lengths)

    def lines(batch: Columns) -> str:
        rows = zip(*(padded(*column) for column in enumerate(batch)), strict=True)
        return "\n".join([*map("  ".join, rows), ""])

    yield lines(headings)
    yield from map(lines, batches())


def _kind(column: list[Any]) -> type:
    return type(next((value for value in column if value is not None), None))


def _widths(texts: list[str]) -> Iterator[int]:
    """How many places each text takes: two for a Chinese character, none for an accent."""
    if "".join(texts).isascii():
        return map(len, texts)
    from rich.cells import cell_len

    return (len(text) if text.isascii() else cell_len(text) for text in texts)
