"""A shelf is the file on a Dask worker that holds a job's data, for other workers to fetch.

Dask holds a task's whole input in memory, and a reducer's may be larger. So, as in Hadoop, map
output lies on its worker's disk, and a reducer fetches a batch at a time, over Dask's connections.
"""

import asyncio
import shutil
import tempfile
import threading
import time
import uuid
from concurrent import futures
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple
from weakref import finalize

from distributed import WorkerPlugin, get_worker
from distributed.protocol.serialize import to_serialize

from mapreduce.engine.frames import FormError
from mapreduce.engine.job import Job, P
from mapreduce.engine.shuffle import SpillFile
from mapreduce.progress import beat

Span = tuple[int, int]
"""The start and the size of something on a shelf."""
_NAME = "lexmill-shelves"
_LOOK_EVERY = 0.5
_lock = threading.Lock()


class Place(NamedTuple):
    """Identifies a shelf. A worker that restarts at the same address gets a new id."""

    worker: str
    id: str


class LostError(Exception):
    """A shelf cannot be read. Its arguments are the Place and the reason."""


class Shelf(SpillFile[Any]):
    """One job's file on one worker."""

    def __init__(self, job: Job[Any], worker: str) -> None:
        super().__init__(job)
        self.place = Place(worker, uuid.uuid4().hex)
        self.side_folder: Path | None = None

    def close(self) -> None:
        """Free the disk now. An idle worker may not collect its garbage for hours."""
        if self._file:
            self._file.close()
        if self.side_folder:
            shutil.rmtree(self.side_folder, ignore_errors=True)

    def receive(self, name: str, mode: int, start: int, block: bytes) -> None:
        """Keep a block of one of the job's side files, for as long as the shelf lasts."""
        if not self.side_folder:
            self.side_folder = Path(tempfile.mkdtemp(prefix="lexmill-"))
            finalize(self, shutil.rmtree, self.side_folder, ignore_errors=True)
        (self.side_folder / name).touch(mode | 0o600)
        with open(self.side_folder / name, "r+b") as file:
            file.seek(start)
            file.write(block)


class Shelves(WorkerPlugin):
    """A worker's shelves. Each lasts until Dask has forgotten all the tasks that used it."""

    def __init__(self) -> None:
        self._by_job = dict[str, Shelf]()
        self._by_task: dict[Any, tuple[Shelf, threading.Event]] = {}

    @classmethod
    def of_this_task(cls, job: Job[Any], job_id: str, cancelled: threading.Event) -> Shelf:
        """The job's shelf on this worker. `cancelled` will be set if Dask cancels this task."""
        worker = get_worker()
        key = worker.get_current_task()
        with _lock:
            self: Any = worker.plugins.setdefault(_NAME, cls())
            worker.handlers["lexmill_fetch"] = self._serve
            shelf: Shelf = self._by_job.setdefault(job_id, Shelf(job, worker.address))
            self._by_task[key] = shelf, cancelled
        if worker.state.tasks[key].state == "cancelled":
            cancelled.set()
        return shelf

    def transition(self, key: Any, start: Any, finish: Any, **_: Any) -> None:
        if finish == "released" and key in self._by_task:
            self._by_task[key][1].set()
        elif finish == "forgotten" and key in self._by_task:
            with _lock:
                shelf, _cancelled = self._by_task.pop(key)
                if all(other is not shelf for other, _cancelled in self._by_task.values()):
                    self._by_job = {id: x for id, x in self._by_job.items() if x is not shelf}
                    shelf.close()

    async def _serve(self, id: str, start: int, size: int) -> Any:
        with _lock:
            [shelf] = (each for each in self._by_job.values() if each.place.id == id)
        return to_serialize(await asyncio.to_thread(shelf.read, start, size))


@dataclass(frozen=True)
class RemoteFile(Generic[P]):
    """A shelf as a spill file, for tasks on any worker to read."""

    job: Job[P]
    place: Place
    seconds: float
    """How long its worker may be silent."""

    def get(self, start: int, size: int) -> P:
        try:
            return self.job.unpack(self._fetch(start, size))
        except FormError as error:
            raise LostError(self.place, str(error)) from None

    def _fetch(self, start: int, size: int) -> Any:
        worker, began = get_worker(), time.monotonic()

        def asked(question: Any) -> futures.Future[Any]:
            return asyncio.run_coroutine_threadsafe(question, worker.loop.asyncio_loop)  # type: ignore[attr-defined]

        holder = worker.rpc(self.place.worker)
        answer = asked(holder.lexmill_fetch(id=self.place.id, start=start, size=size))
        try:
            beat()
            while not futures.wait([answer], _LOOK_EVERY).done:
                beat()
                # Dask would go on calling a dead worker for half a minute.
                alive = asked(worker.scheduler.ncores()).result(self.seconds)
                if self.place.worker not in alive or time.monotonic() - began > self.seconds:
                    break
            if not answer.done() or answer.exception():
                raise LostError(self.place, f"{worker.address} could not fetch its output.")
            return answer.result()
        finally:
            answer.cancel()
