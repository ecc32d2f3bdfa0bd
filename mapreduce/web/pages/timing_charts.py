"""The pictures of the timing page's lessons."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from mapreduce.printable import plural
from mapreduce.timings.record import CurvePoint, Timing
from mapreduce.trace import Trace
from mapreduce.web.pages.charts import Chart, Json, bar_chart, row_axis


def transfer_seconds(trace: Trace) -> float:
    """The time that all tasks together spent on moving data."""
    return sum(attempt.transfer_seconds for attempt in trace.attempts)


def work_seconds(trace: Trace) -> float:
    """The time that all tasks together spent on anything else."""
    return sum(attempt.end - attempt.start for attempt in trace.attempts) - transfer_seconds(trace)


def backend_chart(traces: Sequence[Trace]) -> Chart:
    parts = ("Work", "--map", work_seconds), ("Transfer", "--split", transfer_seconds)
    data = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": [1000 * seconds(trace) for trace in traces],
            "y": list(range(len(traces))),
            "marker": {"color": colour},
            "hovertemplate": f"{name}: %{{x:,.3r}} ms<extra></extra>",
        }
        for name, colour, seconds in parts
    ]
    layout = {
        "barmode": "stack",
        "bargap": 0.35,
        "xaxis": {"title": {"text": "Milliseconds"}},
        "yaxis": row_axis([trace.backend.title() for trace in traces]),
    }
    return Chart("Time of all tasks together", data, layout, 130 + 45 * len(traces))


def gil_chart(ways: dict[str, Timing]) -> Chart:
    rows = [(way, round(timing.speedup, 2)) for way, timing in ways.items()]
    return bar_chart("Speed-up of each way", rows, "Speed-up")


class Amdahl(NamedTuple):
    """The part of a job that only one core can do at a time, and the speed-ups that it allows."""

    share: float
    is_gil: bool
    """The share is that which held the GIL, and not that of the steps that are never shared."""
    cores: list[int]
    """Numbers of cores to predict for, beyond those that the machine has."""

    def speedup(self, cores: float) -> float:
        return 1 / (self.share + (1 - self.share) / cores)


def amdahl(timing: Timing) -> Amdahl:
    """Both shares are measured on one thread. They overlap, so the larger stands for both."""
    alone = timing.single_trace
    shared = sum(x.end - x.start for x in alone.attempts if x.phase in ("map", "reduce"))
    unshared = max(1 - shared / alone.seconds, 0)
    held = (timing.gil_share or 0) if timing.unit == "threads" else 0
    first = timing.cores.bit_length()
    cores = [2**power for power in range(first, max(first + 2, 6))]
    return Amdahl(max(held, unshared), held > unshared, cores)


def curve_chart(timing: Timing, points: Sequence[CurvePoint]) -> Chart:
    """Measured speed-ups, the ideal, and Amdahl's prediction for a machine with more cores."""
    measured = {x.threads: x.speedup for x in points} or {1: 1, timing.threads: timing.speedup}
    law = amdahl(timing)
    most = max(*measured, *law.cores)
    predicted = sorted({round(law.cores[-1] ** (i / 24)) for i in range(25)} | {*law.cores})
    speedups = list(map(law.speedup, predicted))
    data = [
        _line("Measured", list(measured), list(measured.values()), "--map", "solid")
        | {"mode": "lines+markers", "marker": {"size": 9}},
        _line("Predicted by Amdahl's law", predicted, speedups, "--combine", "dash"),
        _line("Ideal", [1, most], [1, most], "--edge", "dot"),
    ]
    doubling = {"type": "log", "tickvals": [2**power for power in range(-3, 11)]}
    lowest, highest = min(measured.values()) / 1.2, max(*speedups, *measured.values(), 2) * 1.5
    beyond = {
        "type": "rect",
        "x0": timing.cores,
        "x1": most,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "layer": "below",
        "fillcolor": "--wash",
        "line": {"width": 0},
        "label": {"text": f"Beyond {plural(timing.cores, 'core')}", "textposition": "top right"},
    }
    title = {"text": f"{timing.unit.title()}; if predicted, each on a core"}
    layout = {
        "xaxis": doubling | {"title": title},
        "yaxis": doubling
        | {"title": {"text": "Speed-up"}, "range": [math.log10(lowest), math.log10(highest)]},
        "shapes": [beyond],
    }
    return Chart(f"Speed-up by number of {timing.unit}", data, layout, 360)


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
