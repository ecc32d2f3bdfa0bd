"""Where machine code is kept, under names that change whenever the code would.

The folder's name covers the kernel's source, the compiler and the CPU. A file's name covers every
value that its function can reach, since Numba compiles globals in as constants. Those are found by
following the function's own bytecode, so there is no list of them to keep up to date.
"""

import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import llvmlite
import numpy as np
from llvmlite import binding
from platformdirs import user_cache_path

from mapreduce import __version__


def folder() -> Path:
    """The folder for this kernel on this machine. Copies of one source tree share it."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    if (numba := find_spec("numba")) and numba.origin:  # Importing it would take too long.
        sources.append(Path(numba.origin).with_name("_version.py"))
    versions = __version__, sys.version, llvmlite.__version__, np.__version__
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    cpu = [binding.get_process_triple(), binding.get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot list them on every system.
        cpu.append(binding.get_host_cpu_features().flatten())
    key = _checksum((*map(Path.read_bytes, sources), versions, settings, cpu))
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("lexmill")) / f"kernel-{key}"


def name_of(function: Callable[..., object], argument_types: object) -> str:
    """The name of a function's machine code for arguments of these types."""
    return f"{function.__module__}.{function.__name__}-{_checksum((function, argument_types))}"


def _checksum(value: object) -> str:
    return f"{zlib.crc32(b' '.join(_contents(value, (), set()))):08x}"


def _contents(value: object, names: tuple[str, ...], seen: set[object]) -> Iterator[bytes]:
    """All that a value holds or refers to. `names` are those used by the code that refers to it."""
    parts: list[object] = []
    if isinstance(value, ModuleType):
        if (value, names) not in seen:
            seen.add((value, names))
            if value.__name__.partition(".")[0] not in ("numpy", "llvmlite"):  # Versions tell.
                parts = [vars(value)[name] for name in names if name in vars(value)]
    elif isinstance(function := getattr(value, "__wrapped__", value), FunctionType):
        yield function.__name__.encode()
        if function not in seen:
            seen.add(function)
            names, scope = _names_in(function.__code__), function.__globals__
            parts = [function.__code__, function.__defaults__]
            parts += [cell.cell_contents for cell in function.__closure__ or ()]
            parts += [scope[name] for name in names if name in scope]
    elif isinstance(value, CodeType):
        parts = [value.co_code, value.co_names, value.co_consts]
    elif isinstance(value, np.ndarray):
        parts = [value.dtype, value.shape, value.tobytes()]
    elif isinstance(value, tuple):
        parts = [type(value), len(value), *value]
    else:
        yield value if isinstance(value, bytes) else repr(value).encode()
        parts = list(getattr(value, "_fields", ()))  # A named tuple's class.
    for part in parts:
        yield from _contents(part, names, seen)


def _names_in(code: CodeType) -> tuple[str, ...]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return sum(inner, code.co_names)
