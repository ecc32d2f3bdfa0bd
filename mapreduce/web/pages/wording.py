"""Shares, moments and progress as the pages write them."""

import time
from dataclasses import dataclass

from mapreduce.printable import number, plural, printable, shorten
from mapreduce.queue.job import Step, Work
from mapreduce.settings import format_size


def percent(share: float) -> str:
    return f"{share:.2%}" if share >= 0.0001 else "<0.01%"


def ago(moment: float) -> str:
    """How long ago, which needs no knowledge of the reader's time zone."""
    passed = time.time() - moment
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if passed >= length:
            return f"{plural(int(passed // length), unit)} ago"
    return "just now"


@dataclass(frozen=True)
class ProgressBar:
    """What the `working` macro shows first, and static/live.js from then on."""

    headline: str
    detail: str = ""
    share: float | None = None
    """How much is done, from 0 to 1, when that is known."""


def status_of(work: Work) -> ProgressBar:
    if work.cancelling:
        return ProgressBar("Stopping")
    if work.place:
        return ProgressBar("Waiting", f"Place {work.place:,} in the queue")
    step = work.progress or Step("Done")
    detail = " · ".join(filter(None, [_amount(step), printable(shorten(step.detail, 120))]))
    return ProgressBar(
        step.phase or "Starting", detail, step.done / step.total if step.total else None
    )


def _amount(step: Step) -> str:
    if not step.done and not step.total:
        return ""
    write, unit = (format_size, "") if step.unit == "bytes" else (number, step.unit)
    whole = f" of {write(step.total)}" if step.total else ""
    unit = unit.removesuffix("s") if (step.total or step.done) == 1 else unit
    return f"{write(step.done)}{whole} {unit}".strip()
