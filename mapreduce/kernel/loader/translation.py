"""Turns kernel functions into machine code. This is all that imports Numba."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype

from mapreduce.kernel.loader.entry import Kind, entry_for

# Callers allocate every array: NumPy asks for huge pages and Numba does not, and without
# Numba's runtime (_nrt) no inner loop pays for counting references, and the code stands alone.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}


def translate(function: Callable[..., Any], kind: Kind, name: str) -> bytes:
    """What a function returns, as a line in `struct`'s notation, and then its object file."""
    arguments = tuple(map(_type_of, kind.parts))
    dispatcher = numba.njit(arguments, **_OPTIONS)(function)
    result = dispatcher.overloads[arguments]
    module = binding.parse_assembly(dispatcher.inspect_llvm(arguments))
    module.link_in(binding.parse_assembly(entry_for(result.fndesc.mangled_name, kind, name)))
    # Other object files, from other processes, may use the same names for other things.
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name != name and not symbol.is_declaration:
            symbol.linkage = "internal"
    triple, cpu, features = cpu_target.target_context.codegen().magic_tuple()
    machine = binding.Target.from_triple(triple).create_target_machine(cpu, features, 3, jit=True)
    code: bytes = machine.emit_object(module)
    return _format_of(result.signature.return_type).encode() + b"\n" + code


def jitted(function: Callable[..., Any]) -> Any:
    """The function under plain `njit`, which needs nothing of `entry` or `cache`."""
    return numba.njit(nogil=True, error_model="numpy")(function)


def function_type(function: Callable[..., Any]) -> Any:
    """Numba's type for a function that is compiled into its callers."""
    return numba.typeof(_dispatcher(function))


@cache  # Numba's types hold their dispatchers only weakly.
def _dispatcher(function: Callable[..., Any]) -> Any:
    return numba.njit(forceinline=True, **_OPTIONS)(function)


def operation_type(emit: Callable[..., Any], has_result: bool) -> Any:
    """Numba's type for a function whose code `emit(code, *values)` writes."""

    def typer(_: Any, *arguments: Any) -> Any:
        kinds = [types.int64 if isinstance(kind, types.Integer) else kind for kind in arguments]

        def generate(context: Any, code: Any, signature: Any, packed: Any) -> Any:
            values = [
                Array(context, code, kind, value) if isinstance(kind, types.Array) else value
                for kind, value in zip(kinds, cgutils.unpack_tuple(code, packed[0]), strict=True)
            ]
            return emit(code, *values) or context.get_dummy_value()

        return (types.int64 if has_result else types.void)(types.StarArgTuple(kinds)), generate

    typer.__name__ = typer.__qualname__ = emit.__name__
    operation = intrinsic(typer)
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(operation)


class Array:
    """An operation's array argument, from which to take pointers."""

    def __init__(self, context: Any, code: Any, kind: Any, value: Any) -> None:
        self._context, self._code = context, code
        self._array = context.make_array(kind)(context, code, value)

    def pointer(self, index: Any, to: Any, checked_bytes: int = 0) -> Any:
        if numba.config.BOUNDSCHECK and checked_bytes:
            for edge in (index, self._code.add(index, ir.IntType(64)(checked_bytes - 1))):
                cgutils.do_boundscheck(self._context, self._code, edge, self._array.nitems)
        return self._code.bitcast(self._code.gep(self._array.data, [index]), to.as_pointer())


def _type_of(kind: Kind) -> Any:
    if kind.is_tuple:
        return types.BaseTuple.from_types(list(map(_type_of, kind.parts)), kind.classes)
    if not kind.is_array:
        return types.int64
    dtype, dimensions, is_contiguous = kind.parts
    return types.Array(numba.from_dtype(dtype), dimensions, "C" if is_contiguous else "A")


def _format_of(returned: Any) -> str:
    if returned == types.void:
        return ""
    numbers = returned if isinstance(returned, types.BaseTuple) else [returned]
    return "".join(as_dtype(types.unliteral(number)).char for number in numbers)
