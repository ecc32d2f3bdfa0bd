"""The adapter from a user's functions to the engine's Job.

The loops here run once for each pair, so they call nothing that they need not.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby, islice, repeat
from operator import index, itemgetter
from typing import Any

from mapreduce.engine.job import UNLIMITED, Chunk, Counters, Resources
from mapreduce.options import WordOptions
from mapreduce.progress import beating
from mapreduce.userjobs import keys, saved
from mapreduce.userjobs.grouping import KEY_BYTES, GroupingJob, Lines, Tally, combined, lines_of
from mapreduce.userjobs.hooks import ARGUMENTS, Function, supplied
from mapreduce.userjobs.keys import Key
from mapreduce.userjobs.mistakes import JobError, brief, failure, raised
from mapreduce.userjobs.pairs import Groups, Mapped, Reduced
from mapreduce.userjobs.program import Program
from mapreduce.userjobs.supplies import TaskContext
from mapreduce.userjobs.values import NUMBER_BYTES, STRING_BYTES, captured, to_json

Call = tuple[Any, Any]
Stage = tuple[str, Function, Iterable[Call]]
"""One of the user's functions: its name, itself, and the arguments of each call."""

_NO_PAIR = ("", None)
_ROW_BYTES = 400
"""What a pair of the output takes besides its text, until it has been sorted."""


@dataclass(frozen=True)
class FunctionJob(GroupingJob):
    program: Program
    words: WordOptions = field(default_factory=WordOptions)
    combines: bool = True
    follows: bool = False
    """Its input is pairs: an earlier step's, or a saved output's."""
    keys_are_text: bool = False
    """In the lines of a saved `tsv`, a key such as 7 is a string."""

    may_never_return = True

    @property
    def wants_rows(self) -> bool:
        return self.follows or self.program.wants_rows

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Mapped | Reduced]:
        hooks = self._hooks(counters.totals)
        calls = chain.from_iterable(map(self._arguments, lines_of(chunks, counters)))
        stages = _stages("mapper", hooks.get("mapper", _same), calls, hooks)
        if self.is_map_only:
            for found, texts, _ in self._written(stages, resources.memory // 8):
                yield Reduced(found, texts, total=len(found))
            return
        # With no reducer to finish its work, a combiner would make the output depend on N.
        combiner = hooks.get("combiner") if self.combines and "reducer" in hooks else None
        partitioner = partial(_reducers, hooks["partitioner"]) if "partitioner" in hooks else None
        for pairs in self._mapped(stages, resources.memory // 4):
            if combiner:
                stage = "combiner", combiner, beating(self._with_values(Groups.of([pairs]).items()))
                pairs = combined(pairs, next(self._mapped([stage], UNLIMITED)), counters)
            yield replace(pairs, partitioner=partitioner)
            del pairs  # Or they would stay in memory while the next are mapped.

    def reduce_sorted(self, batches: Iterable[Groups], memory: int) -> Iterator[Reduced]:
        tally, first_two = Tally(), list(islice(rest := iter(batches), 2))
        hooks = self._hooks(tally.counters)
        groups = chain.from_iterable(x.items() for x in tally.counted(chain(first_two, rest)))
        calls = self._with_values(_joined(groups) if len(first_two) > 1 else groups)
        stages = _stages("reducer", hooks.get("reducer", _all), calls, hooks)
        for found, texts, origins in self._written(stages, memory):
            if found == origins:
                yield tally.output(found, texts)
                continue
            # Break ties between equal output keys by their input key, whichever reducer had it.
            ranks = list(zip(map(keys.rank, found), map(keys.rank, origins), strict=True))
            yield tally.output(found, texts, ranks).in_order()

    def _hooks(self, counters: Counter[str]) -> dict[str, Function]:
        """One task's own copy of the job's functions."""
        found, context = self.program.fresh(), TaskContext(self.supplies, counters)
        if mrjob := found.get("mrjob"):
            mrjob.increment_counter = lambda group, counter, amount=1: context.count(
                f"{group}.{counter}", amount
            )
        return {
            role: supplied(role, found[role], context=context, word_options=self.words)
            for role in ARGUMENTS.keys() & found.keys()
        }

    def _arguments(self, some: Lines) -> Iterable[Call]:
        if self.follows:
            return saved.pairs_in(some, self.keys_are_text)
        return zip(repeat(None if self.program.is_mrjob else some.name), some.rows or some.lines)

    def _with_values(self, groups: Iterable[Call]) -> Iterator[Call]:
        if self.program.sorts_values:
            return ((key, iter(keys.in_order(list(values)))) for key, values in groups)
        return ((key, iter(values)) for key, values in groups)

    def _mapped(self, stages: Iterable[Stage], memory: int) -> Iterator[Mapped]:
        """Call the functions. Yield their pairs whenever those fill the memory, and last."""
        places: dict[Key, int] = {}
        codes: list[int] = []
        values: list[Any] = []
        size = 0
        pair: Any = _NO_PAIR
        pairs: Any = ()
        for role, function, calls in stages:
            for first, second in calls:
                try:
                    pairs = function(first, second)
                    for pair in () if pairs is None else pairs:
                        # A string of two letters would pass for a pair.
                        key, value = pair if type(pair) is tuple else _as_pair(pair)
                        kind = type(value)
                        if kind is str:
                            size += STRING_BYTES + len(value)
                        elif kind is int or (kind is float and value - value == 0):
                            size += NUMBER_BYTES
                        else:
                            value, weight = captured(value)
                            size += weight
                        if (code := places.get(key)) is None:
                            if type(key) is str:
                                size += len(key)
                            elif type(key) is not int:
                                key, weight = keys.captured(key)
                                size += weight
                            code = places.setdefault(key, len(places))
                            size += KEY_BYTES
                        codes.append(code)
                        values.append(value)
                        if size > memory:
                            yield Mapped.of(places, codes, values)
                            places, codes, values, size = {}, [], [], 0
                except (Exception, SystemExit) as error:
                    given = self._given(role, first, second)
                    raise failure(role, given, error, pairs, pair) from None
        yield Mapped.of(places, codes, values)

    def _written(
        self, stages: Iterable[Stage], memory: int
    ) -> Iterator[tuple[list[Key], list[str], list[Any]]]:
        """Likewise for pairs that are output: keys, values as JSON, and the keys they came of."""
        found: list[Key] = []
        texts: list[str] = []
        origins: list[Any] = []
        size = 0
        pair: Any = _NO_PAIR
        pairs: Any = ()
        for role, function, calls in stages:
            for first, second in calls:
                try:
                    pairs = function(first, second)
                    for pair in () if pairs is None else pairs:
                        key, value = pair if type(pair) is tuple else _as_pair(pair)
                        if type(key) is str:
                            size += len(key)
                        elif type(key) is not int:
                            key, weight = keys.captured(key)
                            size += 3 * weight  # It may be ranked, too.
                        texts.append(text := to_json(value))
                        found.append(key)
                        origins.append(first)
                        size += _ROW_BYTES + len(text)
                        if size > memory:
                            yield found, texts, origins
                            found, texts, origins, size = [], [], [], 0
                except (Exception, SystemExit) as error:
                    given = self._given(role, first, second)
                    raise failure(role, given, error, pairs, pair) from None
        yield found, texts, origins

    def _given(self, role: str, first: Any, second: Any) -> str:
        """What a function was called with, for an error's message."""
        if role in ("combiner", "reducer"):
            # A list's iterator can tell its list, until it has been used up.
            values = second.__reduce__()[1][0] if type(second) is type(iter([])) else ()
            with_values = f" with the values {brief(values)}" if values else ""
            return f"the key {brief(first)}{with_values}"
        if role != "mapper":
            return "its task"
        if self.follows:
            return f"the key {brief(first)} with the value {brief(second)}"
        what = "row" if isinstance(second, dict) else "line"
        return f"the {what} {brief(second)}" + (f" of {first}" if first else "")


def _stages(
    role: str, function: Function, calls: Iterable[Call], hooks: dict[str, Function]
) -> Iterator[Stage]:
    """A task's calls: its `_init`, its mapper or reducer, and its `_final`."""
    if init := hooks.get(f"{role}_init"):
        yield f"{role}_init", lambda *_: init(), [(keys.FIRST, None)]
    yield role, function, beating(calls)
    if final := hooks.get(f"{role}_final"):
        yield f"{role}_final", lambda *_: final(), [(keys.LAST, None)]


def _joined(rows: Iterable[Call]) -> Iterator[Call]:
    """Each key once. If its values are spread over batches, they are read as they are used."""
    for key, group in groupby(rows, itemgetter(0)):
        pieces = map(itemgetter(1), group)
        values = next(pieces)
        if more := next(pieces, None):
            values = chain(values, more, chain.from_iterable(pieces))
        yield key, values


def _reducers(partitioner: Function, found: Iterable[Key], reducers: int) -> Iterator[int]:
    """The number of each key's reducer, as the user's partitioner chooses it."""
    for key in found:
        try:
            number = partitioner(key, reducers)
        except (Exception, SystemExit) as error:
            raise raised(f"The partitioner failed on the key {brief(key)}.", error) from None
        if not (hasattr(number, "__index__") and 0 <= index(number) < reducers):
            raise JobError(
                f"The partitioner gave {brief(number)} for the key {brief(key)}. It must return a"
                f" whole number from 0 to {reducers - 1}, as the job has {reducers} reducers."
            )
        yield index(number)


def _as_pair(pair: Any) -> Any:
    """A list or a named tuple is a pair too. Anything else becomes (), which fails to unpack."""
    return pair if isinstance(pair, tuple | list) else ()


def _same(key: Key, value: Any) -> Iterable[Call]:
    return [(key, value)]


def _all(key: Key, values: Iterator[Any]) -> Iterable[Call]:
    return zip(repeat(key), values)
