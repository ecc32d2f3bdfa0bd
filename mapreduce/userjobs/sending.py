"""Pickles functions that a worker has no file for, such as a notebook's."""

import io
import marshal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from types import CodeType
from typing import Any

import cloudpickle

from mapreduce.userjobs.mistakes import JobError


def pickled(functions: Sequence[Any], job: str) -> bytes:
    """With their modules' code if that can be, since a worker may be unable to import those."""
    names = {getattr(function, "__module__", "") for function in functions}
    names -= cloudpickle.list_registry_pickle_by_value()
    with suppress(Exception), ExitStack() as registered:
        for module in filter(None, map(sys.modules.get, names)):
            cloudpickle.register_pickle_by_value(module)
            registered.callback(cloudpickle.unregister_pickle_by_value, module)
        return _dumps(functions)
    try:
        return _dumps(functions)
    except Exception as error:
        raise JobError(
            f"The job {job} cannot be sent to another process: {error}."
            " Make that object inside the function, or run the job on threads."
        ) from None


def _dumps(functions: Sequence[Any]) -> bytes:
    _Pickler(file := io.BytesIO()).dump(functions)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):  # cloudpickle drops its file's name, which errors must show.
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)
