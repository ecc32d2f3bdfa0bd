"""A job's books: each document's totals, Hadoop's counters, and the samples that explain it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mapreduce import rules
from mapreduce.counts import Counts
from mapreduce.documents import Document
from mapreduce.engine.namenode import NameNode, Split
from mapreduce.engine.scheduler import Scheduler
from mapreduce.engine.shuffle import sample_of
from mapreduce.engine.tasks import MapReport, MapTask
from mapreduce.options import MAX_WORD_BYTES, Options
from mapreduce.settings import format_size
from mapreduce.trace import MapRecord, ReduceRecord, Trace

_FOLLOWED = 5
_PHASES = ("split", "map", "reduce", "combine")


def words_to_follow(namenode: NameNode, splits: list[Split], options: Options) -> tuple[str, ...]:
    """Pick words that are common near the start, which most splits are likely to have too."""
    seen = Counter[str]()
    for split in [split for split in splits if split.size][:2]:
        words = rules.words(namenode.head(split, 400), options.words)
        shifted = (words[i:] for i in range(options.counting.ngram))
        seen.update(map(" ".join, zip(*shifted, strict=False)))
    return tuple(word for word, _ in seen.most_common(_FOLLOWED))


def with_totals(
    documents: Sequence[Document], splits: list[Split], reports: list[MapReport]
) -> list[Document]:
    """The documents, with the words and the undecodable bytes that the map tasks found in each."""
    words, undecodable = np.zeros((2, len(documents)), np.int64)
    for split, report in zip(splits, reports, strict=True):
        words[split.documents] += report.document_words
        undecodable[split.documents] += report.document_undecodable
    totals = zip(documents, words.tolist(), undecodable.tolist(), strict=True)
    return [document.with_totals(count, bad) for document, count, bad in totals]


def notes_on(reports: list[MapReport], trace: Trace) -> list[str]:
    notes = []
    if too_long := sum(report.too_long for report in reports):
        words = "1 word was" if too_long == 1 else f"{too_long:,} words were"
        notes.append(f"{words} left out for being over {format_size(MAX_WORD_BYTES)} long.")
    if trace.counters["spilled_records"] and any(report.entries for report in reports):
        notes.append("Counts by document do not spill, so they were kept beyond the memory cap.")
    return notes


def trace_of(
    scheduler: Scheduler,
    backend: str,
    namenode: NameNode,
    tasks: list[MapTask],
    reports: list[MapReport],
    reduced: list[Counts],
) -> Trace:
    seconds, follow = scheduler.now(), tasks[0].follow
    text_end = max(namenode.size - 1, 0)  # The last line feed is the NameNode's own.
    maps = [
        MapRecord(
            min(task.split.start, text_end),
            min(task.split.end, text_end),
            report.records,
            sum(report.pairs),
            " ".join(namenode.head(task.split, 160).split()[:8]) if follow else "",
            report.sample,
        )
        for task, report in zip(tasks, reports, strict=True)
    ]
    reduces = [
        ReduceRecord(sum(r.pairs[i] for r in reports), len(out), out.total, sample_of(out, follow))
        for i, out in enumerate(reduced)
    ]
    sampled = {word: count for record in reduces for word, count in record.sample.items()}
    return Trace(
        threads=scheduler.threads,
        backend=backend,
        seconds=seconds,
        phase_seconds={phase: scheduler.phase_seconds.get(phase, 0.0) for phase in _PHASES},
        attempts=scheduler.attempts,
        maps=maps,
        reduces=reduces,
        counters=_counters(scheduler, reports, reduces),
        followed={word: sampled[word] for word in follow if word in sampled},
    )


def _counters(
    scheduler: Scheduler, reports: list[MapReport], reduces: list[ReduceRecord]
) -> dict[str, int]:
    launched = Counter(attempt.phase for attempt in scheduler.attempts)
    failed = Counter(attempt.phase for attempt in scheduler.attempts if attempt.error)
    distinct = sum(record.distinct_words for record in reduces)
    return {
        "map_input_records": sum(report.lines for report in reports),
        "map_output_records": sum(report.records for report in reports),
        "reduce_shuffle_bytes": sum(report.shuffle_bytes for report in reports),
        "reduce_input_records": sum(record.pairs for record in reduces),
        "reduce_input_groups": distinct,
        "reduce_output_records": distinct,
        "spilled_records": scheduler.spilled_records,
        "launched_map_tasks": launched["map"],
        "launched_reduce_tasks": launched["reduce"],
        "failed_map_tasks": failed["map"],
        "failed_reduce_tasks": failed["reduce"],
    }
