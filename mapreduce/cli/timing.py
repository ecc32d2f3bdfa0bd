"""`lexmill timing`."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.help import Command
from mapreduce.cli.output import output_options, page_options, take_output, write
from mapreduce.cli.terminal import finish_reading, showing_progress
from mapreduce.options import (
    CountOptions,
    EngineOptions,
    JobOptions,
    Options,
    ReadOptions,
    SupplyOptions,
    WordOptions,
)


@click.command(cls=Command, common=("on",))
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "-n",
    "thread_counts",
    metavar="N[,N...]",
    help="Splits, and threads to work them. Several make a sweep. Default: one per core.",
)
@click.option("--job", metavar="JOB", help="Time this job, and not the kernel's count.")
@click.option(
    "--gil", is_flag=True, help="Count in Python on threads, on processes, and with the kernel."
)
@output_options(default="table")
@page_options
@job_options(EngineOptions, only=("reducers", "on"))
@job_options(JobOptions, SupplyOptions, WordOptions, ReadOptions, CountOptions)
def timing(
    sources: tuple[str, ...], thread_counts: str | None, job: str | None, gil: bool, **options: Any
) -> None:
    """Time the same job on one thread and on N.

    \b
    lexmill timing book.txt -n 4 --page race.html
    lexmill timing book.txt -n 1,2,4 --format csv -o sweep.csv
    lexmill timing book.txt --job word_count --on threads
    lexmill timing book.txt --gil
    """
    from mapreduce.api.run import time_ways

    typed = [None] if thread_counts is None else thread_counts.split(",")
    numbers = sorted({Options.parse(n=each).engine.threads for each in typed})
    if gil and (job or options["on"] or options["no_combiner"] or numbers[1:]):
        raise click.UsageError("--gil takes one N, and chooses its own jobs and where they run.")
    output = take_output(options, [job, *sources], default="table")
    with showing_progress() as progress, redirect_stdout(sys.stderr):
        timed = time_ways(job, sources, output, progress, numbers, gil, n=numbers[-1], **options)
    if not output.path:
        write(timed.table, output)
    finish_reading(timed.documents, timed.notes)
