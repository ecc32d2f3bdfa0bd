"""The pictures of the timing page."""

from collections.abc import Sequence

from mapreduce.printable import plural
from mapreduce.timings.record import CurvePoint, Timing
from mapreduce.trace import PHASES, Attempt, Trace
from mapreduce.web.pages.charts import Chart, Json, Span, bar_chart, row_axis, time_unit, timeline

_COLOURS = {phase.title(): f"--{phase}" for phase in PHASES} | {
    "Failed attempt": "--failed",
    "Overtaken": "--edge",
}


def task_timeline(title: str, trace: Trace, until: float | None = None) -> Chart:
    return timeline(title, map(_span, trace.attempts), _COLOURS, until)


def task_name(attempt: Attempt) -> str:
    """Map 0; but just Split, of which there is only one."""
    numbered = attempt.phase != "split"
    name = attempt.phase.title() + (f" {attempt.task}" if numbered else "")
    return f"{name} backup" if attempt.backup else name


def workers(timing: Timing, count: int | None = None) -> str:
    """4 threads; or, with a count of 1, one process."""
    one = "process" if timing.unit == "processes" else "thread"
    count = count or timing.threads
    return f"one {one}" if count == 1 else f"{count} {timing.unit}"


def _span(attempt: Attempt) -> Span:
    kind, name = attempt.phase.title(), task_name(attempt)
    if attempt.error:
        kind, name = "Failed attempt", f"{name} failed"
    elif attempt.killed:
        kind, name = "Overtaken", f"{name} was overtaken"
    return Span(attempt.worker.rpartition("://")[2], attempt.start, attempt.end, kind, name)


def timelines(timing: Timing) -> list[Chart]:
    """Both sides' median runs, on one scale."""
    sides = timing.single_trace, timing.multi_trace
    until = max(trace.seconds for trace in sides)
    titles = f"Tasks on {workers(timing, 1)}", f"The same tasks on {workers(timing)}"
    return [task_timeline(title, trace, until) for title, trace in zip(titles, sides, strict=True)]


def phase_chart(timing: Timing) -> Chart:
    sides = timing.single_trace, timing.multi_trace
    parts = [
        (phase.title(), f"--{phase}", [trace.phase_seconds.get(phase, 0) for trace in sides])
        for phase in PHASES
    ]
    return _stacked(
        "Time per phase", [workers(timing, 1).capitalize(), workers(timing).capitalize()], parts
    )


def transfer_seconds(trace: Trace) -> float:
    """The time that all tasks together spent on moving data."""
    return sum(attempt.transfer_seconds for attempt in trace.attempts)


def work_seconds(trace: Trace) -> float:
    """The time that all tasks together spent on anything else."""
    return sum(attempt.end - attempt.start for attempt in trace.attempts) - transfer_seconds(trace)


def backend_chart(traces: Sequence[Trace]) -> Chart:
    parts = [
        ("Work", "--map", [work_seconds(trace) for trace in traces]),
        ("Transfer", "--split", [transfer_seconds(trace) for trace in traces]),
    ]
    return _stacked("Time of all tasks together", [t.backend.title() for t in traces], parts)


def gil_chart(ways: dict[str, Timing]) -> Chart:
    rows = [(way, round(timing.speedup, 2)) for way, timing in ways.items()]
    return bar_chart("Speed-up of each way", rows, "Speed-up")


def _stacked(title: str, rows: list[str], parts: list[tuple[str, str, list[float]]]) -> Chart:
    """A bar for each row, made of the parts: (name, colour, seconds in each row)."""
    scale, unit = time_unit(max(value for _, _, values in parts for value in values))
    data = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": [value * scale for value in values],
            "y": list(range(len(rows))),
            "marker": {"color": colour},
            "hovertemplate": f"{name}: %{{x:.3r}} {unit.lower()}<extra></extra>",
        }
        for name, colour, values in parts
    ]
    layout = {"barmode": "stack", "xaxis": {"title": {"text": unit}}, "yaxis": row_axis(rows)}
    return Chart(title, data, layout | {"bargap": 0.35}, 130 + 45 * len(rows))


def curve_chart(points: Sequence[CurvePoint], cores: int, unit: str) -> Chart:
    """Measured speed-ups beside the ideal, and a line at the number of cores."""
    threads = [point.threads for point in points]
    speedups = [point.speedup for point in points]
    most = max(threads)
    # On 256 threads and two cores, an axis as tall as the ideal would flatten what was measured.
    ceiling = max(min(most, 2 * cores), cores, *speedups) * 1.1
    data = [
        _line("Measured", threads, speedups, "--map", "solid") | {"mode": "lines+markers"},
        _line("Ideal", [1, most], [1, most], "--edge", "dot"),
        _line(plural(cores, "usable core"), [1, most], [cores, cores], "--split", "dash"),
    ]
    layout = {
        "xaxis": {"title": {"text": unit.title()}, "dtick": 1 if most <= 16 else None},
        "yaxis": {"title": {"text": "Speed-up"}, "range": [0, ceiling]},
    }
    return Chart(f"Speed-up by number of {unit}", data, layout)


def _line(name: str, x: Sequence[float], y: Sequence[float], colour: str, dash: str) -> Json:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": x,
        "y": y,
        "line": {"color": colour, "dash": dash},
        "hovertemplate": "%{y:.2f} times on %{x}",
    }
