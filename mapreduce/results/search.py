"""Finds text among the words by passing over their bytes; an index says which to pass over."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from mapreduce.counts import Bytes, Counts, Integers
from mapreduce.progress import Progress
from mapreduce.scratch import release

SCAN_BYTES = 512 * 1024
"""A search passes over each stretch several times, so a stretch should stay in the CPU's cache."""
INDEXED_FROM = 4 * 1024 * 1024
"""Fewer bytes than this are passed over in about a millisecond."""
_BLOCKS_AT_ONCE = 4096

# Stored indexes depend on these three and on `_hashes`.
_BLOCK = 1024
_REACH = 10
"""Each block is indexed with this many bytes of the next, so that a match's start is in one."""
_HASH_BITS = 13


def write_index(counts: Counts, file: BinaryIO, progress: Progress) -> None:
    """For each hash of three bytes, a row of bits: which blocks of the words' bytes have it."""
    blocks = _blocks(counts.word_bytes)
    shape = (1 << _HASH_BITS, (len(blocks) + 7) // 8)
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    start = file.tell()
    # The index is as large as the words, so it is made a few of its columns at a time.
    for first in range(0, len(blocks), _BLOCKS_AT_ONCE):
        progress.check()
        some = blocks[first : first + _BLOCKS_AT_ONCE]
        columns = np.hstack([_bits(some[i : i + 128]) for i in range(0, len(some), 128)])
        for number, row in enumerate(columns):
            file.seek(start + number * shape[1] + first // 8)
            file.write(row.tobytes())
        release(counts)


def _bits(blocks: Bytes) -> Bytes:
    seen = np.zeros((1 << _HASH_BITS, len(blocks)), np.bool_)
    seen[_hashes(blocks), np.arange(len(blocks))[:, None]] = True
    return np.packbits(seen, axis=1)


def containing(counts: Counts, text: str, index: Bytes | None = None) -> Iterator[Integers]:
    """Yield the rows whose word contains the text, in order and some at a time.

    The index may be that of more words, of which these are the first.
    """
    data, wanted, last = counts.word_bytes, text.encode(), -1
    for starts in _likely_starts(data, wanted[:_REACH], index):
        starts = starts[starts + len(wanted) <= len(data)]
        for place in range(1, len(wanted)):
            if not len(starts := starts[data[starts + place] == wanted[place]]):
                break
        starts += counts.offsets[0]
        rows = np.searchsorted(counts.offsets, starts, "right") - 1
        rows = rows[starts + len(wanted) <= counts.offsets[rows + 1]]
        if len(rows := rows[np.diff(rows, prepend=last) > 0]):
            last = rows[-1]
            yield rows


def count_of(counts: Counts, word: str) -> int:
    """One word's count."""
    return 0 if (row := row_of(counts, word)) is None else int(counts.counts[row])


def row_of(counts: Counts, word: str) -> int | None:
    """The row of one word, if it was counted."""
    size = len(word.encode())
    for rows in containing(counts, word):
        for row in rows[counts.offsets[rows + 1] - counts.offsets[rows] == size]:
            return int(row)
    return None


def _likely_starts(data: Bytes, head: bytes, index: Bytes | None) -> Iterator[Integers]:
    """Yield the places where the head's first and last bytes match, among them all its starts."""
    # Fresh masks for each stretch would spend most of the time in page faults.
    masks, done = np.empty((2, SCAN_BYTES + _BLOCK + _REACH), np.bool_), 0
    if index is not None and len(head) >= 3 and len(data) >= _BLOCK + _REACH:
        blocks = _blocks(data)
        bits = np.bitwise_and.reduce(index[_hashes(np.frombuffer(head, np.uint8))])
        chosen = np.flatnonzero(np.unpackbits(bits, count=len(blocks)))
        step, done = SCAN_BYTES // blocks.shape[1] + 1, len(blocks) * _BLOCK
        for some in np.split(chosen, range(step, len(chosen), step)):
            which, at = np.divmod(_ends_match(blocks[some].ravel(), head, masks), blocks.shape[1])
            yield (some[which] * _BLOCK + at)[at < _BLOCK]
    for start in range(done, len(data), SCAN_BYTES):
        yield _ends_match(data[start : start + SCAN_BYTES + len(head) - 1], head, masks) + start


def _ends_match(data: Bytes, head: bytes, masks: NDArray[np.bool_]) -> Integers:
    first, last = masks[:, : max(len(data) - len(head) + 1, 0)]
    np.equal(data[: len(first)], head[0], out=first)
    np.equal(data[len(head) - 1 :], head[-1], out=last)
    return np.flatnonzero(np.logical_and(first, last, out=first))


def _blocks(data: Bytes) -> Bytes:
    """The whole blocks, each with its reach into the next, without a copy."""
    return sliding_window_view(data, _BLOCK + _REACH)[::_BLOCK]


def _hashes(data: Bytes) -> NDArray[np.uint32]:
    wide = data.astype(np.uint32)
    triples = wide[..., :-2] << 16 | wide[..., 1:-1] << 8 | wide[..., 2:]
    return np.asarray(triples * np.uint32(2_654_435_761) >> 32 - _HASH_BITS, np.uint32)
