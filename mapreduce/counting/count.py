"""Runs the kernel's count, and gives what it found as one list of words."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from mapreduce import rules
from mapreduce.backends import opened
from mapreduce.context import Context
from mapreduce.counting.by_document import CountByDocument
from mapreduce.counting.word_count import WordCount
from mapreduce.counts import PADDING, Counts, Index, Postings
from mapreduce.documents import Document, Input
from mapreduce.engine.job import Job
from mapreduce.engine.outcome import Outcome
from mapreduce.engine.run import run
from mapreduce.engine.shuffle import Spilled
from mapreduce.options import MAX_WORD_BYTES, Options
from mapreduce.settings import format_size
from mapreduce.trace import Trace

_FOLLOWED = 5


@dataclass(frozen=True)
class Count:
    counts: Counts
    documents: list[Document]
    postings: Postings | None
    trace: Trace
    notes: list[str]


def job_for(options: Options) -> Job[Any]:
    kind = CountByDocument if options.counting.by_document else WordCount
    return kind(options.words, options.counting.ngram)


def count(inputs: Sequence[Input], context: Context, explain: bool = False) -> Count:
    """Count the inputs' words. `explain` also samples each task's, to show how it was done."""
    job = job_for(context.options)
    follow = _words_to_follow(inputs, context.options) if explain else None
    with opened(context) as (backend, context):
        outcome = run(job, inputs, context, backend, follow=follow)
    totals = (outcome.by_document(name).tolist() for name in ("words", "undecodable"))
    documents = list(map(Document.with_totals, outcome.documents, *totals))
    notes = _too_long_note(int(outcome.by_document("too_long").sum())) + outcome.notes
    if isinstance(job, WordCount):
        return Count(counts_of(outcome), documents, None, outcome.trace, notes)
    index = _index_of(outcome)
    return Count(index.words, documents, index.postings, outcome.trace, notes)


def counts_of(outcome: Outcome[Counts]) -> Counts:
    """The output as one list: in memory, or mapped from the disk if it had to go there."""
    if _is_in_memory(outcome):
        return next(iter(outcome))
    return _mapped_words(outcome)


def _index_of(outcome: Outcome[Index]) -> Index:
    def numbered(postings: Postings) -> tuple[Any, Any]:
        _, ids, counts = postings.columns()
        return outcome.numbers(ids).astype(np.int32), counts

    if _is_in_memory(outcome):
        [index] = outcome
        starts = index.postings.starts
        return Index(index.words, Postings(starts - starts[0], *numbered(index.postings)))
    columns = ((x.postings.starts, *numbered(x.postings)) for x in outcome)
    postings = Postings(*_mapped(columns, (np.int32, np.int64)))
    return Index(_mapped_words(index.words for index in outcome), postings)


def _is_in_memory(outcome: Outcome[Any]) -> bool:
    return len(outcome.batches) == 1 and not isinstance(outcome.batches[0], Spilled)


def _mapped_words(batches: Iterable[Counts]) -> Counts:
    columns = ((words.offsets, words.word_bytes, words.counts) for words in batches)
    offsets, data, counts = _mapped(columns, (np.uint8, np.int64))
    return Counts(data, offsets, counts)


def _mapped(batches: Iterable[tuple[Any, ...]], types: tuple[Any, ...]) -> list[Any]:
    """Join batches in files that have no names, and map those. Each batch is its rows' edges,
    which are made to run on from batch to batch, and then some columns."""
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(1 + len(types))]
        files[0].write(bytes(8))
        end = 0
        for edges, *columns in batches:
            for file, column in zip(files, [edges[1:] - edges[0] + end, *columns], strict=True):
                file.write(np.ascontiguousarray(column).data)
            end += edges[-1] - edges[0]
        arrays = []
        for file, kind in zip(files, (np.int64, *types), strict=True):
            size = file.tell() // np.dtype(kind).itemsize
            file.write(bytes(PADDING))
            file.flush()
            array = np.asarray(np.memmap(file, kind, "r+"))
            arrays.append(array if kind == np.uint8 else array[:size])
        return arrays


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
