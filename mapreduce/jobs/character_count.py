"""How often each character occurs, line ends aside."""

import unicodedata
from collections import Counter
from collections.abc import Iterator

wants_rows = False  # Of a table, the mapper is to get the lines of its text.


def mapper(name: str, line: str) -> Iterator[tuple[str, int]]:
    # In NFC, é is one character, even where it was typed as an e and an accent.
    yield from Counter(unicodedata.normalize("NFC", line)).items()


def reducer(character: str, counts: Iterator[int]) -> Iterator[tuple[str, int]]:
    yield character, sum(counts)


combiner = reducer
