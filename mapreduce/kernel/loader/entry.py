"""The machine code through which Python enters a compiled function.

It checks that the arguments are of the function's kind, unpacks them as Numba's calling convention
wants, and lets go of the GIL for the call. In Python that would take 25 µs, and not 2.
"""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

_INT, _WORD = ir.IntType(32), ir.IntType(64)
_POINTER = ir.IntType(8).as_pointer()
_WORDS = _WORD.as_pointer()
# NumPy's PyArrayObject, after the header of every object: data, dimensions, shape, strides, base,
# dtype and flags.
_ARRAY = ir.LiteralStructType([_POINTER, _INT, _WORDS, _WORDS, _POINTER, _POINTER, _INT])
_C_CONTIGUOUS, _EQUAL = 1, 2
_INTEGERS = (int, np.integer)
OTHER_KIND = -100
"""What a function's entry answers to arguments that it was not compiled for."""


class Kind(NamedTuple):
    """The type of an integer, an array or a tuple."""

    classes: Any
    parts: tuple[Any, ...] = ()
    """An array's dtype, dimensions and contiguity, or the kinds of a tuple's items."""

    @classmethod
    def of(cls, value: Any) -> "Kind":
        if isinstance(value, np.ndarray):
            return cls(np.ndarray, (value.dtype, value.ndim, value.flags.c_contiguous))
        if isinstance(value, tuple):
            return cls(type(value), tuple(map(cls.of, value)))
        if isinstance(value, _INTEGERS):
            return cls(_INTEGERS)
        raise TypeError(f"The kernel takes no {type(value).__name__}.")

    @property
    def is_array(self) -> bool:
        return self.classes is np.ndarray

    @property
    def is_tuple(self) -> bool:
        return not self.is_array and self.classes != _INTEGERS


def entry_for(function: str, kind: Kind, name: str) -> str:
    """The IR of `int name(void *result, PyObject *arguments, PyObject *kind)`."""
    module = ir.Module()
    entry = ir.Function(module, ir.FunctionType(_INT, [_POINTER] * 3), name)
    writer = _Writer(ir.IRBuilder(entry.append_basic_block()))
    result, arguments, expected = entry.args
    error = writer.code.alloca(_POINTER)
    values = writer.unpack(arguments, kind, expected)
    thread = writer.call("PyEval_SaveThread", _POINTER)
    status = writer.call(function, _INT, result, error, *values)
    writer.call("PyEval_RestoreThread", ir.VoidType(), thread)
    writer.code.ret(status)
    return str(module)


class _Writer:
    """Writes the entry's code. `kind` is known now, and `expected` is the same at run time."""

    def __init__(self, code: Any) -> None:
        self.code = code

    def call(self, name: str, returns: Any, *values: Any) -> Any:
        module, signature = self.code.module, ir.FunctionType(returns, [v.type for v in values])
        function = module.globals.get(name) or ir.Function(module, signature, name)
        return self.code.call(function, values)

    def unpack(self, value: Any, kind: Kind, expected: Any) -> list[Any]:
        self._require(self.call("PyObject_IsInstance", _INT, value, self._item(expected, 0)), 1)
        if kind.is_array:
            return self._unpack_array(value, kind, expected)
        if not kind.is_tuple:
            return [self.call("PyNumber_AsSsize_t", _WORD, value, _POINTER(None))]
        self._require(self.call("PyTuple_Size", _WORD, value), len(kind.parts))
        parts, values = self._item(expected, 1), []
        for i, part in enumerate(kind.parts):
            values += self.unpack(self._item(value, i), part, self._item(parts, i))
        return values

    def _unpack_array(self, value: Any, kind: Kind, expected: Any) -> list[Any]:
        code, (dtype, dimensions, is_contiguous) = self.code, kind.parts
        body = code.bitcast(code.gep(value, [_WORD(object.__basicsize__)]), _ARRAY.as_pointer())
        data, has_dimensions, shape, strides, _, has_dtype, flags = (
            code.extract_value(code.load(body), field) for field in range(len(_ARRAY))
        )
        wanted = self._item(self._item(expected, 1), 0)
        self._require(
            self.call("PyObject_RichCompareBool", _INT, has_dtype, wanted, _INT(_EQUAL)), 1
        )
        self._require(has_dimensions, dimensions)
        self._require(code.and_(flags, _INT(_C_CONTIGUOUS)), int(is_contiguous))
        shape, strides = (
            [code.load(code.gep(numbers, [_WORD(i)])) for i in range(dimensions)]
            for numbers in (shape, strides)
        )
        owners = [_POINTER(None)] * 2  # Only Numba's runtime would use them.
        return [*owners, reduce(code.mul, shape), _WORD(dtype.itemsize), data, *shape, *strides]

    def _item(self, items: Any, place: int) -> Any:
        return self.call("PyTuple_GetItem", _POINTER, items, _WORD(place))

    def _require(self, value: Any, wanted: int) -> None:
        with self.code.if_then(self.code.icmp_signed("!=", value, value.type(wanted))):
            self.code.ret(_INT(OTHER_KIND))
