"""Turns every error into an HTTP answer: one JSON shape in the API, a page elsewhere."""

from flask import Flask
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, NotFound

from mapreduce.errors import LexmillError, OptionError
from mapreduce.queue.errors import DISK_FULL, is_disk_full
from mapreduce.web.context import in_api, jobs
from mapreduce.web.pages.errors import error_page
from mapreduce.web.statuses import InsufficientStorage, http_error


def init_app(app: Flask) -> None:
    app.register_error_handler(HTTPException, _answer)
    app.register_error_handler(LexmillError, _answer_ours)
    app.register_error_handler(FileNotFoundError, _answer_missing_files)


def _answer_missing_files(error: FileNotFoundError) -> ResponseReturnValue:
    """A job can be deleted between the reading of its row and the reading of its files."""
    if not str(error.filename).startswith(str(jobs().folder.jobs)):
        raise error
    return _answer(NotFound("This job's files are gone. It may have just been deleted."))


def _answer_ours(error: LexmillError) -> ResponseReturnValue:
    faults = {error.option: [error.message]} if isinstance(error, OptionError) else {}
    return _answer(http_error(error), faults)


def _answer(
    error: HTTPException, faults: dict[str, list[str]] | None = None
) -> ResponseReturnValue:
    if is_disk_full(getattr(error, "original_exception", None)):
        error = InsufficientStorage(DISK_FULL)
    if not in_api():
        return error_page(error)
    body = {"code": error.code, "status": error.name, "message": error.description}
    headers = dict(error.get_headers()) | {"Content-Type": "application/json"}
    return body | {"errors": faults or {}}, error.code or 500, headers
