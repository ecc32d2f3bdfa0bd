"""A result's words as a download, for the pages and the API alike."""

from flask import Response

from mapreduce.results import export
from mapreduce.results.formats import MEDIA_TYPES
from mapreduce.results.result import Result

FORMATS = {"report": "text/plain"} | MEDIA_TYPES


def attachment(result: Result, format: str) -> Response:
    """Stream every word that the filters keep, in one of the FORMATS."""
    response = Response(export.chunks(result, format, "words"), mimetype=FORMATS[format])
    name = "FileForOutput.txt" if format == "report" else f"counts.{format}"
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response
