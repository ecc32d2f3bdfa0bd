"""Why work is turned away or fails, and how the user and the log are told."""

import logging
import re

from mapreduce.errors import LexmillError
from mapreduce.printable import printable

DISK_FULL = "The server's disk is full. Delete some jobs, then try again."
_FOLDER_IN_TRACEBACK = re.compile(r'(?m)(?<=^  File ")[^"\n]*[/\\]')


class QueueFullError(LexmillError):
    """Too many jobs are waiting."""


class ShareUsedError(LexmillError):
    """Too many of one client's jobs are waiting."""


class NoRoomError(LexmillError):
    """The disk or the quota is full."""


class WrongStateError(LexmillError):
    """What was asked for cannot be done to a job in its present state."""


def is_disk_full(error: BaseException | None) -> bool:
    """Whether this error, or one that led to it, says that there is no room to write."""
    if error is None:
        return False
    # Python, Arrow, DuckDB and SQLite each have their own class for it, but share the wording.
    phrases = ("No space left", "not enough space", "quota exceeded", "disk is full")
    return any(phrase in str(error) for phrase in phrases) or is_disk_full(error.__context__)


def reason_for(error: Exception, job_id: str) -> str:
    """What the user is told. Only our own messages are shown, since others may name our paths."""
    if is_disk_full(error):
        return DISK_FULL
    if isinstance(error, LexmillError):
        return _FOLDER_IN_TRACEBACK.sub("", str(error)).encode(errors="backslashreplace").decode()
    if isinstance(error, MemoryError):
        return "The server ran out of memory. Try a smaller input."
    logging.getLogger("mapreduce.runner").error("Job %s failed.", job_id[:8], exc_info=error)
    return f"The job met an unexpected {type(error).__name__}. The server's log has the details."


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Indenting keeps a line feed in a file's name from starting what looks like an entry.
        return "\n  ".join(map(printable, super().format(record).split("\n")))


def log_to_stderr() -> None:
    """Set up the logger of this package, which Flask's own falls under."""
    logger = logging.getLogger("mapreduce")
    if not logger.handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(_Printable("[%(asctime)s] [%(process)d] [%(levelname)s] %(message)s"))
        logger.addHandler(handler)
