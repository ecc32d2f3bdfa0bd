"""Keys: which are allowed, their order, their reducers, and how they are written."""

import json
import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any
from zlib import crc32

Key = Any
"""A string, a number, or a tuple of keys."""


def is_key(key: object) -> bool:
    if isinstance(key, tuple):
        return all(map(is_key, key))
    return isinstance(key, str | int) or (isinstance(key, float) and math.isfinite(key))


def are_strings(keys: Iterable[Key]) -> bool:
    """Most jobs' keys are, and can then be handled without a call to Python for each."""
    return set(map(type, keys)) <= {str}


def rank(key: Key) -> tuple[int, Any]:
    """What keys of any kinds are sorted by: numbers come first, then strings, then tuples."""
    if isinstance(key, tuple):
        return 2, tuple(map(rank, key))
    return isinstance(key, str), key


def sorting(keys: Sequence[Key]) -> list[int]:
    """The places of the keys, in key order. Equal keys stay as they are."""
    try:
        return sorted(range(len(keys)), key=keys.__getitem__)
    except TypeError:
        return sorted(range(len(keys)), key=lambda place: rank(keys[place]))


def hashes(keys: Collection[Key]) -> list[int]:
    """Python's own hash of a string differs from one process to the next. These do not."""
    try:
        return list(map(crc32, map(str.encode, keys)))
    except (TypeError, UnicodeEncodeError):
        return list(map(_hash, keys))


def _hash(key: Key) -> int:
    if isinstance(key, str):
        return crc32(key.encode(errors="surrogatepass"))
    if isinstance(key, tuple):
        return crc32(b"%a" % list(map(_hash, key)))
    return crc32(b"%d" % hash(key))  # 1 and 1.0 are one key, and have one hash.


def written(key: Key) -> str:
    """A string as it is, unless it would break its line of a table. Any other key as JSON."""
    if isinstance(key, str) and not breaks_a_line(key):
        return key
    return json.dumps(key, ensure_ascii=False)


def breaks_a_line(text: str) -> bool:
    return "\t" in text or "\n" in text or "\r" in text


def from_json(key: Any) -> Key:
    return tuple(map(from_json, key)) if isinstance(key, list) else key
