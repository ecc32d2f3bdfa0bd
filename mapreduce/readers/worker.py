"""The parser process: takes one file at a time on standard input and answers with its text."""

import faulthandler
import gc
import os
import pickle
import signal
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mapreduce.options import ReadOptions
from mapreduce.readers.parsed import DAMAGED, Parsed, UnreadableError


class Task(NamedTuple):
    """One file to parse."""

    format: str
    content: bytes | str
    """Its bytes, or the path of a large one."""
    reading: ReadOptions
    charset: str | None
    max_html_depth: int
    with_links: bool = False


def serve() -> None:
    """Answer tasks until the parent closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C ends.
    gc.set_threshold(100_000)  # A page's many nodes are freed without the collector.
    with open(0, "rb") as tasks, open(os.dup(1), "wb") as answers, suppress(EOFError):
        os.dup2(2, 1)  # What a library prints must not land among the answers.
        while True:
            task, seconds = pickle.load(tasks)
            # The parent enforces the cap. This ends a stuck parser whose parent was killed.
            faulthandler.dump_traceback_later(min(seconds + 5, 1e6), exit=True)
            pickle.dump(answer(task), answers)
            faulthandler.cancel_dump_traceback_later()
            answers.flush()


def answer(task: Task) -> Parsed | UnreadableError:
    try:
        return _parse(task)
    except UnreadableError as error:
        return error
    except ImportError as error:
        return UnreadableError(f"Its reader cannot be loaded: {error}. Install Lexmill again.")
    except Exception as error:  # A damaged file can fail in any way, deep inside any library.
        return UnreadableError(f"{DAMAGED} ({type(error).__name__}: {str(error)[:200]})")


def _parse(task: Task) -> Parsed:
    # Each library is loaded only for its own format.
    if task.format == "pdf":
        from mapreduce.readers.pdf import read_pdf

        return read_pdf(task.content)
    data = task.content if isinstance(task.content, bytes) else Path(task.content).read_bytes()
    if task.format == "html":
        from mapreduce.readers.html import read_html

        return read_html(data, task.reading, task.max_html_depth, task.charset, task.with_links)
    if task.format == "epub":
        from mapreduce.readers.epub import read_epub

        return read_epub(data, task.max_html_depth)
    from mapreduce.readers.office import read_office

    return read_office(data, task.format)
