"""What concerns a whole process: its tuning, if it is ours, and its forks."""

import gc
import os
import threading

from mapreduce.settings import KIB, MIB

is_tuned = False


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


def fork_safe_lock() -> threading.Lock:
    """A module's lock that a fork waits for, since no thread of the child could release it."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock
