"""A job's code: from a file, under the name of a job that ships, or on an object."""

import inspect
import io
import json
import marshal
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from enum import Enum
from importlib.util import decode_source
from pathlib import Path
from textwrap import dedent
from types import CodeType, SimpleNamespace
from typing import Any

import cloudpickle

from mapreduce import jobs
from mapreduce.process import is_installed
from mapreduce.userjobs import hooks
from mapreduce.userjobs.mistakes import MRJOB_POINTER, JobError, raised
from mapreduce.userjobs.modules import Importer, Source, beside


class Program:
    """It reaches a worker whole, so the worker needs none of the user's files."""

    def __init__(self, job: Any) -> None:
        self._file: Source | None = None
        self._beside: dict[str, Source] = {}
        self._pickled = b""
        self._shared: object = None
        self.unsendable = ""
        """Why no copy can be made of the job, if none can. Its tasks must then share it."""
        if isinstance(job, str | os.PathLike):
            self.name, path = os.fspath(job), Path(job).expanduser().absolute()
            if job in jobs.SHIPPED:
                path = Path(jobs.__file__).with_name(f"{job}.py")
            self._file = Source(str(path), _read(path, self.name))
            self._beside = {} if job in jobs.SHIPPED else beside(self._file)
        else:
            self.name = getattr(job, "__name__", type(job).__name__).rpartition(".")[2]
        with self._loading():
            code = []
            if self._file:
                job = Importer(self._beside).run(self._file)
                code = [compile(self._file.text, self._file.path, "exec", dont_inherit=True)]
            found = hooks.hooks_of(job, self.name)
            hooks.check(job, found, self.name, code)
        self.roles = frozenset(found)
        self.is_mrjob = "mrjob" in found
        self.wants_rows: bool = bool(found.get("wants_rows", True))
        self.sorts_values = bool(found.get("sort_values"))
        roles = self.roles & hooks.ARGUMENTS.keys()
        further = {x for role in roles for x in hooks.further_parameters(role, found[role])}
        self.takes_word_options: bool = "word_options" in further
        self.takes_context = "context" in further
        self.code = decode_source(self._file.text) if self._file else _code_of(job, found)
        if not self._file:
            self._keep(type(found["mrjob"]) if self.is_mrjob else job, found)

    def fresh(self) -> dict[str, Any]:
        """The job's hooks, with a state that nothing has used. Each task asks once."""
        with self._loading():
            if self._file:
                return hooks.hooks_of(Importer(self._beside).run(self._file), self.name)
            return hooks.hooks_of(self._shared or pickle.loads(self._pickled), self.name)

    def check_sendable(self) -> None:
        if self.unsendable:
            raise JobError(
                f"The job {self.name} cannot be sent to another process: {self.unsendable}."
                " Make that object in mapper_init or reducer_init, or run the job on threads."
            )

    def _keep(self, job: Any, found: dict[str, Any]) -> None:
        """Of a module or an object, only the hooks are kept, with whatever they refer to."""
        kept = job if isinstance(job, type) else SimpleNamespace(**found)
        homes = {getattr(each, "__module__", None) or "" for each in (job, *found.values())}
        with suppress(Exception), _by_value(homes):
            self._pickled = _dumps(kept)
        try:
            self._pickled = self._pickled or _dumps(kept)
        except Exception as error:
            self._shared, self.unsendable = kept, str(error)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except JobError:
            raise
        except (Exception, SystemExit) as error:
            what = f"The job {self.name} could not be loaded."
            if self._file and b"mrjob" in self._file.text and isinstance(error, ImportError):
                what += f" {MRJOB_POINTER}"
            raise raised(what, error) from None


def _code_of(job: Any, found: dict[str, Any]) -> str:
    """The text of a job's class, or of its functions, as far as Python still has it."""
    with suppress(OSError, TypeError):
        if inspect.isclass(job) or inspect.ismodule(job):
            return dedent(inspect.getsource(job))
    texts = []
    for hook in filter(callable, found.values()):
        with suppress(OSError, TypeError):
            texts.append(dedent(inspect.getsource(hook)))
    return "\n".join(dict.fromkeys(texts))


def _read(path: Path, name: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise JobError(
            f"The job {name} cannot be read: {error.strerror}."
            f" A job is a Python file, or one of {', '.join(jobs.SHIPPED)}."
        ) from None


@contextmanager
def _by_value(homes: set[str]) -> Iterator[None]:
    """Have the code of these modules pickled, and that of the modules beside them."""
    loaded = dict(sys.modules)
    # A notebook has no file, and imports from its working folder.
    files = (getattr(loaded[name], "__file__", None) or "." for name in homes & loaded.keys())
    folders = tuple(os.path.join(os.path.abspath(os.path.dirname(file)), "") for file in files)
    names = {
        name
        for name, module in loaded.items()
        if name in homes or (not is_installed(module) and str(module.__file__).startswith(folders))
    }
    ours = {name for name in names if name.partition(".")[0] in sys.stdlib_module_names}
    with ExitStack() as registered:
        for name in names - ours - cloudpickle.list_registry_pickle_by_value():
            if getattr(loaded[name], "__name__", None) == name:
                cloudpickle.register_pickle_by_value(loaded[name])
                registered.callback(cloudpickle.unregister_pickle_by_value, loaded[name])
        yield


def _dumps(job: object) -> bytes:
    _Pickler(file := io.BytesIO()).dump(job)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):  # cloudpickle drops its file's name, which errors must show.
            return marshal.loads, (marshal.dumps(obj),)
        reduced = super().reducer_override(obj)
        is_state = isinstance(obj, type) and not issubclass(obj, tuple | list | dict | Enum)
        if is_state and reduced is not NotImplemented and len(reduced) > 2:
            # Given its id, cloudpickle would hand all tasks one class, with one set of attributes.
            make, (*definition, _, extra), *state = reduced
            return make, (*definition, None, extra), *state
        return reduced


if __name__ == "__main__":
    # The web process asks this of a job, since it must not load the job's code itself.
    with redirect_stdout(sys.stderr):
        program = Program(Path(sys.argv[1]))
    print(json.dumps([program.wants_rows, program.takes_word_options]))
