"""The TaskTracker: it runs a map task or a reduce task, and uses the disk when memory runs short.

This is the same code in every process. A back end only says where a task is launched.
"""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import Any, Generic, Protocol

from mapreduce.context import Context
from mapreduce.documents import Document, Input
from mapreduce.engine.chunks import chunk_bytes_for, with_lead
from mapreduce.engine.combiner import MergeTask, merge_on_disk, sorted_runs
from mapreduce.engine.job import UNLIMITED, Chunk, Counters, Job, P, Resources
from mapreduce.engine.scheduler import Try
from mapreduce.engine.shuffle import Batches, Spilled, SpillFile, loaded, size_of
from mapreduce.engine.stopping import stoppable
from mapreduce.engine.usage import Usage
from mapreduce.errors import LimitError
from mapreduce.options import Options
from mapreduce.progress import Progress
from mapreduce.settings import KIB, Settings
from mapreduce.sources.splits import Findings, Split, SplitReader
from mapreduce.trace import ReduceRecord, Sample, Trail, added

MapFunction = Callable[[Iterator[Chunk], Resources, Counters], Iterator[P]]

REDUCE_FACTOR = 8
"""Reducing takes up to this many times its input's size: the input, a table, a sort, the output."""
_COPIES, _ROW_BYTES = 3, 96
"""Counts take less if their keys are long: so many copies of them, and so much for each row."""


@dataclass
class MapReport:
    """Everything about a map task but its pairs."""

    pairs: list[int]
    """After local aggregation, for each reducer."""
    counters: Counters = field(default_factory=Counters)
    findings: Findings = field(default_factory=Findings)
    first_words: str = ""
    sample: Sample = field(default_factory=dict)
    trails: dict[str, Trail] = field(default_factory=dict)


@dataclass(frozen=True)
class MapOutput:
    report: MapReport
    shares: Sequence[Any]
    """For each reducer, its Batches, or whatever stands for them on a back end."""


@dataclass(frozen=True)
class MapTask(Generic[P]):
    job: Job[P]
    split: Split
    resources: Resources
    reducers: int = 1
    options: Options = field(default_factory=Options)
    settings: Settings = field(default_factory=Settings)
    trusted: bool = True
    packed: int = 0
    """The size of all the job's files."""
    follow: tuple[str, ...] | None = None
    """The keys to include in the report's sample. With None, no sample is taken."""
    skipped: Mapping[int, Document] = field(default_factory=dict)
    """Documents that an earlier try found to fail late."""
    has_spare_thread: bool = False

    def run(
        self, progress: Progress, map: MapFunction[P] | None = None, chunk_bytes: int = 0
    ) -> tuple[MapOutput, int]:
        """Read, map and partition. Give the output, and the number of pairs that went to disk.

        A back end that sends the text away gives its own `map`, and the size that it sends.
        """
        usual = chunk_bytes_for(self.resources.threads, self.resources.memory, self.job.only_sums)
        context = Context(
            self.options,
            self.settings,
            progress=progress,
            trusted=self.trusted,
            # A table's block takes more Python than a chunk does.
            block_bytes=max(4 * usual if self.job.only_sums else usual, 256 * KIB),
            has_spare_thread=self.has_spare_thread,
        )
        report = MapReport([0] * self.reducers)
        reader = SplitReader(self.split, context, self.packed, self.job.wants_rows, self.skipped)
        report.findings = reader.findings
        with closing(reader):
            chunks = self._chunks(reader, report, chunk_bytes or usual)
            batches = (map or self.job.map)(chunks, self.resources, report.counters)
            return self.share_out(batches, report)

    def share_out(self, batches: Iterable[P], report: MapReport) -> tuple[MapOutput, int]:
        """Give each reducer its share of the mapper's pairs: on disk, once memory is short."""
        disk, size = SpillFile(self.job), 0
        shares: list[Batches[P]] = [[] for _ in range(self.reducers)]
        for pairs in batches:
            self._note(pairs, report, is_first=not shares[0])
            parts = self.job.partition(pairs, self.reducers)
            size += sum(part.nbytes for part in parts)
            for reducer, share in enumerate(parts):
                report.pairs[reducer] += len(share)
                is_full = size > self.resources.memory // 8
                shares[reducer].append(disk.put(share) if is_full else share)
            del pairs, parts, share  # Or they would stay in memory while the next are mapped.
        report.counters.totals["reduce_shuffle_bytes"] = 0 if self.job.is_map_only else size
        return MapOutput(report, shares), disk.records

    def _chunks(self, reader: SplitReader, report: MapReport, size: int) -> Iterator[Chunk]:
        split = self.split
        expected = max(split.size, 64 * KIB)
        texts = reader.lead(), split.lead, reader.blocks()
        for chunk in with_lead(*texts, self.job.cuts, size, split.skip, reader.labels, expected):
            if self.follow is not None and not chunk.is_lead and not report.first_words:
                start = bytes(chunk.text[: min(160, chunk.ends[0])])
                start = start[: self.job.cuts.last(start) or len(start)]
                report.first_words = " ".join(start.decode(errors="ignore").split()[:8])
            if len(reader.labels.groups) > (limit := self.settings.max_documents):
                raise LimitError(
                    f"The field {self.options.reading.group_by} has more than {limit:,} values."
                    " Group by another, or raise LEXMILL_MAX_DOCUMENTS."
                )
            yield chunk

    def _note(self, pairs: P, report: MapReport, is_first: bool) -> None:
        report.counters.totals["map_output_records"] += pairs.total
        if self.follow is None:
            return
        sample = self.job.sample(pairs, self.follow)
        keys = [*self.follow, *sample] if is_first else report.trails
        report.trails = added(report.trails, self.job.trails(pairs, keys, self.reducers))
        if not is_first:
            # Only the followed keys are looked for in every batch, so only their sums are whole.
            sums = {key: report.sample.get(key, 0) + sample.get(key, 0) for key in self.follow}
            sums |= {key: trail.made for key, trail in report.trails.items()}
            sample = {key: count for key, count in sums.items() if count}
        report.sample = sample


@dataclass(frozen=True)
class ReduceOutput:
    batches: Batches[Any]
    counters: Counter[str]
    receipt: Any = None
    record: ReduceRecord | None = None
    """The receipt and the record replace the batches, if the task wrote those itself."""


@dataclass(frozen=True)
class ReduceTask(Generic[P]):
    job: Job[P]
    shares: Sequence[Any]
    """One from each map task, in order."""
    reducers: int
    memory: int
    deliver: Callable[[ReduceOutput, Progress], ReduceOutput] | None = None
    """A last step on the task's own machine, which writes the output or filters it."""
    most_bytes: int = UNLIMITED
    """How much of its input may be reduced at once, whatever the memory."""

    def run(
        self, progress: Progress, reduce: Callable[[Sequence[P]], P] | None = None
    ) -> tuple[ReduceOutput, int]:
        """Reduce all at once if that fits in memory, and else a part at a time.

        Gives the sorted output, and the number of pairs that went to disk.
        """
        job, batches = self.job, [batch for share in self.shares for batch in share]
        reduce, counters = reduce or job.reduce, Counter[str]()

        def counted(pairs: P) -> P:
            counters.update(job.counters_of(pairs))
            return pairs

        if job.is_map_only:
            return self.delivered(ReduceOutput(batches, counters), progress), 0
        disk, count = SpillFile(job), self._parts_for(batches)
        if job.reduces_in_one_pass:
            # The merge keeps a key's values in order, so they need never be in memory together.
            sorts = ([job.sort(list(loaded(part)))] for part in _in_turn(batches, count))
            ordered, spilled = self._merged(sorts, count, progress)
            pieces = job.reduce_sorted(loaded(ordered), self.memory // REDUCE_FACTOR)
            runs = sorted_runs(job, map(counted, pieces), disk)
            output, spilled_again = self._merged(iter(runs), len(runs), progress)
            spilled += spilled_again
        else:
            parts = [batches] if count == 1 else self._divided(batches, count, disk, progress)
            reduced = ([counted(reduce(list(loaded(part))))] for part in parts)
            output, spilled = self._merged(reduced, count, progress)
        return self.delivered(ReduceOutput(output, counters), progress), spilled + disk.records

    def delivered(self, output: ReduceOutput, progress: Progress) -> ReduceOutput:
        return self.deliver(output, progress) if self.deliver else output

    def _parts_for(self, batches: Batches[P]) -> int:
        """Into how many parts the input must be cut, for each to be reduced in memory."""
        size = size_of(batches)
        needed = REDUCE_FACTOR * size
        if self.job.only_sums:
            needed = min(needed, _COPIES * size + _ROW_BYTES * sum(map(len, batches)))
        return 1 + max(needed // self.memory, size // self.most_bytes)

    def _merged(
        self, outputs: Iterator[Sequence[P | Spilled[P]]], count: int, progress: Progress
    ) -> tuple[Batches[P], int]:
        if count == 1:
            return list(next(outputs)), 0
        return merge_on_disk(self.job, map(list, outputs), count, self.memory, progress)

    def _divided(
        self, batches: Batches[P], count: int, disk: SpillFile[P], progress: Progress
    ) -> list[Batches[P]]:
        """Share the pairs out again, on disk, into parts with no key in common."""
        parts = defaultdict[int, Batches[P]](list)
        # Small batches are joined first, or each would be cut into tiny pieces.
        for some in _in_turn(batches, count):
            progress.check()
            joined = self.job.aggregate(list(loaded(some)))
            # This only divides the first partition further, so other reducers' parts stay empty.
            for part, pairs in enumerate(self.job.partition(joined, self.reducers * count)):
                if len(pairs):
                    parts[part].append(disk.put(pairs))
            del joined, pairs  # Or they would stay in memory while the next are joined.
        return list(parts.values())


def _in_turn(batches: Batches[P], count: int) -> Iterator[Batches[P]]:
    """Cut a list of batches into at most `count` lists of about equal size."""
    ends = list(accumulate(batch.nbytes for batch in batches))
    for _, group in groupby(range(len(batches)), lambda i: ends[i] * count // (ends[-1] + 1)):
        yield [batches[i] for i in group]


Task = MapTask[Any] | ReduceTask[Any] | MergeTask[Any]


class Backend(Protocol):
    """A place to run tasks."""

    name: str

    def launch(self, task: Task, attempt: Try) -> tuple[Any, int]:
        """Give what the task's `run` gives. Raise TaskError if another try might succeed."""

    def notes(self) -> list[str]:
        """What the user should know about the work so far."""
        return []


class ClusterBackend(Backend, ABC):
    """A back end whose workers may read the input themselves, and may come and go."""

    slots: int
    """How many tasks may be launched at once. They wait there for a free worker."""

    @abstractmethod
    def workers_see(self, job: Job[Any], input: Input, attempt: Try) -> bool:
        """Whether the workers can read this input for themselves."""

    @abstractmethod
    def split_bytes(self, job: Job[Any], size: int) -> int | None:
        """The size of a split for so much input, or None if there are to be just N splits."""


class Threads(Backend):
    """The back end that runs each task on the scheduler's own thread."""

    name = "threads"

    def launch(self, task: Task, attempt: Try) -> tuple[Any, int]:
        attempt.begin_on(attempt.worker)
        if not task.job.may_never_return:
            return task.run(attempt)

        def run() -> tuple[Any, int]:
            before = Usage.of_thread()
            answer = task.run(attempt)
            attempt.elsewhere = Usage.of_thread() - before
            return answer

        return stoppable(run, attempt.check)
