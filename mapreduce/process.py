"""What concerns a whole process: its tuning, if it is ours, its modules and its forks."""

import gc
import os
import threading

from mapreduce.settings import KIB, MIB

is_tuned = False
_INSTALLED = tuple(os.path.join(os.path.dirname(file), "") for file in (os.__file__, __file__))


def tune_process(collect_after: int = 200_000) -> None:
    """Search for cycles only after so many new objects, and keep freed memory for reuse.

    Only the command, runners and workers call this. A program that imports us is left alone.
    """
    global is_tuned
    is_tuned = True
    gc.set_threshold(collect_after)
    # glibc hands freed memory straight back to the system, and each phase of a count would take
    # page faults to get it again. Once it has seen a block this large freed, it keeps up to twice
    # as much for each thread. The block is never touched, so it costs nothing elsewhere.
    bytes(32 * MIB - 64 * KIB)


def is_installed(module: object) -> bool:
    """Whether it is Python's, ours or a library's, and so not one that the user is editing."""
    file = getattr(module, "__dict__", {}).get("__file__")
    if not isinstance(file, str) or file.startswith(_INSTALLED):
        return True
    return any(folder in file for folder in ("site-packages", "dist-packages", "DLLs"))


def fork_safe_lock() -> threading.Lock:
    """A module's lock that a fork waits for, since no thread of the child could release it."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock
