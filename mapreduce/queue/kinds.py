"""The kinds of work that the queue knows. To add one, write its function and name it here."""

from dataclasses import dataclass, replace
from enum import IntEnum


class Priority(IntEnum):
    """Lower goes first. Running work makes way for work that is more urgent."""

    AWAITED = 0
    """A user is waiting for it."""
    BACKGROUND = 1


@dataclass(frozen=True)
class WorkKind:
    """What a runner does for one kind of work, and how the queue treats it."""

    function: str
    """The name, in `work`, of what does it and stores its output. A count returns its total."""
    queue: str = "count"
    """One runner works this queue, so nothing in it can disturb a measurement."""
    priority: Priority = Priority.AWAITED
    then: tuple[str, ...] = ()
    """The kinds that are queued after it, if it found words."""
    leaves: tuple[str, ...] = ()
    """The folders to remove from the job's if it ends unfinished. {name} is the work's name."""
    resumable: bool = False
    """It resumes after an interruption, and Cancel makes it finish with what it has."""
    timed: bool = False
    cached: bool = False
    """Its output is a cache: it is dropped when the disk space is needed, and made again."""


_COUNT = WorkKind(
    "count", then=("index", "timing"), leaves=("result.draft", "result", "pairs", "text")
)
_SCAN = WorkKind("scan", leaves=("{name}.draft", "{name}"), cached=True)
_MEASUREMENT = WorkKind("measure", priority=Priority.BACKGROUND, timed=True)

KINDS = {
    "count": _COUNT,
    "crawl": replace(_COUNT, queue="crawl", resumable=True),
    "scan": _SCAN,
    "follow": replace(_SCAN, function="follow"),
    "part": replace(_SCAN, function="part", leaves=(*_SCAN.leaves, "{name}.text")),
    "recount": replace(_SCAN, function="recount"),
    "index": WorkKind("index", priority=Priority.BACKGROUND),
    "timing": _MEASUREMENT,
    "curve": _MEASUREMENT,
    "backends": _MEASUREMENT,
    "gil": _MEASUREMENT,
}
MEASUREMENTS = tuple(name for name, kind in KINDS.items() if kind.timed)
