"""`mapreduce.run` and `mapreduce.timing`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from mapreduce import pipeline
from mapreduce.api.page import Page
from mapreduce.api.session import Sources, session
from mapreduce.drafts import AnyPath
from mapreduce.errors import InputError, OptionError
from mapreduce.exports.formats import PAIRS, output_format
from mapreduce.pipeline import jobs
from mapreduce.progress import Progress
from mapreduce.userjobs import keys
from mapreduce.userjobs.chain import Chain
from mapreduce.userjobs.mistakes import JobError
from mapreduce.userjobs.supplies import Supplies

if TYPE_CHECKING:
    from mapreduce.timings.record import Timing
    from mapreduce.timings.timer import Timer
    from mapreduce.views.job_parts import Parts
    from mapreduce.views.job_result import JobResult


def run(
    job: object,
    *sources: Sources,
    pairs: Iterable[Any] | None = None,
    no_combiner: bool = False,
    explain: bool = True,
    output: AnyPath | None = None,
    format: str | None = None,
    values: bool = False,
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
    page = Page.take(options)
    page.check([x for x in (job, output) if isinstance(x, str | os.PathLike)])
    follow = keys.to_follow(page.follow) if explain or page else None
    parts = _parts(output, format, values)
    supplies = Supplies.take(options)
    try:
        with session(options, progress, is_count=False, page=page) as call:
            given = _pairs_among(sources, pairs)
            chain = Chain.load(job, call.context.options, no_combiner, supplies, bool(given))
            corpus = jobs.spooled(given, call.context) if given else call.gather(sources)
            result = jobs.run(chain, corpus, call.context, follow, parts)
        if output and not parts:
            result.save(output, format, values)
        page.write(result.how)
        return result
    except JobError as error:
        mistake = JobError(*error.args)
    raise mistake  # Raised anew, so that the traceback shows none of our frames.


def _pairs_among(sources: Iterable[Any], pairs: Iterable[Any] | None) -> list[Any]:
    """The results among the sources, of jobs or of counts, and then the other pairs."""
    listed = [x for each in sources for x in (each if isinstance(each, list | tuple) else [each])]
    results = [x for x in listed if hasattr(x, "documents")]
    given = [getattr(x, "counts", x) for x in results] + ([] if pairs is None else [pairs])
    if given and len(results) < len(listed):
        raise InputError("A job takes pairs or text, not both. Run a first job on the text.")
    return given


def _parts(output: AnyPath | None, format: str | None, values: bool) -> Parts | None:
    """Check the output before any work. Give the parts for the tasks to write, if it has any."""
    if not output and (format or values):
        raise OptionError("output", "`format` and `values` say how to write: add `output`.")
    if not output or not (chosen := output_format(output, format, PAIRS)).folder:
        return None
    from mapreduce.exports.folder import Folder
    from mapreduce.views.job_parts import Parts

    return Parts(Folder(output), chosen, values)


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
    with session(options, progress, job is None, Page.take(options)) as call:
        chain = Chain.to_time(job, call.context.options, no_combiner, supplies)
        documents = jobs.read(chain, call.gather(sources), call.context)
        timer = Timer(documents, call.context, chain)
        measured = timer.timing()
        write_timing_page(call.page, timer, {f"N = {measured.threads}": measured})
        return measured


def write_timing_page(page: Page, timer: Timer, timings: Mapping[str, Timing]) -> None:
    """Timed runs take no samples, so the page's diagram is of one more run."""
    if page.path is None:
        return
    corpus, context = pipeline.Corpus(timer.documents), timer.context
    if timer.chain:
        how = jobs.run(timer.chain, corpus, context, keys.to_follow(page.follow)).how
    else:
        how = pipeline.count(corpus, context, True, page.follow).how
    page.write(how, timings=timings)
