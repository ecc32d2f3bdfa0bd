"""Turns every error into an HTTP answer: one JSON shape in the API, a page elsewhere."""

from flask import Flask, Response, render_template
from flask.typing import ResponseReturnValue
from werkzeug import exceptions
from werkzeug.exceptions import HTTPException

from mapreduce.errors import LexmillError, LimitError, OptionError
from mapreduce.queue.errors import (
    DISK_FULL,
    NoRoomError,
    QueueFullError,
    ShareUsedError,
    WrongStateError,
    is_disk_full,
)
from mapreduce.web.context import in_api, jobs

RETRY_SECONDS = 30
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


class InsufficientStorage(HTTPException):
    code = 507


def http_error(error: LexmillError) -> HTTPException:
    """The status, message and headers that tell a visitor of one of our errors."""
    match error:
        case ShareUsedError():
            return exceptions.TooManyRequests(str(error), retry_after=RETRY_SECONDS)
        case QueueFullError():
            return exceptions.ServiceUnavailable(str(error), retry_after=RETRY_SECONDS)
        case NoRoomError():
            return InsufficientStorage(str(error))
        case WrongStateError():
            return exceptions.Conflict(str(error))
        case LimitError():
            return exceptions.RequestEntityTooLarge(str(error))
    return exceptions.BadRequest(str(error))


def init_app(app: Flask) -> None:
    app.register_error_handler(HTTPException, _answer)
    app.register_error_handler(LexmillError, _answer_ours)
    app.register_error_handler(FileNotFoundError, _answer_missing_files)


def _answer_missing_files(error: FileNotFoundError) -> ResponseReturnValue:
    """A job can be deleted between the reading of its row and the reading of its files."""
    if not str(error.filename).startswith(str(jobs().folder.jobs)):
        raise error
    return _answer(exceptions.NotFound("This job's files are gone. It may have just been deleted."))


def _answer_ours(error: LexmillError) -> ResponseReturnValue:
    faults = {error.option: [error.message]} if isinstance(error, OptionError) else {}
    return _answer(http_error(error), faults)


def _answer(
    error: HTTPException, faults: dict[str, list[str]] | None = None
) -> ResponseReturnValue:
    if is_disk_full(getattr(error, "original_exception", None)):
        error = InsufficientStorage(DISK_FULL)
    status = error.code or 500
    if not in_api():
        page = render_template("error.html", error=error, heading=_HEADINGS.get(status, error.name))
        return Response(page, status, error.get_headers())
    body = {"code": error.code, "status": error.name, "message": error.description}
    headers = dict(error.get_headers()) | {"Content-Type": "application/json"}
    return body | {"errors": faults or {}}, status, headers
