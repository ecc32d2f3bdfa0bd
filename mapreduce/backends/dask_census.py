"""Which of a Dask cluster's workers are alive."""

import threading
import time
from collections.abc import Callable
from typing import Any

from mapreduce.errors import LexmillError

_WAIT_SECONDS = 10
"""For a first worker, or for a dead one's replacement."""


class Census:
    """Asks the scheduler, but not more often than need be, however many threads want to know."""

    def __init__(self, client: Any, task_seconds: float) -> None:
        self._client, self._address = client, client.scheduler.address
        self._seconds = task_seconds
        self._workers: dict[str, int] = {}
        self._heartbeats: dict[str, tuple[float, float]] = {}
        self._asked = float("-inf")
        self._lock = threading.Lock()

    def workers(self, fresh_within: float = 0.5) -> dict[str, int]:
        """Each live worker's address and threads."""
        with self._lock:
            if time.monotonic() - self._asked > fresh_within:
                self._workers, self._asked = self._ask(), time.monotonic()
            return self._workers

    def await_workers(self, tick: Callable[[], None] = lambda: None) -> dict[str, int]:
        """The same, once there is one."""
        deadline = time.monotonic() + min(self._seconds, _WAIT_SECONDS)
        while not (workers := self.workers()):
            if time.monotonic() > deadline:
                gone = ", ".join(self._heartbeats)
                advice = f"It had {gone}." if gone else f"Run `dask worker {self._address}`."
                raise LexmillError(f"The Dask scheduler at {self._address} has no worker. {advice}")
            time.sleep(0.1)
            tick()
        return workers

    def _ask(self) -> dict[str, int]:
        try:
            ask = self._client.scheduler.identity
            known = self._client.sync(ask, n_workers=-1, callback_timeout=_WAIT_SECONDS)["workers"]
        except (OSError, RuntimeError, AttributeError):  # In turn, as the client closes itself.
            raise LexmillError(f"The Dask scheduler at {self._address} is gone.") from None
        # The scheduler waits five minutes before it drops a silent worker. Its clock may not
        # be ours, so we note when we first saw each heartbeat.
        now = time.monotonic()
        for address, worker in known.items():
            if self._heartbeats.get(address, (None,))[0] != worker["last_seen"]:
                self._heartbeats[address] = worker["last_seen"], now
        return {
            address: worker["nthreads"]
            for address, worker in known.items()
            if now - self._heartbeats[address][1] < self._seconds / 2
        }
