"""The commonest long phrases, without a table of them all.

Nearly every long phrase occurs once. One pass over the text fills a sieve, and a second counts only
the phrases that the sieve cannot tell from others. That is three times as fast on 10-grams.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mapreduce.context import Context
from mapreduce.counting.mapper import Mapper
from mapreduce.counting.word_count import WordCount
from mapreduce.counts import Counts
from mapreduce.documents import Document
from mapreduce.engine.job import Chunk, Counters, Resources
from mapreduce.engine.outcome import Outcome
from mapreduce.engine.run import run
from mapreduce.kernel.sieve import Sieve
from mapreduce.settings import GIB

_SHORTEST = 6


@dataclass(frozen=True)
class SiftedCount(WordCount):
    """Its tasks share the sieve, so they must be threads."""

    sieve: Sieve = field(kw_only=True)

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Counts]:
        mapper = Mapper(self.words, self.ngram, resources, counters, sieve=self.sieve)
        return mapper.map(chunks, Mapper.words)


def is_worth_sifting(context: Context) -> bool:
    """Not for the web app, which stores every phrase. Nor for a pattern, whose words may hold
    spaces, so that different lists of them spell one phrase."""
    options = context.options
    wants_few = context.trusted and bool(options.filters.top or options.filters.min_count > 1)
    return wants_few and options.counting.ngram >= _SHORTEST and options.words.pattern is None


def sifted(documents: Sequence[Document], context: Context) -> Outcome[Counts]:
    """Count every phrase that recurs, and a few of the others."""
    options, size = context.options, sum(each.text.size for each in documents if each.text)
    sieve = Sieve(min(size, (options.engine.memory or 8 * GIB) // 8))
    job = SiftedCount(options.words, options.counting.ngram, sieve=sieve)
    run(job, documents, context)
    sieve.is_filled = True
    return run(job, documents, context)
