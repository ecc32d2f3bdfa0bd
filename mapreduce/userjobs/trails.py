"""Looks a key up in a task's pairs, by the text that `keys.written` makes of it."""

import json
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

from mapreduce.printable import shorten
from mapreduce.trace import VALUES_SHOWN, Trail
from mapreduce.userjobs import keys
from mapreduce.userjobs.keys import Key
from mapreduce.userjobs.pairs import Mapped, Reduced
from mapreduce.userjobs.values import NOT_JSON

_LONGEST_VALUE = 120


def mapped_trail(pairs: Mapped, text: str, reducers: int, write: Callable[[Any], str]) -> Trail:
    """The key's values before and after the combiner, and the reducer that they go to."""
    before, key = pairs.uncombined or pairs, _key_in(pairs.places, text)
    made, sent = before.values_of(_key_in(before.places, text)), pairs.values_of(key)
    reducer = pairs.reducers_of([key], reducers).item() if len(sent) else None
    return Trail(len(made), _first(made, write), len(sent), _first(sent, write), reducer)


def output_trails(pairs: Reduced, texts: Sequence[str]) -> dict[str, Trail]:
    wanted = {key for text in texts for key in (text, _parsed(text))}
    found: dict[Key, list[str]] = {}
    for row in compress(range(len(pairs)), map(wanted.__contains__, pairs.keys)):
        found.setdefault(pairs.keys[row], []).append(pairs.values[row])
    trails = {}
    for text in texts:
        values = found.get(_key_in(found, text), [])
        first = _first(values, lambda x: x.removeprefix("\t"))  # A command's start with a tab.
        trails[text] = Trail(len(values), first, len(values), first)
    return trails


def _first(values: Any, write: Callable[[Any], str]) -> list[str]:
    return [shorten(write(value), _LONGEST_VALUE) for value in values[:VALUES_SHOWN]]


def _key_in(found: Container[Key], text: str) -> Key:
    return text if text in found else _parsed(text)


def _parsed(text: str) -> Key:
    """The key that the text stands for as JSON, or else the text."""
    with suppress(*NOT_JSON):
        return keys.captured(keys.from_json(json.loads(text)))[0]
    return text
