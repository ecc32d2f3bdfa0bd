"""The plain form, for curl and for services in other languages: counts as JSON objects."""

import json
import re
from collections.abc import Iterable
from typing import Any

from mapreduce.counts import Counts
from mapreduce.engine.compact import MAX_COUNT, FormError, require

MEDIA_TYPE = "application/json"
_NO_WORD = re.compile("[\t\n\r\ud800-\udfff]|^$")


def pack_counts(words: Counts) -> bytes:
    return _dumped({"counts": dict(words)})


def unpack_counts(message: bytes) -> Counts:
    return _words(_member(message, "counts"))


def pack_parts(lists: Iterable[Counts]) -> bytes:
    return _dumped({"parts": [dict(words) for words in lists]})


def unpack_parts(message: bytes) -> list[Counts]:
    parts = _member(message, "parts")
    require(isinstance(parts, list), 'its "parts" must be a list')
    lists = [_words(part) for part in parts]
    require(sum(words.total for words in lists) <= MAX_COUNT, "the counts are too large")
    return lists


def _dumped(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode() + b"\n"


def _member(message: bytes, name: str) -> Any:
    try:
        value = json.loads(message, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise FormError(f"The message is not JSON: {error}.") from None
    require(isinstance(value, dict) and name in value, f'it must be an object with "{name}"')
    return value[name]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    require(len(members) == len(pairs), "an object has the same key twice")
    return members


def _words(counts: Any) -> Counts:
    require(isinstance(counts, dict), 'counts must be an object such as {"word": 1}')
    if wrong := [word for word in counts if _NO_WORD.search(word)]:
        require(False, f"{wrong[0][:40]!r} is empty, or has a tab, a line break or a surrogate")
    whole = all(type(count) is int and count > 0 for count in counts.values())
    require(whole, "each count must be a whole number, 1 or more")
    require(sum(counts.values()) <= MAX_COUNT, "the counts are too large")
    return Counts.from_pairs(counts.items())
