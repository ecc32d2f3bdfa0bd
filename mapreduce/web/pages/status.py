"""How far a waiting or running work is, in words."""

from dataclasses import dataclass

from mapreduce.printable import printable
from mapreduce.queue.job import Step, Work
from mapreduce.settings import format_size
from mapreduce.web.pages.wording import number, shorten


@dataclass(frozen=True)
class Status:
    """What the `working` macro shows first, and static/live.js from then on."""

    headline: str
    detail: str = ""
    share: float | None = None
    """How much is done, from 0 to 1, when that is known."""


def status_of(work: Work) -> Status:
    if work.cancelling:
        return Status("Stopping")
    if work.place:
        return Status("Waiting", f"Place {work.place:,} in the queue")
    step = work.progress or Step("Done")
    detail = " · ".join(filter(None, [_amount(step), printable(shorten(step.detail, 120))]))
    return Status(step.phase or "Starting", detail, step.done / step.total if step.total else None)


def _amount(step: Step) -> str:
    if not step.done and not step.total:
        return ""
    write, unit = (format_size, "") if step.unit == "bytes" else (number, step.unit)
    whole = f" of {write(step.total)}" if step.total else ""
    unit = unit.removesuffix("s") if (step.total or step.done) == 1 else unit
    return f"{write(step.done)}{whole} {unit}".strip()
