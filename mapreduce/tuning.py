"""Tunes a process that is wholly ours. A program that imports Lexmill is never tuned."""

import gc

from mapreduce.settings import KIB, MIB


def tune_process(collect_after: int = 200_000) -> None:
    """Search for cycles only after so many new objects, and keep freed memory for reuse."""
    gc.set_threshold(collect_after)
    # glibc hands freed memory straight back to the system, and each phase of a count would take
    # page faults to get it again. Once it has seen a block this large freed, it keeps up to twice
    # as much for each thread. The block is never touched, so it costs nothing elsewhere.
    bytes(32 * MIB - 64 * KIB)
