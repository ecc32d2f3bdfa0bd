"""Values, which are what JSON can hold. There may be millions, so they are handled in bulk."""

import json
import math
import os
from collections.abc import Collection, Iterable, Set
from itertools import chain, compress
from typing import Any

to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
NOT_JSON = (TypeError, ValueError, RecursionError)

_SCALARS: frozenset[type] = frozenset({str, int, float, bool, type(None)})
KEY_TYPES = frozenset({str, int, float, bool, tuple})
VALUE_TYPES: frozenset[type] = _SCALARS | {tuple, list, dict}
_DEEPEST = 4


def each_as_json(values: list[Any]) -> list[str]:
    """One call for all, with a mark between them, takes a fraction of the time of one for each."""
    mark = os.urandom(8).hex()
    marked = [mark] * (2 * len(values) - 1)
    marked[::2] = values
    return to_json(marked)[1:-1].split(f', "{mark}", ') if values else []


def are_plain(lists: Collection[Iterable[Any]], allowed: Set[type]) -> bool:
    """Whether a quick look shows that the lists hold just these types, and no infinity or NaN.

    It goes down a level at a time. What it turns down may still be sound, as a subclass is.
    """
    for _ in range(_DEEPEST):
        kinds = set(map(type, chain.from_iterable(lists)))
        if not kinds <= allowed:
            return False
        if float in kinds and not all(map(math.isfinite, _those({float}, lists))):
            return False
        if kinds <= _SCALARS:
            return True
        if kinds <= {tuple, list}:
            lists = list(chain.from_iterable(lists))
            continue
        dicts = _those({dict}, lists) if dict in kinds else []
        if not set(map(type, chain.from_iterable(dicts))) <= {str}:
            return False
        lists = [*_those({tuple, list}, lists), *map(dict.values, dicts)]
    return False


def _those(kinds: Set[type], lists: Collection[Iterable[Any]]) -> list[Any]:
    members = list(chain.from_iterable(lists))
    return list(compress(members, map(kinds.__contains__, map(type, members))))
