"""Long lists in a file, of which a page is read without the rest."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

T = TypeVar("T")

BLOCK_ROWS = 256


class LazyList(Sequence[T]):
    """A list whose items are fetched when they are asked for."""

    def __init__(self, length: int, fetch: Callable[[int], T]) -> None:
        self._places, self._fetch = range(length), fetch

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        places = self._places[index]
        return list(map(self._fetch, places)) if isinstance(index, slice) else self._fetch(places)

    def __iter__(self) -> Iterator[T]:
        return map(self._fetch, self._places)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets a plain list."""
        return list, (self[:],)


def write_list(
    rows: Sequence[Any], file: BinaryIO, as_json: Callable[[Any], Any] | None = None
) -> list[int]:
    """Append the rows, a block to a line. Give their number, and then where each block starts."""
    address = [len(rows)]
    for start in range(0, len(rows), BLOCK_ROWS):
        address.append(file.tell())
        block = rows[start : start + BLOCK_ROWS]
        file.write(json.dumps(list(map(as_json, block)) if as_json else block).encode() + b"\n")
    return address


def read_list(
    address: list[int], path: Path, made: Callable[[Any], Any] | None = None
) -> LazyList[Any]:
    """The rows that `write_list` wrote."""

    @lru_cache(maxsize=64)
    def block(number: int) -> list[Any]:
        with path.open("rb") as file:
            file.seek(address[1 + number])
            rows: list[Any] = json.loads(file.readline())
        return list(map(made, rows)) if made else rows

    return LazyList(address[0], lambda row: block(row // BLOCK_ROWS)[row % BLOCK_ROWS])


def each_list(value: Any, change: Callable[[Any], Any]) -> Any:
    """Nested dicts, with every list in them changed."""
    if isinstance(value, dict):
        return {key: each_list(inner, change) for key, inner in value.items()}
    return change(value) if isinstance(value, list | tuple | LazyList) else value
