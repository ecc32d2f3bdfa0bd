"""`mapreduce.run` and `mapreduce.timing`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mapreduce.api.session import Sources, session
from mapreduce.pipeline import jobs
from mapreduce.progress import Progress
from mapreduce.userjobs.chain import Chain
from mapreduce.userjobs.mistakes import JobError
from mapreduce.userjobs.supplies import Supplies

if TYPE_CHECKING:
    from mapreduce.timings.record import Timing
    from mapreduce.views.job_result import JobResult


def run(
    job: object,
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
    supplies = Supplies.take(options)
    try:
        with session(options, progress, is_count=False) as call:
            chain = Chain.load(job, call.context.options, no_combiner, supplies)
            return jobs.run(chain, call.gather(sources), call.context, explain)
    except JobError as error:
        mistake = JobError(*error.args)
    raise mistake  # Raised anew, so that the traceback shows none of our frames.


def timing(
    *sources: Sources,
    job: object = None,
    no_combiner: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Timing:
    """Time the count, or a job, on one thread or process and on `n`."""
    from mapreduce.timings.timer import Timer

    supplies = Supplies.take(options)
    with session(options, progress, is_count=job is None) as call:
        chain = Chain.to_time(job, call.context.options, no_combiner, supplies)
        documents = jobs.read(chain, call.gather(sources), call.context)
        return Timer(documents, call.context, chain).timing()
