"""Sources to documents, documents to a result. Web, command line and Python all come this way.

The engine is imported where it is used, so that a crawl can start while the kernel loads.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mapreduce.context import Context
from mapreduce.documents import Document, Text, Upload
from mapreduce.errors import InputError
from mapreduce.options import Options
from mapreduce.progress import Progress
from mapreduce.settings import Settings
from mapreduce.sources.crawl import Seed, crawl, is_url
from mapreduce.sources.files import read_files, reread

if TYPE_CHECKING:
    from mapreduce.engine.job import Outcome
    from mapreduce.results.result import Result
    from mapreduce.sources.crawl.report import CrawlReport
    from mapreduce.trace import CurvePoint, Timing, Trace

Source = str | Path | Upload | Text | Seed


@dataclass(frozen=True)
class Reading:
    """A job's documents, and a report for each site that it crawled."""

    documents: list[Document]
    crawls: Sequence[CrawlReport] = ()


def read(sources: Sequence[Source], context: Context) -> Reading:
    """Turn every source into documents, whose text is kept in the context's spool."""
    sources = [Seed(s) if isinstance(s, str) and is_url(s) else s for s in sources]
    files = [source for source in sources if not isinstance(source, Seed)]
    documents = read_files(files, context) if files else []
    reports = []
    for seed in (source for source in sources if isinstance(source, Seed)):
        pages, report = crawl(seed, context)
        documents += pages
        reports.append(report)
    if not reports:
        _refuse_if_unreadable(documents)
    return Reading(documents, reports)


def count(reading: Reading, context: Context, explain: bool = False) -> Result:
    """Count the documents. `explain` also samples each task's words, to show how it was done."""
    from mapreduce.results.result import Result

    options, settings, spool, progress = (
        context.options,
        context.settings,
        context.spool,
        context.progress,
    )
    outcome = _run(reading.documents, options, settings, progress, explain)
    # A large file that starts as ASCII is taken for UTF-8, which saves a pass over it. Seldom,
    # the count proves that wrong.
    if any(document.assumed_utf8 and document.undecodable for document in outcome.documents):
        documents = [
            reread(before, options.reading, settings, spool, progress)
            if after.assumed_utf8 and after.undecodable
            else before
            for before, after in zip(reading.documents, outcome.documents, strict=True)
        ]
        outcome = _run(documents, options, settings, progress, explain)

    crawls = [report.counted(outcome.documents, options, progress) for report in reading.crawls]
    notes = outcome.notes + [warning for report in crawls for warning in report.warnings]
    if not crawls and not len(outcome.counts):
        notes.append(_why_no_words(outcome.documents, options))
    return Result(
        outcome.counts,
        outcome.documents,
        options,
        outcome.trace,
        outcome.postings,
        notes,
        crawls[0] if crawls else None,
    )


def timing(documents: Sequence[Document], context: Context) -> Timing:
    """One thread against N, in this process."""
    from mapreduce.engine.timing import timing

    return timing(documents, context.options, context.progress)


def curve(documents: Sequence[Document], context: Context) -> list[CurvePoint]:
    """The speed-up from one thread to N."""
    from mapreduce.engine.timing import curve

    return curve(documents, context.options, context.progress)


def backends(documents: Sequence[Document], context: Context) -> list[Trace]:
    """One run on each back end that is installed."""
    from mapreduce.backends.comparison import compare

    return compare(documents, context.options, context.settings, context.progress)


def _run(
    documents: list[Document],
    options: Options,
    settings: Settings,
    progress: Progress,
    explain: bool,
) -> Outcome:
    from mapreduce.engine import job

    if not (options.engine.workers or options.engine.dask):
        return job.run(documents, options, progress, explain)

    from mapreduce.backends.choice import opened

    with opened(options, settings, progress) as (backend, suited):
        return job.run(documents, suited, progress, explain, backend)


def _refuse_if_unreadable(documents: list[Document]) -> None:
    if not documents:
        raise InputError("There is nothing to count: no file was given or found.")
    failed = [document for document in documents if document.status == "failed"]
    if failed and not any(document.status == "counted" for document in documents):
        reasons = [f"{document.name}: {document.reason}" for document in failed[:5]]
        more = [f"{len(failed) - 5:,} more files could not be read."] if len(failed) > 5 else []
        raise InputError(" ".join(reasons + more))


def _why_no_words(documents: list[Document], options: Options) -> str:
    first = documents[0]
    subject = first.name if len(documents) == 1 else f"{len(documents):,} documents"
    if any(document.words for document in documents):
        return f"No phrases in {subject}: each needs {options.counting.ngram} words."
    if not any(document.status == "counted" for document in documents):
        return f"No words in {subject}: {first.reason}"
    if options.words.pattern is not None:
        return f"No words in {subject}: nothing matches the pattern."
    return f"No words in {subject}: there is nothing but spaces, punctuation or symbols."
