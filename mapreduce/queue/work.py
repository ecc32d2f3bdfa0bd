"""What each kind of task does. Only runners run this, so only they load the kernel."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from mapreduce.context import Context
from mapreduce.documents import Text, Upload
from mapreduce.errors import InputError
from mapreduce.options import Options, usable_cores
from mapreduce.progress import Progress
from mapreduce.queue.folder import write_whole
from mapreduce.queue.inputs import Received
from mapreduce.queue.job import Job
from mapreduce.queue.quiet import undisturbed
from mapreduce.settings import Settings
from mapreduce.sources.crawl import Seed
from mapreduce.spool import Spool

if TYPE_CHECKING:
    from mapreduce.pipeline import Source


def load() -> None:
    """Import the engine, before two threads could race to."""
    import_module("mapreduce.pipeline")


def warm() -> None:
    """Load the kernel's machine code, which the first start on a machine has to compile."""
    from mapreduce.counting import warm

    warm.warm()


def rehearse(settings: Settings) -> None:
    """Count and store a line, so that the first job does not wait for libraries and tables."""
    with TemporaryDirectory() as folder, Spool() as spool:
        sources = [Text("Split, map, reduce and combine: it's naïve.")]
        _count_into(Path(folder), sources, Context(settings=settings, spool=spool))


def do(
    job: Job, kind: str, settings: Settings, progress: Progress, is_last: Callable[[], bool]
) -> int | None:
    """Do one task and store what it made. A count gives its total of words.

    `is_last` says whether no other task is waiting.
    """
    from mapreduce import pipeline

    options = _options(job, settings)
    context = Context(options, settings, progress=progress, trusted=False)
    figures: object
    if kind == "count":
        with Spool(job.folder / "text") as spool:
            sources = _sources(job, spool, progress)
            return _count_into(job.folder, sources, replace(context, spool=spool))
    if kind == "backends":
        figures = pipeline.backends(job.stored.documents, context)
    else:
        race = pipeline.timing if kind == "timing" else pipeline.curve
        cores = min(options.engine.threads, usable_cores())
        documents = job.stored.documents
        figures = undisturbed(lambda: race(documents, context), cores, progress, is_last)
    write_whole(job.folder / f"{kind}.json", json.dumps(figures, default=asdict))
    return None


def _count_into(folder: Path, sources: Sequence["Source"], context: Context) -> int:
    from mapreduce import pipeline
    from mapreduce.results import store

    reading = pipeline.read(sources, context)
    if sum(document.status == "counted" for document in reading.documents) > 1:
        context = context.with_options(context.options.replace(by_document=True))
    result = pipeline.count(reading, context, explain=True)
    context.progress.begin("Saving")
    store.save(result, folder / "result")
    return result.total_words


def _options(job: Job, settings: Settings) -> Options:
    """The user's options, with the addresses that only the operator may give."""
    options = job.options
    if job.backend == "services":
        options = options.replace(workers=settings.workers or "local")
    elif job.backend == "dask":
        options = options.replace(dask=settings.dask or "local")
    if job.inputs.url:
        # No visitor holds a crawl lane for longer than the operator allows.
        longest = max(1, round(settings.crawl_seconds * 1000))
        options = options.replace(timeout_ms=min(options.crawl.timeout_ms or longest, longest))
    return options


def _sources(job: Job, spool: Spool, progress: Progress) -> Sequence["Source"]:
    inputs = job.inputs
    if inputs.url:
        return [Seed(inputs.url)]
    if inputs.site:
        return [Seed(_upload(job, inputs.site))]
    if inputs.sample_bytes:
        return [_sample(inputs.sample_bytes, spool, progress)]
    sources: list[Upload | Text] = [_upload(job, file) for file in inputs.files]
    if inputs.paste:
        paste = Path(_upload(job, inputs.paste).path).read_bytes().decode()
        sources.append(Text(paste, inputs.paste.name))
    return sources


def _upload(job: Job, received: Received) -> Upload:
    """An input file, if it is whole. Uploads are not forced to the disk, so it may not be."""
    path = job.folder / "input" / received.file
    if not path.is_file() or path.stat().st_size != received.size:
        raise InputError(
            f"The server's copy of {received.name} is incomplete, perhaps after a power cut."
            " Upload it again."
        )
    return Upload(received.name, str(path))


def _sample(size: int, spool: Spool, progress: Progress) -> Upload:
    from mapreduce.sources.sample import sample_text

    progress.begin("Writing the sample", size, "bytes")
    file, path = spool.new_file()
    with file:
        for block in sample_text(size):
            progress.advance(file.write(block))
    return Upload("sample.txt", path)
