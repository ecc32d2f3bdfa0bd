"""A job whose mapper, combiner and reducer are commands, as in Hadoop Streaming."""

import json
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import accumulate, groupby

from mapreduce.engine.job import UNLIMITED, Chunk, Counters, Resources
from mapreduce.userjobs import keys
from mapreduce.userjobs.grouping import KEY_BYTES, GroupingJob, Tally, combined, lines_of
from mapreduce.userjobs.pairs import Groups, Mapped, Reduced, joined
from mapreduce.userjobs.shell import Command, Shell


@dataclass(frozen=True)
class StreamJob(GroupingJob):
    """A key is a line up to its first tab. Its value here is the rest of the line, with the tab."""

    mapper: str
    reducer: str | None = None
    combiner: str | None = None
    wants_rows: bool = True
    shell: Shell | None = None
    """None stands for each worker's own."""

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Mapped | Reduced]:
        with self._shell() as shell:
            batches = self._mapped(chunks, shell, counters)
            if self.is_map_only:
                yield from (Reduced(*_cut_at_tabs(lines), total=len(lines)) for lines in batches)
                yield Reduced([], [])
                return
            for pairs in _collected(batches, resources.memory // 3):
                yield self._combined(pairs, shell, counters) if self.combiner and pairs else pairs
                del pairs  # Or they would stay in memory while the next are mapped.

    def reduce_sorted(self, batches: Iterable[Groups], memory: int) -> Iterator[Reduced]:
        with self._shell() as shell:
            yield from joined(self._reduced(batches, shell), memory)

    def shown(self, value: str) -> str:
        return value.removeprefix("\t")

    def _shell(self) -> AbstractContextManager[Shell]:
        return (self.shell or Shell()).supplied(self.supplies)

    def _mapped(
        self, chunks: Iterator[Chunk], shell: Shell, counters: Counters
    ) -> Iterator[list[str]]:
        """As in Hadoop, the mapper is started anew for each document, and is told its name."""
        mapper = Command("mapper", self.mapper, shell, counters.totals)
        for (_, name), some in groupby(lines_of(chunks, counters), lambda x: (x.document, x.name)):
            text = ("\n".join([*each.lines, *map(json.dumps, each.rows), ""]) for each in some)
            yield from mapper.run(text, name, mapreduce_map_input_file=name, map_input_file=name)

    def _combined(self, pairs: Mapped, shell: Shell, counters: Counters) -> Mapped:
        combiner = Command("combiner", str(self.combiner), shell, counters.totals)
        [after] = _collected(combiner.run(_as_input([Groups.of([pairs])])), UNLIMITED)
        return combined(pairs, after, counters)

    def _reduced(self, batches: Iterable[Groups], shell: Shell) -> Iterator[Reduced]:
        """One run of the reducer sees all of a task's pairs, even if they had to go to disk."""
        tally = Tally()
        if self.reducer is None:
            for groups in tally.counted(batches):
                found = [key for key, values in groups.items() for _ in values]
                yield Reduced(found, groups.values.tolist())
        else:
            text = _as_input(tally.counted(batches))
            highest = ""
            for lines in Command("reducer", self.reducer, shell, tally.counters).run(text):
                found, values = _cut_at_tabs(lines)
                # Ranked by the highest key so far, lines keep the order that the reducer chose.
                _, *so_far = accumulate(found, max, initial=highest)
                highest = so_far[-1]
                yield Reduced(found, values, [(keys.rank(key),) * 2 for key in so_far])
        yield tally.output([], [])


def _cut_at_tabs(lines: list[str]) -> tuple[list[str], list[str]]:
    found = [line.partition("\t")[0] for line in lines]
    return found, [line[len(key) :] for key, line in zip(found, lines, strict=True)]


def _collected(batches: Iterable[list[str]], memory: int) -> Iterator[Mapped]:
    """Yield the lines' pairs whenever they fill the memory, and last."""
    places: dict[str, int] = {}
    codes: list[int] = []
    values: list[str] = []
    size = 0
    for lines in batches:
        for line in lines:
            key, tab, value = line.partition("\t")
            codes.append(places.setdefault(key, len(places)))
            values.append(tab + value)
        size += sum(map(len, lines))
        if size + 80 * len(values) + KEY_BYTES * len(places) > memory:
            yield Mapped.of(places, codes, values)
            places, codes, values, size = {}, [], [], 0
    yield Mapped.of(places, codes, values)


def _as_input(batches: Iterable[Groups]) -> Iterator[str]:
    """As in Hadoop, a combiner or a reducer gets a tab after every key, also with no value."""
    for groups in batches:
        yield "".join([key + (x or "\t") + "\n" for key, rests in groups.items() for x in rests])
