"""What a runner does for each kind of work. Only the runner imports this.

The kernel is imported where it is used, so that a crawl can start while it loads.
"""

import json
import os
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from mapreduce import pipeline
from mapreduce.context import Context
from mapreduce.crawling import Seed
from mapreduce.documents import Document, Text, Upload
from mapreduce.engine.stopping import stoppable
from mapreduce.errors import CancelledError, InputError, LimitError, NothingReadError
from mapreduce.exports.pairs import keep_keys
from mapreduce.options.parts import Part, field_in, without
from mapreduce.pipeline import Corpus, Source, jobs
from mapreduce.progress import Progress
from mapreduce.queue import programs
from mapreduce.queue.folder import store_text
from mapreduce.queue.inputs import InputFile
from mapreduce.queue.job import Claim, Columns, JobRecord
from mapreduce.queue.table import scan_name
from mapreduce.results import store
from mapreduce.settings import Settings
from mapreduce.sources.sample import sample_documents
from mapreduce.spool import Spool
from mapreduce.userjobs.chain import Chain
from mapreduce.userjobs.mistakes import JobError
from mapreduce.views import scans
from mapreduce.views.following import count_again
from mapreduce.views.parts import count_part
from mapreduce.views.result import Result
from mapreduce.views.stored import Stored, save_for_pages

MAX_COLUMNS = 150
"""How many a page offers. Records whose keys are their data have millions."""
_PAGE_SECONDS = 8
"""How long a browser on this machine may need to draw a result, just as its timing begins."""


def warm() -> None:
    """Load the kernel's machine code, which the first start on a machine has to compile."""
    from mapreduce.counting import count

    count.warm()


def count_a_line(settings: Settings) -> None:
    """Count and store a line, so that the first job does not wait for libraries and tables."""
    with TemporaryDirectory() as folder, Spool() as spool:
        sources = [Text("Split, map, reduce and combine: it's naïve.")]
        context = Context(settings=settings, spool=spool)
        _count_into(Path(folder), pipeline.read(sources, context), context)


def context_for(job: JobRecord, settings: Settings, progress: Progress) -> Context:
    """It has the user's options, and the addresses that only the operator may give."""
    options = job.options
    if job.backend == "services":
        options = options.replace(workers=settings.workers or "local")
    elif job.backend == "dask":
        options = options.replace(dask=settings.dask or "local")
    if job.inputs.url or job.inputs.listed:
        # No visitor holds a crawl lane for longer than the operator allows.
        longest = max(1, round(settings.crawl_seconds * 1000))
        options = options.replace(timeout_ms=min(options.crawl.timeout_ms or longest, longest))
    return Context(options, settings, progress=progress, trusted=False)


def count(job: JobRecord, claim: Claim, context: Context) -> int:
    """Count the words. Then run the job's program, if it has one, on the text that was read."""
    for name in ("result.draft", "result", "pairs"):  # A resumed crawl may have got this far.
        shutil.rmtree(job.folder / name, ignore_errors=True)
    with _program(job, context) as program, Spool(job.folder / "text") as spool:
        sources, keeping = _sources(job, spool, context.progress), replace(context, spool=spool)
        try:
            corpus = pipeline.read(sources, _with_metadata(job, keeping))
            result = _count_into(job.folder, corpus, keeping)
        except NothingReadError as error:
            lines = (json.dumps([one.name, one.status, one.reason]) for one in error.documents)
            store_text(job.folder / "failures.jsonl", "\n".join(lines))
            _keep_columns(job.folder, error.documents)
            raise
        if program:
            with _time_limit(context):
                _run_program(job, program, context)
        return result.total_words


@contextmanager
def _program(job: JobRecord, context: Context) -> Iterator[Chain | None]:
    """The job's program, loaded. Its errors name its file, but not where the operator keeps it."""
    if not job.program:
        yield None
        return
    path = programs.find(job.program, context.settings).absolute()
    try:
        with _time_limit(context):
            load = partial(Chain.load, path, context.options, job.no_combiner)
            program = stoppable(load, context.progress.check)
        yield program
    except JobError as error:
        raise JobError(str(error).replace(f"{path.parent}{os.sep}", "")) from None


@contextmanager
def _time_limit(context: Context) -> Iterator[None]:
    """Cancel a program that runs too long, since everyone's counts wait behind it."""
    seconds = context.settings.job_seconds
    timer = threading.Timer(seconds, context.progress.cancelled.set)
    timer.start()
    try:
        yield
    except CancelledError:
        if not timer.finished.wait(0.1):
            raise
        raise LimitError(
            f"The job was stopped at this server's time limit of {seconds:g} seconds"
            " (LEXMILL_JOB_SECONDS). Give it less text, or run it with lexmill run."
        ) from None
    finally:
        timer.cancel()


def _text_for(job: JobRecord, program: Chain | None, context: Context) -> Sequence[Document]:
    """The text that the count kept. That lacks a table's other columns, if a program wants rows."""
    if program and job.inputs.files and job.columns and program.wants_rows(context.options):
        sources = _sources(job, context.spool, context.progress)
        return jobs.read(program, pipeline.gather(sources, _with_metadata(job, context)), context)
    return Stored(job.folder / "result").documents


def _run_program(job: JobRecord, program: Chain, context: Context) -> None:
    result = jobs.run(program, Corpus(_text_for(job, program, context)), context)
    context.progress.begin("Saving")
    job.pairs.file.parent.mkdir()
    result.save(job.pairs.file, "tsv")
    keep_keys(job.pairs.file, result.as_json())
    job.pairs.index()
    store_text(job.pairs.trace_file, json.dumps(asdict(result.trace)))
    path = programs.find(job.program or "", context.settings)
    store_text(job.pairs.code_file, programs.code_for_visitors(path))


def index(job: JobRecord, claim: Claim, context: Context) -> None:
    """Make searching and sorting quick. The counts are on show meanwhile."""
    store.index(job.folder / "result", context.progress)


def scan(job: JobRecord, claim: Claim, context: Context) -> None:
    """Answer a question that takes a pass over the job's text, into a folder of its name."""
    (draft := job.folder / f"{claim.name}.draft").mkdir()
    question = dict(claim.arguments)
    asked = Part.take(dict(question.pop("part", {})))
    if (kept := job.folder / scan_name(vars(asked), "part")).exists():
        scans.run(Stored(kept), question, context, draft)
    else:
        scans.run(job.stored.taking(asked), question, context, draft)
    draft.rename(job.folder / claim.name)


def part(job: JobRecord, claim: Claim, context: Context) -> None:
    """Count a part of the kept text, or another grouping of it, into a folder of its name."""
    with Spool(job.folder / f"{claim.name}.text") as spool:
        asked, context = Part.take(dict(claim.arguments)), replace(context, spool=spool)
        store.save(Result(count_part(job.stored.counted, asked, context)), job.folder / claim.name)


def recount(job: JobRecord, claim: Claim, context: Context) -> None:
    """Count the files again for a comparison, which needs rows or fields that were not kept."""
    asked, own = Part.take(dict(claim.arguments)), context.options.reading
    where = [*without(own.where, *map(field_in, asked.where)), *asked.where]
    group_by = own.group_by if asked.group_by is None else asked.group_by or None
    options = context.options.replace(where=where, group_by=group_by, by_document=True, range=None)
    context = context.with_options(options)
    sources = _sources(job, context.spool, context.progress)
    corpus = pipeline.gather(sources, _with_metadata(job, context))
    store.save(pipeline.count(corpus, context), job.folder / claim.name)


def follow(job: JobRecord, claim: Claim, context: Context) -> None:
    """Trace one key through a program's tasks, or one word through a large count's."""
    key = claim.arguments["word"]
    with _program(job, context) as program:
        if program:
            calm = context.options.replace(fail_one_map=None, slow_one_map=None)
            corpus = Corpus(_text_for(job, program, context))
            trace = jobs.run(program, corpus, context.with_options(calm), (key,)).trace
        else:
            trace = count_again(job.stored.counted, context, key)
    (folder := job.folder / claim.name).mkdir()
    store_text(folder / "trace.json", json.dumps(asdict(trace)))


def measure(job: JobRecord, claim: Claim, context: Context) -> None:
    """Take the measurement that the work's kind names, which is a method of `Timer`."""
    from mapreduce.timings.timer import Timer

    with _program(job, context) as program:
        # The GIL lesson and the comparison of the back ends are always of the word count.
        timed = program if claim.kind in ("timing", "curve") else None
        patience = _PAGE_SECONDS if claim.is_last else 0
        timer = Timer(_text_for(job, timed, context), context, timed, patience)
        with _time_limit(context) if timed else nullcontext():
            figures = getattr(timer, claim.kind)()
    store_text(job.folder / f"{claim.name}.json", json.dumps(figures, default=asdict))


def _count_into(folder: Path, corpus: Corpus, context: Context) -> Result:
    if sum(document.status == "counted" for document in corpus.documents) > 1:
        context = context.with_options(context.options.replace(by_document=True))
    result = pipeline.count(corpus, context, explain=True)
    context.progress.begin("Saving")
    save_for_pages(result, folder / "result")
    _keep_columns(folder, result.documents)
    return result


def _keep_columns(folder: Path, documents: Sequence[Document]) -> None:
    tables = [document for document in documents if document.fields]
    names = dict.fromkeys(name for table in tables for name in table.fields)
    counted = dict.fromkeys(name for table in tables for name in table.counted_fields)
    if names:
        columns = Columns([*dict.fromkeys([*list(names)[:MAX_COLUMNS], *counted])], list(counted))
        store_text(folder / "columns.json", json.dumps(asdict(columns)))


def _with_metadata(job: JobRecord, context: Context) -> Context:
    """For reading only. A result shows its options to anybody, and this one is a path of ours."""
    table = job.inputs.metadata and _upload(job, job.inputs.metadata).path
    return context.with_options(context.options.replace(metadata=table))


def _sources(job: JobRecord, spool: Spool, progress: Progress) -> Sequence[Source]:
    inputs = job.inputs
    if inputs.url:
        return [Seed(inputs.url)]
    if inputs.site:
        return [Seed(_upload(job, inputs.site))]
    if inputs.sample_bytes:
        return list(_sample(inputs.sample_bytes, spool, progress))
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


def _sample(size: int, spool: Spool, progress: Progress) -> Iterator[Upload]:
    progress.begin("Writing the sample", size, "bytes")
    for name, blocks in sample_documents(size):
        file, path = spool.new_file()
        with file:
            file.writelines(blocks)
            progress.advance(file.tell())
        yield Upload(name, path)
