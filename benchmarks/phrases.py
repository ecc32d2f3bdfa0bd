"""Phrases: all the short ones, and the commonest long ones."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
import polars as pl

import mapreduce
from benchmarks import datasets
from benchmarks.harness import LEXMILL, Bench, Row, peak_megabytes, race


def rows(bench: Bench) -> Iterator[Row]:
    word = bench.peer("dataframes").WORD
    for measure, length, name, target in (
        ("Two-word phrases", 2, "gcide", 3),
        ("Three-word phrases", 3, "gcide", 3),
        ("Three-word phrases", 3, "dictionaries", 4),
    ):
        count = partial(mapreduce.count, bench.text(name), ngram=length, n=2)
        ours, peer = race(count, partial(all_with_polars, bench.text(name), word, length), rounds=2)
        yield Row(measure, "Python", bench.label(name), ours, "Polars", peer, at_least=target)

    path, label = datasets.folder(bench) / "rows.txt", "the datasets' text, 100 MB"
    peers = {"Polars": top_with_polars, "DuckDB": top_with_duckdb}
    ours, *theirs = race(
        lambda: mapreduce.count(path, ngram=10, top=10, n=2).most_common(),
        *(partial(peer, path, word, 10) for peer in peers.values()),
        rounds=2,
    )
    best, name = min(zip(theirs, peers, strict=True))
    yield Row("The top ten 10-grams", "Python", label, ours, name, best, at_least=3)
    for what, more in ("top ten", ["--top", "10"]), ("all", []):
        flags = "-n", "2", "--ngram", "13", "--memory", "500MB", *more
        peak, measure = peak_megabytes(*LEXMILL, "count", path, *flags), f"13-grams, {what}"
        yield Row(f"{measure}, `--memory 500MB`", "command", label, peak, at_most=500, unit="MB")


def _counted(path: Path, word: str, length: int) -> tuple[pl.LazyFrame, pl.Expr]:
    """Each distinct phrase as columns of words, and the way to spell it."""
    text = pl.read_lines(path, name="line")["line"].str.to_lowercase()
    words = text.str.extract_all(word).explode().drop_nulls().to_frame("a").lazy()
    shifted = {f"w{i}": pl.col("a").shift(-i) for i in range(length)}
    counts = words.select(**shifted).drop_nulls().group_by(*shifted).len()
    return counts, pl.concat_str(*shifted, separator=" ")


def all_with_polars(path: Path, word: str, length: int) -> pl.DataFrame:
    counts, spelled = _counted(path, word, length)
    ranked = counts.select("len", word=spelled).sort(["len", "word"], descending=[True, False])
    return ranked.collect()


def top_with_polars(path: Path, word: str, length: int) -> pl.DataFrame:
    counts, spelled = _counted(path, word, length)
    return counts.top_k(10, by="len").select("len", word=spelled).collect(engine="streaming")


def top_with_duckdb(path: Path, word: str, length: int) -> list[tuple[str, int]]:
    following = ", ".join(f"lead(word, {i}) over ()" for i in range(1, length))
    query = f"""
        select phrase, count(*) as n
        from (select concat_ws(' ', word, {following}) as phrase
              from (select unnest(regexp_extract_all(lower(line), $word)) as word
                    from read_csv($path, columns = {{'line': 'varchar'}}, delim = $delim,
                                  quote = '', escape = '', header = false, auto_detect = false,
                                  strict_mode = false, ignore_errors = true)))
        group by phrase order by n desc limit 10"""
    with duckdb.connect() as db:
        db.execute("set enable_progress_bar = false")
        return db.execute(query, {"word": word, "path": str(path), "delim": "\x01"}).fetchall()
