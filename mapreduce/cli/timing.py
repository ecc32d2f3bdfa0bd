"""`lexmill timing`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.terminal import finish, showing_progress
from mapreduce.options import CountOptions, EngineOptions, ReadOptions, WordOptions
from mapreduce.settings import format_size

if TYPE_CHECKING:
    from mapreduce.trace import Timing


@click.command("timing")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--format", type=click.Choice(("table", "json")), default="table")
@job_options(EngineOptions, only=("n", "reducers"))
@job_options(WordOptions, ReadOptions, CountOptions)
def command(sources: tuple[str, ...], format: str, **options: Any) -> None:
    """Time the same count on one thread and on N.

    \b
    lexmill timing book.txt -n 4
    """
    from mapreduce import api, pipeline

    with showing_progress() as progress, api.session(options, progress) as job:
        result = job.count(sources)
        timing = pipeline.timing(result.documents, job.context)
    click.echo(json.dumps(timing.summary()) if format == "json" else _table(timing))
    finish(result)


def _table(timing: Timing) -> str:
    single, multi = timing.single_trace.phase_seconds, timing.multi_trace.phase_seconds
    times = [
        ("Median", timing.single_seconds, timing.multi_seconds),
        ("Fastest", min(timing.single_runs), min(timing.multi_runs)),
        ("Slowest", max(timing.single_runs), max(timing.multi_runs)),
        *((f"  {phase}", single[phase], multi[phase]) for phase in single),
    ]
    lines = [
        f"{timing.total_words:,} words in {format_size(timing.bytes)}. Splits: {timing.threads}."
        f" Runs on each side: {len(timing.single_runs)}. Usable cores: {timing.cores}.",
        "",
        f"{'':10}{'1 thread':>14}{f'N = {timing.threads}':>16}",
        *(f"{name:10}{1e3 * a:>11,.2f} ms{1e3 * b:>13,.2f} ms" for name, a, b in times),
        "",
        f"Speed-up {timing.speedup:.2f}, efficiency {timing.efficiency:.0%}."
        f" The counts are {'equal' if timing.counts_equal else 'NOT equal'}.",
        timing.verdict(),
    ]
    return "\n".join(lines)
