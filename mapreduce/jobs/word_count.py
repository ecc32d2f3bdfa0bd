"""How often each word occurs."""

from collections.abc import Iterator

from mapreduce import rules
from mapreduce.options import WordOptions

wants_rows = False  # Of a table, the mapper is to get the lines of its text.


def mapper(name: str, line: str, word_options: WordOptions) -> Iterator[tuple[str, int]]:
    for word in rules.words(line, word_options):
        yield word, 1


def reducer(word: str, counts: Iterator[int]) -> Iterator[tuple[str, int]]:
    yield word, sum(counts)


# A sum of sums is the same sum, so each map task may reduce its own pairs before the shuffle.
combiner = reducer
