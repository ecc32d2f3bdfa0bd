"""The decorators that make kernel functions, and the loading of their machine code.

Importing Numba takes longer than counting a hundred megabytes. So only a function's first use on
a machine goes through it, in `translation`. After that, LLVM loads the saved machine code and
ctypes calls its `entry`.
"""

import ctypes
import os
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

from llvmlite import binding

from mapreduce.errors import LexmillError
from mapreduce.kernel.loader.cache import folder, name_of
from mapreduce.kernel.loader.entry import OTHER_KIND, Kind
from mapreduce.process import fork_safe_lock

F = TypeVar("F", bound=Callable[..., Any])
_Result = ctypes.c_int64 * 8
_Entry = ctypes.PYFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.py_object, ctypes.py_object)

_USES_NJIT = os.environ.get("LEXMILL_KERNEL") == "njit"
"""The way out, should the loader ever fail: plain Numba, which compiles anew in each process."""
CACHE_FOLDER = Path(os.devnull) if _USES_NJIT else folder()

_LOADING = fork_safe_lock()


def compiled(function: F) -> F:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk.

    It takes integers, arrays and tuples of those, and returns nothing or some numbers.
    """
    return cast(F, _translation().jitted(function) if _USES_NJIT else _Compiled(function))


def inlined(function: F) -> F:
    """Compile a function into each compiled function that calls it."""
    return cast(F, _Inlined(function))


def operation(emit: Callable[..., Any], has_result: bool = True) -> Any:
    """Make `emit(code, *values)`, which writes LLVM IR, callable from compiled code.

    Integers arrive as 64 bits, and arrays as `translation.Array`.
    """
    return _Operation(emit, has_result)


statement = partial(operation, has_result=False)


def _translation() -> ModuleType:
    return import_module("mapreduce.kernel.loader.translation")


class _Inlined:
    """A function that Numba does not hear of until it compiles a caller."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__ = function

    @cached_property
    def _numba_type_(self) -> Any:
        return _translation().function_type(self.__wrapped__)


class _Operation:
    def __init__(self, emit: Callable[..., Any], has_result: bool) -> None:
        self.__wrapped__, self._has_result = emit, has_result

    @cached_property
    def _numba_type_(self) -> Any:
        return _translation().operation_type(self.__wrapped__, self._has_result)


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
                raise IndexError(f"The kernel's {self.__wrapped__.__name__} went out of bounds.")
        self._load(Kind.of(arguments))
        return self(*arguments)

    def _load(self, kind: Kind) -> None:
        with _LOADING:
            if any(kind == loaded for loaded, _, _ in self._versions):
                return
            linker, name = _linker(), name_of(self.__wrapped__, kind)
            returns, _, code = self._machine_code(kind, name).partition(b"\n")
            linker.add_object_file(binding.ObjectFileRef.from_data(code))
            linker.finalize_object()
            enter = _Entry(linker.get_function_address(name))
            self._versions.append((kind, enter, struct.Struct(returns)))

    def _machine_code(self, kind: Kind, name: str) -> bytes:
        path = CACHE_FOLDER / name
        with suppress(OSError, zlib.error):  # zlib's checksum keeps a damaged file from being run.
            return zlib.decompress(path.read_bytes())
        code: bytes = _translation().translate(self.__wrapped__, kind, name)
        with suppress(OSError):  # Where nothing can be written, each process compiles for itself.
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(zlib.compress(code))
        return code


@cache
def _linker() -> Any:
    try:
        binding.check_jit_execution()
    except OSError as error:
        raise LexmillError(
            f"This system denies executable memory (errno {error.errno}), which Lexmill's compiled"
            " kernel needs. Under systemd, set MemoryDenyWriteExecute=no; under SELinux, allow"
            " execmem."
        ) from None
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(jit=True)
    return binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
