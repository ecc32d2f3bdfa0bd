"""The errors that users see. Each message says what happened, to which input, and what to do."""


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


class CancelledError(LexmillError):
    """The user stopped the job."""

    def __str__(self) -> str:
        return "The job was cancelled."
