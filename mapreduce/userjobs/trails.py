"""Looks a key up in a task's pairs, by the text that `keys.written` makes of it."""

import json
from collections.abc import Callable, Container
from contextlib import suppress
from itertools import islice
from typing import Any

from mapreduce.printable import shorten
from mapreduce.trace import VALUES_SHOWN, Trail
from mapreduce.userjobs import keys
from mapreduce.userjobs.keys import Key
from mapreduce.userjobs.pairs import Mapped, Reduced, hashes

_LONGEST_VALUE = 120


def mapped_trail(pairs: Mapped, text: str, reducers: int, write: Callable[[Any], str]) -> Trail:
    """The key's values before and after the combiner, and the reducer that they go to."""
    before = pairs.groups if pairs.uncombined is None else pairs.uncombined
    key = _key_in(pairs.groups, text)
    made, sent = before.get(_key_in(before, text), []), pairs.groups.get(key, [])
    reducer = None
    if sent:
        [number] = pairs.partitioner([key], reducers) if pairs.partitioner else hashes([key])
        reducer = number % reducers
    first_made, first_sent = (
        [shorten(write(value), _LONGEST_VALUE) for value in values[:VALUES_SHOWN]]
        for values in (made, sent)
    )
    return Trail(len(made), first_made, len(sent), first_sent, reducer)


def output_trail(pairs: Reduced, text: str) -> Trail:
    key = _key_in(pairs.keys, text)
    count = pairs.keys.count(key)
    values = (value for each, value in zip(pairs.keys, pairs.values, strict=True) if each == key)
    # What a command wrote starts with the tab after its key.
    shown = islice(values, min(count, VALUES_SHOWN))
    first = [shorten(value.removeprefix("\t"), _LONGEST_VALUE) for value in shown]
    return Trail(count, first, count, first)


def _key_in(found: Container[Key], text: str) -> Key:
    """The string itself, unless the pairs have only the key that it stands for as JSON."""
    with suppress(ValueError, RecursionError):
        key = keys.from_json(json.loads(text))
        if keys.is_key(key) and text not in found and key in found:
            return key
    return text
