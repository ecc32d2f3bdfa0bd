"""Times one input on every back end."""

from collections.abc import Sequence
from typing import Any

from mapreduce.backends import available, opened
from mapreduce.context import Context
from mapreduce.documents import Document
from mapreduce.engine.job import Job
from mapreduce.engine.run import run
from mapreduce.errors import LexmillError
from mapreduce.timings.measuring import undisturbed
from mapreduce.trace import Trace


def compare(job: Job[Any], documents: Sequence[Document], context: Context) -> list[Trace]:
    """Each back end's second run of the same tasks. The first loads the job and the files."""
    engine, settings, progress = context.options.engine, context.settings, context.progress
    same = undisturbed(context.options).replace(n=engine.threads, on=None, workers=None, dask=None)
    progress.begin("Comparing the back ends", len(available()), "back ends")
    quiet = context.silenced().with_options(same)
    run(job, documents, quiet)
    expected = run(job, documents, quiet)
    progress.advance()

    same, traces = same.replace(reducers=len(expected.trace.reduces)), [expected.trace]
    places = {
        "services": same.replace(workers=engine.workers or settings.workers or "local"),
        "dask": same.replace(dask=engine.dask or settings.dask or "local"),
    }
    for name in available()[1:]:
        with opened(quiet.with_options(places[name])) as (backend, there):
            run(job, documents, there, backend)
            outcome = run(job, documents, there, backend)
        if not outcome.has_pairs_of(expected):
            raise LexmillError(
                " ".join([f"The counts on {name} differ from the threads'.", *outcome.notes])
            )
        traces.append(outcome.trace)
        progress.advance()
    return traces
