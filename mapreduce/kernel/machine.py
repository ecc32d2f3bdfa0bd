"""Machine operations that Python has no words for, as portable LLVM IR.

LLVM picks AVX-512, AVX2, SSE2 or NEON for the vectors. Loads assume a little-endian CPU.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from mapreduce.counts import Bytes
from mapreduce.kernel.loader.compiler import inlined, operation, statement

U = np.uint64
"""Hot loops index with U(i): Numba tests every signed index for Python's negative meaning."""

_BIT, _BYTE, _INT32, _INT64, _INT128 = (ir.IntType(bits) for bits in (1, 8, 32, 64, 128))


@operation
def load8(code: Any, data: Any, at: Any) -> Any:
    """The 8 bytes at `data[at]`, as an integer."""
    return code.load(data.pointer(at, _INT64, 8), align=1)


@statement
def copy16(code: Any, source: Any, start: Any, target: Any, at: Any) -> None:
    """Copy the 16 bytes at `source[start]` to `target[at]`."""
    moved = code.load(source.pointer(start, _INT128, 16), align=1)
    code.store(moved, target.pointer(at, _INT128, 16), align=1)


@statement
def mask16(
    code: Any, source: Any, start: Any, masks: Any, which: Any, target: Any, at: Any
) -> None:
    """Copy 16 bytes, keeping the bits of the 16 at `masks[which]` and setting those of the next."""
    vector = ir.VectorType(_INT64, 2)
    moved = code.load(source.pointer(start, vector, 16), align=1)
    pair = masks.pointer(which, vector, 32)
    kept, added = (code.load(code.gep(pair, [_INT64(i)]), align=1) for i in range(2))
    code.store(code.or_(code.and_(moved, kept), added), target.pointer(at, vector, 2), align=1)


@statement
def add8(code: Any, source: Any, start: Any, amount: Any, target: Any, at: Any) -> None:
    """Copy eight 32-bit integers, each with an amount added."""
    vector = ir.VectorType(_INT32, 8)
    moved = code.load(source.pointer(start, vector, 8), align=1)
    sums = code.add(moved, _broadcast(code, amount, vector))
    code.store(sums, target.pointer(at, vector, 8), align=1)


def _broadcast(code: Any, value: Any, vector: Any) -> Any:
    if value.type != vector.element:
        value = code.trunc(value, vector.element)
    first = code.insert_element(vector(None), value, _INT32(0))
    return code.shuffle_vector(first, first, ir.VectorType(_INT32, vector.count)(None))


def _compare(code: Any, data: Any, at: Any, low: Any, high: Any, lanes: int) -> Any:
    vector = ir.VectorType(_BYTE, lanes)
    above = code.sub(
        code.load(data.pointer(at, vector, lanes), align=1), _broadcast(code, low, vector)
    )
    within = code.icmp_unsigned("<=", above, _broadcast(code, code.sub(high, low), vector))
    return code.zext(code.bitcast(within, ir.IntType(lanes)), _INT64)


@operation
def bits_between(code: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    """One bit for each of the 64 bytes at `data[at]`: whether it is from `low` to `high`."""
    return _compare(code, data, at, low, high, 64)


@operation
def bits_between16(code: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    """The same for 16 bytes, which is as far as a list of words may be read past its end."""
    return _compare(code, data, at, low, high, 16)


@operation
def bits_equal16(code: Any, a: Any, a_start: Any, b: Any, b_start: Any) -> Any:
    """One bit for each of 16 bytes: whether it is the same at `a[a_start]` and at `b[b_start]`."""
    vector = ir.VectorType(_BYTE, 16)
    places = a.pointer(a_start, vector, 16), b.pointer(b_start, vector, 16)
    equal = code.icmp_unsigned("==", *(code.load(place, align=1) for place in places))
    return code.zext(code.bitcast(equal, ir.IntType(16)), _INT64)


@operation
def bits_below(code: Any, numbers: Any, at: Any, limit: Any) -> Any:
    """One bit for each of the 16 integers at `numbers[at]`: whether it is under the limit."""
    vector = ir.VectorType(_INT64, 16)
    loaded = code.load(numbers.pointer(at, vector, 16), align=1)
    below = code.icmp_signed("<", loaded, _broadcast(code, limit, vector))
    return code.zext(code.bitcast(below, ir.IntType(16)), _INT64)


@operation
def call(code: Any, function: Any, *arguments: Any) -> Any:
    """Call the C function at an address. It takes integers or pointers, and gives an int32."""
    kind = ir.FunctionType(_INT32, [_INT64] * len(arguments))
    return code.sext(code.call(code.inttoptr(function, kind.as_pointer()), arguments), _INT64)


@statement
def prefetch(code: Any, array: Any, index: Any) -> None:
    """Start fetching `array[index]` into the cache. Any index is harmless."""
    kind = ir.FunctionType(ir.VoidType(), [_BYTE.as_pointer(), _INT32, _INT32, _INT32])
    function = code.module.declare_intrinsic("llvm.prefetch", [_BYTE.as_pointer()], kind)
    code.call(function, [array.pointer(index, _BYTE), _INT32(0), _INT32(3), _INT32(1)])


@operation
def set_bits(code: Any, array: Any, index: Any, bits: Any) -> Any:
    """Set bits of a 64-bit integer that other threads may be setting too, and give what it was."""
    return code.atomic_rmw("or", array.pointer(index, _INT64), bits, "monotonic")


@operation
def mix(code: Any, a: Any, b: Any) -> Any:
    """The two halves of the 128-bit product, folded, so that each bit depends on all others."""
    product = code.mul(code.zext(a, _INT128), code.zext(b, _INT128))
    high = code.lshr(product, _INT128(64))
    return code.xor(code.trunc(product, _INT64), code.trunc(high, _INT64))


@operation
def reverse_bytes(code: Any, value: Any) -> Any:
    return code.bswap(value)


@operation
def trailing_zeros(code: Any, value: Any) -> Any:
    return code.cttz(value, _BIT(0))


@operation
def bit_length(code: Any, value: Any) -> Any:
    return code.sub(_INT64(64), code.ctlz(value, _BIT(0)))


@operation
def bit_count(code: Any, value: Any) -> Any:
    return code.ctpop(value)


@inlined
def copy_word(source: Bytes, start: int, length: int, target: Bytes, at: int) -> int:
    """Copy bytes to another array, touching up to 16 more, and say where they end there."""
    copy16(source, start, target, at)
    # A short word is copied twice, which is cheaper than a branch on its length.
    done = 16 * (length > 16)
    copy16(source, start + done, target, at + done)
    done = 32
    while done < length:
        copy16(source, start + done, target, at + done)
        done += 16
    return at + length
