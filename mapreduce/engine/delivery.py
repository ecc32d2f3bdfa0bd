"""Output that reduce tasks write themselves, so that it never passes through the coordinator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

from mapreduce.engine.job import Job
from mapreduce.engine.outcome import reduce_record
from mapreduce.engine.shuffle import Batches
from mapreduce.engine.tasktracker import ReduceOutput
from mapreduce.errors import LexmillError
from mapreduce.progress import Progress

NOT_SHARED = (
    "The workers do not see the output folder, so the output went through this machine."
    " Write to a folder that all of them share, or to S3."
)


class StepLostError(LexmillError):
    """Output that an earlier step of a chain left with a worker is gone."""


class Destination(Protocol):
    """Where the output goes. It is sent to the workers."""

    def write(self, batches: Batches[Any], progress: Progress) -> Any:
        """Write one try's output and give a receipt, or None if this machine cannot reach it."""

    def revised(self, receipts: Sequence[Any]) -> tuple[Self, list[int]]:
        """If the parts' columns differ: a destination that fixes them, and the tasks to rerun."""
        return self, []


@dataclass(frozen=True)
class Delivery:
    """The last step of a reduce task. It leaves only a receipt and a record of the pairs."""

    destination: Destination
    job: Job[Any]
    pairs_in: int
    follow: tuple[str, ...] | None

    def __call__(self, output: ReduceOutput, progress: Progress) -> ReduceOutput:
        if (receipt := self.destination.write(output.batches, progress)) is None:
            return output
        record = reduce_record(self.job, output, self.pairs_in, self.follow)
        return ReduceOutput([], output.counters, receipt, replace(record, wrote_part=True))
