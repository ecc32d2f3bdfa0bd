"""Timings as a table, as JSON, and as text for a terminal. Each comes under a name of its own."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from mapreduce.exports.table import Table
from mapreduce.settings import format_size
from mapreduce.timings.record import Timing

_METHODS = "Each time is the median of several runs on the same splits, taken in turn."


def written(timings: Mapping[str, Timing], gil: bool, unit: str) -> Table:
    """A sweep or the GIL lesson, to be written out. `unit` is what the mappers gave."""
    rows, last = table(timings, named=gil), list(timings.values())[-1]

    def as_text(_: Table) -> Iterator[bytes]:
        text = _side_by_side(timings, gil) if len(timings) > 1 else _in_detail(last, unit)
        yield f"{text}\n".encode()

    def as_json(_: Table) -> Iterator[bytes]:
        ways = [{"way": name} | timing.summary() for name, timing in timings.items()]
        figures = {"ways": ways} if gil else last.summary() | {"sweep": list(rows)}
        yield f"{json.dumps(figures)}\n".encode()

    def as_csv(_: Table) -> Iterator[bytes]:
        # This one is read by plotting scripts, and is all ASCII, so it has no byte order mark.
        yield b"".join(rows.chunks("csv")).decode("utf-8-sig").replace("\r", "").encode()

    return replace(rows, own_writers={"table": as_text, "json": as_json, "csv": as_csv})


def table(timings: Mapping[str, Timing], named: bool) -> Table:
    """A row for each timing. Named rows each have a one-thread time of their own."""
    each = timings.values()
    ways = {"way": list(timings), "single_seconds": np.array([x.single_seconds for x in each])}
    columns = {
        "threads": np.array([x.threads for x in each]),
        "seconds": np.array([x.multi_seconds for x in each]),
        "speedup": np.array([x.speedup for x in each]),
        "efficiency": np.array([x.efficiency for x in each]),
        "fastest_seconds": np.array([min(x.multi_runs) for x in each]),
        "slowest_seconds": np.array([max(x.multi_runs) for x in each]),
        "cpu_seconds": np.array([x.multi_trace.cpu_seconds for x in each], float),
        "on": [x.unit for x in each],
        "cause": [x.cause if x.threads > 1 else "none" for x in each],
    }
    return Table.of("timings", ways | columns if named else columns, _METHODS)


def _side_by_side(timings: Mapping[str, Timing], gil: bool) -> str:
    width = max(map(len, timings))
    first = next(iter(timings.values()))
    splits = len(first.multi_trace.maps)
    lines = [f"{format_size(first.bytes)} of text. Splits: {splits}. Cores: {first.cores}.", ""]
    lines += [f"{'':{width}}{'One':>14}{'N':>14}{'Speed-up':>10}{'Efficiency':>12}"]
    for name, timing in timings.items():
        times = _ms(timing.single_seconds) + _ms(timing.multi_seconds)
        lines.append(f"{name:{width}}{times}{timing.speedup:>10.2f}{timing.efficiency:>12.0%}")
    # The GIL lesson reads only the start of a text, so a larger one would show no more.
    verdicts = [f"{name}: {x.verdict(not gil)}" for name, x in timings.items() if x.threads > 1]
    if not all(timing.counts_equal for timing in timings.values()):
        verdicts.append("The counts are NOT equal.")
    return "\n".join([*lines, "", *verdicts])


def _in_detail(timing: Timing, unit: str) -> str:
    single, multi = timing.single_trace, timing.multi_trace
    times = [
        ("Median", timing.single_seconds, timing.multi_seconds),
        *(
            (f"  {x}", single.phase_seconds[x], multi.phase_seconds[x])
            for x in single.phase_seconds
        ),
        ("CPU time", single.cpu_seconds, multi.cpu_seconds),
        ("Fastest", min(timing.single_runs), min(timing.multi_runs)),
        ("Slowest", max(timing.single_runs), max(timing.multi_runs)),
    ]
    one = "1 process" if timing.unit == "processes" else "1 thread"
    lines = [
        f"{timing.total_words:,} {unit} in {format_size(timing.bytes)}."
        f" Splits: {timing.threads}. Runs on each side: {len(timing.single_runs)}."
        f" Cores: {timing.cores}.",
        "",
        f"{'':10}{one:>14}{f'N = {timing.threads}':>14}",
        *(f"{name:10}{_ms(a)}{_ms(b)}" for name, a, b in times),
        "",
        f"Speed-up {timing.speedup:.2f}, efficiency {timing.efficiency:.0%}."
        f" The counts are {'equal' if timing.counts_equal else 'NOT equal'}.",
        timing.verdict(),
    ]
    return "\n".join(lines)


def _ms(seconds: float | None) -> str:
    return f"{'not measured':>14}" if seconds is None else f"{1e3 * seconds:>11,.2f} ms"
