"""What a run gives: its pairs, what became of each document, and the record of how it went."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic

import numpy as np

from mapreduce.counts import Integers
from mapreduce.documents import Document, Input
from mapreduce.engine.job import Job, P
from mapreduce.engine.scheduler import Scheduler
from mapreduce.engine.shuffle import Batches, Spilled, loaded
from mapreduce.engine.tasktracker import MapReport, ReduceOutput
from mapreduce.sources.splits import MEMBER_BITS, Split, all_documents
from mapreduce.trace import FOLLOWED, PHASES, MapRecord, ReduceRecord, Sample, Trace, Trail, added


@dataclass(frozen=True)
class Outcome(Generic[P]):
    batches: Batches[P]
    trace: Trace
    inputs: Sequence[Input]
    reports: list[MapReport]
    notes: list[str]
    parts: Sequence[Any] = ()
    """Each reduce task's output, or its receipt if it wrote a part. A count keeps no outputs."""

    def __iter__(self) -> Iterator[P]:
        """Yield the sorted output: in one batch, unless it had to go to disk."""
        return loaded(self.batches)

    @property
    def is_in_memory(self) -> bool:
        return len(self.batches) == 1 and not isinstance(self.batches[0], Spilled)

    def has_pairs_of(self, other: "Outcome[P]") -> bool:
        """Whether both have the same output, however it is cut into batches."""
        theirs, rest = iter(other), None
        for mine in self:
            while len(mine):
                if not (rest := rest or next(filter(None, theirs), None)):
                    return False
                rows = min(len(mine), len(rest))
                if mine[:rows] != rest[:rows]:
                    return False
                mine, rest = mine[rows:], rest[rows:]
        return not rest and not any(theirs)

    @cached_property
    def _found(self) -> dict[int, Document]:
        return all_documents(self.inputs, (report.findings for report in self.reports))

    @cached_property
    def documents(self) -> list[Document]:
        """Every document, in the order of the input, with what the job counted in it."""
        totals = (self.by_document(name).tolist() for name in ("words", "undecodable"))
        for (id, document), words, undecodable in zip(self._found.items(), *totals, strict=True):
            self._found[id] = document.with_totals(words, undecodable)
        return list(self._found.values())

    def numbers(self, ids: Integers) -> Integers:
        """The places in `documents` of those with these ids."""
        if len(self._found) == len(self.inputs):
            return ids >> MEMBER_BITS
        all_ids = np.fromiter(self._found, np.int64, len(self._found))
        firsts = np.flatnonzero(all_ids % (1 << MEMBER_BITS) == 0)
        return np.asarray(firsts[ids >> MEMBER_BITS] + ids % (1 << MEMBER_BITS))

    def by_document(self, counter: str) -> Integers:
        """Each document's sum of a counter."""
        sums = np.zeros(len(self._found), np.int64)
        parts = [x for each in self.reports for x in each.counters.by_document.get(counter, ())]
        if parts:
            ids, amounts = map(np.concatenate, zip(*parts, strict=True))
            np.add.at(sums, self.numbers(ids), amounts)
        return sums


def keys_to_follow(reports: Sequence[MapReport], asked: tuple[str, ...]) -> tuple[str, ...]:
    """The keys that were asked for, or else the busiest ones that all map tasks sampled in full."""
    if asked:
        return asked
    made = _made(reports)
    for report in reports:
        has_all = _made([report]).total() == report.counters.totals["map_output_records"]
        made = made if has_all else Counter({x: made[x] for x in made if x in report.trails})
    return tuple(key for key, _ in made.most_common(FOLLOWED))


def _made(reports: Iterable[MapReport]) -> Counter[str]:
    made = Counter[str]()
    for report in reports:
        made.update({key: trail.made for key, trail in report.trails.items()})
    return made


def reduce_record(
    job: Job[P], reduced: ReduceOutput, pairs_in: int, follow: tuple[str, ...] | None
) -> ReduceRecord:
    output, counters = reduced.batches, dict(reduced.counters)
    sample: Sample = {}
    trails: dict[str, Trail] = {}
    for number, pairs in enumerate(loaded(output) if follow is not None else ()):
        found = job.sample(pairs, follow or ())
        sample |= {key: found[key] for key in found if number == 0 or key in (follow or ())}
        trails = added(trails, job.trails(pairs, follow or ()))
    totals = sum(map(len, output)), sum(x.total for x in output)
    return ReduceRecord(pairs_in, *totals, sample, counters, trails)


def trace_of(
    scheduler: Scheduler,
    backend: str,
    maps: list[tuple[Split, MapReport]],
    reduces: list[ReduceRecord],
    follow: tuple[str, ...] | None,
) -> Trace:
    end = max(maps[-1][0].end - 1, 0)  # The last line feed is the NameNode's own.
    sampled = {key: count for record in reduces for key, count in record.sample.items()}
    sampled |= _made(report for _, report in maps)
    return Trace(
        threads=scheduler.threads,
        backend=backend,
        seconds=scheduler.now(),
        cpu_seconds=scheduler.cpu_seconds(),
        phase_seconds={phase: scheduler.phase_seconds.get(phase, 0.0) for phase in PHASES},
        attempts=scheduler.attempts,
        maps=[
            MapRecord(
                min(split.start, end),
                min(split.end, end),
                report.counters.totals["map_output_records"],
                sum(report.pairs),
                report.first_words,
                report.sample,
                report.pairs,
                report.trails,
            )
            for split, report in maps
        ],
        reduces=reduces,
        counters=_counters(scheduler, [report for _, report in maps], reduces),
        followed={key: sampled[key] for key in follow or () if key in sampled},
    )


def _counters(
    scheduler: Scheduler, reports: list[MapReport], reduces: list[ReduceRecord]
) -> dict[str, int]:
    launched = Counter(attempt.phase for attempt in scheduler.attempts)
    failed = Counter(attempt.phase for attempt in scheduler.attempts if attempt.error)
    mapped = Counter(map_input_records=0, map_output_records=0, reduce_shuffle_bytes=0)
    for report in reports:
        mapped.update(report.counters.totals)
    for record in reduces:
        mapped.update(record.counters)
    return dict(mapped) | {
        "reduce_input_records": sum(record.pairs for record in reduces),
        "reduce_input_groups": mapped["reduce_input_groups"],
        "reduce_output_records": sum(record.distinct_words for record in reduces),
        "spilled_records": sum(scheduler.spills),
        "launched_map_tasks": launched["map"],
        "launched_reduce_tasks": launched["reduce"],
        "failed_map_tasks": failed["map"],
        "failed_reduce_tasks": failed["reduce"],
        "killed_map_tasks": sum(attempt.killed for attempt in scheduler.attempts),
    }
