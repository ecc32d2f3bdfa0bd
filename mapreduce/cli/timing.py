"""`lexmill timing`."""

from __future__ import annotations

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mapreduce.cli.arguments import job_options
from mapreduce.cli.tables import check_output
from mapreduce.cli.terminal import finish_reading, showing_progress
from mapreduce.exports.output import send, write_whole
from mapreduce.options import CountOptions, EngineOptions, Options, ReadOptions, WordOptions
from mapreduce.options.running import JobOptions
from mapreduce.settings import format_size

if TYPE_CHECKING:
    from mapreduce.timings.speedup import Timing

Rows = list[dict[str, Any]]


@click.command("timing")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "-n",
    "widths",
    metavar="N[,N...]",
    help="Splits, and threads to work them. Several make a sweep. Default: the usable cores.",
)
@click.option("--job", metavar="JOB", help="Time this job, and not the kernel's count.")
@click.option(
    "--gil", is_flag=True, help="Count in Python on threads, on processes, and with the kernel."
)
@click.option(
    "--format",
    type=click.Choice(("table", "json", "csv")),
    help="Default: by the ending of -o, or table.",
)
@click.option("-o", "--output", metavar="PATH", help="Write to this file.")
@job_options(EngineOptions, only=("reducers", "on"))
@job_options(JobOptions, WordOptions, ReadOptions, CountOptions)
def command(
    sources: tuple[str, ...],
    widths: str | None,
    job: str | None,
    gil: bool,
    no_combiner: bool,
    format: str | None,
    output: str | None,
    **options: Any,
) -> None:
    """Time the same job on one thread and on N.

    \b
    lexmill timing book.txt -n 4
    lexmill timing book.txt -n 1,2,4 --format csv -o sweep.csv
    lexmill timing book.txt --job word_count --on threads
    lexmill timing book.txt --gil
    """
    from mapreduce import api
    from mapreduce.userjobs import chain

    typed = [None] if widths is None else widths.split(",")
    numbers = sorted({Options.parse(n=each).engine.threads for each in typed})
    if gil and (job or options["on"] or no_combiner or numbers[1:]):
        raise click.UsageError("--gil takes one N, and chooses its own jobs and where they run.")
    check_output("json", output, sources, options | {"job": job and Path(job)})
    with (
        showing_progress() as progress,
        redirect_stdout(sys.stderr),
        api.session(options | {"n": numbers[-1]}, progress) as call,
    ):
        steps = chain.to_time(job, call.context.options, no_combiner)
        corpus = call.gather(sources)
        documents = chain.read(steps, corpus, call.context)
        if gil:
            timings = chain.gil_lesson(documents, call.context)
        else:
            swept = chain.sweep(steps, documents, call.context, numbers)
            timings = {f"N = {timing.threads}": timing for timing in swept}
    format = format or {".json": "json", ".csv": "csv"}.get(Path(output or "").suffix.lower())
    if format == "json":
        text = _json(timings, gil)
    elif format == "csv":
        text = _csv(_rows(timings, gil))
    else:
        text = _comparison(timings) if len(timings) > 1 else _table(swept[0], bool(job))
    if output:
        write_whole(output, [f"{text}\n".encode()])
    else:
        send([f"{text}\n".encode()], sys.stdout.buffer)
    finish_reading(documents, corpus.notes)


def _rows(timings: dict[str, Timing], named: bool) -> Rows:
    return [
        ({"way": name, "single_seconds": timing.single_seconds} if named else {})
        | {
            "threads": timing.threads,
            "seconds": timing.multi_seconds,
            "speedup": timing.speedup,
            "efficiency": timing.efficiency,
            "fastest_seconds": min(timing.multi_runs),
            "slowest_seconds": max(timing.multi_runs),
            "cpu_seconds": timing.multi_trace.cpu_seconds,
            "on": timing.unit,
            "cause": timing.cause if timing.threads > 1 else "none",
        }
        for name, timing in timings.items()
    ]


def _json(timings: dict[str, Timing], gil: bool) -> str:
    if gil:
        return json.dumps({"ways": [{"way": name} | x.summary() for name, x in timings.items()]})
    widest = list(timings.values())[-1]
    return json.dumps(widest.summary() | {"sweep": _rows(timings, named=False)})


def _csv(rows: Rows) -> str:
    """No cell holds a comma, or any text of the user's."""
    cells = [[f"{x:.6g}" if isinstance(x, float) else str(x) for x in row.values()] for row in rows]
    return "\n".join(map(",".join, [rows[0], *cells]))


def _comparison(timings: dict[str, Timing]) -> str:
    width = max(map(len, timings))
    first = next(iter(timings.values()))
    splits = len(first.multi_trace.maps)
    lines = [
        f"{format_size(first.bytes)} of text. Splits: {splits}. Usable cores: {first.cores}.",
        "",
    ]
    lines += [f"{'':{width}}{'One':>14}{'N':>14}{'Speed-up':>10}{'Efficiency':>12}"]
    for name, timing in timings.items():
        times = _ms(timing.single_seconds) + _ms(timing.multi_seconds)
        lines.append(f"{name:{width}}{times}{timing.speedup:>10.2f}{timing.efficiency:>12.0%}")
    verdicts = [f"{name}: {x.verdict()}" for name, x in timings.items() if x.threads > 1]
    equal = all(timing.counts_equal for timing in timings.values())
    return "\n".join([*lines, "", *verdicts, *["The counts are NOT equal."] * (not equal)])


def _table(timing: Timing, of_pairs: bool) -> str:
    single, multi = timing.single_trace, timing.multi_trace
    times = [
        ("Median", timing.single_seconds, timing.multi_seconds),
        *(
            (f"  {x}", single.phase_seconds[x], multi.phase_seconds[x])
            for x in single.phase_seconds
        ),
        ("CPU time", single.cpu_seconds or 0, multi.cpu_seconds or 0),
        ("Fastest", min(timing.single_runs), min(timing.multi_runs)),
        ("Slowest", max(timing.single_runs), max(timing.multi_runs)),
    ]
    one = "1 process" if timing.unit == "processes" else "1 thread"
    lines = [
        f"{timing.total_words:,} {'pairs' if of_pairs else 'words'} in {format_size(timing.bytes)}."
        f" Splits: {timing.threads}. Runs on each side: {len(timing.single_runs)}."
        f" Usable cores: {timing.cores}.",
        "",
        f"{'':10}{one:>14}{f'N = {timing.threads}':>14}",
        *(f"{name:10}{_ms(a)}{_ms(b)}" for name, a, b in times),
        "",
        f"Speed-up {timing.speedup:.2f}, efficiency {timing.efficiency:.0%}."
        f" The counts are {'equal' if timing.counts_equal else 'NOT equal'}.",
        timing.verdict(),
    ]
    return "\n".join(lines)


def _ms(seconds: float) -> str:
    return f"{1e3 * seconds:>11,.2f} ms"
