"""Gets the kernel compiled before anything is timed."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from mapreduce.progress import COMPILING, Progress

_is_loaded = False


def is_compiled() -> bool:
    """Whether this machine has. Asking takes half as long as loading it."""
    return _is_loaded or _mark().exists()


def compile_once(progress: Progress, rehearse: Callable[[], None]) -> None:
    """Compile what a rehearsal needs, and say so, unless this machine has done it before."""
    global _is_loaded
    if not is_compiled():
        from filelock import FileLock

        progress.begin(COMPILING)
        # Where nothing can be written, each process compiles for itself.
        with ExitStack() as held:
            with suppress(OSError):
                held.enter_context(FileLock(_mark().with_name("lock")))
            rehearse()
            with suppress(OSError):
                _mark().touch()
    _is_loaded = True


def _mark() -> Path:
    from mapreduce.kernel.loader.compiler import CACHE_FOLDER

    return CACHE_FOLDER / "compiled"
