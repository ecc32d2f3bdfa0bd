"""Runs parsers in processes of their own, under caps, so that a bad file costs only itself."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from mapreduce import children
from mapreduce.options import usable_cores
from mapreduce.readers.parsed import Parsed, Request, UnreadableError
from mapreduce.settings import MIB, Settings, format_size

_CHECK_EVERY = 0.05
# A process seldom gives memory back, so one that grew past this is not used again.
_KEEP_UNDER = 256 * MIB


class _Parser:
    """One process, and the watch over it."""

    def __init__(self) -> None:
        self.process = children.start(
            "mapreduce.readers.worker", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.memory = 0
        self.ended: str | None = None

    def ask(
        self, requests: list[Request], settings: Settings, stopped: Callable[[], bool]
    ) -> list[Parsed | UnreadableError]:
        assert self.process.stdin
        assert self.process.stdout
        answered = threading.Event()
        watch = threading.Thread(target=self._watch, args=(answered, settings, stopped))
        watch.start()
        try:
            pickle.dump((requests, settings.parser_seconds), self.process.stdin)
            self.process.stdin.flush()
            answers: list[Parsed | UnreadableError] = pickle.load(self.process.stdout)
            return answers
        except (OSError, EOFError, pickle.UnpicklingError):
            self.ended = self.ended or "Its parser crashed. Save it again, or in another format."
            return [UnreadableError(self.ended)] * len(requests)
        finally:
            answered.set()
            watch.join()

    def _watch(
        self, answered: threading.Event, settings: Settings, stopped: Callable[[], bool]
    ) -> None:
        # Polling works on every system; a limit on address space does only on Linux.
        deadline = time.monotonic() + settings.parser_seconds
        while not answered.wait(min(_CHECK_EVERY, settings.parser_seconds)):
            self.memory = self._resident()
            if stopped():
                self.ended = "The job was stopped."
            elif self.memory > settings.parser_memory:
                self.ended = (
                    f"Reading it took more than {format_size(settings.parser_memory)} of memory. "
                    "Split it, or raise LEXMILL_PARSER_MEMORY."
                )
            elif time.monotonic() >= deadline:
                self.ended = (
                    f"Reading it took more than {settings.parser_seconds:g} s. "
                    "Split it, or raise LEXMILL_PARSER_SECONDS."
                )
            if self.ended:
                self.process.kill()
                return

    def _resident(self) -> int:
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(self.process.pid)
            # On Windows a virtual environment's python.exe only launches the real one.
            family = [process, *process.children()] if sys.platform == "win32" else [process]
            return sum(member.memory_info().rss for member in family)
        return 0

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError, ValueError):
            self.process.communicate()


# Parsers wait here between files and between jobs, as starting one takes longer than most files.
_idle: deque[_Parser] = deque()
_places = threading.Semaphore(usable_cores())


def parse(
    request: Request, settings: Settings, stopped: Callable[[], bool]
) -> Parsed | UnreadableError:
    """Parse one file in a free process, and wait for it. Any thread may call this."""
    return parse_many([request], settings, stopped)[0]


def parse_many(
    requests: list[Request], settings: Settings, stopped: Callable[[], bool]
) -> list[Parsed | UnreadableError]:
    """Parse small files in one exchange, which for each alone takes as long as the parse."""
    with _places:
        parser = _take()
        answers = parser.ask(requests, settings, stopped)
        if parser.ended or parser.memory > _KEEP_UNDER:
            parser.close()
        else:
            _idle.append(parser)
    if parser.ended and len(requests) > 1 and not stopped():  # Only one of them is to blame.
        return [parse(request, settings, stopped) for request in requests]
    return answers


def start_ahead() -> None:
    """Have a parser or two start up on the other cores, for work that is sure to come."""
    while len(_idle) < min(usable_cores(), 2):
        _idle.append(_Parser())


def _take() -> _Parser:
    with suppress(IndexError):
        while (parser := _idle.pop()).process.poll() is not None:
            parser.close()
        return parser
    return _Parser()


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
