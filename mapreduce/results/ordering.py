"""Puts words in another order than by count: a dictionary's, or that of any key."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from mapreduce.counts import Counts, Integers
from mapreduce.progress import Progress
from mapreduce.results.columns import in_batches, joined, take
from mapreduce.scratch import CountsWriter, release

Ranked = tuple[Counts, Integers]
"""Some words, and the row that each has in the ranked count."""
KeyMaker = Callable[[Counts], Counts]
"""Gives each word bytes to sort by, laid out as words are."""

_SAMPLED = 128


def dictionary_order(words: Counts, language: str) -> Integers:
    """The rows in the order of that language's dictionaries, or in Unicode's common order."""
    return _order(joined([collation_keys(x, language) for x in in_batches(words)]))


def in_order(
    batches: Iterable[Ranked], keys_of: KeyMaker, budget: int, progress: Progress
) -> Iterator[Ranked]:
    """Sort any number of words while holding about `budget` bytes of them. Ties keep their order.

    Blocks of that size are sorted and spilled. A sample of the keys then says where to cut all
    the blocks, so that the pieces between two cuts fit the budget and can be sorted together.
    """
    key_writer, word_writer, edges = CountsWriter(budget), CountsWriter(budget), [0]
    sample: list[bytes] = []
    for keys, words, is_last in _blocks(batches, keys_of, budget, progress):
        order = _order(keys)
        if is_last and not sample:  # A lone block needs no second sort, which saves a third.
            yield take(words, order), keys.counts[order]
            return
        key_writer.add(keys := take(keys, order))
        word_writer.add(take(words, order))
        edges.append(edges[-1] + len(keys))
        sample += (_key(keys, row) for row in range(0, len(keys), _SAMPLED))
    keys, words = key_writer.finish(), word_writer.finish()
    step = max(len(sample) * budget // max(keys.nbytes + words.nbytes, 1), 1)
    starts = edges[:-1]
    for cut in [*sorted(sample)[step::step], None]:
        key_pieces, word_pieces = [], []
        for block, (start, end) in enumerate(zip(starts, edges[1:], strict=True)):
            if cut is not None:
                end = bisect_left(range(end), cut, start, key=lambda row: _key(keys, row))
            key_pieces.append(joined([keys[start:end]]))
            word_pieces.append(joined([words[start:end]]))
            starts[block] = end
            release(keys, words)
        order = _order(together := joined(key_pieces))
        yield take(joined(word_pieces), order), together.counts[order]


def _blocks(
    batches: Iterable[Ranked], keys_of: KeyMaker, budget: int, progress: Progress
) -> Iterator[tuple[Counts, Counts, bool]]:
    """Keys and their words, a budget at a time, and whether each is the last. Keys hold ranks."""
    keys: list[Counts] = []
    words: list[Counts] = []
    for batch, ranks in batches:
        progress.check()
        if sum(part.nbytes for part in keys + words) > budget:
            yield joined(keys), joined(words), False
            keys, words = [], []
        keys.append(replace(keys_of(batch), counts=ranks))
        words.append(batch)
    yield joined(keys), joined(words), True


def _key(keys: Counts, row: int) -> bytes:
    return keys.data[keys.offsets[row] : keys.offsets[row + 1]].tobytes()


def _order(keys: Counts) -> Integers:
    """The stable order of the keys' bytes."""
    from mapreduce.kernel.ranking import ranking

    return ranking(replace(keys, counts=np.zeros(len(keys), np.int64))).astype(np.int64)


def collation_keys(words: Counts, language: str) -> Counts:
    """ICU's sort key for each word."""
    from mapreduce.kernel.icu import sort_keys

    return sort_keys(words, language)
