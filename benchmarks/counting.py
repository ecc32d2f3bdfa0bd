"""The count itself: against peers, across threads, and in memory."""

import sys
from collections.abc import Iterator
from functools import partial

import mapreduce
from benchmarks.harness import LEXMILL, Bench, Row, command, peak_megabytes, race

ONE_NUMBA_FUNCTION = """
import numba

@numba.njit(cache=True)
def double(x):
    return 2 * x

double(1)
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
    yield beside_dataframes(bench, "kjv100", 10)
    for name in ("gcide", "linuxdoc", "ru10"):
        yield beside_dataframes(bench, name, 4)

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
    floor = bench.scratch / "floor.py"
    floor.write_text(ONE_NUMBA_FUNCTION)
    ours, theirs = race(command(*count, small), command(sys.executable, floor), rounds=10)
    loading = "loading one cached Numba function"
    yield Row("Count", "command", "kjv, 30 KB", ours, loading, theirs, at_most=1.3)

    large = bench.text("kjv-1GB")
    ours, theirs = race(command(*count, large), command("wc", "-w", large))
    yield Row("Count", "command", "kjv, 1 GB", ours, "`wc -w`", theirs, at_least=2.5)
    for name, most in (("kjv-1GB", 400), ("vocabulary-10M", 2000)):
        peak = peak_megabytes(*count, bench.text(name))
        yield Row("Peak memory", "command", bench.label(name), peak, at_most=most, unit="MB")
