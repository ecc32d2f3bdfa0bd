"""Opens the back end that a job's options name."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mapreduce.backends import available, local
from mapreduce.engine.tasks import Backend
from mapreduce.errors import LexmillError
from mapreduce.options import MAX_THREADS, Options, usable_cores
from mapreduce.progress import Progress
from mapreduce.settings import Settings

_NO_DASK = "Dask is not installed. Install it with: pip install 'lexmill[dask]'"


@contextmanager
def opened(
    options: Options, settings: Settings, progress: Progress
) -> Iterator[tuple[Backend[Any], Options]]:
    """Give the back end, and the options with N and the reducers to suit it where they are open."""
    engine = options.engine
    progress.begin("Reaching the workers")
    if engine.workers:
        from mapreduce.backends.services import Services

        tokens = _tokens(engine.workers, settings)
        yield Services(tokens, settings), _to_suit(options, len(tokens), len(tokens))
        return
    with _dask_client(engine.dask or "local") as client:
        from mapreduce.backends.dask import Dask

        backend = Dask(client, settings)
        room = backend.roster.room
        yield backend, _to_suit(options, sum(room.values()), len(room))


def _tokens(workers: tuple[str, ...], settings: Settings) -> dict[str, str | None]:
    """Each worker's URL, with the token for it."""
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
    credentials = None
    if address == "local":
        address, credentials = json.loads(local.dask_cluster())

    from distributed import Client, Security

    security = credentials and Security(require_encryption=True, **credentials)
    try:
        return Client(address, security=security, timeout=10, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise LexmillError(f"No Dask scheduler answers at {address}: {error}") from None


def _to_suit(options: Options, threads: int, machines: int) -> Options:
    n = options.engine.n or min(max(threads, usable_cores()), MAX_THREADS)
    return options.replace(n=n, reducers=options.engine.reducers or min(n, max(machines, 4)))
