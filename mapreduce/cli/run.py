"""`lexmill run`, and what it shares with `lexmill stream`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.tables import check_output, chosen_format, table_output, write_table
from mapreduce.cli.terminal import finish_reading, showing_progress, warn
from mapreduce.exports.formats import PAIRS
from mapreduce.options import (
    CrawlOptions,
    EngineOptions,
    JobOptions,
    ReadOptions,
    WordOptions,
    specs,
)
from mapreduce.printable import plural
from mapreduce.settings import format_size

if TYPE_CHECKING:
    from mapreduce.trace import Trace

_LESSONS = ("no_combiner", "fail_one_map", "slow_one_map")


def shared_options(function: Callable[..., Any]) -> Callable[..., Any]:
    decorators = [
        click.argument("sources", metavar="SOURCE...", nargs=-1),
        click.option(
            "--then", metavar="JOB", multiple=True, help="Run this job on the pairs so far."
        ),
        table_output(PAIRS, default="tsv"),
        click.option("--explain", is_flag=True, help="Tell of each task on standard error."),
        job_options(JobOptions),
        job_options(EngineOptions, only=tuple(specs(EngineOptions).keys() - {"workers"})),
        job_options(ReadOptions, only=tuple(specs(ReadOptions).keys() - {"group_by"})),
        job_options(CrawlOptions),
    ]
    for decorate in reversed(decorators):
        function = decorate(function)
    return function


@click.command("run")
@click.argument("job")
@shared_options
@job_options(WordOptions)
def command(job: str, **arguments: Any) -> None:
    """Run your own mapper and reducer.

    JOB is a Python file, or word_count, inverted_index or character_count.

    \b
    lexmill run inverted_index essays/
    lexmill run lengths.py book.txt --then top_ten.py -o top.tsv
    lexmill run word_count book.txt -n 4 --no-combiner
    """
    run_job(job, **arguments)


def run_job(
    job: Any,
    sources: tuple[str, ...],
    then: tuple[str, ...],
    format: str | None,
    output: str | None,
    explain: bool,
    **options: Any,
) -> None:
    from mapreduce.api.run import run

    if not (sources or options["urls"]):
        raise click.UsageError("Missing argument 'SOURCE...'.")
    format = chosen_format(format, output, default="tsv")
    files = tuple(Path(step) for step in (job, *then) if isinstance(step, str))
    check_output(format, output, sources, options | {"job": files}, PAIRS)
    explain = explain or any(options[name] for name in _LESSONS)
    with showing_progress() as progress, redirect_stdout(sys.stderr):
        result = run([job, *then], sources, explain=explain, progress=progress, **options)
    write_table(result.table(), format, output)
    for number, trace in enumerate(result.traces if explain else (), 1):
        if then:
            warn(f"Step {number}")
        for line in _explanation(trace):
            warn(line)
    finish_reading(result.documents, result.notes)


def _explanation(trace: Trace) -> Iterator[str]:
    tries = [each for each in trace.attempts if each.phase == "map"]
    for each in sorted(tries, key=lambda each: (each.task, each.start)):
        name = f"Map {each.task}{' backup' if each.backup else ''} on {each.worker}"
        fate = plural(trace.maps[each.task].words, "pair")
        if each.error or each.killed:
            fate = f"failed. {each.error}" if each.error else "killed, as another try won"
        yield f"{name}, {each.start:.2f} to {each.end:.2f} s: {fate}"
    shuffled, size = (trace.counters[f"reduce_{x}"] for x in ("input_records", "shuffle_bytes"))
    yield f"Shuffle: {plural(shuffled, 'pair')}, about {format_size(size)}"
    for number, record in enumerate(trace.reduces):
        # A key is only worth naming if it has more than one pair for each map task.
        heavy = [f"{key} {n:,}" for key, n in record.sample.items() if n > len(trace.maps)]
        busiest = f". Most for: {', '.join(heavy[:3])}" if heavy else ""
        yield f"Reduce {number}: {plural(record.pairs, 'pair')}{busiest}"
