"""How much memory a job's tasks may fill before they use the disk."""

import os
from contextlib import suppress
from functools import cache

from mapreduce.settings import MIB

_PROGRAM = 256 * MIB
"""Python, the kernel and the buffers for reading and writing."""
_SMALLEST = MIB
"""With less, a task would spend its time on bookkeeping."""


def share_of(memory: int | None, tasks: int) -> int:
    """Each task's share of the `memory` option."""
    memory = memory or _machine_memory() // 2
    # The allocator may keep all that the map tasks free, so each phase gets only half.
    half = max(memory - _PROGRAM, memory // 4) // 2
    return max(half // tasks, _SMALLEST)


@cache
def _machine_memory() -> int:
    """The machine's memory, or its container's if that is less."""
    if not hasattr(os, "sysconf"):
        import psutil  # Only Windows pays the 20 ms.

        return psutil.virtual_memory().total
    size = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError), open(f"/sys/fs/cgroup/{name}", "rb") as limit:
            size = min(size, int(limit.read()))
    return size
