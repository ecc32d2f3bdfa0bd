"""Runs parsers in processes of their own, under caps, so that a bad file costs only itself."""

import atexit
import os
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from mapreduce.children import CHECK_EVERY, Child, DiedError
from mapreduce.options import usable_cores
from mapreduce.readers.parsed import Parsed, Request, UnreadableError
from mapreduce.settings import MIB, Settings, format_size

# A process seldom gives memory back, so one that grew past this is not used again.
_KEEP_UNDER = 256 * MIB


class _Parser(Child[tuple[list[Request], float], list[Parsed | UnreadableError]]):
    def __init__(self) -> None:
        super().__init__("mapreduce.readers.worker", stderr=subprocess.DEVNULL)
        self.memory = 0

    def parse(
        self, requests: list[Request], settings: Settings, stopped: Callable[[], bool]
    ) -> list[Parsed | UnreadableError]:
        """Raises UnreadableError if the process died, or was killed for passing a cap."""
        deadline = time.monotonic() + settings.parser_seconds

        def check() -> None:
            # Polling works on every system; a limit on address space does only on Linux.
            self.memory = self._resident()
            if stopped():
                raise UnreadableError("The job was stopped.")
            if self.memory > settings.parser_memory:
                raise UnreadableError(
                    f"Reading it took more than {format_size(settings.parser_memory)} of memory. "
                    "Split it, or raise LEXMILL_PARSER_MEMORY."
                )
            if time.monotonic() >= deadline:
                raise UnreadableError(
                    f"Reading it took more than {settings.parser_seconds:g} s. "
                    "Split it, or raise LEXMILL_PARSER_SECONDS."
                )

        try:
            every = min(CHECK_EVERY, settings.parser_seconds)
            return self.ask((requests, settings.parser_seconds), check, every)
        except (DiedError, MemoryError):
            self.close()
            advice = "Save it again, or in another format."
            raise UnreadableError(f"Its parser crashed. {advice}") from None

    def _resident(self) -> int:
        import psutil  # Most files are parsed before the first check.

        with suppress(psutil.Error):
            process = psutil.Process(self.process.pid)
            # On Windows a virtual environment's python.exe only launches the real one.
            family = [process, *process.children()] if sys.platform == "win32" else [process]
            return sum(member.memory_info().rss for member in family)
        return 0


# Parsers wait here between files and between jobs, as starting one takes longer than most files.
_idle: deque[_Parser] = deque()
_slots = threading.Semaphore(usable_cores())


def parse(
    request: Request, settings: Settings, stopped: Callable[[], bool]
) -> Parsed | UnreadableError:
    """Parse one file in a free process, and wait for it. Any thread may call this."""
    return parse_many([request], settings, stopped)[0]


def parse_many(
    requests: list[Request], settings: Settings, stopped: Callable[[], bool]
) -> list[Parsed | UnreadableError]:
    """Parse small files in one exchange, which for each alone takes as long as the parse."""
    try:
        with _slots:
            parser = _take()
            answers = parser.parse(requests, settings, stopped)
            if parser.memory > _KEEP_UNDER:
                parser.close()
            else:
                _idle.append(parser)
            return answers
    except UnreadableError as error:
        if len(requests) > 1 and not stopped():  # Only one of them is to blame.
            return [parse(request, settings, stopped) for request in requests]
        return [error] * len(requests)


def start_ahead() -> None:
    """Have a parser or two start up on the other cores, for work that is sure to come."""
    while len(_idle) < min(usable_cores(), 2):
        _idle.append(_Parser())


def _take() -> _Parser:
    with suppress(IndexError):
        while not (parser := _idle.pop()).is_alive:
            parser.close()
        return parser
    return _Parser()


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def _start_afresh() -> None:
    """A fork has neither its parent's parsers, nor the threads that would give back their slots."""
    global _slots
    _idle.clear()
    _slots = threading.Semaphore(usable_cores())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
