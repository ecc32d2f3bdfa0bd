"""Gets the kernel compiled before anything is timed."""

from collections.abc import Callable
from contextlib import ExitStack, suppress

from mapreduce.kernel.compiler import CACHE_FOLDER
from mapreduce.progress import COMPILING, Progress

_DONE = CACHE_FOLDER / "compiled"
_compiled = False


def is_compiled() -> bool:
    return _compiled or _DONE.exists()


def compile_once(progress: Progress, rehearse: Callable[[], None]) -> None:
    """Compile what a rehearsal needs, and say so, unless this machine has done it before."""
    global _compiled
    if not is_compiled():
        from filelock import FileLock

        progress.begin(COMPILING)
        # Where nothing can be written, each process compiles for itself.
        with ExitStack() as held:
            with suppress(OSError):
                held.enter_context(FileLock(CACHE_FOLDER / "lock"))
            rehearse()
            with suppress(OSError):
                _DONE.touch()
    _compiled = True
