"""Puts words in another order than by count: a dictionary's, or that of any key."""

import ctypes
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from mapreduce.counts import PADDING, Bytes, Counts, Integers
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
    if len(keys) <= columns.FEW_ROWS:
        data, edges = keys.word_bytes.tobytes(), (keys.offsets - keys.offsets[0]).tolist()
        listed = [data[start:end] for start, end in pairwise(edges)]
        return np.array(sorted(range(len(keys)), key=listed.__getitem__), np.int64)
    from mapreduce.kernel.ranking import ranking

    return ranking(replace(keys, counts=np.zeros(len(keys), np.int64)))


def collation_keys(words: Counts, language: str) -> Counts:
    """ICU's sort key for each word."""
    data = words.word_bytes
    units = np.frombuffer(data.tobytes().decode().encode("utf-16-le") + bytes(2), np.uint16)
    edges = words.offsets - words.offsets[0]
    if len(units) <= len(data):
        # A character's first byte stands for one UTF-16 unit, or for two if it has four bytes.
        widths = ((data & 0xC0) != 0x80).view(np.uint8) + (data >= 0xF0)
        edges = np.concatenate([[0], np.cumsum(widths, dtype=np.int64)])[edges]
    write = _write_keys if len(words) <= columns.FEW_ROWS else _compiled_write_keys()
    collator = _icu()["ucol_getSortKey"], _collator(language)
    offsets = np.zeros(len(words) + 1, np.int64)
    keys = np.empty(2 * len(units) + 8 * len(words) + PADDING, np.uint8)  # A guess.
    while not write(*collator, units, edges, keys[:-PADDING], offsets):
        keys = np.empty(2 * len(keys), np.uint8)
    return Counts(keys, offsets, words.counts)


def _write_keys(
    sort_key: Any, collator: int, units: Any, edges: Integers, keys: Bytes, offsets: Integers
) -> bool:
    """False if the keys do not fit. For many words, this same function is compiled."""
    source, target, end = np.int64(units.ctypes.data), np.int64(keys.ctypes.data), 0
    for row in range(len(edges) - 1):
        start, length = edges[row], edges[row + 1] - edges[row]
        end += sort_key(collator, source + 2 * start, length, target + end, len(keys) - end)
        if end > len(keys):
            return False
        offsets[row + 1] = end
    return True


@cache
def _compiled_write_keys() -> Callable[..., bool]:
    from mapreduce.kernel.compiler import compiled

    return compiled(_write_keys)


@cache
def _collator(language: str) -> int:
    """ICU falls back on the common order for a language that it does not know."""
    collator: int = _icu()["ucol_open"](language.encode(), ctypes.byref(ctypes.c_int32()))
    return collator


@cache
def _icu() -> dict[str, Any]:
    """icu4py brings ICU, but wraps no collator."""
    from icu4py import icu_version_info, messageformat

    # Windows finds a symbol only in the library that defines it, not in one that uses it.
    module = Path(messageformat.__file__)
    library = ctypes.CDLL(str(next(module.parents[1].glob("icu4py.libs/icuin*.dll"), module)))
    address, size = ctypes.c_ssize_t, ctypes.c_int32
    signatures = {
        "ucol_open": ctypes.CFUNCTYPE(address, ctypes.c_char_p, ctypes.c_void_p),
        "ucol_getSortKey": ctypes.CFUNCTYPE(size, address, address, size, address, size),
    }
    version = icu_version_info[0]
    return {name: kind((f"{name}_{version}", library)) for name, kind in signatures.items()}
