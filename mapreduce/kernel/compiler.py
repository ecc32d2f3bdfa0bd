"""How the kernel is compiled, and where its machine code is kept."""

import os
import sys
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])


def _cache_folder() -> Path:
    """Name a folder for exactly this code on this machine.

    Numba notices a change to a function's own file, but not to a function that it inlines from
    another, nor to bounds checking. After an upgrade it would run stale code.
    """
    parts = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    cpu = numba.config.CPU_NAME or binding.get_host_cpu_name()
    setup = (__file__, sys.version, numba.__version__, numba.config.BOUNDSCHECK, cpu)
    fingerprint = zlib.crc32(b"".join(parts) + repr(setup).encode())
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("lexmill")
    return Path(root) / f"kernel-{fingerprint:08x}"


CACHE_FOLDER = _cache_folder()

# Callers allocate every array: NumPy asks for huge pages and Numba does not, and without
# Numba's runtime (_nrt) no inner loop pays for counting references.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SWAPPING_FOLDERS = threading.Lock()
"""Numba has one cache setting for the whole process, and two threads may import the kernel."""


def compiled(function: F) -> F:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk."""
    with _SWAPPING_FOLDERS:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
        try:
            return cast(F, numba.njit(nogil=True, cache=True, **_OPTIONS)(function))
        finally:
            numba.config.CACHE_DIR = usual


def inlined(function: F) -> F:
    """Compile a function into each compiled function that calls it."""
    return cast(F, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
