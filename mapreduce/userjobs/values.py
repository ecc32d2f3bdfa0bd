"""Values: which are allowed, how one is kept as it was yielded, and how it is written."""

import json
import sys
from copy import copy
from typing import Any

NOT_JSON = (TypeError, ValueError, RecursionError)
NUMBER_BYTES = 40
STRING_BYTES = 64
"""With its place in a list, but without its characters."""


def captured(value: Any) -> tuple[Any, int]:
    """A copy that no later change to the value reaches, and about how much memory it takes.

    NumPy's scalars become Python's. Raises one of NOT_JSON for what JSON cannot hold.
    """
    kind = type(value)
    if kind is list or isinstance(value, tuple):
        # Most have nothing in them that can change, and this loop is quicker than a call for each.
        size = STRING_BYTES
        for member in value:
            its_kind = type(member)
            if its_kind is str:
                size += STRING_BYTES + len(member)
            elif its_kind is int or (its_kind is float and member - member == 0):
                size += NUMBER_BYTES
            else:
                break
        else:
            return value[:] if kind is list else value, size
    if isinstance(value, list | tuple):
        members = list(map(captured, value))
        remade = getattr(kind, "_make", kind)(member for member, _ in members)
        return remade, STRING_BYTES + sum(size for _, size in members)
    if isinstance(value, dict):
        return _captured_dict(value)
    value = scalar(value)
    return value, STRING_BYTES + len(value) if isinstance(value, str) else NUMBER_BYTES


def _captured_dict(value: dict[Any, Any]) -> tuple[dict[Any, Any], int]:
    """A Counter stays a Counter."""
    names, members = list(value), list(value.values())
    (plain_names, name_bytes), (plain_members, member_bytes) = captured(names), captured(members)
    if any(isinstance(name, tuple) for name in names):
        raise TypeError("a dict's keys must be strings or numbers, not tuples")
    if type(value) is dict:
        remade = {}
    else:
        remade = copy(value)
        remade.clear()
    for name, member in zip(plain_names, plain_members, strict=True):
        remade[name] = member
    return remade, sys.getsizeof(remade) + name_bytes + member_bytes


def scalar(value: Any) -> Any:
    """A string, a finite number, a truth value or None, as Python's own type if it was NumPy's."""
    # A job that has not loaded NumPy has none of its scalars.
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic):
        if isinstance(value, numpy.floating):
            value = float(value)
        elif value.dtype.kind in "biuU":
            value = value.item()
    if isinstance(value, float) and value - value != 0:
        raise ValueError(f"{value} is not a finite number")
    if not isinstance(value, str | int | float | None):
        advice = ". Call its tolist()" if hasattr(value, "tolist") else ""
        raise TypeError(f"JSON has no {type(value).__name__}{advice}")
    return value


# `json.dumps` builds this encoder anew for each value, which takes longer than most take to write.
_encoder = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    markers=None,
    default=scalar,
    encoder=json.encoder.encode_basestring,
    indent=None,
    key_separator=": ",
    item_separator=", ",
    sort_keys=False,
    skipkeys=False,
    allow_nan=False,
)


def to_json(value: Any) -> str:
    """Raises one of NOT_JSON, as `captured` does."""
    try:
        return "".join(_encoder(value, 0))
    except TypeError:  # It may only be that a dict's keys are NumPy's.
        return "".join(_encoder(captured(value)[0], 0))
