"""The count itself: against peers, across threads, and in memory."""

import sys
from collections.abc import Iterator
from functools import partial

import mapreduce
from benchmarks.harness import LEXMILL, Bench, Row, command, peak_megabytes, race

SCRIPT = r"""
import re, sys
from collections import Counter

text = open(sys.argv[1], encoding="utf-8").read().lower()
for word, count in Counter(re.findall(r"[^\W_]+(?:['’-][^\W_]+)*", text)).most_common():
    print(word, count, sep="\t")
"""


def counting(bench: Bench, name: str, n: int | None = 2, **options: object) -> partial:
    return partial(mapreduce.count, bench.text(name), n=n, **options)


def beside_dataframes(bench: Bench, name: str, target: float | None, **options: object) -> Row:
    """A warm count beside the faster of Polars and DuckDB."""
    peers, path = bench.peer("dataframes"), str(bench.text(name))
    ours = counting(bench, name, **options)
    sides = {"Polars": partial(peers.with_polars, path), "DuckDB": partial(peers.with_duckdb, path)}
    if name == "one-line":
        del sides["DuckDB"]  # It drops a line of over 2 MB, and counts nothing.
    mine, *theirs = race(ours, *sides.values())
    best, peer = min(zip(theirs, sides, strict=True))
    flags = "".join(f", {option}={value}" for option, value in options.items())
    return Row(f"Count{flags}", "Python", bench.label(name), mine, peer, best, at_least=target)


def rows(bench: Bench) -> Iterator[Row]:
    yield beside_dataframes(bench, "kjv100", 12)
    for name in ("gcide", "linuxdoc", "ru10"):
        yield beside_dataframes(bench, name, 6)

    small = str(bench.text("kjv-30KB"))
    peer = partial(bench.peer("dataframes").with_counter, small)
    for measure, n, target in (("Count", 2, 1), ("Count, N not given", None, None)):
        ours, theirs = race(counting(bench, "kjv-30KB", n), peer, rounds=50)
        yield Row(measure, "Python", "kjv, 30 KB", ours, "`re` and `Counter`", theirs, target)

    for name, target in (("kjv100", 1.7), ("vocabulary-1M", 1.5), ("chinese", None)):
        two, one = race(counting(bench, name), counting(bench, name, n=1), rounds=5)
        yield Row("Two threads", "Python", bench.label(name), two, "one thread", one, target)
    for name in ("kjv100", "gcide", "german"):
        many, two = race(counting(bench, name, n=64), counting(bench, name), rounds=5)
        yield Row("N = 64", "Python", bench.label(name), many, "N = 2", two, at_most=1.5)

    count = (*LEXMILL, "count", "-n", "2")
    book = bench.shared / "data" / "books" / "pride.txt"
    script = command(sys.executable, "-c", SCRIPT, book)
    no_cache = ("env", f"NUMBA_CACHE_DIR={bench.scratch / 'empty'}")
    for measure, prefix in (("Count", ()), ("Count, the first time", no_cache)):
        ours, theirs = race(command(*prefix, *count, book), script, rounds=10)
        peer_name = "a script with `re` and `Counter`"
        yield Row(measure, "command", "a book, 700 KB", ours, peer_name, theirs, at_most=4.5)

    large = bench.text("kjv-1GB")
    ours, theirs = race(command(*count, large), command("wc", "-w", large))
    yield Row("Count", "command", "kjv, 1 GB", ours, "`wc -w`", theirs, at_least=2.5)
    for name, most in (("kjv-1GB", 400), ("vocabulary-10M", 2000)):
        peak = peak_megabytes(*count, bench.text(name))
        yield Row("Peak memory", "command", bench.label(name), peak, at_most=most, unit="MB")
