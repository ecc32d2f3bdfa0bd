"""Other scripts, vocabularies and shapes of text, and the word options."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from icu4py.breakers import WordBreaker

from benchmarks.counting import beside_dataframes, counting
from benchmarks.harness import Bench, Row, race

SPACED = "wordnet german greek arabic hindi korean code one-line log vocabulary-1M"
OPTIONS = (
    {"rule": "alnum"},
    {"rule": "whitespace"},
    {"keep_case": True},
    {"split_hyphens": True},
    {"language": "tr"},
    {"language": "fr"},
    {"pattern": r"\w+"},
)


def with_icu(path: Path) -> None:
    counts = Counter(WordBreaker(path.read_text("utf-8").lower(), "en"))
    Counter({word: n for word, n in counts.items() if any(map(str.isalnum, word))}).most_common()


def rows(bench: Bench) -> Iterator[Row]:
    for name in SPACED.split():
        yield beside_dataframes(bench, name, 4)
    for name in ("chinese", "japanese", "thai"):
        ours, theirs = race(counting(bench, name), partial(with_icu, bench.text(name)), rounds=2)
        yield Row("Count", "Python", bench.label(name), ours, "ICU and `Counter`", theirs, 1.7)
    for options in OPTIONS:
        yield beside_dataframes(bench, "wordnet", None, **options)
