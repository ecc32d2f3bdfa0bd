"""Starts our own modules in processes of their own.

They are plain subprocesses. Those of `multiprocessing` would run the user's script again.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any


def start(
    module: str, *arguments: str, variables: Mapping[str, str] | None = None, **streams: Any
) -> "subprocess.Popen[bytes]":
    """Run `python -m module`. Its standard input is a pipe, which closes when we end."""
    # It imports from where we did, which may be a clone that is not installed. -P keeps out the
    # working folder, where a student may have a mapreduce.py.
    paths = os.pathsep.join(map(str, [*filter(None, sys.path), Path(__file__).parents[1]]))
    environment = {**os.environ, **(variables or {}), "PYTHONPATH": paths}
    command = [sys.executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, **streams)


def take_stdin() -> int:
    """In a child: move the parent's pipe aside, and give its descriptor.

    On Windows, a library that loads while a thread waits on standard input never returns.
    """
    pipe = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def end_with_parent(clean_up: Callable[[], object] = lambda: None) -> None:
    """In a child: end once the parent's pipe closes, as it does even if the parent is killed."""
    pipe = take_stdin()

    def watch() -> None:
        try:
            os.read(pipe, 1)
            clean_up()
        finally:
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
