"""Runs the kernel's count, and gives what it found as one list of words."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mapreduce import rules
from mapreduce.backends import opened
from mapreduce.context import Context
from mapreduce.counting.by_document import CountByDocument
from mapreduce.counting.compiling import is_compiled
from mapreduce.counting.indexing import By, Numbering
from mapreduce.counting.uncompiled import MOST_BYTES, UncompiledWordCount
from mapreduce.counting.word_count import WordCount
from mapreduce.counts import Counts, Index, Integers, Postings
from mapreduce.documents import Document, Input
from mapreduce.engine.job import Job
from mapreduce.engine.outcome import Outcome
from mapreduce.engine.run import run
from mapreduce.engine.shuffle import Spilled
from mapreduce.options import MAX_WORD_BYTES, Options
from mapreduce.scratch import ArrayWriter, CountsWriter
from mapreduce.settings import format_size
from mapreduce.trace import Trace

_FOLLOWED = 5


@dataclass(frozen=True)
class Count:
    counts: Counts
    documents: list[Document]
    trace: Trace
    notes: list[str]
    postings: Postings | None = None
    ranges: Integers | None = None
    groups: list[str] | None = None


def job_for(options: Options) -> Job[Any]:
    counting = options.counting
    by: By = "group" if options.reading.group_by else "document" if counting.by_document else None
    if by or counting.range:
        return CountByDocument(options.words, counting.ngram, by, counting.range)
    return WordCount(options.words, counting.ngram)


def count(inputs: Sequence[Input], context: Context, explain: bool = False) -> Count:
    """Count the inputs' words. `explain` also samples each task's, to show how it was done."""
    follow = _words_to_follow(inputs, context.options) if explain else None
    with opened(context) as (backend, context):
        job = job_for(context.options)
        # An explanation shows each task's time, which must be the kernel's.
        if not (backend or explain or _needs_kernel(job, inputs)):
            job = UncompiledWordCount(context.options.words)
        outcome = run(job, inputs, context, backend, follow=follow)
    totals = (outcome.by_document(name).tolist() for name in ("words", "undecodable"))
    documents = list(map(Document.with_totals, outcome.documents, *totals))
    notes = _too_long_note(int(outcome.by_document("too_long").sum())) + outcome.notes
    if not isinstance(job, CountByDocument):
        return Count(counts_of(outcome), documents, outcome.trace, notes)
    numbering = Numbering(outcome, job.by, job.range)
    counts, postings, ranges = _index_of(outcome, numbering)
    groups = list(numbering.groups.values()) if job.by == "group" else None
    return Count(counts, documents, outcome.trace, notes, postings, ranges, groups)


def _needs_kernel(job: Job[Any], inputs: Sequence[Input]) -> bool:
    """Whether the kernel is ready, or worth the seconds that it takes to compile."""
    if is_compiled() or not isinstance(job, WordCount) or job.ngram > 1:
        return True
    sizes = (each.text if isinstance(each, Document) else each for each in inputs)
    # A pipe has no size, and may bring any amount.
    size: float = sum(getattr(each, "size", math.inf) for each in sizes if each)
    return size > MOST_BYTES


def counts_of(outcome: Outcome[Counts]) -> Counts:
    """The output as one list: in memory, or mapped from the disk if it had to go there."""
    if _is_in_memory(outcome):
        return next(iter(outcome))
    words = CountsWriter(room=0)
    for batch in outcome:
        words.add(batch)
    return words.finish()


def _index_of(
    outcome: Outcome[Index], numbering: Numbering
) -> tuple[Counts, Postings | None, Integers | None]:
    if _is_in_memory(outcome):
        [index] = outcome
        return index.words, numbering.postings(index.postings), numbering.ranges(index.postings)
    words, ranges, end = CountsWriter(room=0), ArrayWriter(np.int64, room=0), 0
    columns = [ArrayWriter(kind, room=0) for kind in (np.int64, np.int32, np.int64)]
    columns[0].add([0])
    for index in outcome:
        words.add(index.words)
        if numbering.range:
            ranges.add(numbering.ranges(index.postings))
        if postings := numbering.postings(index.postings):
            parts = postings.starts[1:] + end, postings.documents, postings.counts
            for column, part in zip(columns, parts, strict=True):
                column.add(part)
            end += len(postings.counts)
    whole, all_ranges = Postings(*(column.finish() for column in columns)), ranges.finish()
    return words.finish(), whole if numbering.by else None, all_ranges if numbering.range else None


def _is_in_memory(outcome: Outcome[Any]) -> bool:
    return len(outcome.batches) == 1 and not isinstance(outcome.batches[0], Spilled)


def _words_to_follow(inputs: Sequence[Input], options: Options) -> tuple[str, ...]:
    """Pick words that are common near the start, which most splits are likely to have too."""
    seen = Counter[str]()
    for text in [x.text for x in inputs if isinstance(x, Document) and x.text and x.text.size][:2]:
        head = text.read(0, 800)
        cut = rules.last_cut(head, options.words) if len(head) < text.size else 0
        words = rules.words(head[: cut or None].decode(errors="ignore"), options.words)
        shifted = (words[i:] for i in range(options.counting.ngram))
        seen.update(map(" ".join, zip(*shifted, strict=False)))
    return tuple(word for word, _ in seen.most_common(_FOLLOWED))


def _too_long_note(count: int) -> list[str]:
    words = "1 word was" if count == 1 else f"{count:,} words were"
    return [f"{words} left out for being over {format_size(MAX_WORD_BYTES)} long."] if count else []
