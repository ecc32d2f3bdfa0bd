"""Which documents have each word."""

from collections.abc import Iterator

from mapreduce import rules
from mapreduce.options import WordOptions

wants_rows = False  # Of a table, the mapper is to get the lines of its text.


def mapper(name: str, line: str, word_options: WordOptions) -> Iterator[tuple[str, str]]:
    for word in rules.words(line, word_options):
        yield word, name


def combiner(word: str, names: Iterator[str]) -> Iterator[tuple[str, str]]:
    for name in set(names):
        yield word, name


def reducer(word: str, names: Iterator[str]) -> Iterator[tuple[str, list[str]]]:
    yield word, sorted(set(names))
