"""Turns every error into an HTTP answer: one JSON shape in the API, a page elsewhere."""

from flask import Flask, current_app
from flask.typing import ResponseReturnValue
from werkzeug import exceptions
from werkzeug.exceptions import HTTPException

from mapreduce.errors import LexmillError, LimitError, OptionError
from mapreduce.jobs.errors import (
    NoRoomError,
    QueueFullError,
    ShareUsedError,
    WrongStateError,
    is_disk_full,
)
from mapreduce.web.context import in_api
from mapreduce.web.pages.errors import error_page

RETRY_SECONDS = 30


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


def _answer_ours(error: LexmillError) -> ResponseReturnValue:
    faults = {error.option: [error.message]} if isinstance(error, OptionError) else {}
    return _answer(http_error(error), faults)


def _answer(error: HTTPException, faults: dict[str, object] | None = None) -> ResponseReturnValue:
    if is_disk_full(getattr(error, "original_exception", None)):
        error = InsufficientStorage("The server's disk is full. Delete some jobs, then try again.")
    if not in_api():
        return error_page(error)
    message = error.description
    # What webargs refuses, it lists by place (query, form...) and then by field.
    details = getattr(error, "data", {})
    if places := details.get("messages"):
        faults = {name: what for fields in places.values() for name, what in fields.items()}
        message = " ".join(f"{name}: {what}" for name, what in faults.items())
    response = current_app.make_response(error.get_response())
    body = {"code": error.code, "status": error.name, "message": message, "errors": faults or {}}
    response.set_data(current_app.json.dumps(body))
    response.mimetype = "application/json"
    return response
