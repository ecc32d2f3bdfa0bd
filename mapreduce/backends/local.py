"""Workers on this machine, started when first wanted. They end when this process does."""

import atexit
import secrets
import subprocess
import tempfile
from dataclasses import replace
from functools import cached_property

from mapreduce import children
from mapreduce.errors import LexmillError
from mapreduce.options import usable_cores
from mapreduce.process import fork_safe_lock
from mapreduce.settings import Settings

WORKERS = min(max(usable_cores(), 2), 4)
"""Two at least, so that a retry has somewhere to go. Each can work on several threads."""
TOKEN = secrets.token_urlsafe()
"""Keeps the machine's other users out of the local services."""

_children: dict[str, "_Child"] = {}
_lock = fork_safe_lock()


def services(settings: Settings) -> list[str]:
    """The URLs of local `lexmill worker`s."""
    arguments = ["mapreduce", "worker", "--port", "0", "--end-with-parent"]
    variables = replace(settings, worker_token=TOKEN).to_environment()
    with _lock:
        started = [_running(f"worker {i + 1}", arguments, variables) for i in range(WORKERS)]
        return [child.greeting.split()[-1] for child in started]


def dask_cluster() -> str:
    """The JSON in which a local Dask cluster says how to reach it."""
    with _lock:
        return _running("Dask cluster", ["mapreduce.backends.local_dask"], {}).greeting


class _Child:
    """A module of ours, run in a process of its own, that prints one line when it is ready."""

    def __init__(self, name: str, arguments: list[str], variables: dict[str, str]) -> None:
        self._name = name
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = children.start(
            *arguments,
            variables=variables,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # Ctrl-C in a notebook stops the job, not its workers.
        )
        atexit.register(self._dismiss)

    @cached_property
    def greeting(self) -> str:
        assert self.process.stdout
        if line := self.process.stdout.readline():
            return line.decode()
        self._log.seek(0)
        reason = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise LexmillError(f"The local {self._name} did not start. {reason}")

    def _dismiss(self) -> None:
        for file in filter(None, (self.process.stdin, self.process.stdout, self._log)):
            file.close()


def _running(name: str, arguments: list[str], variables: dict[str, str]) -> _Child:
    if name not in _children or _children[name].process.poll() is not None:
        _children[name] = _Child(name, arguments, variables)
    return _children[name]
