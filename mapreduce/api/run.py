"""`mapreduce.run` and `mapreduce.timing`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mapreduce.api.session import Sources, session
from mapreduce.progress import Progress
from mapreduce.userjobs import chain
from mapreduce.userjobs.mistakes import JobError

if TYPE_CHECKING:
    from mapreduce.timings.speedup import Timing
    from mapreduce.userjobs.output import JobResult


def run(
    job: Any,
    *sources: Sources,
    no_combiner: bool = False,
    explain: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> JobResult:
    """Run a mapper, and a combiner and a reducer if there are any, over the sources.

    `job` is a file's path, the name of a job that ships, or a module or object that has those
    functions. A list of jobs is a chain.
    """
    try:
        with session(options, progress) as call:
            steps = chain.Chain.load(job, call.context.options, no_combiner)
            return chain.run(steps, call.gather(sources), call.context, explain)
    except JobError as error:
        mistake = JobError(*error.args)
    raise mistake  # Anew, and so without our frames.


def timing(
    *sources: Sources,
    job: Any = None,
    no_combiner: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Timing:
    """Time the count, or a job, on one thread or process and on `n`."""
    with session(options, progress) as call:
        steps = chain.to_time(job, call.context.options, no_combiner)
        documents = chain.read(steps, call.gather(sources), call.context)
        return chain.sweep(steps, documents, call.context)[0]
