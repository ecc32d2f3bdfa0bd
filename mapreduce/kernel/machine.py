"""Machine operations that Python has no words for, as portable LLVM IR.

LLVM picks AVX-512, AVX2, SSE2 or NEON for the vectors. Loads assume a little-endian CPU.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_BYTE, _INT32, _INT64, _INT128 = (ir.IntType(bits) for bits in (8, 32, 64, 128))


def _operation(emit: Callable[..., Any], returns: Any = types.int64) -> Any:
    """Make `emit(code, *values)` callable from compiled code. Integers arrive as 64 bits."""

    def typer(_: Any, *arguments: Any) -> Any:
        kinds = [types.int64 if isinstance(kind, types.Integer) else kind for kind in arguments]

        def generate(context: Any, code: Any, signature: Any, packed: Any) -> Any:
            values = [
                _Array(context, code, kind, value) if isinstance(kind, types.Array) else value
                for kind, value in zip(kinds, cgutils.unpack_tuple(code, packed[0]), strict=True)
            ]
            return emit(code, *values) or context.get_dummy_value()

        return returns(types.StarArgTuple(kinds)), generate

    typer.__name__ = typer.__qualname__ = emit.__name__
    return intrinsic(typer)


def _statement(emit: Callable[..., None]) -> Any:
    return _operation(emit, types.void)


class _Array:
    """An array argument, from which to take pointers."""

    def __init__(self, context: Any, code: Any, kind: Any, value: Any) -> None:
        self._context, self._code = context, code
        self._array = context.make_array(kind)(context, code, value)

    def pointer(self, index: Any, to: Any, checked_bytes: int = 0) -> Any:
        if numba.config.BOUNDSCHECK and checked_bytes:
            for edge in (index, self._code.add(index, _INT64(checked_bytes - 1))):
                cgutils.do_boundscheck(self._context, self._code, edge, self._array.nitems)
        return self._code.bitcast(self._code.gep(self._array.data, [index]), to.as_pointer())


@_operation
def load8(code: Any, data: _Array, at: Any) -> Any:
    """The 8 bytes at `data[at]`, as an integer."""
    return code.load(data.pointer(at, _INT64, 8), align=1)


@_statement
def copy16(code: Any, source: _Array, start: Any, target: _Array, at: Any) -> None:
    """Copy the 16 bytes at `source[start]` to `target[at]`."""
    moved = code.load(source.pointer(start, _INT128, 16), align=1)
    code.store(moved, target.pointer(at, _INT128, 16), align=1)


def _compare(code: Any, data: _Array, at: Any, low: Any, high: Any, lanes: int) -> Any:
    vector = ir.VectorType(_BYTE, lanes)

    def spread(value: Any) -> Any:
        first = code.insert_element(vector(None), code.trunc(value, _BYTE), _INT32(0))
        return code.shuffle_vector(first, first, ir.VectorType(_INT32, lanes)(None))

    above = code.sub(code.load(data.pointer(at, vector, lanes), align=1), spread(low))
    within = code.icmp_unsigned("<=", above, spread(code.sub(high, low)))
    return code.zext(code.bitcast(within, ir.IntType(lanes)), _INT64)


@_operation
def bits_between(code: Any, data: _Array, at: Any, low: Any, high: Any) -> Any:
    """One bit for each of the 64 bytes at `data[at]`: whether it is from `low` to `high`."""
    return _compare(code, data, at, low, high, 64)


@_operation
def bits_between16(code: Any, data: _Array, at: Any, low: Any, high: Any) -> Any:
    """The same for 16 bytes, which is as far as a list of words may be read past its end."""
    return _compare(code, data, at, low, high, 16)


@_operation
def call(code: Any, function: Any, pointer: Any) -> Any:
    """Call the C function `int32_t f(void *)` at an address."""
    kind = ir.FunctionType(_INT32, [_BYTE.as_pointer()])
    argument = code.inttoptr(pointer, _BYTE.as_pointer())
    return code.sext(code.call(code.inttoptr(function, kind.as_pointer()), [argument]), _INT64)


@_statement
def prefetch(code: Any, array: _Array, index: Any) -> None:
    """Start fetching `array[index]` into the cache. Any index is harmless."""
    kind = ir.FunctionType(ir.VoidType(), [_BYTE.as_pointer(), _INT32, _INT32, _INT32])
    function = code.module.declare_intrinsic("llvm.prefetch", [_BYTE.as_pointer()], kind)
    code.call(function, [array.pointer(index, _BYTE), _INT32(0), _INT32(3), _INT32(1)])


@_operation
def mix(code: Any, a: Any, b: Any) -> Any:
    """The two halves of the 128-bit product, folded, so that each bit depends on all others."""
    product = code.mul(code.zext(a, _INT128), code.zext(b, _INT128))
    high = code.lshr(product, _INT128(64))
    return code.xor(code.trunc(product, _INT64), code.trunc(high, _INT64))


@_operation
def reverse_bytes(code: Any, value: Any) -> Any:
    return code.bswap(value)


@_operation
def trailing_zeros(code: Any, value: Any) -> Any:
    return code.cttz(value, cgutils.false_bit)


@_operation
def bit_length(code: Any, value: Any) -> Any:
    return code.sub(_INT64(64), code.ctlz(value, cgutils.false_bit))


@_operation
def bit_count(code: Any, value: Any) -> Any:
    return code.ctpop(value)
