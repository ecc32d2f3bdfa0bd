"""The server's log, in which users' text stays text."""

import logging

from mapreduce.printable import printable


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
