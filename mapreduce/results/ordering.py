"""Puts words in another order than by count: a dictionary's, or that of any key."""

import ctypes
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mapreduce.counts import PADDING, Counts, Integers
from mapreduce.results import columns
from mapreduce.results.columns import joined, take
from mapreduce.scratch import CountsWriter, release

Ranked = tuple[Counts, Integers]
"""Some words, and the row that each has in the ranked count."""
KeyMaker = Callable[[Counts], Counts]
"""Gives each word bytes to sort by, laid out as words are."""

_SAMPLED = 128


def dictionary_order(words: Counts, language: str) -> Integers:
    """The rows in the order of that language's dictionaries, or in Unicode's common order."""
    return _order(joined([collation_keys(x, language) for x in columns.in_batches(words)]))


def in_order(batches: Iterable[Ranked], keys_of: KeyMaker, room: int) -> Iterator[Ranked]:
    """Sort any number of words while holding about `room` bytes of them. Ties keep their order.

    A roomful at a time is sorted and written down. A sample of the keys then says where to cut
    all these runs, so that the pieces between two cuts fit in the room and can be sorted together.
    """
    key_writer, word_writer, edges = CountsWriter(room), CountsWriter(room), [0]
    sample: list[bytes] = []
    for keys, words, is_last in _runs(batches, keys_of, room):
        order = _order(keys)
        if is_last and not sample:
            yield take(words, order), keys.counts[order]
            return
        key_writer.add(keys := take(keys, order))
        word_writer.add(take(words, order))
        edges.append(edges[-1] + len(keys))
        sample += (_key(keys, row) for row in range(0, len(keys), _SAMPLED))
    keys, words = key_writer.finish(), word_writer.finish()
    step = max(len(sample) * room // max(keys.nbytes + words.nbytes, 1), 1)
    starts = edges[:-1]
    for cut in [*sorted(sample)[step::step], None]:
        key_pieces, word_pieces = [], []
        for run, (start, end) in enumerate(zip(starts, edges[1:], strict=True)):
            if cut is not None:
                end = bisect_left(range(end), cut, start, key=lambda row: _key(keys, row))
            key_pieces.append(joined([keys[start:end]]))
            word_pieces.append(joined([words[start:end]]))
            starts[run] = end
            release(keys, words)
        order = _order(together := joined(key_pieces))
        yield take(joined(word_pieces), order), together.counts[order]


def _runs(
    batches: Iterable[Ranked], keys_of: KeyMaker, room: int
) -> Iterator[tuple[Counts, Counts, bool]]:
    """Roomfuls of keys and of their words, and whether each is the last. Keys carry the ranks."""
    keys: list[Counts] = []
    words: list[Counts] = []
    for batch, ranks in batches:
        if sum(part.nbytes for part in keys + words) > room:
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
    from mapreduce.kernel.exporting import write_sort_keys

    data = words.word_bytes
    units = np.frombuffer(data.tobytes().decode().encode("utf-16-le") + bytes(2), np.uint16)
    edges = words.offsets - words.offsets[0]
    if len(units) <= len(data):
        # A character's first byte stands for one UTF-16 unit, or for two if it has four bytes.
        widths = ((data & 0xC0) != 0x80).view(np.uint8) + (data >= 0xF0)
        edges = np.concatenate([[0], np.cumsum(widths, dtype=np.int64)])[edges]
    function = ctypes.cast(_icu("ucol_getSortKey"), ctypes.c_void_p).value or 0
    offsets, size = np.zeros(len(words) + 1, np.int64), 2 * len(units) + 8 * len(words)  # A guess.
    while True:
        keys = np.empty(size + PADDING, np.uint8)
        needed = write_sort_keys(function, _collator(language), units, edges, keys[:size], offsets)
        if needed <= size:
            return Counts(keys, offsets, words.counts)
        size = needed


@cache
def _collator(language: str) -> int:
    """ICU falls back on the common order for a language that it does not know."""
    open_collator = _icu("ucol_open")
    open_collator.restype = ctypes.c_void_p
    return int(open_collator(language.encode(), ctypes.byref(ctypes.c_int32())))


@cache
def _icu(function: str) -> Any:
    """icu4py brings ICU, but wraps no collator."""
    from icu4py import icu_version_info, messageformat

    # Windows finds a symbol only in the library that defines it, not in one that uses it.
    module = Path(messageformat.__file__)
    library = ctypes.CDLL(str(next(module.parents[1].glob("icu4py.libs/icuin*.dll"), module)))
    return getattr(library, f"{function}_{icu_version_info[0]}")
