"""A job's dealings with a Dask cluster.

Dask carries the tasks and their data, and notices the workers that come, go and run out of memory.
We choose each try's worker, so that the job's record can name it, and give up on a silent one.
"""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from mapreduce.backends import dask_tasks
from mapreduce.backends.dask_shelf import LostError, Place
from mapreduce.backends.roster import Roster
from mapreduce.engine.job import Job
from mapreduce.engine.scheduler import TaskError, Try
from mapreduce.errors import InputError, LexmillError
from mapreduce.printable import printable
from mapreduce.settings import MIB, format_size

T = TypeVar("T")
_WAIT_SECONDS = 10
"""For the scheduler's answer, for a first worker, and for a dead one's replacement."""
_PAUSE_SECONDS = 5
"""For a worker that Dask has paused, for want of memory, to go on."""
_LOOK_EVERY = 0.1
_BLOCK_BYTES = 8 * MIB


class Cluster(Roster):
    """One job's workers, as the scheduler tells of them, and its shelves on them."""

    def __init__(self, client: Any, seconds: float) -> None:
        super().__init__({})
        self.client, self.seconds, self._address = client, seconds, client.scheduler.address
        self.id = uuid.uuid4().hex
        self.shelves: dict[Place, Any] = {}
        """The future of one task on each shelf. The worker deletes a shelf once none is held."""
        self.lost: dict[Place, str] = {}
        """The shelves that cannot be read, and why."""
        self.heard: dict[Any, tuple[float, int]] = {}
        """By a task's key or a worker's address: when it last reported, and what it had done."""
        self.gone: set[str] = set()
        self._supplied: dict[tuple[int, str], Place] = {}
        self._supplying: dict[str, threading.Lock] = {}
        self._known: dict[str, Any] = {}
        client.subscribe_topic(dask_tasks.TOPIC, self._on_heartbeat)
        client.subscribe_topic("all", self._on_event)
        self._refresh()

    @contextmanager
    def session(self, attempt: Try, job: Job[Any], near: str = "") -> Iterator[DaskTry]:
        try:
            with self.worker_for(attempt, near):
                session = DaskTry(self, attempt, job)
                if job.side_files:
                    self._supply(session, job, attempt.worker)
                yield session
        except TaskError:
            self._has_changed = True  # The scheduler itself may be what has failed.
            raise

    def _supply(self, session: DaskTry, job: Job[Any], worker: str) -> None:
        """Send the job's side files to a worker that does not have them."""
        with self._supplying.setdefault(worker, threading.Lock()):
            if self._supplied.get((id(job), worker)) in self.shelves:
                return
            for name, path in job.side_files.items():
                with open(path, "rb") as file:
                    status = path.stat()
                    for start in range(0, max(status.st_size, 1), _BLOCK_BYTES):
                        receive = partial(dask_tasks.receive, name, status.st_mode, start)
                        session.call(receive, file.read(_BLOCK_BYTES))
            self._supplied[id(job), worker] = session.place

    def lose(self, worker: str, reason: str) -> TaskError:
        """Give up what lies on a worker. Gives the error for a try that was running there."""
        for place in [place for place in list(self.shelves) if place.worker == worker]:
            self.lost.setdefault(place, reason)
            self.shelves.pop(place, None)
        return TaskError(reason)

    def is_paused(self, worker: str) -> bool:
        with suppress(LexmillError):  # A scheduler that is only busy must not end the job.
            return bool(self._workers().get(worker, {}).get("status") == "paused")
        return False

    def memory_advice(self, worker: str) -> str:
        limit = self._known.get(worker, {}).get("memory_limit")
        size = f" of {format_size(limit)}" if limit else ""
        return f"give it more than its memory limit{size}, or fewer threads"

    def _free_worker(self, attempt: Try, near: str) -> str | None:
        if self._has_changed:
            self._refresh()
        return super()._free_worker(attempt, near)

    def _refresh(self) -> None:
        deadline, self._has_changed = time.monotonic() + min(self.seconds, _WAIT_SECONDS), False
        while not (workers := self._workers()):
            if time.monotonic() > deadline:
                self._has_changed, advice = True, f"Run `dask worker {self._address}`."
                if gone := sorted(self._known):
                    advice = f"It had {', '.join(gone)}. If one ran out of memory,"
                    advice += f" {self.memory_advice(gone[0])}."
                raise LexmillError(f"The Dask scheduler at {self._address} has no worker. {advice}")
            time.sleep(_LOOK_EVERY)
        self._known |= workers
        self.slots = {address: workers[address]["nthreads"] for address in workers}

    def _workers(self) -> dict[str, Any]:
        try:
            ask = self.client.scheduler.identity
            return dict(
                self.client.sync(ask, n_workers=-1, callback_timeout=_WAIT_SECONDS)["workers"]
            )
        except (OSError, RuntimeError, AttributeError):  # In turn, as the client closes itself.
            raise LexmillError(f"The Dask scheduler at {self._address} is gone.") from None

    def _on_heartbeat(self, event: tuple[float, Any]) -> None:
        key, worker, done = event[1]
        self.heard[key] = self.heard[worker] = time.monotonic(), done

    def _on_event(self, event: tuple[float, Any]) -> None:
        action, worker = event[1].get("action"), event[1].get("worker")
        if action == "add-worker":
            self._has_changed = True
            self.gone.discard(worker)
        elif action == "remove-worker":
            self._has_changed = True
            self.gone.add(worker)
            self.lose(worker, "It died or left, and its output was lost.")


class DaskTry:
    """One try's Dask tasks, which all run on its worker."""

    def __init__(self, cluster: Cluster, attempt: Try, job: Job[Any]) -> None:
        self._cluster, self._attempt, self._job = cluster, attempt, job
        self._worked = 0.0
        self.place = Place(attempt.worker, "")
        """The shelf that its tasks have used."""

    def call(self, work: Callable[..., T], *data: bytes) -> T:
        """Have the worker do `work(running, *data)`."""
        cluster, attempt, there = self._cluster, self._attempt, [self._attempt.worker]
        scatter = partial(cluster.client.scatter, workers=there, hash=False)
        sent = [self._wait(partial(scatter, each)) for each in data]
        task = partial(dask_tasks.perform, self._job, f"{cluster.id}-{id(self._job)}", work)
        with _as_failed_try():
            future = cluster.client.submit(task, *sent, workers=there, pure=False)
        try:
            answer = self._wait(future.result, future.key)
        except BaseException:
            future.release()  # The worker then stops at the task's next heartbeat.
            raise
        self.place = answer.place
        cluster.shelves.setdefault(answer.place, future)
        # Whatever else the try has taken went to moving data and to Dask's own bookkeeping.
        self._worked, attempt.elsewhere = (
            self._worked + answer.seconds,
            attempt.elsewhere + answer.usage,
        )
        attempt.transfer_seconds = max(attempt.seconds - self._worked, 0)
        value: T = answer.value
        return value

    def _wait(self, call: Callable[[], T], key: Any = None) -> T:
        """Make a call that may never return. It gets a thread, so that Cancel need not wait."""
        outcome, cluster, attempt = futures.Future[T](), self._cluster, self._attempt
        began = looked = time.monotonic()
        worker = attempt.worker

        def run() -> None:
            try:
                with _as_failed_try():
                    outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        while True:
            is_done = bool(futures.wait([outcome], _LOOK_EVERY).done)
            when, done = cluster.heard.get(key, (0, 0))
            attempt.advance(max(done - attempt.done, 0))
            if worker in cluster.gone:
                advice = cluster.memory_advice(worker)
                raise cluster.lose(worker, f"It died or left. If it ran out of memory, {advice}.")
            if is_done:
                return outcome.result()
            if not when and time.monotonic() - looked > _PAUSE_SECONDS:
                if cluster.is_paused(worker):
                    raise TaskError(f"It is out of memory: {cluster.memory_advice(worker)}.")
                looked = time.monotonic()
            # A task that has not begun may be waiting behind a healthy one of another job.
            when = when or cluster.heard.get(worker, (0, 0))[0]
            if time.monotonic() - max(began, when) > cluster.seconds:
                silence = (
                    f"It gave no sign of life in {cluster.seconds:g} s (LEXMILL_TASK_SECONDS)."
                )
                raise cluster.lose(worker, silence)


@contextmanager
def _as_failed_try() -> Iterator[None]:
    """Dask passes on whatever a worker raised, and has many errors of its own."""
    try:
        yield
    except (dask_tasks.NotSharedError, LostError, InputError):
        raise
    except Exception as error:
        kind = "" if isinstance(error, LexmillError) else f"{type(error).__name__}: "
        raise TaskError(printable(f"{kind}{error}"[:300])) from None
