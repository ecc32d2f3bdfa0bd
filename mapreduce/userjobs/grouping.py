"""What jobs of functions and of commands share: input as lines, and pairs grouped by key."""

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from mapreduce.engine.job import UNLIMITED, Chunk, Counters, Job
from mapreduce.progress import Progress, beating
from mapreduce.trace import Sample, Trail
from mapreduce.userjobs.keys import FIRST, Key
from mapreduce.userjobs.mistakes import brief
from mapreduce.userjobs.pairs import SAMPLE_SIZE, Groups, Mapped, Reduced, Share, busiest
from mapreduce.userjobs.supplies import Supplies
from mapreduce.userjobs.trails import mapped_trail, output_trails

KEY_BYTES = 200
"""What a key takes in a map task: itself, its number and its place in the dict."""


class LineCuts:
    """Cuts between lines. As in Hadoop, a line ends with LF, CR or both."""

    reach = 0

    def last(self, text: bytes) -> int:
        # A CR at the very end may be half of a line end.
        return max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1

    def forced(self, text: bytes) -> tuple[int, bool]:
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


def combined(before: Mapped, after: Mapped, counters: Counters) -> Mapped:
    """A combiner's output, counted."""
    counters.totals.update(combine_input_records=len(before), combine_output_records=len(after))
    return replace(after, uncombined=before)


class Tally:
    """The figures of a reduce task's input, which leave it with its output."""

    def __init__(self) -> None:
        self.counters = Counter(reduce_input_groups=0)
        self._sizes, self._total = Counter[str](), 0

    def counted(self, batches: Iterable[Groups]) -> Iterator[Groups]:
        last = FIRST
        for groups in beating(filter(None, batches)):
            self.counters["reduce_input_groups"] += len(groups.keys) - (last == groups.keys[0])
            self._total, last = self._total + len(groups), groups.keys[-1]
            self._sizes.update(busiest(groups))
            self._sizes = Counter(dict(self._sizes.most_common(SAMPLE_SIZE)))
            yield groups

    def output(self, found: list[Key], values: list[str], ranks: Any = None) -> Reduced:
        """These pairs, with the figures of what was read since the last."""
        output = Reduced(found, values, ranks, self._total, self.counters.copy(), dict(self._sizes))
        self.counters.clear()
        self._total = 0
        return output


@dataclass(frozen=True, kw_only=True)
class GroupingJob(Job[Any]):
    """Its pairs are Reduced from the start if it has no reducers."""

    supplies: Supplies = field(default_factory=Supplies)
    reducers: int | None = None
    """None leaves their number to the engine."""

    doing = "Running"
    cuts = LineCuts()
    reduces_in_one_pass = True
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
        return [pairs] if isinstance(pairs, Reduced) else pairs.partitioned(parts)

    def sort(self, batches: Sequence[Share]) -> Groups:
        return Groups.of(batches)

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
        return pairs.busiest if isinstance(pairs, Reduced) else busiest(pairs.uncombined or pairs)

    def trails(
        self, pairs: Mapped | Reduced, keys: Iterable[str], reducers: int = 1
    ) -> dict[str, Trail]:
        if isinstance(pairs, Reduced):
            return output_trails(pairs, list(keys))
        return {key: mapped_trail(pairs, key, reducers, self.shown) for key in keys}

    def shown(self, value: Any) -> str:
        """A value on its way to a reducer, as a page writes it."""
        return brief(value)
