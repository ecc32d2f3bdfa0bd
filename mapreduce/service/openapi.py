"""The services' description in OpenAPI."""

from typing import Any

from mapreduce.engine.frames import COMPACT, MAX_COUNT
from mapreduce.options import CountOptions, WordOptions, specs
from mapreduce.options.openapi import query_arguments
from mapreduce.version import __version__

Json = dict[str, Any]

MAP_OPTIONS = {name: spec for name, spec in specs(WordOptions).items() if not spec.local}
MAP_OPTIONS["ngram"] = specs(CountOptions)["ngram"]

_COUNTS = {
    "type": "object",
    "description": "Each word with its count. No word is empty or has a tab or a line break.",
    "additionalProperties": {"type": "integer", "minimum": 1, "maximum": MAX_COUNT},
}
_COMPACT = {COMPACT: {"schema": {"type": "string", "format": "binary"}}}
_REFUSALS = {
    "400": "The body or an option is malformed.",
    "401": "The worker has a token, and the request does not.",
    "403": "The worker has no token, and the request is from a web page or for another host.",
    "413": "The body is larger than LEXMILL_MAX_WORKER_REQUEST.",
    "415": "The Content-Type is none of those listed.",
}


def description() -> Json:
    text = {"text/plain": {"schema": {"type": "string"}, "example": "to be or not to be"}}
    parts = _json("parts", {"type": "array", "items": _COUNTS}, [{"to": 2, "be": 1}, {"be": 1}])
    parameters = query_arguments(MAP_OPTIONS)
    return {
        "openapi": "3.0.3",
        "info": {"title": "Lexmill worker", "version": __version__},
        "paths": {
            "/map": _service("Count the words of a text.", text, parameters),
            "/reduce": _service("Sum each word's counts over the map tasks' outputs.", parts, []),
            "/combine": _service("Merge the reducers' outputs into one ranked list.", parts, []),
            "/healthz": {"get": {"responses": {"200": {"description": "The worker is up."}}}},
        },
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{}, {"token": []}],
    }


def _service(summary: str, body: Json, parameters: list[Json]) -> Json:
    counted = {
        "description": "The counts, highest first.",
        "content": _json("counts", _COUNTS, {"be": 2, "to": 2}) | _COMPACT,
    }
    refusals = {status: {"description": reason} for status, reason in _REFUSALS.items()}
    return {
        "post": {
            "summary": summary,
            "parameters": parameters,
            "requestBody": {"content": body | _COMPACT},
            "responses": {"200": counted} | refusals,
        }
    }


def _json(name: str, schema: Json, example: Any) -> Json:
    whole = {"type": "object", "required": [name], "properties": {name: schema}}
    return {"application/json": {"schema": whole, "example": {name: example}}}
