"""Keys: which are allowed, their order, and how they are hashed and written."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from json.encoder import encode_basestring
from typing import Any

from mapreduce.errors import OptionError
from mapreduce.userjobs import values

Key = Any
"""None, a number, a string, or a tuple of keys."""

FIRST, LAST = object(), object()
"""Stand for the input key of what `reducer_init` and `reducer_final` yield."""


def captured(key: object) -> tuple[Key, int]:
    """The key with Python's scalars for NumPy's, and its memory. Raises NOT_JSON if it is none."""
    hash(key)  # A key is any value that has no list or dict in it.
    return values.captured(key)


def is_key(key: object) -> bool:
    try:
        captured(key)
    except values.NOT_JSON:
        return False
    return True


def rank(key: Any) -> tuple[int, Any]:
    """What keys and values of any kinds are sorted by: None, numbers, strings, tuples, dicts."""
    if isinstance(key, str):
        return 1, key
    if isinstance(key, int | float):
        return 0, key
    if isinstance(key, tuple | list):
        return 2, tuple(map(rank, key))
    if isinstance(key, dict):
        return 3, sorted(map(rank, key.items()))
    return {None: -1, FIRST: -2, LAST: 4}[key], 0


def in_order(items: Collection[Any]) -> list[Any]:
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=rank)


def sorting(keys: Sequence[Key]) -> list[int]:
    """The indexes of the keys, in key order. The sort is stable."""
    try:
        return sorted(range(len(keys)), key=keys.__getitem__)
    except TypeError:
        return sorted(range(len(keys)), key=lambda place: rank(keys[place]))


def spelled(key: Key) -> str:
    """What is hashed. Python's own hash of a string differs from one process to the next."""
    if isinstance(key, (int, float)):
        return str(hash(key))  # 1 and 1.0 are one key.
    return "\0".join(map(spelled, key)) if isinstance(key, tuple) else key or ""


def as_json(keys: list[Key]) -> list[str]:
    kinds = set(map(type, keys))
    write: Any = repr if kinds == {int} else encode_basestring if kinds == {str} else values.to_json
    return list(map(write, keys))


def written(keys: list[Key]) -> list[str]:
    """A string as it is, unless it would break its line of a table. Any other key as JSON."""
    with suppress(TypeError):
        if not _breaks_a_line("".join(keys)):
            return keys
    return [x if isinstance(x, str) and not _breaks_a_line(x) else values.to_json(x) for x in keys]


def to_follow(key: Key) -> tuple[str, ...]:
    """The option `follow`, as tasks take it. The key None is followed as "null"."""
    if not is_key(key):
        raise OptionError("follow", f"`follow` is {key!r:.60}, which cannot be a key.")
    return () if key is None else tuple(written([key]))


def _breaks_a_line(text: str) -> bool:
    return "\t" in text or "\n" in text or "\r" in text


def from_json(key: Any) -> Key:
    return tuple(map(from_json, key)) if isinstance(key, list) else key
