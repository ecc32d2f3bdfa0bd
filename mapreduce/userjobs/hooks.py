"""The names that a job may define: finding them, and refusing those that would be ignored."""

import dis
import inspect
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import partial
from itertools import pairwise
from types import CodeType, ModuleType
from typing import Any

from mapreduce.process import is_installed
from mapreduce.userjobs.mistakes import MRJOB_POINTER, JobError

Function = Callable[..., Any]
ARGUMENTS = {
    "mapper_init": (),
    "mapper": ("name", "line"),
    "mapper_final": (),
    "combiner": ("key", "values"),
    "partitioner": ("key", "reducers"),
    "reducer_init": (),
    "reducer": ("key", "values"),
    "reducer_final": (),
}
NAMES = (*ARGUMENTS, "sort_values", "wants_rows")
_ONLY_IN_MRJOB = re.compile(r"steps|combiner_(init|final)|mapper_raw|\w+er_(cmd|pre_filter)")
_SYNONYMS = {
    "map": "mapper",
    "combine": "combiner",
    "partition": "partitioner",
    "reduce": "reducer",
    "get": "",
    **dict.fromkeys(["setup", "configure", "initialize", "start", "begin"], "init"),
    **dict.fromkeys(["cleanup", "close", "teardown", "finalize", "finish", "end"], "final"),
}


def hooks_of(job: Any, name: str) -> dict[str, Any]:
    """What a module, a class or an object defines. A class gets a new instance."""
    owners = _owners(job, name)
    if _is_mrjob(owners[0]):
        return _of_mrjob(owners[0], name)
    owners[0] = owners[0]() if isinstance(owners[0], type) else owners[0]
    found = {
        x: getattr(owner, x, None) for owner in owners[::-1] for x in NAMES if hasattr(owner, x)
    }
    return {x: found[x] for x in found if found[x] is not None}


def _owners(job: Any, name: str) -> list[Any]:
    """The job itself. In a module with no mapper of its own, its one class comes first."""
    if not isinstance(job, ModuleType) or hasattr(job, "mapper"):
        return [job]
    roles = ["mapper"] if hasattr(job, "reducer") else ["mapper", "reducer", "steps"]
    classes = {x for x in vars(job).values() if isinstance(x, type) and set(roles) & set(dir(x))}
    own = {x for x in classes if x.__module__ == job.__name__}
    classes = (own or classes) - {base for each in classes for base in each.__mro__[1:]}
    if len(classes) > 1:
        names = " and ".join(sorted(each.__name__ for each in classes))
        raise JobError(f"The job {name} has the classes {names}. Give each a file of its own.")
    return [*classes, job]


def check(job: Any, hooks: Mapping[str, Any], name: str, code: Iterable[CodeType]) -> None:
    """Raise JobError for a hook that cannot be called, or a name that was meant for one."""
    owners = _owners(job, name)
    if not _is_mrjob(owners[0]):
        members = {x: member for owner in owners for x, member in _members(owner).items()}
        functions = (getattr(member, "__code__", None) for member in members.values())
        used = set(_names_used([*code, *filter(None, functions)]))
        for unused in sorted(members.keys() - used - set(NAMES)):
            if _ONLY_IN_MRJOB.fullmatch(unused):
                raise JobError(f"The job {name} has {unused}, which is mrjob's. {MRJOB_POINTER}")
            if meant := [x for x in _meant_by(unused) if x not in hooks]:
                raise JobError(
                    f"The job {name} has no {meant[0]}. It has {unused}, which nothing would use."
                    f" Call it {' or '.join(meant)}."
                )
    if not hooks.keys() & {"mapper", "reducer"}:
        raise JobError(f"The job {name} has no mapper. It needs: def mapper(name, line)")
    for role in hooks.keys() & ARGUMENTS.keys():
        try:
            given = supplied(role, hooks[role], context=None, word_options=None)
            inspect.signature(given).bind(*ARGUMENTS[role])
        except (TypeError, ValueError):
            count = "two arguments" if ARGUMENTS[role] else "no argument but context"
            usage = f"def {role}({', '.join(ARGUMENTS[role])})"
            raise JobError(f"The {role} of {name} must take {count}: {usage}") from None


def supplied(role: str, function: Function, **extras: object) -> Function:
    """The function, with those of these further arguments that it asks for."""
    parameters = further_parameters(role, function)
    wanted = {name: value for name, value in extras.items() if name in parameters}
    return partial(function, **wanted) if wanted else function


def further_parameters(role: str, function: Function) -> set[str]:
    """Those after the usual ones, which may have any name."""
    parameters = inspect.signature(function).parameters.values()
    usual = len(ARGUMENTS[role])
    return {x.name for i, x in enumerate(parameters) if i >= usual or x.kind is x.KEYWORD_ONLY}


def _members(owner: Any) -> dict[str, Any]:
    """Its public functions and switches, but for those that it imported from a library."""
    members = {x: inspect.getattr_static(owner, x, None) for x in dir(owner) if x[0] != "_"}
    members = {name: getattr(x, "__func__", x) for name, x in members.items()}

    def is_imported(member: Any) -> bool:
        home = sys.modules.get(getattr(member, "__module__", None) or "")
        return isinstance(owner, ModuleType) and home not in (None, owner) and is_installed(home)

    return {
        name: member
        for name, member in members.items()
        if isinstance(member, bool) or (callable(member) and not is_imported(member))
    }


def _names_used(codes: Iterable[CodeType]) -> Iterator[str]:
    """The globals and methods that this code reads. `line.partition` is neither."""
    for code in codes:
        for before, each in pairwise(dis.get_instructions(code)):
            is_own = re.search(r"\b(self|cls)\b", before.argrepr)
            if each.opname in ("LOAD_GLOBAL", "LOAD_NAME") or ("LOAD" in each.opname and is_own):
                yield str(each.argval)
        yield from _names_used(x for x in code.co_consts if isinstance(x, CodeType))


def _meant_by(name: str) -> list[str]:
    """The hooks of which this is Hadoop's name, or a misspelling."""
    words = re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
    plain = {_SYNONYMS.get(word, word) for word in words} - {""}
    if plain in ({"init"}, {"final"}) and name not in ("start", "begin", "finish", "end"):
        return [f"{phase}_{min(plain)}" for phase in ("mapper", "reducer")]
    same = [hook for hook in NAMES if set(hook.split("_")) == plain]
    return same or get_close_matches(name.lower(), NAMES, 1, 0.85)


def _is_mrjob(job: Any) -> bool:
    kind = job if isinstance(job, type) else type(job)
    return any(base.__module__ == "mrjob.job" for base in kind.__mro__)


def _of_mrjob(job: Any, name: str) -> dict[str, Any]:
    """The hooks of an MRJob of one step, which needs none of mrjob's options or protocols."""
    kind = job if isinstance(job, type) else type(job)
    base = next(each for each in kind.__mro__ if each.__module__ == "mrjob.job")
    classes = (each for each in reversed(kind.__mro__) if each not in base.__mro__)
    own = {name: member for each in classes for name, member in vars(each).items()}
    inherited = {x for x in dir(base) if x[0] != "_"} - {*ARGUMENTS, "SORT_VALUES"}
    read = {x for y in own.values() for x in getattr(getattr(y, "__code__", 0), "co_names", ())}
    if needs := sorted((inherited & own.keys()) | (read & {"options", "jobconf_from_env"})):
        raise JobError(f"The mrjob class in {name} uses {', '.join(needs)}. {MRJOB_POINTER}")
    if "mapper" not in own:
        raise JobError(f"The mrjob class in {name} has no mapper. {MRJOB_POINTER}")
    instance = kind([])
    hooks = {role: getattr(instance, role) for role in ARGUMENTS if role in own}
    return hooks | {"sort_values": bool(instance.SORT_VALUES), "mrjob": instance}
