"""Hadoop, the back ends beside threads, the memory cap, and the terms of Dask's cost model."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import psutil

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
    costs = {}

    def cpu_seconds() -> float:
        """Of the coordinator, the scheduler and the workers."""
        family = psutil.Process(), *psutil.Process().children(recursive=True)
        return sum(sum(process.cpu_times()[:2]) for process in family)

    def measured(sources: list[Path], n: int, reducers: int, **more) -> tuple[float, dict]:
        """Its CPU seconds, and how much it has of each term."""
        options, times = {"n": n, "reducers": reducers, "dask": scheduler, "no_backups": True}, []
        for _ in range(3):
            before = cpu_seconds()
            counters = mapreduce.count(sources, **options, **more).trace.counters
            times.append(cpu_seconds() - before)
        amounts = dict.fromkeys(("text", "gzip"), 0.0)
        for path in sources:
            amounts["gzip" if path.suffix == ".gz" else "text"] += path.stat().st_size / GB
        return min(times), amounts | {
            "tasks": n + 2 * reducers,
            "fetches": n * reducers,
            "pairs": counters["reduce_input_records"] / 1e6,
            "output": counters["reduce_output_records"] / 1e6,
        }

    def explained(amounts: dict) -> float:
        return sum(cost * amounts[term] for term, cost in costs.items())

    tiny, words = [bench.text("kjv-30KB")], [bench.text("vocabulary-10M")]
    shards = sorted((datasets.folder(bench) / "gz").iterdir())
    for term, measure, sources, n, reducers, top in (
        ("tasks", "one task's round trip", tiny, 32, 1, 10),
        ("fetches", "a reducer fetches from one map task", tiny, 32, 16, 10),
        ("text", "one core maps 1 GB", [bench.text("kjv100")], 2, 2, 10),
        ("pairs", "one core shuffles and reduces a million pairs", words, 2, 2, 10),
        ("gzip", "one core maps 1 GB of gzipped JSON lines", shards, 2, 2, 10),
        ("output", "the coordinator takes in a million words", words, 2, 2, None),
    ):
        seconds, amounts = measured(sources, n, reducers, top=top)
        costs[term] = (seconds - explained(amounts)) / amounts[term]
        name = "gzip shards" if sources is shards else sources[0].stem
        yield Row(f"Dask, CPU time: {measure}", "Python", name, costs[term])

    mixed = [bench.text("kjv100"), bench.text("vocabulary-1M"), *shards[:2]]
    seconds, amounts = measured(mixed, 8, 4)
    name = "kjv100, vocabulary-1M and two gzip shards"
    yield Row(
        "Dask, CPU time: 8 maps, 4 reducers",
        "Python",
        name,
        seconds,
        "the model",
        explained(amounts),
    )


def _coordinators_memory(bench: Bench, scheduler: str) -> Iterator[Row]:
    large, small = (
        peak_megabytes(*LEXMILL, "count", bench.text(name), "--dask", scheduler)
        for name in ("kjv-1GB", "kjv10")
    )
    measure = "Dask: the coordinator's peak memory"
    yield Row(measure, "command", "kjv-1GB", large, "the same on 43 MB", small, unit="MB")
