"""`lexmill timing`."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.help import Command
from mapreduce.cli.output import output_options, page_options, take_output, take_page
from mapreduce.cli.terminal import finish_reading, showing_progress
from mapreduce.options import (
    CountOptions,
    EngineOptions,
    JobOptions,
    Options,
    ReadOptions,
    SupplyOptions,
    WordOptions,
    conflicts,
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
    sources: tuple[str, ...],
    thread_counts: str | None,
    job: str | None,
    gil: bool,
    no_combiner: bool,
    **options: Any,
) -> None:
    """Time the same job on one thread and on N.

    \b
    lexmill timing book.txt -n 4 --page race.html
    lexmill timing book.txt -n 1,2,4 --format csv -o sweep.csv
    lexmill timing book.txt --job word_count --on threads
    lexmill timing book.txt --gil
    """
    from mapreduce import api
    from mapreduce.api.run import write_timing_page
    from mapreduce.pipeline import jobs
    from mapreduce.timings import report
    from mapreduce.timings.timer import Timer
    from mapreduce.userjobs.chain import Chain
    from mapreduce.userjobs.supplies import Supplies

    supplies = Supplies.take(options)
    typed = [None] if thread_counts is None else thread_counts.split(",")
    numbers = sorted({Options.parse(n=each).engine.threads for each in typed})
    if gil and (job or options["on"] or no_combiner or numbers[1:]):
        raise click.UsageError("--gil takes one N, and chooses its own jobs and where they run.")
    inputs = [*sources, job] if job else sources
    output = take_output(options, inputs, default="table")
    page = take_page(options, inputs, output)
    with (
        showing_progress() as progress,
        redirect_stdout(sys.stderr),
        api.session(options | {"n": numbers[-1]}, progress, not job, page) as call,
    ):
        chain = Chain.to_time(job, call.context.options, no_combiner, supplies)
        if gil:  # Two of its three ways are a job in Python.
            conflicts.check_job(call.context.options.replace(by_document=None))
        corpus = call.gather(sources)
        timer = Timer(jobs.read(chain, corpus, call.context), call.context, chain)
        timings = timer.gil() if gil else {f"N = {x.threads}": x for x in timer.sweep(numbers)}
        write_timing_page(page, timer, timings)
    output.write(report.written(timings, gil, "pairs" if job else "words"))
    finish_reading(timer.documents, corpus.notes_on(timer.documents, call.context.options))
