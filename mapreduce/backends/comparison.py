"""Times one input on every back end."""

from collections.abc import Sequence

from mapreduce.backends import available
from mapreduce.backends.choice import opened
from mapreduce.documents import Document
from mapreduce.engine import job
from mapreduce.errors import LexmillError
from mapreduce.options import Options
from mapreduce.progress import Progress
from mapreduce.settings import Settings
from mapreduce.trace import Trace


def compare(
    documents: Sequence[Document], options: Options, settings: Settings, progress: Progress
) -> list[Trace]:
    """Each back end's second run of the same tasks. The first loads the kernel and the files."""
    engine = options.engine
    same = options.replace(n=engine.threads, workers=None, dask=None, fail_one_map=False)
    progress.begin("Comparing the back ends", len(available()), "back ends")
    quiet = progress.silenced()
    job.run(documents, same, quiet)
    expected = job.run(documents, same, quiet)
    progress.advance()

    same, traces = same.replace(reducers=len(expected.trace.reduces)), [expected.trace]
    places = {
        "services": same.replace(workers=engine.workers or settings.workers or "local"),
        "dask": same.replace(dask=engine.dask or settings.dask or "local"),
    }
    for name in available()[1:]:
        with opened(places[name], settings, quiet) as (backend, _):
            job.run(documents, same, quiet, backend=backend)
            outcome = job.run(documents, same, quiet, backend=backend)
        if outcome.counts != expected.counts:
            raise LexmillError(
                " ".join([f"The counts on {name} differ from the threads'.", *outcome.notes])
            )
        traces.append(outcome.trace)
        progress.advance()
    return traces
