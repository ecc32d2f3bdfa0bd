"""What jobs of functions and of commands share: input as lines, and pairs grouped by key."""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from mapreduce.engine.job import UNLIMITED, Chunk, Counters, Job
from mapreduce.progress import Progress
from mapreduce.trace import Sample, Trail
from mapreduce.userjobs.mistakes import brief
from mapreduce.userjobs.pairs import Mapped, Reduced, Share, busiest, grouped, partitioned
from mapreduce.userjobs.supplies import Supplies
from mapreduce.userjobs.trails import mapped_trail, output_trail

KEY_BYTES = 250
"""What a key takes in a map task: itself, its list and its place in the dict."""


class LineCuts:
    """Cuts between lines. As in Hadoop, a line ends with LF, CR or both."""

    reach = 0

    def last(self, text: bytes | bytearray) -> int:
        # A CR at the very end may be half of a line end.
        return max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1

    def forced(self, text: bytes | bytearray) -> tuple[int, bool]:
        """A mapper gets each line whole, however long it is."""
        return 0, False

    def units(self, text: bytes) -> int:
        return len(text.splitlines())


class Lines(NamedTuple):
    """Some lines of one document, without their ends."""

    document: int
    name: str
    lines: list[str]
    rows: Sequence[dict[str, Any]] = ()
    """In the place of lines, if the document is a table and the job wants its rows."""


def lines_of(chunks: Iterator[Chunk], counters: Counters) -> Iterator[Lines]:
    for chunk in chunks:
        if chunk.rows is not None:
            [document] = chunk.documents.tolist()
            counters.totals["map_input_records"] += len(chunk.rows)
            yield Lines(document, chunk.names[document], [], chunk.rows)
            continue
        start = 0
        # A table has a record for each row. The dict keeps where each document's last one ends.
        ends = dict(zip(chunk.documents.tolist(), chunk.ends.tolist(), strict=True))
        for document, end in ends.items():
            # A record's last byte is the engine's own line feed, or lies past the chunk.
            text = _decoded(chunk.text[start : end - 1], document, counters)
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            start, lines = end, text.split("\n")
            if not lines[-1]:
                lines.pop()
            counters.totals["map_input_records"] += len(lines)
            yield Lines(document, chunk.names[document], lines)


def _decoded(text: memoryview, document: int, counters: Counters) -> str:
    try:
        return str(text, "utf-8")
    except UnicodeDecodeError:
        lost = len(text) - len(str(text, "utf-8", "ignore").encode())
        counters.add("undecodable", [document], [lost])
        return str(text, "utf-8", "replace")


@dataclass(frozen=True, kw_only=True)
class GroupingJob(Job[Any]):
    """A map task's pairs are Mapped, then Shares, then sorted, and at last Reduced.

    With no reducers they are Reduced from the start.
    """

    supplies: Supplies = field(default_factory=Supplies)
    reducers: int | None = None
    """None leaves their number to the engine."""

    doing = "Running"
    cuts = LineCuts()
    read_ahead_bytes = UNLIMITED
    """Reading is quick beside a mapper in Python."""

    @property
    def is_map_only(self) -> bool:
        return self.reducers == 0

    @property
    def side_files(self) -> Mapping[str, Path]:
        return self.supplies.files

    def prepare(self, progress: Progress) -> None:
        """Nothing is compiled."""

    def partition(self, pairs: Mapped | Reduced, parts: int) -> list[Any]:
        if isinstance(pairs, Reduced):
            return [pairs]
        return partitioned(pairs.groups, parts, pairs.partitioner)

    def aggregate(self, batches: Sequence[Any]) -> Share:
        groups = grouped(batches)
        return Share.of(list(groups), list(groups.values()))

    def reduce(self, batches: Sequence[Any]) -> Any:
        return next(self.reduce_sorted([self.sort(batches)], UNLIMITED))

    def merge(self, left: Reduced, right: Reduced) -> Reduced:
        return left.merged(right)

    def sort_key(self, pairs: Reduced, row: int) -> Any:
        return pairs.rank(row)

    def pack(self, pairs: Mapped | Share | Reduced) -> bytes:
        return bytes(cloudpickle.dumps(pairs))

    def unpack(self, message: bytes | memoryview) -> Any:
        return pickle.loads(message)

    def counters_of(self, reduced: Reduced) -> Mapping[str, int]:
        return reduced.counters

    def sample(self, pairs: Mapped | Reduced, follow: Sequence[str]) -> Sample:
        """The keys with the most pairs, from the mapper or into the reducer, and how many."""
        if isinstance(pairs, Reduced):
            return pairs.busiest
        return busiest(pairs.uncombined or pairs.groups)

    def trails(
        self, pairs: Mapped | Reduced, keys: Iterable[str], reducers: int = 1
    ) -> dict[str, Trail]:
        if isinstance(pairs, Reduced):
            return {key: output_trail(pairs, key) for key in keys}
        return {key: mapped_trail(pairs, key, reducers, self.shown) for key in keys}

    def shown(self, value: Any) -> str:
        """A value on its way to a reducer, as a page writes it."""
        return brief(value)
