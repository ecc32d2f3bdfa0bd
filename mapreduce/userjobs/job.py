"""The adapter from a user's mapper, combiner and reducer to the engine's Job.

The loops here run once for each pair, so they call nothing that they need not.
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, repeat
from typing import Any

from mapreduce.engine.job import Chunk, Counters, Resources
from mapreduce.options import WordOptions
from mapreduce.userjobs import keys
from mapreduce.userjobs.grouping import KEY_BYTES, GroupingJob, Lines, lines_of
from mapreduce.userjobs.keys import NOT_JSON, Key, to_json
from mapreduce.userjobs.mistakes import brief, check_keys, failure, value_as_json
from mapreduce.userjobs.pairs import Groups, Mapped, Reduced, Share, busiest, grouped, taken
from mapreduce.userjobs.program import Function, Program

_WEIGH_EVERY = 2048
_NO_PAIR = ("", None)


@dataclass(frozen=True)
class FunctionJob(GroupingJob):
    program: Program
    words: WordOptions = field(default_factory=WordOptions)
    combines: bool = True
    follows: bool = False
    """Its input is an earlier step's output: a key and a value on each line, as JSON."""

    @property
    def wants_rows(self) -> bool:
        return self.program.functions.wants_rows

    def map(
        self, chunks: Iterator[Chunk], resources: Resources, counters: Counters
    ) -> Iterator[Mapped]:
        mapper = self.program.functions.mapper
        if self.program.functions.takes_word_options:
            mapper = partial(mapper, word_options=self.words)
        calls = chain.from_iterable(map(self._arguments, lines_of(chunks, counters)))
        is_full = True
        while is_full:
            groups, total, is_full = self._mapped(mapper, calls, resources.memory // 3)
            yield self._combined(_checked("mapper", groups, total), counters)
            del groups  # Or they would stay in memory while the next are mapped.

    def reduce(self, batches: Sequence[Share]) -> Reduced:
        groups = grouped(batches)
        reducer = self.program.functions.reducer or _all
        # The groups are taken as they lie in memory, which is quicker than in key order.
        found, values, origins = _called("reducer", reducer, groups.items())
        check_keys("reducer", found)
        texts, ranks = list(map(value_as_json, repeat("reducer"), found, values)), None
        if found != origins:
            # Break ties between equal output keys by their input key, whichever reducer had it.
            ranks = list(zip(map(keys.rank, found), map(keys.rank, origins), strict=True))
        order = keys.sorting(ranks or found)
        found, texts = taken(found, order), taken(texts, order)
        ranks = ranks and taken(ranks, order)
        counters = Counter(reduce_input_groups=len(groups))
        return Reduced(found, texts, ranks, sum(map(len, batches)), counters, busiest(groups))

    def _arguments(self, some: Lines) -> Iterable[tuple[Any, Any]]:
        if self.follows:
            pairs = json.loads(f"[{','.join(some.lines)}]")
            return [(keys.from_json(key), value) for key, value in pairs]
        return zip(repeat(some.name), some.rows or some.lines)

    def _mapped(
        self, mapper: Function, calls: Iterator[tuple[Any, Any]], memory: int
    ) -> tuple[Groups, int, bool]:
        """Map until the memory is full. Return the pairs, their number, and whether it is."""
        groups: Groups = defaultdict(list)
        total = weighed = size = 0
        weigh_at = 1
        pair: Any = _NO_PAIR
        pairs: Any = ()
        for name, line in calls:
            try:
                pairs = mapper(name, line)
                for pair in () if pairs is None else pairs:
                    # A string of two letters would pass for a pair.
                    key, value = pair if type(pair) is tuple or type(pair) is list else _named(pair)
                    groups[key].append(value)
                    total += 1
            except (Exception, SystemExit) as error:
                given = f"the line {brief(line)} of {name}"
                if self.follows:
                    given = f"the key {brief(name)} with the value {brief(line)}"
                elif isinstance(line, dict):
                    given = f"the row {brief(line)} of {name}"
                raise failure("mapper", given, error, pairs, pair) from None
            if total >= weigh_at:
                size += (total - weighed) * _weight(value)
                weighed, weigh_at = total, total + min(total, _WEIGH_EVERY)
                if size + (KEY_BYTES + _weight(key)) * len(groups) > memory:
                    return groups, total, True
        return groups, total, False

    def _combined(self, mapped: Mapped, counters: Counters) -> Mapped:
        _, combiner, reducer, _ = self.program.functions
        # With no reducer to finish its work, a combiner would make the output depend on N.
        if not (combiner and reducer and self.combines):
            return mapped
        found, values, _ = _called("combiner", combiner, mapped.groups.items())
        check_keys("combiner", found)
        combined: Groups = defaultdict(list)
        for key, value in zip(found, values, strict=True):
            combined[key].append(value)
        counters.totals.update(
            combine_input_records=mapped.total, combine_output_records=len(found)
        )
        return _checked("combiner", combined, mapped.total)


def _called(
    role: str, function: Function, groups: Iterable[tuple[Key, list[Any]]]
) -> tuple[list[Key], list[Any], list[Key]]:
    """The keys and values that a combiner or reducer gives, and the input key of each."""
    found, values, origins = [], [], []
    pair: Any = _NO_PAIR
    pairs: Any = ()
    for origin, group in groups:
        try:
            pairs = function(origin, iter(group))
            for pair in () if pairs is None else pairs:
                key, value = pair if type(pair) is tuple or type(pair) is list else _named(pair)
                found.append(key)
                values.append(value)
                origins.append(origin)
        except (Exception, SystemExit) as error:
            given = f"the key {brief(origin)} with the values {brief(group)}"
            raise failure(role, given, error, pairs, pair) from None
    return found, values, origins


def _named(pair: Any) -> Any:
    """A named tuple is a pair too. Anything else becomes (), which fails to unpack."""
    return pair if isinstance(pair, tuple) else ()


def _all(key: Key, values: Iterator[Any]) -> Iterable[tuple[Key, Any]]:
    return zip(repeat(key), values)


def _weight(value: Any, depth: int = 3) -> int:
    """About how much memory a value takes, with its place in a list."""
    if isinstance(value, str):
        return 56 + len(value)
    if not (isinstance(value, dict | list | tuple) and value and depth):
        return 32
    some = list(islice(value.values() if isinstance(value, dict) else value, 8))
    each = sum(_weight(member, depth - 1) for member in some) // len(some)
    return sys.getsizeof(value) + each * len(value)


def _checked(role: str, groups: Groups, total: int) -> Mapped:
    check_keys(role, groups)
    try:
        to_json(list(groups.values()))
    except NOT_JSON:  # Only now is it worth looking for the pair that is to blame.
        for key, values in groups.items():
            for value in values:
                value_as_json(role, key, value)
    return Mapped(groups, total)
