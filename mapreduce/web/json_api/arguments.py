"""A request's arguments as the form's fields, wherever the caller put them."""

import json
from collections.abc import Iterable

from flask import request
from werkzeug.datastructures import MultiDict

from mapreduce.errors import InputError, OptionError
from mapreduce.web.submission import Values, field_name


def arguments(known: Iterable[str], files: Iterable[str] = ()) -> Values:
    """The query, with the body's fields or JSON members. A misspelt name is refused."""
    values: Values = MultiDict(request.args)
    values.update(request.form)
    if request.is_json and request.get_data():
        values.update(_members())
    names = sorted(map(field_name, known))
    for name in request.files:
        if name not in files:
            raise OptionError(name, f"{name!r} takes no file. These do: {', '.join(files)}.")
    for name in values:
        if name in files and values[name]:
            raise OptionError(name, f"{name!r} takes a file: with curl, -F {name}=@PATH.")
        if name not in names and name not in files:
            known = ", ".join(names)
            raise OptionError(name, f"{name[:100]!r} is not an argument here. These are: {known}.")
    return values


def _members() -> list[tuple[str, str]]:
    try:
        members = json.loads(request.get_data()).items()
        pairs = [
            (name, str(value))
            for name, given in members
            for value in (given if isinstance(given, list) else [given])
            if value is not None
        ]
        # JSON can spell half a character, which no query or form can.
        json.dumps(pairs, ensure_ascii=False).encode()
    except (ValueError, AttributeError, RecursionError):
        raise InputError("The body is not a JSON object of Unicode text.") from None
    return pairs
