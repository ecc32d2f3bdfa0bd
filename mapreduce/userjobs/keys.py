"""Keys: which are allowed, their order, their reducers, and how they and values are written."""

import json
import math
from collections.abc import Collection, Sequence
from typing import Any

Key = Any
"""A string, a number, or a tuple of keys."""

to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
NOT_JSON = (TypeError, ValueError, RecursionError)


def is_key(key: object) -> bool:
    if isinstance(key, tuple):
        return all(map(is_key, key))
    return isinstance(key, str | int) or (isinstance(key, float) and math.isfinite(key))


def rank(key: Key) -> tuple[int, Any]:
    """What keys of any kinds are sorted by: numbers come first, then strings, then tuples."""
    if isinstance(key, tuple):
        return 2, tuple(map(rank, key))
    return isinstance(key, str), key


def sorting(keys: Sequence[Key]) -> list[int]:
    """The indexes of the keys, in key order. The sort is stable."""
    try:
        return sorted(range(len(keys)), key=keys.__getitem__)
    except TypeError:
        return sorted(range(len(keys)), key=lambda place: rank(keys[place]))


def hashes(keys: Collection[Key]) -> list[int]:
    """Hadoop's, since Python's own hash of a string differs from one process to the next."""
    import numpy as np  # A job's processes are started before this is loaded.

    from mapreduce.engine.partitioner import text_hashes

    texts = [(x if type(x) is str else _spelled(x)).encode("utf-8", "surrogatepass") for x in keys]
    edges = np.cumsum([0, *map(len, texts)])
    return list(text_hashes(np.frombuffer(b"".join(texts), np.uint8), edges).tolist())


def _spelled(key: Key) -> str:
    if isinstance(key, tuple):
        return "\0".join(map(_spelled, key))
    return key if isinstance(key, str) else str(hash(key))  # 1 and 1.0 are one key.


def written(keys: list[Key]) -> list[str]:
    """A string as it is, unless it would break its line of a table. Any other key as JSON."""
    return [x if isinstance(x, str) and not _breaks_a_line(x) else to_json(x) for x in keys]


def _breaks_a_line(text: str) -> bool:
    return "\t" in text or "\n" in text or "\r" in text


def from_json(key: Any) -> Key:
    return tuple(map(from_json, key)) if isinstance(key, list) else key
