"""Datasets: shards and tables, from the files to ranked counts, beside Polars and DuckDB."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl
import psutil

import mapreduce
from benchmarks.files import PYTHON_DOCS, ours
from benchmarks.harness import LEXMILL, Bench, Row, peak_megabytes, race
from tests.backends import processes

TEXTS = "gcide", "linuxdoc", "ru10", "kjv"
ROWS = "42,000 rows, 100 MB"


def folder(bench: Bench) -> Path:
    """What ../shared/datasets.py makes of the texts, made if need be."""
    made = bench.corpora / "datasets"
    if not (made / "rows.txt").exists():
        maker = sys.executable, bench.shared / "datasets.py"
        subprocess.run([*maker, made, *map(bench.text, TEXTS)], check=True)
    return made


def rows(bench: Bench) -> Iterator[Row]:
    data = folder(bench)
    for measure, files, task, options, target in (
        ("Words of gzip shards", "gz/*", "words", {}, 4),
        ("Words of zstd shards", "zst/*", "words", {}, 4),
        ("Words of Parquet shards", "parquet/*", "words", {}, 4),
        ("Words of one CSV", "rows.csv", "words", {}, 3),
        ("`--range`, gzip shards", "gz/*", "range", {"range": True}, 3),
        ("`--range`, Parquet shards", "parquet/*", "range", {"range": True}, 3),
        ("`--group-by year`, gzip shards", "gz/*", "years", {"group_by": "year"}, 3),
        ("`--group-by year`, Parquet shards", "parquet/*", "years", {"group_by": "year"}, 3),
    ):
        [seconds] = race(ours(data / files, **options))
        peer, name = min(_peer(bench, name, task, data / files) for name in ("Polars", "DuckDB"))
        yield Row(measure, "Python", ROWS, seconds, name, peer, at_least=target)
    yield _column(bench)
    yield _memory(bench, data / "gz")
    yield from _coordinator(bench, {"gzip shards": data / "gz", "Python's docs": PYTHON_DOCS})


def _peer(bench: Bench, name: str, task: str, files: Path) -> tuple[float, str]:
    script = bench.shared / "peers/records.py"
    return float(subprocess.check_output([sys.executable, script, name.lower(), task, files])), name


def _column(bench: Bench) -> Row:
    lines = filter(None, map(str.strip, bench.text("gcide").read_text("latin-1").splitlines()))
    column = pl.Series("text", list(lines)).sample(1_000_000, with_replacement=True, seed=0)
    word = bench.peer("dataframes").WORD

    def with_polars() -> object:
        words = pl.col("text").str.to_lowercase().str.extract_all(word).explode().drop_nulls()
        counts = column.to_frame().lazy().select(words).group_by("text").len()
        return counts.sort(["len", "text"], descending=[True, False]).collect(engine="streaming")

    seconds, peer = race(lambda: mapreduce.count_text(column, n=2), with_polars)
    return Row("A Polars column", "Python", "a million lines", seconds, "Polars", peer, at_least=3)


def _memory(bench: Bench, shards: Path) -> Row:
    (more := bench.scratch / "more").mkdir()
    for shard in shards.iterdir():
        (more / shard.name).write_bytes(shard.read_bytes() * 10)
    many, few = (peak_megabytes(*LEXMILL, "count", x, "-n", "2") for x in (more, shards))
    measure = "Peak memory, ten times the rows"
    return Row(measure, "command", "gzip shards", many, "a tenth", few, unit="MB", at_most=1.2)


def _coordinator(bench: Bench, sources: dict[str, Path]) -> Iterator[Row]:
    measure = "The coordinator's CPU on Dask"
    with processes.dask_cluster(bench.scratch) as client:
        for name, source in sources.items():
            only = {"include": "*.html"} if source == PYTHON_DOCS else {}
            on_dask = _cpu_seconds(ours(source, dask=client.scheduler.address, **only))
            threads = _cpu_seconds(ours(source, **only))
            yield Row(measure, "Python", name, on_dask, "on threads", threads, at_most=0.1)


def _cpu_seconds(count: Callable[[], object]) -> float:
    """The least of three runs, in this process and its parsers. Dask's processes are left out."""

    def spent() -> float:
        children = psutil.Process().children()
        parsers = (x for x in children if "readers.worker" in " ".join(x.cmdline()))
        return time.process_time() + sum(sum(x.cpu_times()[:2]) for x in parsers)

    times = []
    for _ in range(3):
        start = spent()
        count()
        times.append(spent() - start)
    return min(times)
