"""The HTTP status that goes with each of our errors."""

from werkzeug import exceptions
from werkzeug.exceptions import HTTPException

from mapreduce.errors import LexmillError, LimitError
from mapreduce.queue.errors import NoRoomError, QueueFullError, ShareUsedError, WrongStateError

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
