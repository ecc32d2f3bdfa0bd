"""Keeps a job's threads for the next, since starting them takes longer than a short count."""

import os
from concurrent.futures import ThreadPoolExecutor

NAME = "TaskTracker"
_idle: dict[int, ThreadPoolExecutor] = {}


def borrow(threads: int) -> ThreadPoolExecutor:
    """A pool that no other job is using."""
    return _idle.pop(threads, None) or ThreadPoolExecutor(threads, NAME)


def give_back(pool: ThreadPoolExecutor, threads: int) -> None:
    """Keep a pool that has no work left. A dropped pool's threads end by themselves."""
    _idle.clear()
    _idle[threads] = pool


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # A child has none of its parent's threads.
