"""The back ends that launch tasks in other processes, and the choice of one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from mapreduce.context import Context
from mapreduce.errors import LexmillError
from mapreduce.options import MAX_THREADS, usable_cores
from mapreduce.settings import Settings

if TYPE_CHECKING:
    from mapreduce.engine.tasktracker import Backend

_NO_DASK = "Dask is not installed. Install it with: pip install 'lexmill[dask]'"


def available() -> tuple[str, ...]:
    """The names of the back ends that this installation can run. Asking loads none of them."""
    return ("threads", "services", "dask") if find_spec("distributed") else ("threads", "services")


@contextmanager
def opened(context: Context) -> Iterator[tuple[Backend | None, Context]]:
    """Give the back end that the options name, or None for threads.

    With it comes the context, with N and the reducers to suit the workers where those are open.
    """
    engine, settings = context.options.engine, context.settings
    if engine.on == "processes":
        from mapreduce.backends.processes import processes

        with processes(engine.threads) as workers:
            yield workers, context
        return
    if not (engine.workers or engine.dask):
        yield None, context
        return
    context.progress.begin("Reaching the workers")
    if engine.workers:
        from mapreduce.backends.services import Services

        tokens = _tokens(engine.workers, settings)
        yield Services(tokens, settings), _to_suit(context, len(tokens))
        return
    with _dask_client(engine.dask or "local") as client:
        from mapreduce.backends.dask import Dask

        backend = Dask(client, settings, chooses_splits=engine.n is None)
        yield backend, _to_suit(context, backend.threads)


def _tokens(workers: tuple[str, ...], settings: Settings) -> dict[str, str | None]:
    """Each worker's URL, with the token for it."""
    from mapreduce.backends import local

    tokens: dict[str, str | None] = {}
    for worker in workers:
        if worker == "local":
            tokens |= dict.fromkeys(local.services(settings), local.TOKEN)
        else:
            url = worker if "://" in worker else f"http://{worker}"
            tokens[url.rstrip("/").removesuffix("/map")] = settings.worker_token
    return tokens


def _dask_client(address: str) -> Any:
    if "dask" not in available():
        raise LexmillError(_NO_DASK)
    from mapreduce.backends import local

    credentials = None
    if address == "local":
        address, credentials = local.dask_cluster()

    from distributed import Client

    from mapreduce.backends.dask_security import LocalSecurity

    security = credentials and LocalSecurity(require_encryption=True, **credentials)  # type: ignore[no-untyped-call]
    try:
        return Client(address, security=security, timeout=10, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise LexmillError(f"No Dask scheduler answers at {address}: {error}") from None


def _to_suit(context: Context, threads: int) -> Context:
    options = context.options
    n = options.engine.n or min(max(threads, usable_cores()), MAX_THREADS)
    if (reducers := options.engine.reducers) is None:
        reducers = min(n, max(threads, 4))
    return context.with_options(options.replace(n=n, reducers=reducers))
