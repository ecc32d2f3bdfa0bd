"""A count whose reducers write the part files on a cluster, so that no word comes back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mapreduce.backends import opened
from mapreduce.context import Context
from mapreduce.counting.count import notes_of
from mapreduce.counting.word_count import WordCount
from mapreduce.counts import Counts
from mapreduce.documents import Document
from mapreduce.engine.delivery import Destination
from mapreduce.engine.partitioner import text_hashes
from mapreduce.engine.run import run
from mapreduce.engine.shuffle import Batches, loaded
from mapreduce.exports.folder import Folder
from mapreduce.exports.formats import OutputFormat
from mapreduce.kernel.columns import take
from mapreduce.options import Options
from mapreduce.pipeline import Corpus, accounted
from mapreduce.progress import Progress, beating
from mapreduce.results.counted import Counted
from mapreduce.scratch import CountsWriter
from mapreduce.settings import MIB
from mapreduce.views.result import Result

_SORTING_MEMORY = 256 * MIB
"""For a worker to put its part in order."""


def suits(options: Mapping[str, Any], format: OutputFormat) -> bool:
    """Whether a reducer can write its part with no knowledge of the others' words."""
    needs_all = any(options[x] for x in ("top", "lemmas", "by_document", "range", "group_by"))
    states_totals = format.name in ("table", "report", "json")
    return format.folder and not (needs_all or states_totals)


def count_into(
    path: str, format: OutputFormat, corpus: Corpus, context: Context
) -> tuple[list[Document], list[str]]:
    """Write what saving the whole count would. Gives the documents and the notes."""
    options = context.options
    if format.name == "hadoop":
        context = context.with_options(options.replace(reducers=options.engine.reducers or 1))
    job = _SharedAsInHadoop(options.words, options.counting.ngram)
    wanted = Options(words=options.words, counting=options.counting, filters=options.filters)
    wanted = wanted.replace(memory=_SORTING_MEMORY)
    with opened(context) as (backend, context), Folder(path) as folder:
        parts = _Parts(folder, format, wanted)
        outcome = run(job, corpus.inputs, context, backend, destination=parts)
        documents = accounted(outcome.documents, corpus, context)
        drafts, rows = zip(*outcome.parts, strict=True)
        folder.commit(drafts, format.part_ending())
    notes = [*notes_of(outcome), *corpus.notes_on(documents, options)]
    if (distinct := outcome.trace.counters["reduce_input_groups"]) > sum(rows):
        notes.append(f"The filters kept {sum(rows):,} of {distinct:,} distinct words.")
    return documents, notes + (corpus.crawl.warnings if corpus.crawl else [])


class _SharedAsInHadoop(WordCount):
    def partition(self, pairs: Counts, parts: int) -> list[Counts]:
        owners = text_hashes(pairs.data, pairs.offsets) % parts
        return [take(pairs, np.flatnonzero(owners == part)) for part in range(parts)]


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
