"""One run of a job: split, map, shuffle, reduce, combine."""

from collections.abc import Sequence

from mapreduce.context import Context
from mapreduce.documents import Input
from mapreduce.engine.delivery import Destination
from mapreduce.engine.job import Job, P
from mapreduce.engine.jobtracker import JobTracker
from mapreduce.engine.outcome import Outcome
from mapreduce.engine.shuffle import shuffle
from mapreduce.engine.tasktracker import Backend


def run(
    job: Job[P],
    inputs: Sequence[Input],
    context: Context,
    backend: Backend | None = None,
    threads: int | None = None,
    follow: tuple[str, ...] | None = None,
    destination: Destination | None = None,
) -> Outcome[P]:
    """Run the job on N splits. `threads` works the same splits with another number of threads.

    With `follow`, each task's record gets a sample of its pairs, and of these keys above all.
    With a `destination`, the tasks write the output there, and the outcome has their receipts.
    """
    with JobTracker(job, context, backend, threads, follow, destination) as tracker:
        splits = tracker.split(inputs)
        mapped = tracker.map(splits)
        shuffled = mapped if job.is_map_only else shuffle(mapped)
        reduced = tracker.reduce(shuffled)
        return tracker.combine(reduced)
