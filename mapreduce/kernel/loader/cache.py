"""Where machine code is kept, under names that change whenever the code would.

The folder's name covers the kernel's source, the compiler and the CPU. A file's name covers every
value that its function can reach, since Numba compiles globals in as constants. Those are found by
following the function's own bytecode, so there is no list of them to keep up to date.
"""

import os
import sys
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import llvmlite
import numpy as np
from llvmlite import binding
from platformdirs import user_cache_path

from mapreduce.version import __version__

Names = tuple[str, ...]
"""The globals and attributes that some code uses. Only those of a module can be compiled in."""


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


def _checksum(root: object) -> str:
    """Covers all that a value holds or refers to."""
    checksum, seen = 0, set[object]()
    waiting: list[tuple[object, Names]] = [(root, ())]
    while waiting:
        value, names = waiting.pop()
        parts: Sequence[object] = ()
        if isinstance(value, ModuleType):
            # The folder's name has the versions of these two.
            is_library = value.__name__.partition(".")[0] in ("numpy", "llvmlite")
            if not is_library and (value, names) not in seen:
                seen.add((value, names))
                parts = [vars(value)[name] for name in names if name in vars(value)]
            value = value.__name__
        elif isinstance(function := getattr(value, "__wrapped__", value), FunctionType):
            if function not in seen:
                seen.add(function)
                names, scope = _names_in(function.__code__), function.__globals__
                cells = [cell.cell_contents for cell in function.__closure__ or ()]
                parts = [function.__code__, function.__defaults__, *cells]
                parts += [scope[name] for name in names if name in scope]
            value = function.__name__
        elif isinstance(value, CodeType):
            parts = [each for each in value.co_consts if isinstance(each, CodeType)]
            constants = [each for each in value.co_consts if each not in parts]
            value = value.co_code + repr((value.co_names, constants)).encode()
        elif isinstance(value, np.ndarray):
            value = value.tobytes() + repr((value.dtype.str, value.shape)).encode()
        elif isinstance(value, tuple):
            parts, value = (type(value), *value), len(value)
        elif isinstance(value, type):
            parts = getattr(value, "_fields", ())  # Those of a named tuple.
        checksum = zlib.crc32(value if isinstance(value, bytes) else repr(value).encode(), checksum)
        waiting += [(part, names) for part in parts]
    return f"{checksum:08x}"


def _names_in(code: CodeType) -> Names:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return sum(inner, code.co_names)
