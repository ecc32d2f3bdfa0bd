"""Keys: which are allowed, their order, their reducers, and how they and values are written."""

from collections.abc import Collection, Sequence
from typing import Any

from mapreduce.errors import OptionError
from mapreduce.userjobs.values import NOT_JSON, NUMBER_BYTES, STRING_BYTES, scalar
from mapreduce.userjobs.values import to_json as to_json

Key = Any
"""None, a number, a string, or a tuple of keys."""

FIRST, LAST = object(), object()
"""Stand for the input key of what `reducer_init` and `reducer_final` yield."""


def captured(key: object) -> tuple[Key, int]:
    """The key with Python's scalars for NumPy's, and its memory. Raises NOT_JSON if it is none."""
    if type(key) is int:
        return key, NUMBER_BYTES
    if not isinstance(key, tuple):
        key = scalar(key)
        return key, STRING_BYTES + len(key) if isinstance(key, str) else NUMBER_BYTES
    size = STRING_BYTES
    for member in key:
        if type(member) is str:
            size += STRING_BYTES + len(member)
        elif type(member) is int:
            size += NUMBER_BYTES
        else:
            members, sizes = zip(*map(captured, key), strict=True)
            return getattr(type(key), "_make", tuple)(members), STRING_BYTES + sum(sizes)
    return key, size


def is_key(key: object) -> bool:
    try:
        captured(key)
    except NOT_JSON:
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
    if isinstance(key, tuple):
        return "\0".join(map(spelled, key))
    if isinstance(key, str):
        return key
    return "" if key is None else str(hash(key))  # 1 and 1.0 are one key.


def written(keys: list[Key]) -> list[str]:
    """A string as it is, unless it would break its line of a table. Any other key as JSON."""
    return [x if isinstance(x, str) and not _breaks_a_line(x) else to_json(x) for x in keys]


def to_follow(key: Key) -> tuple[str, ...]:
    """The option `follow`, as tasks take it. The key None is followed as "null"."""
    if not is_key(key):
        raise OptionError("follow", f"`follow` is {key!r:.60}, which cannot be a key.")
    return () if key is None else tuple(written([key]))


def _breaks_a_line(text: str) -> bool:
    return "\t" in text or "\n" in text or "\r" in text


def from_json(key: Any) -> Key:
    return tuple(map(from_json, key)) if isinstance(key, list) else key
