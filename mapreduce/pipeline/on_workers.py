"""A count whose reducers filter the words, or write them as part files, on a cluster's workers.

Each word is in one reducer. So the words that the filters keep of the whole count are among those
that they keep of each reducer's output.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mapreduce import pipeline
from mapreduce.backends import opened
from mapreduce.context import Context
from mapreduce.counting.count import notes_of
from mapreduce.counting.word_count import WordCount
from mapreduce.counts import Counts
from mapreduce.engine.delivery import Destination
from mapreduce.engine.partitioner import text_hashes
from mapreduce.engine.run import run
from mapreduce.engine.shuffle import Batches, loaded
from mapreduce.engine.tasktracker import ReduceOutput
from mapreduce.exports.folder import Folder
from mapreduce.exports.formats import OutputFormat
from mapreduce.kernel import columns
from mapreduce.options import Filters, Options
from mapreduce.pipeline import Corpus
from mapreduce.progress import Progress, beating
from mapreduce.results.columns import joined, take
from mapreduce.results.counted import Counted
from mapreduce.results.filtering import keep
from mapreduce.scratch import CountsWriter
from mapreduce.settings import MIB
from mapreduce.views.cut_down import CutDownResult, WrittenResult
from mapreduce.views.result import Result

_SORTING_MEMORY = 256 * MIB
"""For a worker to put its part in order."""


def can_filter(options: Options) -> bool:
    """Whether a reducer can tell what to keep with no knowledge of the others' words."""
    counting = options.counting
    return not (
        counting.lemmas or counting.by_document or counting.range or options.reading.group_by
    )


def count(corpus: Corpus, context: Context, path: str | None, format: OutputFormat) -> Result:
    """Count, and bring back as few words as this output and the filters allow."""
    options, filters = context.options, context.options.filters
    wanted = Options(words=options.words, counting=options.counting, filters=filters)
    states_totals = format.name in ("table", "report", "json")
    if path and format.folder and not (filters.top or states_totals):
        parts = _Parts(Folder(path), format, wanted.replace(memory=_SORTING_MEMORY))
        return _written(corpus, context, parts)
    if replace(filters, sort=Filters.sort) != Filters():
        context = replace(context, cutter=partial(_cut, wanted))
    result = pipeline.count(corpus, context)
    is_whole = result.trace.counters["reduce_input_groups"] == result.distinct_words
    return result if is_whole else CutDownResult(result.counted)


def _cut(options: Options, output: ReduceOutput, progress: Progress) -> ReduceOutput:
    """A reducer's last step: drop the words that the filters do not keep."""
    batches: list[Any] = []
    wanted = options.filters.top
    for words in loaded(output.batches):
        progress.check()
        rows = keep(Counted(words, (), options), options.replace(top=wanted)).rows
        if len(rows) or not batches:  # One word more shows that there were words to filter.
            batches.append(take(words, np.asarray(rows)) if len(rows) else words[:1])
        if wanted and not (wanted := wanted - len(rows)):
            break
    return replace(output, batches=[joined(batches)] if options.filters.top else batches)


def _written(corpus: Corpus, context: Context, parts: "_Parts") -> Result:
    """Have the reducers write what saving the whole count would."""
    options = context.options
    if parts.format.name == "hadoop":
        context = context.with_options(options.replace(reducers=options.engine.reducers or 1))
    job = _SharedAsInHadoop(options.words, options.counting.ngram)
    with opened(context) as (backend, context), parts.folder:
        outcome = run(job, corpus.inputs, context, backend, destination=parts)
        documents = pipeline.accounted(outcome.documents, corpus, context)
        drafts, rows = zip(*outcome.parts, strict=True)
        parts.folder.commit(drafts, parts.format.part_ending())
    notes = [*notes_of(outcome), *corpus.notes_on(documents, options)]
    if (distinct := outcome.trace.counters["reduce_input_groups"]) > sum(rows):
        notes.append(f"The filters kept {sum(rows):,} of {distinct:,} distinct words.")
    notes += corpus.crawl.warnings if corpus.crawl else []
    no_words = Counts.from_pairs([])
    return WrittenResult(
        Counted(no_words, documents, options, outcome.trace, notes=notes, crawl=corpus.crawl)
    )


class _SharedAsInHadoop(WordCount):
    def partition(self, pairs: Counts, parts: int) -> list[Counts]:
        owners = text_hashes(pairs.data, pairs.offsets) % parts
        return [columns.take(pairs, np.flatnonzero(owners == part)) for part in range(parts)]


@dataclass(frozen=True)
class _Parts(Destination):
    """A receipt is a draft and the number of its words."""

    folder: Folder
    format: OutputFormat
    options: Options

    def write(self, batches: Batches[Counts], progress: Progress) -> tuple[str, int] | None:
        words = CountsWriter(budget=16 * MIB)
        for batch in beating(loaded(batches)):
            words.add(batch)
        table = Result(Counted(words.finish(), (), self.options)).table_for(self.format.name)
        draft = self.folder.draft(beating(table.chunks(self.format.ending)))
        return (draft, len(table)) if draft else None
