"""Calls that may never return, as a user's code may not, made so that they can be given up."""

import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")
_CHECK_EVERY = 0.05


class _Stopped(BaseException):
    """Raised within the call, where `except Exception` does not catch it."""


def stoppable(call: Callable[[], T], check: Callable[[], object]) -> T:
    """Make the call on a thread of its own. If `check` raises, or Ctrl-C comes, end it."""
    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        while not wait([outcome], _CHECK_EVERY).done:
            check()
    except BaseException:
        if not outcome.done():
            # It is raised at the thread's next line of Python. Nothing waits for that.
            target = ctypes.c_ulong(thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(target, ctypes.py_object(_Stopped))
        raise
    return outcome.result()
