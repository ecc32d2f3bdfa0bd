"""What a job is given beside its input: parameters and files."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from mapreduce.engine.side_files import side_folder
from mapreduce.errors import OptionError
from mapreduce.options import SupplyOptions, specs
from mapreduce.progress import beat
from mapreduce.userjobs.values import NOT_JSON, captured

ENGINE_COUNTERS = {
    *(f"{x}_{y}_records" for x in ("map", "combine", "reduce") for y in ("input", "output")),
    *(f"{x}_{y}_tasks" for x in ("launched", "failed", "killed") for y in ("map", "reduce")),
    "reduce_input_groups",
    "reduce_shuffle_bytes",
    "spilled_records",
}


@dataclass(frozen=True)
class Supplies:
    params: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, Path] = field(default_factory=dict)
    """Where each lies on the coordinator's machine, by its last part."""

    @classmethod
    def take(cls, options: dict[str, Any]) -> Self:
        """Remove `param` and `file` from a call's options, and Python's `params` and `files`."""
        declared = specs(SupplyOptions)
        typed = declared["param"].parse("param", options.pop("param", None) or ())
        given = (options.pop(name, None) or () for name in ("file", "files"))
        paths = [path for each in given for path in declared["file"].parse("file", each)]
        return cls(_typed_params(typed) | _checked(options.pop("params", None)), _files(paths))

    def path(self, name: str) -> Path:
        """Where this file lies on the machine that asks."""
        return folder / name if (folder := side_folder.get()) else self.files[name]


class TaskContext:
    """What a job's functions get as `context`. Each try at a task has its own."""

    def __init__(self, supplies: Supplies, counters: Counter[str]) -> None:
        self.params: dict[str, Any] = captured(dict(supplies.params))[0]
        self._paths = {name: str(supplies.path(name)) for name in supplies.files}
        self._counters = counters

    def count(self, name: str, amount: int = 1) -> None:
        """Add a whole number to a counter. Only a task's successful try counts."""
        if not isinstance(name, str) or name in ENGINE_COUNTERS:
            raise ValueError(f"{name!r} cannot name a counter: use a string that is not built in")
        if not hasattr(amount, "__index__"):
            raise TypeError(f"a counter adds whole numbers, not {amount!r}: scale it and round it")
        self._counters[name] += amount.__index__()
        beat()

    def file(self, name: str) -> str:
        """The path, where this task runs, of a side file."""
        if (last := os.path.basename(name)) not in self._paths:
            sent = ", ".join(self._paths) or "none"
            raise LookupError(f"{name} was not sent with --file or files=. The job has: {sent}")
        return self._paths[last]


def _typed_params(typed: Iterable[str]) -> dict[str, Any]:
    params = {}
    for each in typed:
        key, equals, params[key] = each.partition("=")
        if not (key and equals):
            raise OptionError("param", f"`param` is {each!r}: it must be KEY=VALUE.")
    return params


def _checked(params: object) -> dict[str, Any]:
    if not isinstance(params, Mapping | None):
        raise OptionError("param", f"params must be a dict, and not {type(params).__name__}.")
    try:
        return dict(captured(dict(params or {}))[0])
    except NOT_JSON as error:
        raise OptionError("param", f"params must be what JSON can hold: {error}.") from None


def _files(paths: Iterable[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for given in paths:
        path = Path(os.path.abspath(os.path.expanduser(given)))
        if not (path.is_file() and os.access(path, os.R_OK)):
            raise OptionError("file", f"`file` is {given}: that is no file that can be read.")
        if files.setdefault(path.name, path) != path:
            message = f"`file` names two files called {path.name}. A task knows a file by its name."
            raise OptionError("file", message)
    return files
