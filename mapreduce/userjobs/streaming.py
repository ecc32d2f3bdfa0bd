"""A job whose mapper and reducer are commands, as in Hadoop Streaming.

A command's input waits in a temporary file, so it may read as much or as little as it likes.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import IO

from mapreduce.engine.job import Chunk, Counters, Resources
from mapreduce.settings import KIB
from mapreduce.userjobs import keys
from mapreduce.userjobs.grouping import KEY_BYTES, GroupingJob, lines_of
from mapreduce.userjobs.mistakes import JobError
from mapreduce.userjobs.pairs import Groups, Mapped, Reduced, Share, busiest, grouped, joined

_BLOCK = 64 * KIB
_COUNTER = re.compile(r"reporter:counter:([^,]*),([^,]*),(-?\d+)")
_LINES_SHOWN = 20


@dataclass(frozen=True)
class StreamJob(GroupingJob):
    """A key is a line up to its first tab. Its value here is the rest of the line, with the tab."""

    mapper: str
    reducer: str | None = None
    wants_rows: bool = True
    reduces_in_one_pass = True

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Mapped | Reduced]:
        """As in Hadoop, the mapper is started anew for each document, and is told its name."""
        groups: Groups = defaultdict(list)
        total = size = 0
        for (_, name), some in groupby(lines_of(chunks, counters), lambda x: (x.document, x.name)):
            text = ("\n".join([*each.lines, *map(json.dumps, each.rows), ""]) for each in some)
            command = _Command("mapper", self.mapper, name, counters.totals)
            for lines in command.run(text, mapreduce_map_input_file=name, map_input_file=name):
                if self.is_map_only:
                    yield Reduced(*_cut_at_tabs(lines), total=len(lines))
                    continue
                for line in lines:
                    key, tab, value = line.partition("\t")
                    groups[key].append(tab + value)
                total, size = total + len(lines), size + sum(map(len, lines))
                if size + 64 * total + KEY_BYTES * len(groups) > resources.memory // 3:
                    yield Mapped(groups, total)
                    groups, total, size = defaultdict(list), 0, 0
        yield Reduced([], []) if self.is_map_only else Mapped(groups, total)

    def sort(self, batches: Sequence[Share]) -> Reduced:
        groups = grouped(batches)
        order = sorted(groups)
        found = [key for key in order for _ in groups[key]]
        values = [value for key in order for value in groups[key]]
        return Reduced(found, values, None, len(found), busiest=busiest(groups))

    def reduce_sorted(self, batches: Iterable[Reduced], memory: int) -> Iterator[Reduced]:
        return joined(self._reduced(batches), memory)

    def _reduced(self, batches: Iterable[Reduced]) -> Iterator[Reduced]:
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
            text = ("\n".join([*map(str.__add__, x.keys, x.values), ""]) for x in counted())
            highest = ""
            for lines in _Command("reducer", self.reducer, "its input", counters).run(text):
                found, values = _cut_at_tabs(lines)
                # Ranked by the highest key so far, lines keep the order that the reducer chose.
                _, *so_far = accumulate(found, max, initial=highest)
                highest = so_far[-1]
                yield Reduced(found, values, [(keys.rank(key),) * 2 for key in so_far])
        yield Reduced([], [], None, total, counters, dict(sizes.most_common(8)))


def _cut_at_tabs(lines: list[str]) -> tuple[list[str], list[str]]:
    found = [line.partition("\t")[0] for line in lines]
    return found, [line[len(key) :] for key, line in zip(found, lines, strict=True)]


@dataclass(frozen=True)
class _Command:
    role: str
    line: str
    given: str
    counters: Counter[str]

    def run(self, text: Iterable[str], **variables: str) -> Iterator[list[str]]:
        """Yield the lines that it writes, some at a time."""
        with tempfile.TemporaryFile() as input, tempfile.TemporaryFile() as errors:
            input.writelines(each.encode(errors="surrogateescape") for each in text)
            input.seek(0)
            environment = os.environ | variables
            with subprocess.Popen(
                self.line,
                shell=True,
                env=environment,
                stdin=input,
                stdout=subprocess.PIPE,
                stderr=errors,
            ) as process:
                assert process.stdout
                try:
                    while block := process.stdout.read(_BLOCK) + process.stdout.readline():
                        lines = block.decode(errors="surrogateescape").replace("\r\n", "\n")
                        yield lines.removesuffix("\n").split("\n")
                except BaseException:
                    process.kill()
                    raise
            said = self._stderr_lines(errors)
        if status := process.returncode:
            how = f"status {status}" if status > 0 else f"signal {-status}"
            what = f"The {self.role} `{self.line}` failed on {self.given}, with {how}."
            if status == 1 and not said and "grep" in self.line:
                what += " grep does so when nothing matches: add || true"
            raise JobError(what, (), "".join(said[-_LINES_SHOWN:]))
        sys.stderr.writelines(said)

    def _stderr_lines(self, errors: IO[bytes]) -> list[str]:
        """Its standard error, but for the lines by which it adds to a counter."""
        errors.seek(0)
        said = []
        for line in (each.decode(errors="replace") for each in errors):
            if match := _COUNTER.fullmatch(line.strip()):
                self.counters[f"{match[1]}.{match[2]}"] += int(match[3])
            else:
                said.append(line)
        return said
