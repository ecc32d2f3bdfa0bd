"""Gets the kernel compiled and loaded before anything is timed."""

from contextlib import suppress

from mapreduce.engine.tasktracker import rehearse
from mapreduce.kernel.compiler import CACHE_FOLDER
from mapreduce.options import CountOptions
from mapreduce.progress import COMPILING, Progress

_TEXT = "One map, one reduce: 猫.".encode()
_compiled = False


def compile_once(progress: Progress) -> None:
    """Compile what a plain count needs, and say so, unless this machine has done it before."""
    global _compiled
    done = CACHE_FOLDER / "compiled"
    if not _compiled and not done.exists():
        from filelock import FileLock

        progress.begin(COMPILING)
        # Where nothing can be written, Numba compiles on demand in each process instead.
        with suppress(OSError), FileLock(CACHE_FOLDER / "lock"):
            rehearse(_TEXT, CountOptions())
            done.touch()
    _compiled = True


def warm() -> None:
    """Load the kernel for every kind of count."""
    compile_once(Progress())
    rehearse(_TEXT, CountOptions(ngram=2, by_document=True))
