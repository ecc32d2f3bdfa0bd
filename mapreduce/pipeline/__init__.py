"""Sources to a result. Web, command line and Python all come this way.

The engine is imported where it is used, so that a crawl can start while the kernel loads.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from mapreduce.context import Context
from mapreduce.crawling import Seed, crawl, is_url
from mapreduce.documents import Document, File, Input, Metadata, Text, Upload
from mapreduce.errors import InputError, NothingReadError
from mapreduce.options import Options
from mapreduce.readers.companions import reviewed_documents
from mapreduce.sources.fields import notes_on_fit, with_row
from mapreduce.sources.files import list_inputs, with_fields
from mapreduce.sources.inputs import read_inputs
from mapreduce.sources.sheets import metadata_of

if TYPE_CHECKING:
    from mapreduce.crawling.report import CrawlReport
    from mapreduce.views.result import Result

Source = str | Path | Upload | Text | Seed


@dataclass(frozen=True)
class Corpus:
    """A job's inputs: its files, and the pages that it has crawled."""

    inputs: Sequence[Input]
    crawl: CrawlReport | None = None
    paths: Sequence[str] = ()
    """The local files and folders that were named."""
    notes: Sequence[str] = ()
    metadata: Metadata | None = None

    @property
    def documents(self) -> list[Document]:
        """Those that have been read already."""
        return [each for each in self.inputs if isinstance(each, Document)]

    def notes_on(self, documents: Sequence[Document], options: Options) -> list[str]:
        """Its notes, once the documents are known: an archive's are not until it has been read."""
        notes = [*self.notes, *options.reading.notes_if_unused([each.name for each in documents])]
        return notes + (notes_on_fit(documents, self.metadata) if self.metadata else [])


def gather(sources: Sequence[Source], context: Context) -> Corpus:
    """List the files, which the map tasks will read, and crawl the sites."""
    sources = [Seed(s) if _is_site(s) else s for s in sources]  # type: ignore[arg-type]
    seeds = [source for source in sources if isinstance(source, Seed)]
    files = [source for source in sources if not isinstance(source, Seed)]
    named = [*files, *(seed.source for seed in seeds)]
    paths = [os.path.abspath(os.path.expanduser(x)) for x in named if isinstance(x, str | Path)]
    inputs = list_inputs(files, context)
    metadata = next((x.metadata for x in inputs if isinstance(x, File)), None)
    metadata = metadata or metadata_of(context)
    if seeds or context.options.crawl.urls:
        pages, report = crawl(seeds, context)
        return Corpus([*inputs, *with_fields(pages, context)], report, paths, (), metadata)
    if not inputs:
        raise InputError("There is nothing to count: no file was given or found.")
    return Corpus(inputs, None, paths, context.options.crawl.notes_if_unused, metadata)


def read(sources: Sequence[Source], context: Context) -> Corpus:
    """Gather the sources and read them now, for a job whose text is wanted again afterwards."""
    corpus = gather(sources, context)
    if corpus.crawl and len(corpus.documents) == len(corpus.inputs):
        return corpus  # Pages are in the spool already.
    return replace(corpus, inputs=read_inputs(corpus.inputs, context))


def accounted(documents: list[Document], corpus: Corpus, context: Context) -> list[Document]:
    """A finished job's documents. Raises InputError if there was trouble with all of them."""
    pulled_in = {document.name: document.inputs for document in documents if document.inputs}
    documents = reviewed_documents(documents, pulled_in, context.options.reading)
    if not any(document.status == "counted" for document in documents):
        if corpus.crawl:
            corpus.crawl.require_pages()
        elif any(document.status == "failed" for document in documents):
            raise NothingReadError(documents)
    return [with_row(x, corpus.metadata) for x in documents] if corpus.metadata else documents


def count(
    corpus: Corpus, context: Context, explain: bool = False, follow: str | None = None
) -> Result:
    """Count the words. `explain` also samples each task's, and the word to `follow` above all."""
    from mapreduce.counting.count import count
    from mapreduce.results.merging import as_counted, check_lemma_ranges, for_forms
    from mapreduce.views.following import spellings
    from mapreduce.views.result import Result

    check_lemma_ranges(corpus.inputs, context.options)
    options = for_forms(context.options)
    words = spellings(follow, options) if follow else ()
    found = count(corpus.inputs, context.with_options(options), explain, words)
    documents, notes = accounted(found.documents, corpus, context), list(found.notes)
    report = corpus.crawl and corpus.crawl.with_counts(documents, context)
    notes += corpus.notes_on(documents, context.options) + (report.warnings if report else [])
    if not report and not len(found.counts):
        notes.append(_why_no_words(documents, context.options))
    found = found._replace(documents=documents, notes=notes)
    return Result(
        as_counted(found, context, crawl=report, sources=corpus.paths, inputs=corpus.inputs)
    )


def _is_site(source: Source) -> bool:
    return isinstance(source, str) and is_url(source) and not source.startswith("s3://")


def _nothing_matches(documents: list[Document], where: tuple[str, ...]) -> str:
    """The first few different reasons, which name the values that the fields do have."""
    reasons: dict[str, str] = {}
    for document in documents:
        if document.reason:
            reasons.setdefault(document.reason, f"{document.name}: {document.reason}")
    return " ".join([f"Nothing matches {', '.join(where)}.", *list(reasons.values())[:5]])


def _why_no_words(documents: list[Document], options: Options) -> str:
    first = documents[0]
    subject = first.name if len(documents) == 1 else f"{len(documents):,} documents"
    counted = [document for document in documents if document.status == "counted"]
    if options.reading.conditions and all(document.rows == 0 for document in counted):
        return _nothing_matches(documents, options.reading.where)
    if any(document.words for document in documents):
        return f"No phrases in {subject}: each needs {options.counting.ngram} words."
    if not counted:
        return f"No words in {subject}: {first.reason}"
    if options.words.pattern is not None:
        return f"No words in {subject}: nothing matches the pattern."
    return f"No words in {subject}: there is nothing but spaces, punctuation or symbols."
