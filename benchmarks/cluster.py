"""Hadoop, the back ends beside threads, the memory cap, and the terms of Dask's cost model."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import mapreduce
from benchmarks import datasets
from benchmarks.harness import LEXMILL, Bench, Row, command, peak_megabytes, race
from tests.backends import processes

GB = 1e9


def rows(bench: Bench) -> Iterator[Row]:
    yield _beside_hadoop(bench)
    with ExitStack() as stack:
        urls = ",".join(stack.enter_context(processes.worker()) for _ in range(2))
        scheduler = stack.enter_context(processes.dask_cluster(bench.scratch)).scheduler.address
        yield from _beside_threads(bench, urls, scheduler)
        yield from _cost_model(bench, scheduler)
        yield from _coordinators_memory(bench, scheduler)
    capped = ("count", bench.text("vocabulary-50M"), "--memory", "1GB", "--format", "tsv")
    peak = peak_megabytes(*LEXMILL, *capped)
    measure = "Peak memory with `--memory 1GB`"
    yield Row(measure, "command", "50 million distinct words", peak, at_most=1000, unit="MB")


def _beside_hadoop(bench: Bench) -> Row:
    text, output = bench.text("kjv100"), bench.scratch / "output"
    same = ("--rule", "whitespace", "--keep-case", "--format", "hadoop")
    script = ("env", f"PYTHON={sys.executable}", "bash", bench.shared / "peers/hadoop.sh")

    def afresh(*arguments):
        return lambda: (command(*arguments)(), shutil.rmtree(output))

    [ours] = race(afresh(*LEXMILL, "count", text, *same, "-o", output))
    afresh(*script, bench.text("kjv-30KB"), output)()  # Compiles the Java class.
    [hadoop] = race(afresh(*script, text, output), rounds=1, warm_up=False)
    return Row("Hadoop's WordCount", "command", "kjv100", ours, "Hadoop", hadoop, at_least=30)


def _beside_threads(bench: Bench, urls: str, scheduler: str) -> Iterator[Row]:
    text = bench.text("kjv-1GB")
    count = (*LEXMILL, "count", text, "-n", "2")
    times = {
        "command": race(
            command(*count),
            command(*count, "--workers", urls),
            command(*count, "--dask", scheduler),
        ),
        "Python": race(
            lambda: mapreduce.count(text, n=2),
            lambda: mapreduce.count(text, n=2, workers=urls),
            lambda: mapreduce.count(text, n=2, dask=scheduler),
        ),
    }
    for interface, (threads, rest, dask) in times.items():
        yield Row("Two REST workers", interface, "kjv-1GB", rest, "threads", threads, at_most=3)
        yield Row("Two Dask workers", interface, "kjv-1GB", dask, "threads", threads, at_most=2)


def _cost_model(bench: Bench, scheduler: str) -> Iterator[Row]:
    """Take each term from a job that it dominates, and then predict a job that none does."""
    workers = cores = 2

    def measured(source: str | Path, n: int, reducers: int) -> tuple[float, float, float, int]:
        """Seconds, GB mapped, GB shuffled and Dask's tasks."""
        text = source if isinstance(source, Path) else bench.text(source)
        runs = [mapreduce.count(text, n=n, reducers=reducers, dask=scheduler) for _ in range(3)]
        trace = min((run.trace for run in runs), key=lambda trace: trace.seconds)
        shuffled = trace.counters["reduce_shuffle_bytes"]
        size = sum(x.stat().st_size for x in (text.iterdir() if text.is_dir() else [text]))
        tasks = 2 * n + reducers * (workers + 1)
        return trace.seconds, size / GB, shuffled / GB, tasks

    seconds, _, _, tasks = measured("kjv-30KB", 32, 32)
    per_task = seconds / tasks
    seconds, mapped, _, tasks = measured("kjv-1GB", 2, 2)
    per_mapped = cores * (seconds - tasks * per_task) / mapped
    seconds, mapped, shuffled, tasks = measured("vocabulary-10M", 2, 2)
    per_shuffled = (cores * (seconds - tasks * per_task) - mapped * per_mapped) / shuffled
    yield Row("Dask: one core maps 1 GB", "Python", "kjv-1GB", per_mapped)
    shards = datasets.folder(bench) / "gz"
    seconds, packed, shuffled, tasks = measured(shards, 2, 2)
    per_packed = (cores * (seconds - tasks * per_task) - shuffled * per_shuffled) / packed
    yield Row("Dask: one core maps 1 GB of gzipped JSON lines", "Python", "gzip shards", per_packed)
    yield Row("Dask: one core shuffles and reduces 1 GB", "Python", "vocabulary-10M", per_shuffled)
    yield Row("Dask: one task is scheduled", "Python", "kjv-30KB", per_task)

    seconds, mapped, shuffled, tasks = measured("gcide", 8, 4)
    predicted = (mapped * per_mapped + shuffled * per_shuffled) / cores + tasks * per_task
    yield Row("Dask: 8 maps, 4 reducers", "Python", "gcide", seconds, "the model", predicted)


def _coordinators_memory(bench: Bench, scheduler: str) -> Iterator[Row]:
    large, small = (
        peak_megabytes(*LEXMILL, "count", bench.text(name), "--dask", scheduler)
        for name in ("kjv-1GB", "kjv10")
    )
    measure = "Dask: the coordinator's peak memory"
    yield Row(measure, "command", "kjv-1GB", large, "the same on 43 MB", small, unit="MB")
