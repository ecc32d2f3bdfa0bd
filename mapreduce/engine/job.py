"""One job, from documents to ranked counts: split, map, shuffle, reduce, combine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mapreduce.counts import Counts, Postings
from mapreduce.documents import Document
from mapreduce.engine import accounts
from mapreduce.engine.combiner import combine
from mapreduce.engine.namenode import NameNode
from mapreduce.engine.scheduler import Scheduler, TaskError
from mapreduce.engine.tasks import Backend, MapOutput, MapTask
from mapreduce.engine.tasktracker import TaskTracker
from mapreduce.engine.warm import compile_once
from mapreduce.kernel.postings import gather
from mapreduce.options import Options, usable_cores
from mapreduce.progress import Progress
from mapreduce.trace import Trace


@dataclass(frozen=True)
class Outcome:
    counts: Counts
    documents: list[Document]
    postings: Postings | None
    trace: Trace
    notes: list[str]


def run(
    documents: Sequence[Document],
    options: Options,
    progress: Progress,
    explain: bool = False,
    backend: Backend[Any] | None = None,
    threads: int | None = None,
) -> Outcome:
    """Count the documents. `threads` works the same N splits with another number of threads."""
    compile_once(progress)
    n, backend = options.engine.threads, backend or TaskTracker()
    # More reducers than can run at once would only lengthen the Combiner's work.
    reducers = options.engine.reducers or min(n, max(usable_cores(), 4))

    with Scheduler(threads or n, progress) as scheduler:
        namenode = NameNode(documents, options.words)
        [splits] = scheduler.run(
            "split", lambda n: namenode.split(n, options.counting.ngram - 1), [n]
        )
        follow = accounts.words_to_follow(namenode, splits, options) if explain else ()
        tasks = [MapTask(s, options.words, options.counting, reducers, n, follow) for s in splits]
        doomed = [tasks[n // 2]] if options.engine.fail_one_map else []

        def map_task(task: MapTask) -> MapOutput[Any]:
            if doomed and task is doomed[0]:
                backend.map(doomed.pop(), lambda _: scheduler.tick(0))
                raise TaskError("This try was failed on purpose, and its output thrown away.")
            return backend.map(task, scheduler.tick)

        progress.begin("Counting", namenode.size, "bytes")
        mapped = scheduler.run("map", map_task, tasks)
        reports = [output.report for output in mapped]
        shuffled = [[output.shares[reducer] for output in mapped] for reducer in range(reducers)]
        del mapped

        progress.begin("Reducing")
        reduced = scheduler.run("reduce", backend.reduce, shuffled)
        del shuffled
        counts = combine(reduced, scheduler)

    entries = [report.entries for report in reports if report.entries]
    postings = gather(counts, entries) if entries else None
    trace = accounts.trace_of(scheduler, backend.name, namenode, tasks, reports, reduced)
    documents = accounts.with_totals(documents, splits, reports)
    return Outcome(counts, documents, postings, trace, accounts.notes_on(reports))
