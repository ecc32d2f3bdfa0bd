"""Finds a job's functions: in a file, under the name of a job that ships, or on an object."""

import inspect
import io
import json
import marshal
import os
import pickle
import sys
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from mapreduce import jobs
from mapreduce.userjobs.mistakes import JobError, raised

Function = Callable[..., Any]
_ARGUMENTS = {"mapper": "name, line", "combiner": "key, values", "reducer": "key, values"}


class Functions(NamedTuple):
    mapper: Function
    combiner: Function | None
    reducer: Function | None
    wants_rows: bool

    @property
    def takes_word_options(self) -> bool:
        return "word_options" in inspect.signature(self.mapper).parameters


class Program:
    """A job's code. It reaches a worker whole, so the worker need not have the user's file."""

    def __init__(self, job: Any) -> None:
        self._source = self._pickled = b""
        if isinstance(job, str | os.PathLike):
            self.name, self._path = os.fspath(job), Path(job).expanduser().absolute()
            if job in jobs.SHIPPED:
                self._path = Path(jobs.__file__).with_name(f"{job}.py")
            self._source = _read(self._path, self.name) + b"\n"
            self.functions = self._loaded()
        else:
            self.name = getattr(job, "__name__", type(job).__name__).rpartition(".")[2]
            self.functions = _functions_of(job() if isinstance(job, type) else job, self.name)

    @cached_property
    def functions(self) -> Functions:
        """A worker loads them anew, when it first needs them."""
        return self._loaded()

    def _loaded(self) -> Functions:
        try:
            if self._pickled:
                return Functions(*pickle.loads(self._pickled))
            module = self._executed()
        except (Exception, SystemExit) as error:
            raise raised(f"The job {self.name} could not be loaded.", error) from None
        return _functions_of(module, self.name)

    def _executed(self) -> ModuleType:
        # Last in the path, the job's neighbours can be imported but hide none of our modules.
        if self.name not in jobs.SHIPPED:
            sys.path.append(folder := str(self._path.parent))
            weakref.finalize(self, _leave_path, folder)
        module = ModuleType("<job>")
        module.__file__ = str(self._path)
        # A dataclass needs its module listed here. Once it is not, it is pickled by value.
        sys.modules[module.__name__] = module
        try:
            exec(compile(self._source, self._path, "exec", dont_inherit=True), vars(module))
        finally:
            sys.modules.pop(module.__name__, None)
        return module

    def pack(self) -> None:
        """Make it ready for other processes, or say why it cannot go."""
        if not (self._source or self._pickled):
            self._pickled = _pickled(tuple(self.functions), self.name)

    def __getstate__(self) -> dict[str, Any]:
        self.pack()
        return {name: value for name, value in vars(self).items() if name != "functions"}


def _read(path: Path, name: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise JobError(
            f"The job {name} cannot be read: {error.strerror}."
            f" A job is a Python file, or one of {', '.join(jobs.SHIPPED)}."
        ) from None


def _leave_path(folder: str) -> None:
    """Take back the last entry for a job's folder. An earlier one may be the caller's own."""
    if folder in sys.path:
        del sys.path[-1 - sys.path[::-1].index(folder)]


def _functions_of(job: Any, name: str) -> Functions:
    found: dict[str, Any] = {role: getattr(job, role, None) for role in _ARGUMENTS}
    if not found["mapper"]:
        raise JobError(f"The job {name} has no mapper. It needs: def mapper(name, line)")
    for role, function in found.items():
        try:
            if function is not None:
                signature = inspect.signature(function)
                wanted = role == "mapper" and "word_options" in signature.parameters
                signature.bind(None, None, **{"word_options": None} if wanted else {})
        except (TypeError, ValueError):
            usage = f"def {role}({_ARGUMENTS[role]})"
            raise JobError(f"The {role} of {name} must take two arguments: {usage}") from None
    return Functions(**found, wants_rows=bool(getattr(job, "wants_rows", True)))


def _pickled(functions: Sequence[Any], job: str) -> bytes:
    """Pickle functions that have no file, with their modules' code if possible."""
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


if __name__ == "__main__":
    # The web process asks this of a job, since it must not load the job's code itself.
    with redirect_stdout(sys.stderr):
        functions = Program(Path(sys.argv[1])).functions
    print(json.dumps([functions.wants_rows, functions.takes_word_options]))
