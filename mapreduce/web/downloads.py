"""Tables as downloads, for the pages and the API alike."""

from collections.abc import Iterator

from flask import Response, abort

from mapreduce.exports import export, formats
from mapreduce.exports.table import Table
from mapreduce.results.result import Result

FORMATS = {"report": "text/plain"} | formats.MEDIA_TYPES


def attachment(result: Result, format: str) -> Response:
    """Stream every word that the filters keep, in one of the FORMATS."""
    name = "FileForOutput.txt" if format == "report" else f"counts.{format}"
    return _streamed(export.chunks(result, format, "words"), format, name)


def table_attachment(table: Table, name: str, format: str) -> Response:
    """Stream every row of a table."""
    if format not in formats.MEDIA_TYPES:
        abort(404, f"A table comes as {', '.join(formats.MEDIA_TYPES)}.")
    list(table[-1:])  # If the rows need a runner's pass, that must show before the first byte.
    return _streamed(formats.encode(table, format), format, f"{name}.{format}")


def _streamed(chunks: Iterator[bytes], format: str, name: str) -> Response:
    response = Response(chunks, mimetype=FORMATS[format])
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response
