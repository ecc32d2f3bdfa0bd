"""A job's own code: its file, and the modules beside it.

Each task runs that code anew, outside `sys.modules`. So no task sees another's state, and no job
gets another's `util.py`, on a thread or on a worker that has run other jobs.
"""

import builtins
import importlib
import itertools
import os
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

_serial_numbers = itertools.count()


class Source(NamedTuple):
    path: str
    text: bytes
    is_package: bool = False


def beside(job: Source) -> dict[str, Source]:
    """The modules in the job's folder that it names, or that they name, by their full names."""
    found: dict[str, Source] = {}
    waiting = _listed(Path(job.path).parent, "")
    named = set(re.findall(r"\w+", job.text.decode(errors="ignore")))
    while wanted := [name for name in waiting if name.rpartition(".")[2] in named]:
        for name in wanted:
            path = waiting.pop(name)
            with suppress(OSError):
                if is_package := not path.suffix:
                    if not _is_package(name, path):
                        continue
                    waiting, path = waiting | _listed(path, f"{name}."), path / "__init__.py"
                text = path.read_bytes() if path.exists() else b""
                found[name] = Source(str(path), text, is_package)
                named.update(re.findall(r"\w+", text.decode(errors="ignore")))
    return {name: source for name, source in found.items() if source.path != job.path}


def _listed(folder: Path, prefix: str) -> dict[str, Path]:
    """What might be imported from this folder. Nothing hides Python's modules, or ours."""
    files = sorted(
        x for x in os.listdir(folder) if re.fullmatch(r"(?!__init__|__pycache__)\w+(\.py)?", x)
    )
    listed = {prefix + file.removesuffix(".py"): folder / file for file in files}
    return {x: listed[x] for x in listed if x not in sys.stdlib_module_names and x != "mapreduce"}


def _is_package(name: str, folder: Path) -> bool:
    """As in Python, a folder with no __init__.py gives way to a library of its name."""
    if (folder / "__init__.py").exists():
        return True
    library = None if "." in name else PathFinder.find_spec(name)
    return not (library and library.origin) and any(folder.glob("*.py"))


class Importer:
    """Runs a job's file, and answers its imports from the sources that came with it."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self._sources = sources
        self._modules: dict[str, ModuleType] = {}
        self._builtins = vars(builtins) | {"__import__": self._import}
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(
            import_module=self._import_module, __getattr__=lambda name: getattr(importlib, name)
        )

    def run(self, source: Source, name: str = "") -> ModuleType:
        module = self._modules[name] = ModuleType(f"<job {next(_serial_numbers)}>")
        package = name if source.is_package else name.rpartition(".")[0]
        vars(module).update(__file__=source.path, __package__=package, __builtins__=self._builtins)
        del module.__spec__  # Python 3.15 warns, in a traceback, of one that is None.
        # A dataclass needs its module listed here. Once it is not, it is pickled by value.
        sys.modules[listed_as := module.__name__] = module
        try:
            exec(compile(source.text, source.path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del self._modules[name]
            raise
        finally:
            del sys.modules[listed_as]
        return module

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        name = resolve_name(name, package)
        if name.partition(".")[0] not in self._sources:
            return importlib.import_module(name)
        if name not in self._sources:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        parent, _, last = name.rpartition(".")
        above = self._import_module(parent) if parent else None
        if name not in self._modules:
            module = self.run(self._sources[name], name)
            if above:
                setattr(above, last, module)
        return self._modules[name]

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if level:
            name = resolve_name("." * level + name, globals["__package__"])
        if (top := name.partition(".")[0]) not in self._sources:
            module = __import__(name, globals, locals, fromlist or ())
            return self._importlib if module is importlib else module
        module = self._import_module(name)
        for member in fromlist or ():
            if f"{name}.{member}" in self._sources and not hasattr(module, member):
                self._import_module(f"{name}.{member}")
        return module if fromlist else self._modules[top]
