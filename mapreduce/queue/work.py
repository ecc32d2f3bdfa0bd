"""What a runner does for each kind of work. The engine is imported only where it is used."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from mapreduce.context import Context
from mapreduce.documents import Text, Upload
from mapreduce.errors import InputError, NothingReadError
from mapreduce.options import Options
from mapreduce.progress import Progress
from mapreduce.queue.folder import write_whole
from mapreduce.queue.inputs import InputFile
from mapreduce.queue.job import Claim, JobRecord
from mapreduce.settings import Settings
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


def context_for(job: JobRecord, settings: Settings, progress: Progress) -> Context:
    return Context(_options(job, settings), settings, progress=progress, trusted=False)


def count(job: JobRecord, claim: Claim, context: Context) -> int:
    for name in ("result.draft", "result"):  # A crawl that is resumed may have got this far.
        shutil.rmtree(job.folder / name, ignore_errors=True)
    with Spool(job.folder / "text") as spool:
        sources = _sources(job, spool, context.progress)
        try:
            return _count_into(job.folder, sources, replace(context, spool=spool))
        except NothingReadError as error:
            lines = (json.dumps([one.name, one.status, one.reason]) for one in error.documents)
            write_whole(job.folder / "failures.jsonl", "\n".join(lines))
            raise


def index(job: JobRecord, claim: Claim, context: Context) -> None:
    """Make searching and sorting quick. The counts are on show meanwhile."""
    from mapreduce.results import store

    store.index(job.folder / "result")


def scan(job: JobRecord, claim: Claim, context: Context) -> None:
    """Answer a question that takes a pass over the job's text, into a folder of its name."""
    from mapreduce.analysis import scans

    (draft := job.folder / f"{claim.name}.draft").mkdir()
    scans.run(job.stored, claim.arguments, context, draft)
    draft.rename(job.folder / claim.name)


def timing(job: JobRecord, claim: Claim, context: Context) -> None:
    from mapreduce import pipeline

    _keep(job, claim, pipeline.timing(job.stored.documents, context))


def curve(job: JobRecord, claim: Claim, context: Context) -> None:
    from mapreduce import pipeline

    _keep(job, claim, pipeline.curve(job.stored.documents, context))


def backends(job: JobRecord, claim: Claim, context: Context) -> None:
    from mapreduce import pipeline

    _keep(job, claim, pipeline.backends(job.stored.documents, context))


def _keep(job: JobRecord, claim: Claim, figures: object) -> None:
    write_whole(job.folder / f"{claim.name}.json", json.dumps(figures, default=asdict))


def _count_into(folder: Path, sources: Sequence["Source"], context: Context) -> int:
    from mapreduce import pipeline
    from mapreduce.results import store

    corpus = pipeline.read(sources, context)
    if sum(document.status == "counted" for document in corpus.documents) > 1:
        context = context.with_options(context.options.replace(by_document=True))
    result = pipeline.count(corpus, context, explain=True)
    context.progress.begin("Saving")
    store.save(result, folder / "result")
    return result.total_words


def _options(job: JobRecord, settings: Settings) -> Options:
    """The user's options, with the addresses that only the operator may give."""
    options = job.options
    if job.backend == "services":
        options = options.replace(workers=settings.workers or "local")
    elif job.backend == "dask":
        options = options.replace(dask=settings.dask or "local")
    if job.inputs.url or job.inputs.listed:
        # No visitor holds a crawl lane for longer than the operator allows.
        longest = max(1, round(settings.crawl_seconds * 1000))
        options = options.replace(timeout_ms=min(options.crawl.timeout_ms or longest, longest))
    return options


def _sources(job: JobRecord, spool: Spool, progress: Progress) -> Sequence["Source"]:
    from mapreduce.crawling import Seed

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


def _upload(job: JobRecord, received: InputFile) -> Upload:
    """An input file, if it is whole. Uploads are not forced to the disk, so it may not be."""
    upload = received.within(job.folder)
    if not (path := Path(upload.path)).is_file() or path.stat().st_size != received.size:
        raise InputError(
            f"The server's copy of {received.name} is incomplete, perhaps after a power cut."
            " Upload it again."
        )
    return upload


def _sample(size: int, spool: Spool, progress: Progress) -> Upload:
    from mapreduce.sources.sample import sample_text

    progress.begin("Writing the sample", size, "bytes")
    file, path = spool.new_file()
    with file:
        for block in sample_text(size):
            progress.advance(file.write(block))
    return Upload("sample.txt", path)
