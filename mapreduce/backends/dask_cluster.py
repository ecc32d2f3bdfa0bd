"""A job's dealings with a Dask cluster.

Dask places the tasks, moves their data from worker to worker, and notices the workers that die.
We only listen, so that each try shows in the job's record, and give up on one that is silent.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from distributed import Future

from mapreduce.backends import dask_tasks
from mapreduce.backends.roster import preferred
from mapreduce.engine.scheduler import TaskError, Try
from mapreduce.errors import InputError, LexmillError
from mapreduce.printable import printable

T = TypeVar("T")
_WAIT_SECONDS = 10
"""For the scheduler's answer, for a first worker, and for a dead one's replacement."""
_LOOK_EVERY = 0.1


class Cluster:
    """What one job hears from the scheduler, and asks of it."""

    def __init__(self, client: Any, seconds: float) -> None:
        self.client, self.seconds, self._address = client, seconds, client.scheduler.address
        self.sessions: dict[Any, DaskTry] = {}
        """The try that each of our Dask tasks belongs to, by its key."""
        self.stalled: set[str] = set()
        self.failed: set[str] = set()
        """Workers that get no more tasks while there are others."""
        self._seen: set[str] = set()
        client.subscribe_topic(dask_tasks.TOPIC, self._on_heartbeat)
        client.subscribe_topic("all", self._on_event)

    def workers(self) -> dict[str, Any]:
        """The scheduler's record of each worker that has not stalled, once there is one."""
        deadline = time.monotonic() + min(self.seconds, _WAIT_SECONDS)
        while True:
            known = self.ask("identity", n_workers=-1)["workers"]
            self._seen.update(known)
            if workers := {x: known[x] for x in known.keys() - self.stalled}:
                return workers
            if time.monotonic() > deadline:
                gone = ", ".join(sorted(self._seen))
                advice = f"It had {gone}." if gone else f"Run `dask worker {self._address}`."
                raise LexmillError(f"The Dask scheduler at {self._address} has no worker. {advice}")
            time.sleep(_LOOK_EVERY)

    def holders(self, outputs: list[Future[Any]]) -> dict[Any, set[str]]:
        places = self.ask("who_has", keys=[future.key for future in outputs])
        return {key: set(workers) - self.stalled for key, workers in places.items()}

    def ask(self, question: str, **arguments: Any) -> Any:
        try:
            call = getattr(self.client.scheduler, question)
            return self.client.sync(call, **arguments, callback_timeout=_WAIT_SECONDS)
        except (OSError, RuntimeError, AttributeError):  # In turn, as the client closes itself.
            raise LexmillError(f"The Dask scheduler at {self._address} is gone.") from None

    @contextmanager
    def session(self, attempt: Try) -> Iterator[DaskTry]:
        allowed = None
        if self.failed or attempt.failed_on:
            allowed = sorted(preferred(self.workers(), attempt, self.failed))
        attempt.begin_on("a Dask worker")
        session = DaskTry(self, attempt, allowed)
        try:
            yield session
        except TaskError:
            self.failed.add(attempt.worker)
            raise
        finally:
            for key in session.keys:
                del self.sessions[key]

    def _on_heartbeat(self, event: tuple[float, Any]) -> None:
        key, worker, done = event[1]
        if session := self.sessions.get(key):
            session.heard = time.monotonic(), worker, done

    def _on_event(self, event: tuple[float, Any]) -> None:
        if (news := event[1]).get("action") == "remove-worker":
            for key in [*news["processing-tasks"], *news["lost-computed-tasks"]]:
                if session := self.sessions.get(key):
                    session.lost_with = news["worker"]


class DaskTry:
    """One try's dealings with the cluster."""

    def __init__(self, cluster: Cluster, attempt: Try, allowed: list[str] | None) -> None:
        self._cluster, self._attempt, self._allowed = cluster, attempt, allowed
        self._began = time.perf_counter()
        self.keys: list[Any] = []
        self.heard = 0.0, attempt.worker, 0
        """When a task of this try last reported, from which worker, and how much it had done."""
        self.lost_with: str | None = None

    def submit(self, function: Callable[..., Any], *arguments: Any, at: str = "") -> Future[Any]:
        workers = [at] if at else self._allowed
        with _as_failed_try():
            future: Future[Any] = self._cluster.client.submit(
                function, *arguments, workers=workers, pure=False
            )
        self.keys.append(future.key)
        self._cluster.sessions[future.key] = self
        return future

    def scatter(self, text: bytes) -> Future[Any]:
        scatter: Callable[..., Future[Any]] = self._cluster.client.scatter
        return self.wait(partial(scatter, text, workers=self._allowed, hash=False))

    def finish(self, future: Future[Any]) -> Future[Any]:
        """Wait until a worker has done this, and leave the result with it."""
        self.wait(lambda: future.exception() and future.result())
        return future

    def result(self, future: Future[Any]) -> Any:
        return self.wait(future.result)

    def wait(self, call: Callable[[], T]) -> T:
        """Make a call that may never return. It gets a thread, so that Cancel need not wait."""
        outcome, began, attempt = futures.Future[T](), time.monotonic(), self._attempt

        def run() -> None:
            try:
                with _as_failed_try():
                    outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        while True:
            is_done = bool(futures.wait([outcome], _LOOK_EVERY).done)
            when, attempt.worker, done = self.heard
            attempt.advance(max(done - attempt.done, 0))
            if self.lost_with:
                attempt.worker = self.lost_with
                raise TaskError("It died, or stopped reporting to the scheduler.")
            if is_done:
                return outcome.result()
            if time.monotonic() - max(began, when) > self._cluster.seconds:
                self._fail_as_stalled()

    def worked(self, work: dask_tasks.Effort) -> None:
        """Whatever else the try has taken went to moving data and to Dask's own bookkeeping."""
        self.heard = self.heard[0], work.worker, 0
        self._attempt.worker, self._attempt.elsewhere = work.worker, work.usage
        self._attempt.transfer_seconds = max(time.perf_counter() - self._began - work.seconds, 0)

    def _fail_as_stalled(self) -> None:
        """Blame the worker that is silent, which may be one that this try waits on for data."""
        cluster, seconds = self._cluster, self._cluster.seconds
        seen = {address: each["last_seen"] for address, each in cluster.workers().items()}
        silent = {x for x in seen if max(seen.values()) - seen[x] > seconds / 2}
        cluster.stalled |= silent
        self._attempt.worker = min(silent or cluster.stalled, default=self._attempt.worker)
        raise TaskError(f"It gave no answer in {seconds:g} s (LEXMILL_TASK_SECONDS).")


@contextmanager
def _as_failed_try() -> Iterator[None]:
    """Dask passes on whatever a worker raised, and has many errors of its own."""
    try:
        yield
    except (dask_tasks.NotSharedError, InputError):
        raise
    except Exception as error:
        raise TaskError(printable(f"{type(error).__name__}: {error}"[:300])) from None
