"""A job whose mapper, combiner and reducer are commands, as in Hadoop Streaming."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import accumulate, groupby

from mapreduce.engine.job import Chunk, Counters, Resources
from mapreduce.userjobs import keys
from mapreduce.userjobs.grouping import KEY_BYTES, GroupingJob, lines_of
from mapreduce.userjobs.pairs import Groups, Mapped, Reduced, Share, busiest, grouped, joined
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
    reduces_in_one_pass = True

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Mapped | Reduced]:
        groups: Groups = defaultdict(list)
        total = size = 0
        with self._shell() as shell:
            for lines in self._mapped(chunks, shell, counters):
                if self.is_map_only:
                    yield Reduced(*_cut_at_tabs(lines), total=len(lines))
                    continue
                _add(lines, groups)
                total, size = total + len(lines), size + sum(map(len, lines))
                if size + 64 * total + KEY_BYTES * len(groups) > resources.memory // 3:
                    yield self._combined(groups, total, shell, counters)
                    groups, total, size = defaultdict(list), 0, 0
            yield (
                Reduced([], [])
                if self.is_map_only
                else self._combined(groups, total, shell, counters)
            )

    def sort(self, batches: Sequence[Share]) -> Reduced:
        groups = grouped(batches)
        order = sorted(groups)
        found = [key for key in order for _ in groups[key]]
        values = [value for key in order for value in groups[key]]
        return Reduced(found, values, None, len(found), busiest=busiest(groups))

    def reduce_sorted(self, batches: Iterable[Reduced], memory: int) -> Iterator[Reduced]:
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

    def _combined(self, groups: Groups, total: int, shell: Shell, counters: Counters) -> Mapped:
        if not (self.combiner and groups):
            return Mapped(groups, total)
        combined: Groups = defaultdict(list)
        text = (_as_input([key] * len(groups[key]), groups[key]) for key in sorted(groups))
        for lines in Command("combiner", self.combiner, shell, counters.totals).run(text):
            _add(lines, combined)
        mapped = Mapped(combined, total, uncombined=groups)
        counters.totals.update(combine_input_records=total, combine_output_records=len(mapped))
        return mapped

    def _reduced(self, batches: Iterable[Reduced], shell: Shell) -> Iterator[Reduced]:
        """One run of the reducer sees all of a task's pairs, even if they had to go to disk.

        The last batch is empty, and carries the figures of the input.
        """
        counters, sizes, total = Counter[str](), Counter[str](), 0

        def counted() -> Iterator[Reduced]:
            nonlocal total
            last = None
            for pairs in filter(None, batches):
                counters["reduce_input_groups"] += len(set(pairs.keys) - {last})
                total, last = total + len(pairs), pairs.keys[-1]
                sizes.update({key: size for key, size in pairs.busiest.items() if key not in sizes})
                yield pairs

        if self.reducer is None:
            yield from (Reduced(pairs.keys, pairs.values) for pairs in counted())
        else:
            text = (_as_input(pairs.keys, pairs.values) for pairs in counted())
            highest = ""
            for lines in Command("reducer", self.reducer, shell, counters).run(text):
                found, values = _cut_at_tabs(lines)
                # Ranked by the highest key so far, lines keep the order that the reducer chose.
                _, *so_far = accumulate(found, max, initial=highest)
                highest = so_far[-1]
                yield Reduced(found, values, [(keys.rank(key),) * 2 for key in so_far])
        yield Reduced([], [], None, total, counters, dict(sizes.most_common(8)))


def _cut_at_tabs(lines: list[str]) -> tuple[list[str], list[str]]:
    found = [line.partition("\t")[0] for line in lines]
    return found, [line[len(key) :] for key, line in zip(found, lines, strict=True)]


def _add(lines: list[str], groups: Groups) -> None:
    for line in lines:
        key, tab, value = line.partition("\t")
        groups[key].append(tab + value)


def _as_input(found: Iterable[str], values: Iterable[str]) -> str:
    """As in Hadoop, a combiner or a reducer gets a tab after every key, also with no value."""
    return "".join([key + (rest or "\t") + "\n" for key, rest in zip(found, values, strict=True)])
