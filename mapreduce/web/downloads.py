"""Tables as downloads, for the pages and the API alike."""

from collections.abc import Iterable

from flask import Response, abort

from mapreduce.exports.formats import media_types
from mapreduce.exports.table import Table
from mapreduce.views.result import Result

COUNTS_TYPES = {"report": "text/plain"} | media_types()


def attachment(table: Table, name: str, format: str) -> Response:
    """Stream every row of a table."""
    if format not in media_types():
        abort(404, f"A table comes as {', '.join(media_types())}.")
    if format not in table.own_writers:
        list(table[-1:])  # If the rows need a runner's pass, that must show before the first byte.
    return streamed(table.chunks(format), f"{name}.{format}", media_types()[format])


def counts_attachment(result: Result, format: str) -> Response:
    """Stream every word that the filters keep."""
    if format not in COUNTS_TYPES:
        abort(404, f"The counts come as {', '.join(media_types())}.")
    name = "FileForOutput.txt" if format == "report" else f"counts.{format}"
    return streamed(result.table_for(format, "words").chunks(format), name, COUNTS_TYPES[format])


def streamed(chunks: Iterable[bytes] | Iterable[str], name: str, media_type: str) -> Response:
    response = Response(chunks, mimetype=media_type)
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response
