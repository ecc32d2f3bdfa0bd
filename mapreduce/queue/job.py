"""A job as it stood when it was read from the table, and the way to its files."""

import hashlib
import hmac
import json
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from mapreduce.documents import Document
from mapreduce.options import Options
from mapreduce.queue.errors import WrongStateError
from mapreduce.queue.inputs import InputKind, Inputs
from mapreduce.queue.programs import StoredPairs
from mapreduce.timings.record import CurvePoint, Timing
from mapreduce.trace import Trace
from mapreduce.views.stored import Stored

State = Literal["queued", "running", "done", "failed", "cancelled"]


def owner_of(key: str) -> str:
    """What the table keeps of a key: enough to check it, not enough to use it."""
    return hashlib.sha256(key.encode()).hexdigest()


@dataclass(frozen=True)
class Step:
    """How far running work is."""

    phase: str = "Starting"
    done: int = 0
    total: int | None = None
    unit: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Work:
    """One piece of a job's work: its count, a measurement or a scan."""

    kind: str
    state: State
    error: str | None
    progress: Step | None
    """Only while it is running."""
    place: int | None
    """Only while it is queued. 1 is next."""
    cancelling: bool
    started: float | None
    finished: float | None
    client: str | None = None
    """The address that asked for it, until it ends."""

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


@dataclass(frozen=True)
class Claim:
    """Work that a runner has taken."""

    number: int
    job: str
    kind: str
    name: str
    """What it is called within its job: the kind, unless a job can have several of that."""
    arguments: dict[str, Any]
    client: str
    is_last: bool = False
    """Nothing waited behind it, so it can take its time."""


@dataclass(frozen=True)
class Columns:
    """The columns of all of a job's tables together, in the order that they were met."""

    names: list[str]
    counted: list[str]


@dataclass(frozen=True)
class JobRecord:
    """One submission. Its state is that of its count; times are seconds since the epoch."""

    id: str
    name: str
    kind: InputKind
    backend: str
    owner: str
    created: float
    size: int
    """Bytes on the disk."""
    total_words: int | None
    rerun_of: str | None
    program: str | None
    """The name of the mapper and reducer that it runs after its word count, if any."""
    no_combiner: bool
    work: dict[str, Work]
    """The count, and all else that has been asked for, by name."""
    folder: Path

    @property
    def count(self) -> Work:
        return self.work["count"]

    @property
    def state(self) -> State:
        return self.count.state

    @property
    def error(self) -> str | None:
        return self.count.error

    def owned_by(self, key: str | None) -> bool:
        return key is not None and hmac.compare_digest(self.owner, owner_of(key))

    def require_done(self) -> None:
        if self.state != "done":
            raise WrongStateError(f"This job has no result: its state is {self.state}.")

    def failures(self, offset: int, limit: int) -> tuple[list[Document], int]:
        """Some documents of a job that failed since none could be read, and how many it has."""
        if not (path := self.folder / "failures.jsonl").exists():
            return [], 0
        with open(path, "rb") as lines:
            total = sum(1 for _ in lines)
            lines.seek(0)
            rows = map(json.loads, islice(lines, offset, offset + limit))
            return [Document(name, status, reason=reason) for name, status, reason in rows], total

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs.from_json((self.folder / "inputs.json").read_text(encoding="utf-8"))

    @cached_property
    def options(self) -> Options:
        """What the user chose. The operator's back-end addresses are never among them."""
        return Options.parse(**json.loads((self.folder / "options.json").read_bytes()))

    @cached_property
    def stored(self) -> Stored:
        """The result. Raises WrongStateError unless the job is done."""
        self.require_done()
        return Stored(self.folder / "result")

    @cached_property
    def columns(self) -> Columns | None:
        """Known once the job has read a table, also if it then failed for want of a column."""
        return Columns(**saved) if (saved := self._saved("columns")) else None

    @cached_property
    def pairs(self) -> StoredPairs:
        return StoredPairs(self.folder / "pairs")

    @property
    def trace(self) -> Trace:
        """The run that made what the user asked for."""
        return self.pairs.trace if self.program else self.stored.trace

    @cached_property
    def timing(self) -> Timing | None:
        """A measurement's figures stay until a later one has ended well."""
        return Timing.from_dict(saved) if (saved := self._saved("timing")) else None

    @cached_property
    def curve(self) -> list[CurvePoint]:
        return [CurvePoint(**row) for row in self._saved("curve") or ()]

    @cached_property
    def backends(self) -> list[Trace]:
        return [Trace.from_dict(row) for row in self._saved("backends") or ()]

    @cached_property
    def gil(self) -> dict[str, Timing]:
        """The same text counted in three ways, by their names."""
        return {way: Timing.from_dict(timing) for way, timing in (self._saved("gil") or {}).items()}

    def _saved(self, name: str) -> Any:
        """What a runner has stored under this name. None if it has not."""
        path = self.folder / f"{name}.json"
        return json.loads(path.read_bytes()) if path.exists() else None
