"""The errors that users see. Each message says what happened, to which input, and what to do."""

from collections.abc import Sequence
from typing import Any


class LexmillError(Exception):
    """A job could not be done. The message is fit to show as it is."""


class OptionError(LexmillError, ValueError):
    """An option or a setting has a value that cannot be used."""

    def __init__(self, option: str, message: str) -> None:
        super().__init__(option, message)
        self.option = option
        self.message = message

    def __str__(self) -> str:
        return self.message


class InputError(LexmillError):
    """An input is missing, unreadable or has nothing to count."""


class LimitError(InputError):
    """An input is past a limit. The message names the setting that raises it."""


class NothingReadError(InputError):
    """No file could be read. The message gives the first few reasons."""

    def __init__(self, documents: Sequence[Any]) -> None:
        super().__init__(documents)
        self.documents = documents

    def __str__(self) -> str:
        failed = [document for document in self.documents if document.status == "failed"]
        reasons = [f"{document.name}: {document.reason}" for document in failed[:5]]
        more = [f"{len(failed) - 5:,} more files could not be read."] if len(failed) > 5 else []
        return " ".join(reasons + more)


class CancelledError(LexmillError):
    """The user stopped the job."""

    def __str__(self) -> str:
        return "The job was cancelled."


class PassingError(LexmillError):
    """A store could not be read just now. Another try may succeed."""
