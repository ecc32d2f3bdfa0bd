"""Gets the kernel compiled before anything is timed."""

from collections.abc import Callable
from contextlib import ExitStack, suppress

from mapreduce.kernel.loader.compiler import CACHE_FOLDER
from mapreduce.progress import COMPILING, Progress

_MARK = CACHE_FOLDER / "compiled"
_is_loaded = False


def is_compiled() -> bool:
    """Whether the kernel has been compiled on this machine."""
    return _is_loaded or _MARK.exists()


def compile_once(progress: Progress, rehearse: Callable[[], None]) -> None:
    """Compile what a rehearsal needs, and say so, unless this machine has done it before."""
    global _is_loaded
    if not is_compiled():
        from filelock import FileLock  # Slow to load, and wanted only once.

        progress.begin(COMPILING)
        # Where nothing can be written, each process compiles for itself.
        with ExitStack() as held:
            with suppress(OSError):
                held.enter_context(FileLock(CACHE_FOLDER / "lock"))
            rehearse()
            with suppress(OSError):
                _MARK.touch()
    _is_loaded = True
