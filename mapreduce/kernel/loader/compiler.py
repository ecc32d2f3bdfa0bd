"""How kernel functions are called, and where their machine code is kept.

Importing Numba takes longer than counting a hundred megabytes. So only a function's first use on
a machine goes through it, in `translation`. After that, LLVM loads the saved machine code and
ctypes calls its `entry`.
"""

import ctypes
import os
import struct
import sys
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
from llvmlite import binding
from platformdirs import user_cache_path

from mapreduce.kernel.loader.entry import OTHER_KIND, Kind

F = TypeVar("F", bound=Callable[..., Any])
_Result = ctypes.c_int64 * 8
_Entry = ctypes.PYFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.py_object, ctypes.py_object)


def _cache_folder() -> Path:
    """Name a folder for exactly this code on this machine."""
    parts = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    cpu = [binding.get_process_triple(), binding.get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot list them on every system.
        cpu.append(binding.get_host_cpu_features().flatten())
    setup = (__file__, sys.version, llvmlite.__version__, settings, cpu)
    fingerprint = zlib.crc32(b"".join(parts) + repr(setup).encode())
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("lexmill")
    return Path(root) / f"kernel-{fingerprint:08x}"


CACHE_FOLDER = _cache_folder()
_LOADING = threading.Lock()


def compiled(function: F) -> F:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk.

    It takes integers, arrays and tuples of those, and returns nothing or some numbers.
    """
    return cast(F, _Compiled(function))


def inlined(function: F) -> F:
    """Compile a function into each compiled function that calls it."""
    return cast(F, _Inlined(function))


class _Inlined:
    """A function that Numba does not hear of until it compiles a caller."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _numba_type_(self) -> Any:
        from mapreduce.kernel.loader import translation

        return translation.function_type(self._function)


class _Compiled(_Inlined):
    """A function with machine code for each kind of arguments that it has been given."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._versions: list[tuple[Kind, Callable[..., int], struct.Struct]] = []

    def __call__(self, *arguments: Any) -> Any:
        result = _Result()
        for kind, enter, returns in self._versions:
            if not (status := enter(result, arguments, kind)):
                numbers = returns.unpack_from(result)
                return numbers[0] if len(numbers) == 1 else numbers or None
            if status != OTHER_KIND:
                raise IndexError(f"The kernel's {self._function.__name__} went out of bounds.")
        self._load(Kind.of(arguments))
        return self(*arguments)

    def _load(self, kind: Kind) -> None:
        stem = f"{self._function.__module__}.{self._function.__name__}"
        name = f"{stem}-{zlib.crc32(repr(kind).encode()):08x}"
        with _LOADING:
            if all(kind != loaded for loaded, _, _ in self._versions):
                returns, _, code = self._machine_code(kind, name).partition(b"\n")
                self._versions.append((kind, _Entry(_link(code, name)), struct.Struct(returns)))

    def _machine_code(self, kind: Kind, name: str) -> bytes:
        path = CACHE_FOLDER / name
        with suppress(OSError, zlib.error):  # zlib's checksum keeps a damaged file from being run.
            return zlib.decompress(path.read_bytes())
        from mapreduce.kernel.loader import translation

        code = translation.translate(self._function, kind, name)
        with suppress(OSError):  # Where nothing can be written, each process compiles for itself.
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(zlib.compress(code))
        return code


def _link(code: bytes, name: str) -> int:
    """Load an object file, and give the address of its function."""
    linker = _linker()
    linker.add_object_file(binding.ObjectFileRef.from_data(code))
    linker.finalize_object()
    return int(linker.get_function_address(name))


@cache
def _linker() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(jit=True)
    return binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
