"""A request's arguments as the form's fields, wherever the caller put them."""

import json
from collections.abc import Iterable
from typing import Any

from flask import request
from werkzeug.datastructures import MultiDict

from mapreduce.errors import InputError, OptionError
from mapreduce.options import Spec
from mapreduce.options.openapi import field_name
from mapreduce.web.json_api.schemas import PAGING
from mapreduce.web.submission import Values


def arguments(known: Iterable[str], files: Iterable[str] = ()) -> Values:
    """The query, with the body's fields or JSON members. A misspelt name is refused."""
    values: Values = MultiDict(request.args)
    values.update(request.form)
    # Werkzeug reads every field as UTF-8, and puts this in the place of bytes that are not.
    if any("\ufffd" in text for text in request.form.getlist("text")):
        raise OptionError(
            "text", "The text is not all UTF-8. Send it in `files`, where encodings are detected."
        )
    if request.is_json and request.get_data():
        values.update(_members())
    names = sorted(map(field_name, known))
    for name in request.files:
        if name not in files:
            raise OptionError(name, f"{name!r} takes no file. These do: {', '.join(files)}.")
    for name in values:
        if name in files and name not in names and values[name]:
            raise OptionError(name, f"{name!r} takes a file: with curl, -F {name}=@PATH.")
        if name not in names and name not in files:
            known = ", ".join(names)
            raise OptionError(name, f"{name!r:.100} is not an argument here. These are: {known}.")
    return values


def value(values: Values, name: str, spec: Spec, default: Any) -> Any:
    """One argument that is not a job's option, checked as those are."""
    return spec.parse(name, typed) if (typed := values.get(name)) else default


def paging(values: Values) -> tuple[int, int]:
    """The offset and the limit."""
    offset = value(values, "offset", PAGING["offset"], 0)
    return offset, value(values, "limit", PAGING["limit"], 100)


def _members() -> list[tuple[str, str]]:
    try:
        members = json.loads(request.get_data()).items()
        pairs = [
            (name, str(member))
            for name, given in members
            for member in (given if isinstance(given, list) else [given])
            if member is not None
        ]
        # JSON can spell half a character, which no query or form can.
        json.dumps(pairs, ensure_ascii=False).encode()
    except (ValueError, AttributeError, RecursionError):
        raise InputError("The body is not a JSON object of Unicode text.") from None
    return pairs
