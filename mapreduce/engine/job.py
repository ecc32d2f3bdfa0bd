"""One job, from documents to ranked counts: split, map, shuffle, reduce, combine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any

from mapreduce.counting.warm import compile_once
from mapreduce.counts import Counts, Postings
from mapreduce.documents import Document
from mapreduce.engine import accounts, budget
from mapreduce.engine.combiner import combine
from mapreduce.engine.namenode import NameNode
from mapreduce.engine.scheduler import Scheduler, TaskError, Try
from mapreduce.engine.tasks import Backend, MapOutput, MapTask, ReduceTask
from mapreduce.engine.tasktracker import TaskTracker
from mapreduce.kernel.postings import gather
from mapreduce.options import Options, usable_cores
from mapreduce.progress import Progress
from mapreduce.settings import KIB
from mapreduce.trace import Trace

SHORT_TEXT = 128 * KIB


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
    if not (threads or options.engine.n or explain or backend) and _is_short(documents):
        threads = 1  # Nobody asked for threads, and waking them would take longer than the count.
    n, backend = options.engine.threads, backend or TaskTracker()
    # More reducers than can run at once would only lengthen the Combiner's work.
    reducers = options.engine.reducers or min(n, max(usable_cores(), 4))
    room = partial(budget.share_of, options.engine.memory)

    with Scheduler(threads or n, progress) as scheduler:
        namenode = NameNode(documents, options.words)
        [splits] = scheduler.run(
            "split", lambda n: namenode.split(n, options.counting.ngram - 1), [n]
        )
        follow = accounts.words_to_follow(namenode, splits, options) if explain else ()
        rest = (options.words, options.counting, reducers, n, follow, room(n))
        tasks = [MapTask(split, *rest) for split in splits]
        doomed = [tasks[n // 2]] if options.engine.fail_one_map else []

        def map_task(task: MapTask, attempt: Try) -> MapOutput[Any]:
            output = backend.map(task, namenode, attempt)
            if doomed and task is doomed[0]:
                doomed.clear()
                raise TaskError("This try was failed on purpose, and its output thrown away.")
            return output

        progress.begin("Counting", namenode.size, "bytes")
        mapped = scheduler.assign("map", map_task, tasks)
        reports = [output.report for output in mapped]
        shares = zip(*[output.shares for output in mapped], strict=True)
        shuffled = [ReduceTask(each, reducers, room(reducers)) for each in shares]
        del mapped, shares

        progress.begin("Reducing")
        reduced = scheduler.assign("reduce", backend.reduce, shuffled)
        del shuffled
        counts = combine(reduced, backend, scheduler, room(1))

    entries = [each for report in reports for each in report.entries]
    postings = gather(counts, entries) if entries else None
    trace = accounts.trace_of(scheduler, backend.name, namenode, tasks, reports, reduced)
    documents = accounts.with_totals(documents, splits, reports)
    notes = accounts.notes_on(reports, trace) + backend.notes()
    return Outcome(counts, documents, postings, trace, notes)


def _is_short(documents: Sequence[Document]) -> bool:
    sizes = accumulate(document.text.size for document in documents if document.text)
    return all(size < SHORT_TEXT for size in sizes)
