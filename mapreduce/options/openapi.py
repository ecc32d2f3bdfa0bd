"""Options as OpenAPI describes them, for the web app's API and for the worker's."""

from collections.abc import Mapping
from typing import Any

from mapreduce.options.spec import Spec


def field_name(option: str) -> str:
    """An option's name in a form or a query: `as`, which Python has to spell `as_`."""
    return option.rstrip("_")


def described(spec: Spec) -> dict[str, Any]:
    """An option as a JSON Schema. `Options.parse` does the checking, for every interface."""
    schema: dict[str, Any] = {"type": "string", "description": spec.help}
    match spec.kind:
        case "switch":
            schema["type"] = "boolean"
        case "integer" | "number":
            schema |= {"type": spec.kind, "minimum": spec.low, "maximum": spec.high}
        case "texts":
            schema |= {"type": "array", "items": {"type": "string"}}
        case "text" if spec.choices:
            schema["enum"] = list(spec.choices)
    return schema


def query_arguments(specs: Mapping[str, Spec]) -> list[dict[str, Any]]:
    return [
        {"in": "query", "name": field_name(name), "schema": described(spec)}
        for name, spec in specs.items()
    ]
