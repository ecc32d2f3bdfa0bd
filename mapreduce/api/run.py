"""`mapreduce.run` and `mapreduce.timing`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from mapreduce import pipeline
from mapreduce.api.output import Output
from mapreduce.api.session import Sources, flattened, session
from mapreduce.documents import Document
from mapreduce.errors import InputError, OptionError
from mapreduce.exports.formats import PAIRS
from mapreduce.options import conflicts
from mapreduce.pipeline import jobs
from mapreduce.progress import Progress
from mapreduce.userjobs import keys
from mapreduce.userjobs.chain import Chain
from mapreduce.userjobs.mistakes import JobError
from mapreduce.userjobs.supplies import Supplies

if TYPE_CHECKING:
    from mapreduce.exports.table import Table
    from mapreduce.timings.record import Timing
    from mapreduce.timings.timer import Timer
    from mapreduce.views.how import Explanation
    from mapreduce.views.job_result import JobResult


def run(
    job: object,
    *sources: Sources,
    pairs: Iterable[Any] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> JobResult:
    """Run a mapper, and a combiner and a reducer if there are any, over the sources.

    `job` is a file's path, the name of a job that ships, or a module, class or object that has
    those functions. A list of jobs is a chain. Its input may also be pairs: an earlier result as a
    source, or any iterable as `pairs`. `output` is a file to save the pairs or their `values`
    in. If it is a folder, the tasks write its parts, and the result holds no pairs. Without
    `explain`, the tasks keep no keys for the result's `how`.
    """
    steps = job if isinstance(job, list | tuple) else [job]
    given = _pairs_among(sources, pairs)
    texts = [] if given else list(flattened(sources))
    output = Output.take(options, [*steps, *texts], PAIRS)
    if options.get("values") and not output.path:
        raise OptionError("output", "`values` says how to write: add `output`.")
    try:
        return run_chain(steps, texts, output, progress, given, **options)
    except JobError as error:
        mistake = JobError(*error.args)
    raise mistake  # Raised anew, so that the traceback shows none of our frames.


def run_chain(
    steps: Sequence[object],
    sources: Sequence[Any],
    output: Output,
    progress: Progress | None,
    pairs: Sequence[Any] = (),
    no_combiner: bool = False,
    explain: bool = True,
    values: bool = False,
    **options: Any,
) -> JobResult:
    """Run the steps on the sources, or on some iterables of pairs, and write what is asked for."""
    follow = keys.to_follow(output.follow) if explain or output.is_explained else None
    supplies, parts = Supplies.take(options), None
    if output.path and output.format.folder:
        from mapreduce.exports.folder import Folder  # It loads Arrow.
        from mapreduce.views.job_parts import Parts

        parts = Parts(Folder(output.path), output.format, values)
    with session(options, progress, is_count=False) as call:
        chain = Chain.load(steps, call.context.options, no_combiner, supplies, bool(pairs))
        corpus = jobs.spooled(pairs, call.context) if pairs else call.gather(sources)
        result = jobs.run(chain, corpus, call.context, follow, parts)
    if output.path and not parts:
        result.save(output.path, output.format.ending, values)
    output.write_page(result.how)
    return result


def _pairs_among(sources: Iterable[Any], pairs: Iterable[Any] | None) -> list[Any]:
    """The results among the sources, and then the other pairs. A count gives the words it keeps."""
    listed = [x for each in sources for x in (each if isinstance(each, list | tuple) else [each])]
    results = [x for x in listed if hasattr(x, "documents")]
    given = [x.items() if isinstance(x, Mapping) else x for x in results]
    given += [] if pairs is None else [pairs]
    if given and len(results) < len(listed):
        raise InputError("A job takes pairs or text, not both. Run a first job on the text.")
    return given


def timing(
    *sources: Sources, job: object = None, progress: Progress | None = None, **options: Any
) -> Timing:
    """Time the count, or a job, on one thread or process and on `n`."""
    given = list(flattened(sources))
    output = Output.take(options, [job, *given], default="table")
    [measured] = time_ways(job, given, output, progress, **options).timings.values()
    return measured


class Timed(NamedTuple):
    timings: Mapping[str, Timing]
    table: Table
    documents: Sequence[Document]
    notes: list[str]


def time_ways(
    job: object,
    sources: Sequence[Any],
    output: Output,
    progress: Progress | None,
    thread_counts: Sequence[int] = (),
    gil: bool = False,
    no_combiner: bool = False,
    **options: Any,
) -> Timed:
    """Time N, or each of the `thread_counts`, or the three ways of the lesson on the `gil`."""
    from mapreduce.timings import report
    from mapreduce.timings.timer import Timer

    supplies = Supplies.take(options)
    with session(options, progress, is_count=job is None) as call:
        context = call.context
        chain = Chain.to_time(job, context.options, no_combiner, supplies)
        if gil:  # Two of its three ways are a job in Python.
            conflicts.check_job(context.options.replace(by_document=None))
        corpus = call.gather(sources)
        timer = Timer(jobs.read(chain, corpus, context), context, chain)
        numbers = thread_counts or [context.options.engine.threads]
        timings = timer.gil() if gil else {f"N = {x.threads}": x for x in timer.sweep(numbers)}
        output.write_page(partial(_explained, timer), timings=timings)
    table = report.written(timings, gil, "pairs" if chain else "words")
    if output.path:
        table.save(output.path, output.format.ending)
    return Timed(timings, table, timer.documents, corpus.notes_on(timer.documents, context.options))


def _explained(timer: Timer, follow: Any) -> Explanation:
    """Timed runs take no samples, so a timing's page shows one more run."""
    corpus = pipeline.Corpus(timer.documents)
    if timer.chain:
        return jobs.run(timer.chain, corpus, timer.context, keys.to_follow(follow)).how(follow)
    return pipeline.count(corpus, timer.context, True, follow).how(follow)
