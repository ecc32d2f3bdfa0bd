"""Runs the count, and gives what it found as one list of words."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from operator import neg
from typing import Any, NamedTuple

from mapreduce import rules
from mapreduce.backends import opened
from mapreduce.context import Context
from mapreduce.counting.by_document import CountByDocument
from mapreduce.counting.indexing import Numbering, owners_under
from mapreduce.counting.mapper import SINGLES
from mapreduce.counting.sifting import is_worth_sifting, sifted
from mapreduce.counting.uncompiled import (
    UncompiledWordCount,
    WorthCompilingError,
    is_first_short_count,
)
from mapreduce.counting.word_count import WordCount, rehearse
from mapreduce.counts import Counts, Deferred, Integers, Postings
from mapreduce.documents import Document, Input
from mapreduce.engine.job import Job
from mapreduce.engine.outcome import Outcome
from mapreduce.engine.run import run
from mapreduce.errors import InputError
from mapreduce.options import MAX_WORD_BYTES, Options, WordOptions
from mapreduce.progress import Progress
from mapreduce.scratch import CountsWriter
from mapreduce.settings import format_size
from mapreduce.sources.inputs import read_inputs
from mapreduce.trace import FOLLOWED, Trace


class Count(NamedTuple):
    documents: list[Document]
    trace: Trace
    notes: list[str]
    counts: Counts
    postings: Postings | None = None
    ranges: Integers | None = None
    groups: list[str] | None = None


def job_for(options: Options) -> Job[Any]:
    counting = options.counting
    if not _keeps_postings(options):
        return WordCount(options.words, counting.ngram)
    return CountByDocument(options.words, counting.ngram, owners_under(options), counting.range)


def warm() -> None:
    """Load the kernel for every kind of count, in a process that will run many jobs."""
    job = CountByDocument(WordOptions(), ngram=2)
    job.prepare(Progress())
    rehearse()
    rehearse(job)


def count(
    inputs: Sequence[Input], context: Context, explain: bool = False, words: tuple[str, ...] = ()
) -> Count:
    """Count the inputs' words. `explain` also samples each task's, and these `words` above all."""
    options = context.options
    follow = (words or _words_to_follow(inputs, options)) if explain else None
    with opened(context) as (backend, context):
        # An explanation shows each task's time, which must be the kernel's.
        is_plain = not (backend or explain or _keeps_postings(options))
        if is_plain and is_worth_sifting(context):
            return _sifted(read_inputs(inputs, context), context)
        outcome: Outcome[Any] | None = None
        if is_plain and options.counting.ngram == 1 and is_first_short_count(inputs):
            with suppress(WorthCompilingError):  # A pipe that is so short is held whole.
                outcome = run(UncompiledWordCount(options.words), inputs, context)
        outcome = outcome or run(job_for(options), inputs, context, backend, follow=follow)
    return _count_of(outcome, options)


def _sifted(texts: list[Document], context: Context) -> Count:
    """Count the phrases that recur, and leave the others until they are asked for."""
    found = _count_of(sifted(texts, context), context.options)
    sifted_out = found.trace.counters.get(SINGLES, 0)

    def count_all() -> Counts:
        counts = counts_of(run(job_for(context.options), texts, context.silenced()))
        if len(counts) != len(found.counts) + sifted_out:
            raise InputError("The text has changed since it was counted. Count it again.")
        return counts

    repeated = found.counts[: bisect_right(found.counts.counts, -2, key=neg)]
    singles = len(found.counts) - len(repeated) + sifted_out
    return found._replace(counts=Deferred(repeated, singles, count_all))


def _count_of(outcome: Outcome[Any], options: Options) -> Count:
    documents = outcome.documents
    notes = notes_of(outcome)
    if not _keeps_postings(options):
        return Count(documents, outcome.trace, notes, counts_of(outcome))
    numbering = Numbering(outcome, owners_under(options), options.counting.range)
    groups = list(numbering.groups.values()) if options.reading.group_by else None
    return Count(documents, outcome.trace, notes, *numbering.columns(), groups)


def _keeps_postings(options: Options) -> bool:
    return bool(options.reading.group_by or options.counting.by_document or options.counting.range)


def counts_of(outcome: Outcome[Counts]) -> Counts:
    """The output as one list: in memory, or mapped from the disk if it had to go there."""
    if outcome.is_in_memory:
        return next(iter(outcome))
    words = CountsWriter(budget=0)
    for batch in outcome:
        words.add(batch)
    return words.finish()


def _words_to_follow(inputs: Sequence[Input], options: Options) -> tuple[str, ...]:
    """Pick words that are common near the start, which most splits are likely to have too."""
    seen = Counter[str]()
    for text in [x.text for x in inputs if isinstance(x, Document) and x.text and x.text.size][:2]:
        head = text.read(0, 800)
        cut = rules.last_cut(head, options.words) if len(head) < text.size else 0
        words = rules.words(head[: cut or None].decode(errors="ignore"), options.words)
        shifted = (words[i:] for i in range(options.counting.ngram))
        seen.update(map(" ".join, zip(*shifted, strict=False)))
    return tuple(word for word, _ in seen.most_common(FOLLOWED))


def notes_of(outcome: Outcome[Any]) -> list[str]:
    if not (count := int(outcome.by_document("too_long").sum())):
        return outcome.notes
    words = "1 word was" if count == 1 else f"{count:,} words were"
    return [f"{words} left out for being over {format_size(MAX_WORD_BYTES)} long.", *outcome.notes]
