"""The page that says what went wrong."""

from flask import Response, render_template
from werkzeug.exceptions import HTTPException

_HEADINGS = {
    400: "That request could not be used",
    403: "That is not allowed",
    404: "There is nothing here",
    409: "That cannot be done now",
    413: "That is too large",
    429: "Too many requests",
    500: "Something went wrong on the server",
    503: "The server is busy",
}


def error_page(error: HTTPException) -> Response:
    """Show an error's description, and keep its status and headers, such as Retry-After."""
    status = error.code or 500
    page = render_template("error.html", error=error, heading=_HEADINGS.get(status, error.name))
    return Response(page, status, error.get_headers())
