"""Why a server may turn work away."""

from mapreduce.errors import LexmillError

DISK_FULL = "The server's disk is full. Delete some jobs, then try again."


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
