"""Workers on this machine, started when first wanted. They end when this process does."""

import atexit
import secrets
import subprocess
from dataclasses import replace
from typing import Any

from mapreduce import children
from mapreduce.errors import LexmillError
from mapreduce.options import usable_cores
from mapreduce.process import fork_safe_lock
from mapreduce.settings import Settings

WORKERS = min(max(usable_cores(), 2), 4)
"""Two at least, so that a retry has somewhere to go. Each can work on several threads."""
TOKEN = secrets.token_urlsafe()
"""Keeps the machine's other users out of the local services."""

_children: dict[str, children.Child[Any, Any]] = {}
_addresses: dict[children.Child[Any, Any], Any] = {}
_lock = fork_safe_lock()


def services(settings: Settings) -> list[str]:
    """The URLs of local `lexmill worker`s."""
    names = [f"worker {i + 1}" for i in range(WORKERS)]
    return _started(names, "mapreduce.service.local", replace(settings, worker_token=TOKEN))


def dask_cluster() -> tuple[str, dict[str, str]]:
    """The address of a local Dask scheduler, and the keys for it."""
    [(address, credentials)] = _started(["Dask cluster"], "mapreduce.backends.local_dask", WORKERS)
    return address, credentials


def _started(names: list[str], module: str, request: object) -> list[Any]:
    """Run the module once for each name, unless it is running. Each answers with its address."""
    with _lock:
        for name in names:
            if name not in _children or not _children[name].is_alive:
                _children[name] = children.Child(
                    module,
                    variables={"OPENBLAS_NUM_THREADS": "1"},
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,  # Ctrl-C in a notebook stops the job, not its workers.
                )
                atexit.register(_children[name].dismiss)
        for name in names:
            try:
                if (child := _children[name]) not in _addresses:
                    _addresses[child] = child.ask(request, check=lambda: None)
            except Exception as error:
                reason = str(error) or "It crashed, or ran out of memory."
                raise LexmillError(f"The local {name} did not start. {reason}") from None
        return [_addresses[_children[name]] for name in names]
