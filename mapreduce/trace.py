"""The record of how a job ran: what the timing and "How it was counted" pages show."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

Phase = Literal["split", "map", "reduce", "combine"]
PHASES: tuple[Phase, ...] = ("split", "map", "reduce", "combine")
Sample = dict[str, int]
FOLLOWED = 5
"""How many keys are followed unasked."""
VALUES_SHOWN = 6


@dataclass(frozen=True)
class Attempt:
    """One try at one task. Times are seconds since the job began."""

    phase: Phase
    task: int
    worker: str
    start: float
    end: float
    error: str | None = None
    transfer_seconds: float = 0.0
    """The part of the time that went to moving data to or from another process."""
    cpu_seconds: float | None = None
    """The part in which it ran on a core, here or in another process. None if not measured."""
    queued_seconds: float | None = None
    """The part in which it was ready to run but had no core. Known on Linux, in a timing."""
    backup: bool = False
    """It was started beside a try that lagged."""
    killed: bool = False
    """Another try finished first, so this one's work was thrown away."""


@dataclass(frozen=True)
class InputRecord:
    """One input, or `count` neighbours under the first one's name. Offsets are as a split's."""

    name: str
    count: int
    start: int
    end: int


@dataclass(frozen=True)
class Trail:
    """What one task of a user's job did with one key: how many values, and the first as text."""

    made: int = 0
    first_made: list[str] = field(default_factory=list)
    """By the mapper, or by the reducer."""
    sent: int = 0
    first_sent: list[str] = field(default_factory=list)
    """Into the shuffle, after any combiner."""
    reducer: int | None = None

    def __add__(self, later: "Trail") -> "Trail":
        return Trail(
            self.made + later.made,
            (self.first_made + later.first_made)[:VALUES_SHOWN],
            self.sent + later.sent,
            (self.first_sent + later.first_sent)[:VALUES_SHOWN],
            self.reducer if self.sent else later.reducer,
        )


def added(earlier: dict[str, Trail], later: dict[str, Trail]) -> dict[str, Trail]:
    """The same keys' trails over two batches of a task's pairs."""
    return {key: earlier.get(key, Trail()) + trail for key, trail in later.items()}


@dataclass(frozen=True)
class MapRecord:
    """One split and what its map task made of it. Offsets run through all documents in order."""

    start: int
    end: int
    words: int
    pairs: int
    """Pairs left after local aggregation."""
    first_words: str = ""
    sample: Sample = field(default_factory=dict)
    """The followed words that the split has, then a few of its other pairs."""
    shares: list[int] = field(default_factory=list)
    """Its pairs for each reducer. Lexmill 0.2 did not record them."""
    trails: dict[str, Trail] = field(default_factory=dict)


@dataclass(frozen=True)
class ReduceRecord:
    """What one reduce task took in and gave out."""

    pairs: int
    distinct_words: int
    words: int
    sample: Sample = field(default_factory=dict)
    """The followed words that belong to this reducer, then its commonest."""
    counters: dict[str, int] = field(default_factory=dict)
    trails: dict[str, Trail] = field(default_factory=dict)
    wrote_part: bool = False
    """Whether the task wrote its output itself, so that the Combiner had none of it."""


@dataclass(frozen=True)
class Trace:
    """One run of the engine. Samples and first words are only taken when it is asked to explain."""

    threads: int
    backend: str
    """threads, processes, services or dask."""
    seconds: float
    phase_seconds: dict[str, float]
    attempts: list[Attempt]
    maps: list[MapRecord]
    reduces: list[ReduceRecord]
    counters: dict[str, int]
    """Under Hadoop's names, in lower case: map_output_records and so on."""
    followed: Sample = field(default_factory=dict)
    """A few words that every sample includes, with the Combiner's total for each.

    For a user's job: the keys whose trails are whole, with the number of pairs mapped for each.
    """
    cpu_seconds: float | None = None
    """The coordinator's, and the tasks' wherever they ran."""
    inputs: list[InputRecord] = field(default_factory=list)

    @property
    def busiest(self) -> str | None:
        """The followed key that has the most pairs."""
        return max(self.followed, key=self.followed.__getitem__, default=None)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        lists: dict[str, Any] = {
            "attempts": [Attempt(**row) for row in saved["attempts"]],
            "maps": [MapRecord(**row | _trails(row)) for row in saved["maps"]],
            "reduces": [ReduceRecord(**row | _trails(row)) for row in saved["reduces"]],
            "inputs": [InputRecord(**row) for row in saved.get("inputs", ())],
        }
        return cls(**saved | lists)


def _trails(record: dict[str, Any]) -> dict[str, Any]:
    return {"trails": {key: Trail(**row) for key, row in record.get("trails", {}).items()}}
