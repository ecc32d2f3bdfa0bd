"""Our own child processes: how they start, answer requests, are killed, and end with us.

They are plain subprocesses. Those of `multiprocessing` would run the user's script again, and a
pool's worker may not have any.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Generic, NoReturn, TypeVar

from mapreduce.process import fork_safe_lock

Request = TypeVar("Request")
Answer = TypeVar("Answer")
CHECK_EVERY = 0.05

# A fork in the middle of a start would keep a pipe open that `Popen` waits to see closed.
_starting = fork_safe_lock()


def start(
    module: str, *arguments: str, variables: Mapping[str, str] | None = None, **streams: Any
) -> "subprocess.Popen[bytes]":
    """Run `python -m module`. Its standard input is a pipe, which closes when we end."""
    # It imports from where we did, which may be a clone that is not installed. -P keeps out the
    # working folder, where a student may have a mapreduce.py.
    paths = os.pathsep.join(map(str, [*filter(None, sys.path), Path(__file__).parents[1]]))
    environment = {**os.environ, **(variables or {}), "PYTHONPATH": paths}
    command = [sys.executable, "-P", "-m", module, *arguments]
    with _starting:
        return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, **streams)


class DiedError(Exception):
    """A child ended before it answered."""


class Child(Generic[Request, Answer]):
    """A process that answers one request at a time, and can be killed at no harm to any other.

    Its module calls `serve`.
    """

    def __init__(self, module: str, *arguments: str, **how: Any) -> None:
        self.process = start(module, *arguments, stdout=subprocess.PIPE, **how)

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    def ask(
        self, request: Request, check: Callable[[], object], every: float = CHECK_EVERY
    ) -> Answer:
        """Give its answer, or raise what it raised, or DiedError.

        Meanwhile `check` is called every so many seconds. If that raises, the process is killed.
        """
        replies = SimpleQueue[tuple[Any, BaseException | None]]()
        message, reply = pickle.dumps(request, pickle.HIGHEST_PROTOCOL), None
        try:
            threading.Thread(target=lambda: replies.put(self._exchange(message))).start()
            while not reply:
                try:
                    reply = replies.get(timeout=every)
                except Empty:
                    check()
        except BaseException:
            self.kill()
            raise
        answer: Answer
        answer, error = reply
        if error:
            raise error
        return answer

    def _exchange(self, message: bytes) -> tuple[Any, BaseException | None]:
        assert self.process.stdin
        assert self.process.stdout
        try:
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()
            answer, error = pickle.load(self.process.stdout)
        except Exception as failure:
            self.close()
            is_cut_off = isinstance(failure, OSError | EOFError | pickle.UnpicklingError)
            return None, DiedError() if is_cut_off else failure
        return answer, error

    def kill(self) -> None:
        """End the process, and all that it has started."""
        if self.is_alive:
            kill_family(self.process.pid)
        self.close()

    def close(self) -> None:
        """End the process alone, which is quicker."""
        self.process.kill()
        self.process.wait()
        self.dismiss()

    def dismiss(self) -> None:
        """Close the pipes, so that the process cleans up and ends by itself."""
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with suppress(OSError):
                pipe.close()


def kill_family(pid: int, wait: float = 0) -> None:
    """Kill a process, first so that it starts no more, and its descendants. Spare the caller.

    Then wait up to so many seconds for them to end.
    """
    import psutil  # A command that kills nothing starts quicker without it.

    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        family = [x for x in [parent, *parent.children(recursive=True)] if x.pid != os.getpid()]
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        if wait:
            psutil.wait_procs(family, wait)


def serve(
    answer: Callable[[Any], object], clean_up: Callable[[], object] = lambda: None
) -> NoReturn:
    """In a `Child`: answer requests until the parent's pipe closes, even in the middle of one."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C ends.
    requests, answers = SimpleQueue[bytes](), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What is printed must not land among the answers.
    sys.stdout = sys.stderr
    if hasattr(os, "register_at_fork"):  # A fork that kept the pipe would hide this one's death.
        os.register_at_fork(after_in_child=lambda: os.dup2(2, answers.fileno(), False))
    threading.Thread(target=_listen, args=(take_stdin(), requests, clean_up), daemon=True).start()
    try:
        while True:
            answers.write(_reply(answer, requests.get()))
            answers.flush()
    finally:
        _end(clean_up)


def _reply(answer: Callable[[Any], object], message: bytes) -> bytes:
    try:
        return pickle.dumps((answer(pickle.loads(message)), None), pickle.HIGHEST_PROTOCOL)
    except BaseException as error:
        error.add_note("In a child process:\n" + "".join(traceback.format_tb(error.__traceback__)))
        return pickle.dumps((None, error))


def take_stdin() -> int:
    """In a child: move the parent's pipe aside, and give its descriptor.

    On Windows, a library that loads while a thread waits on standard input never returns.
    """
    pipe = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def _listen(pipe: int, requests: SimpleQueue[bytes], clean_up: Callable[[], object]) -> NoReturn:
    """Take requests until the parent's pipe closes, as it does even if the parent is killed."""
    with open(pipe, "rb") as messages, suppress(OSError, EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(messages))
    _end(clean_up)


def _end(clean_up: Callable[[], object]) -> NoReturn:
    try:
        clean_up()
    finally:
        os._exit(0)
