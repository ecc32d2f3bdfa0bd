"""Who did what when, laid out in rows: a job's tasks, or a crawl's fetches."""

import math
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from mapreduce.documents import natural_order
from mapreduce.trace import Attempt, Trace


class Span(NamedTuple):
    """A period of one worker's time, in seconds. `kind` sets its colour."""

    lane: str
    start: float
    end: float
    kind: str
    name: str


def rows_of(spans: Iterable[Span]) -> list[list[Span]]:
    """A row for each lane. A lane that did things at once takes several."""
    rows: list[list[Span]] = []
    in_order = sorted(spans, key=lambda span: (natural_order(span.lane), span.start, span.end))
    for _, lane in groupby(in_order, lambda span: span.lane):
        first = len(rows)
        for span in lane:
            if free := next((row for row in rows[first:] if row[-1].end <= span.start), None):
                free.append(span)
            else:
                rows.append([span])
    return rows


def task_rows(trace: Trace) -> list[list[Span]]:
    return rows_of(map(_span, trace.attempts))


def task_name(attempt: Attempt) -> str:
    """Map 0; but just Split, of which there is only one."""
    numbered = attempt.phase != "split"
    name = attempt.phase.title() + (f" {attempt.task}" if numbered else "")
    return f"{name} backup" if attempt.backup else name


def _span(attempt: Attempt) -> Span:
    kind: str = attempt.phase
    name = task_name(attempt)
    if attempt.error:
        kind, name = "failed", f"{name} failed"
    elif attempt.killed:
        kind, name = "overtaken", f"{name} was overtaken"
    return Span(attempt.worker.rpartition("://")[2], attempt.start, attempt.end, kind, name)


def ticks(until: float) -> list[float]:
    """Two to five round times on an axis that ends at `until`."""
    if not until:  # A coarse clock may see no time pass.
        return []
    power = 10.0 ** math.floor(math.log10(until / 5))
    step = next(power * x for x in (1, 2, 5, 10) if power * x * 5 >= until)
    return [step * i for i in range(1, int(until / step) + 1)]
