"""Searches the text for a query, with the tokenizer of the count."""

from collections.abc import Generator, Sequence

import numpy as np
from numpy.typing import NDArray

from mapreduce.backends import opened
from mapreduce.context import Context
from mapreduce.counting.count import counts_of
from mapreduce.counting.search_jobs import Matches, Neighbours, Search, Survey
from mapreduce.counts import Counts, Integers
from mapreduce.documents import Document
from mapreduce.engine.jobtracker import JobTracker
from mapreduce.engine.run import run
from mapreduce.engine.shuffle import shuffle
from mapreduce.kernel.matching import OFFSET_BITS, STRETCH_BITS
from mapreduce.settings import MIB
from mapreduce.terms import Term

STRETCH = np.dtype([(x, np.int64) for x in ("document", "start", "end", "count", "bytes", "part")])
"""Some text with `count` occurrences, from the first one's `start` to the last one's `end`.

All begin in one document, within 64 KiB, and in one part of the whole text. `bytes` is how much of
it must be cut into words to show them: in Chinese, their whole lines.
"""
_SPLIT_BYTES = 8 * MIB


def places(
    documents: Sequence[Document], terms: Sequence[Term], context: Context
) -> Generator[Integers, None, None]:
    """Yield blocks of rows (document, start, end, skip), searching only as far as they are taken.

    Each occurrence is in that document, between those bytes of its text, and after the first
    `skip` words there. A common word has too many to hold, and a page needs only a few.
    """
    job = Search(context.options.words, terms)
    with opened(context) as (backend, context):
        n, context = context.options.engine.threads, _with_one_reducer(context)
        with JobTracker(job, context, backend) as tracker:
            splits = tracker.split(documents, _SPLIT_BYTES)
            for first in range(0, len(splits), n):
                mapped = tracker.map(splits[first : first + n])
                for found in tracker.combine(tracker.reduce(shuffle(mapped))):
                    yield found.rows


def survey(
    documents: Sequence[Document], terms: Sequence[Term], parts: int, context: Context
) -> NDArray[np.void]:
    """Each STRETCH that has occurrences, when the whole text is cut into so many equal parts."""
    edges = np.cumsum([0, *(document.text.size if document.text else 0 for document in documents)])
    starts = -(np.arange(1, parts) * -edges[-1] // parts)
    owners = edges.searchsorted(starts, "right") - 1
    job = Survey(
        context.options.words, terms, (owners << OFFSET_BITS | starts - edges[owners]).tolist()
    )
    with opened(context) as (backend, context):
        found = run(job, documents, _with_one_reducer(context), backend)
    stretches = job.aggregate(list(found)).rows.view(STRETCH).ravel()
    # Join those that the end of a chunk divided, so that each occurrence is listed once.
    keys = [stretches["document"], stretches["part"], stretches["start"] >> STRETCH_BITS]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1).any(axis=0))
    whole = stretches[firsts]
    for name, combine in (("end", np.maximum), ("count", np.add), ("bytes", np.add)):
        whole[name] = combine.reduceat(stretches[name], firsts)
    return whole


def matches(documents: Sequence[Document], terms: Sequence[Term], context: Context) -> Counts:
    """Count and rank the words or phrases that the query matches."""
    return _summed(Matches(context.options.words, terms), documents, context)


def neighbours(
    documents: Sequence[Document], terms: Sequence[Term], window: int, context: Context
) -> Counts:
    """Count and rank the words within `window` words before or after each occurrence."""
    return _summed(Neighbours(context.options.words, terms, window), documents, context)


def _summed(job: Matches | Neighbours, documents: Sequence[Document], context: Context) -> Counts:
    with opened(context) as (backend, context):
        return counts_of(run(job, documents, context, backend))


def _with_one_reducer(context: Context) -> Context:
    """Map tasks find places in the order of the text, so there is nothing to share out."""
    return context.with_options(context.options.replace(reducers=1))
