"""The commands for a user's job: `run`, and `stream` for one that is made of programs."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

import click

from mapreduce.cli.arguments import job_options, stacked
from mapreduce.cli.help import Command
from mapreduce.cli.output import output_options, page_options, take_output, write
from mapreduce.cli.terminal import finish_reading, showing_progress, warn
from mapreduce.exports.formats import PAIRS
from mapreduce.options import (
    CrawlOptions,
    EngineOptions,
    JobOptions,
    ReadOptions,
    SupplyOptions,
    WordOptions,
)
from mapreduce.printable import plural
from mapreduce.settings import format_size
from mapreduce.trace import Trace
from mapreduce.userjobs.supplies import ENGINE_COUNTERS

_LESSONS = ("no_combiner", "fail_one_map", "slow_one_map")
_shared_options = stacked(
    click.argument("sources", metavar="SOURCE...", nargs=-1),
    click.option("--then", metavar="JOB", multiple=True, help="Run this job on the pairs so far."),
    output_options(PAIRS, default="tsv"),
    click.option("--values", is_flag=True, help="Write only the values. Dicts become rows."),
    page_options,
    click.option("--explain", is_flag=True, help="Tell of each task on standard error."),
    job_options(JobOptions, SupplyOptions),
    job_options(EngineOptions, without="workers"),
    job_options(ReadOptions, without="group_by"),
    job_options(CrawlOptions),
)


@click.command(cls=Command, common=("n", "reducers", "param"))
@click.argument("job")
@_shared_options
@job_options(WordOptions)
def run(job: str, **arguments: Any) -> None:
    """Run your own mapper and reducer.

    JOB is a Python file, or word_count, inverted_index or character_count.

    \b
    lexmill run inverted_index essays/
    lexmill run lengths.py book.txt --then top_ten.py -o top.tsv
    lexmill run keep.py shards/ --reducers 0 --values --format jsonl.gz -o kept/
    lexmill run word_count book.txt -n 4 --no-combiner --page job.html --follow the
    """
    _run_job(job, **arguments)


@click.command(cls=Command, common=("n", "reducers", "param"))
@click.option(
    "--mapper", metavar="CMD", required=True, help="Reads lines, and writes key, tab, value lines."
)
@click.option("--reducer", metavar="CMD", help="Reads those lines, sorted by key.")
@click.option("--combiner", metavar="CMD", help="Shrinks each map task's lines, sorted by key.")
@_shared_options
def stream(mapper: str, reducer: str | None, combiner: str | None, **arguments: Any) -> None:
    """Run a mapper and a reducer in any language, as Hadoop Streaming does.

    \b
    lexmill stream --mapper "tr -s ' ' '\\n'" --reducer "uniq -c" book.txt
    lexmill stream --mapper ./map.rb --reducer ./reduce.rb logs/ -n 4
    """
    from mapreduce.userjobs.chain import Commands

    _run_job(Commands(mapper, reducer, combiner), **arguments)


def _run_job(
    job: object,
    sources: tuple[str, ...],
    then: tuple[str, ...],
    explain: bool,
    values: bool,
    **options: Any,
) -> None:
    from mapreduce.api.run import run_chain

    if not (sources or options["urls"]):
        raise click.UsageError("Missing argument 'SOURCE...'.")
    output = take_output(options, [job, *then, *sources], PAIRS, default="tsv")
    explain = explain or any(options[name] for name in _LESSONS)
    with showing_progress() as progress, redirect_stdout(sys.stderr):
        result = run_chain([job, *then], sources, output, progress, values=values, **options)
    if not output.path:
        write(result.table(values), output)
    for number, trace in enumerate(result.traces if explain else (), 1):
        if then:
            warn(f"Step {number}")
        for line in _explanation(trace):
            warn(line)
    for name, count in sorted(result.counters.items()):
        if name not in ENGINE_COUNTERS:
            warn(f"Counter {name}: {count:,}")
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
