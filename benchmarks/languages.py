"""Other scripts, vocabularies and shapes of text, and the word options."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl
from icu4py.breakers import WordBreaker

from benchmarks.counting import beside_dataframes, counting
from benchmarks.harness import Bench, Row, race

PROSE = ("wordnet", "german", "greek", "arabic", "hindi", "korean")
TARGETS = dict.fromkeys(PROSE, 6) | {"code": 4, "one-line": 4, "log": 3, "vocabulary-1M": 4}
PATTERNS = (r"\w+", r"\p{L}+(?:['-]\p{L}+)*", r"\w+ \w+")
OPTIONS = (
    {"rule": "alnum"},
    {"rule": "whitespace"},
    {"keep_case": True},
    {"split_hyphens": True},
    {"language": "tr"},
    {"language": "fr"},
)


def with_icu(path: Path) -> None:
    counts = Counter(WordBreaker(path.read_text("utf-8").lower(), "en"))
    Counter({word: n for word, n in counts.items() if any(map(str.isalnum, word))}).most_common()


def with_polars(path: Path, pattern: str) -> None:
    found = pl.col("line").str.to_lowercase().str.extract_all(pattern)
    words = pl.scan_lines(path, name="line").select(word=found).explode("word").drop_nulls()
    counts = words.group_by("word").len()
    counts.sort(["len", "word"], descending=[True, False]).collect(engine="streaming")


def rows(bench: Bench) -> Iterator[Row]:
    for name, target in TARGETS.items():
        yield beside_dataframes(bench, name, target)
    for name, target in ("chinese", 3), ("japanese", 1.7), ("thai", 1.7):
        ours, theirs = race(counting(bench, name), partial(with_icu, bench.text(name)), rounds=2)
        yield Row("Count", "Python", bench.label(name), ours, "ICU and `Counter`", theirs, target)
    for options in OPTIONS:
        yield beside_dataframes(bench, "wordnet", None, **options)
    for pattern in PATTERNS:
        peer = partial(with_polars, bench.text("gcide"), pattern)
        ours, theirs = race(counting(bench, "gcide", pattern=pattern), peer)
        yield Row(f"Count, pattern `{pattern}`", "Python", "gcide", ours, "Polars", theirs, 1)
