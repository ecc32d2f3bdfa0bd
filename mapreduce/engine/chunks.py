"""Streams blocks of text through one buffer, in chunks that end where the job allows."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from mapreduce.arrays import empty
from mapreduce.counts import Bytes, Integers
from mapreduce.engine.job import LONGEST_UNCUT, MARGIN, NO_INTEGERS, UNLIMITED, Chunk, Cuts
from mapreduce.settings import KIB, MIB
from mapreduce.sources.splits import Block, Labels

_LINE_FEED = 10
_TAIL = 256


def chunk_bytes_for(threads: int, memory: int, is_compiled: bool = False) -> int:
    """How much text each of so many tasks reads at a time.

    Each chunk costs some Python, under the GIL. Beside compiled code, that is worth keeping rare.
    """
    return min(4 * MIB if is_compiled else 512 * KIB, 64 * MIB // threads, memory // 64)


def read_chunks(
    blocks: Iterable[Block],
    cuts: Cuts,
    size: int,
    offset: int,
    labels: Labels,
    expected: int = UNLIMITED,
) -> Iterator[Chunk]:
    """Yield the blocks' text. `offset` is how much of the first document came before it.

    Chunks grow to `size` only if there is more text than was `expected`.
    """
    usual, size = size, min(size, expected + 1)
    buffer, filled = _buffer(size), 0
    ends = documents = groups = field_ends = NO_INTEGERS

    def chunk(cut: int, in_unit: bool = False) -> Chunk:
        records = int(ends.searchsorted(cut)) + 1
        buffer[1 + cut : 1 + cut + MARGIN] = _LINE_FEED
        inside = np.minimum(ends[:records], cut + 1)
        return Chunk(
            buffer,
            size=cut,
            ends=inside,
            documents=documents[:records],
            offset=offset,
            names=labels.names,
            groups=groups[:records] if len(groups) else None,
            tables=labels.tables,
            ends_in_unit=in_unit,
            field_ends=field_ends[: field_ends.searchsorted(cut, "right")],
        )

    for block in blocks:
        ends = np.concatenate([ends, np.asarray(block.ends, np.int64) + filled, [UNLIMITED]])
        documents = np.concatenate([documents, np.asarray(block.documents, np.int64)])
        if block.groups is not None:
            groups = np.concatenate([groups, np.asarray(block.groups, np.int64)])
        if len(block.field_ends):
            field_ends = np.concatenate([field_ends, np.asarray(block.field_ends) + filled])
        while True:
            cut, in_unit = _forced_cut(buffer, filled, cuts)
            if cut or filled == size:
                cut = cut or _last_end(ends, size) or _last_cut(buffer, 0, size, cuts)
                rest = buffer[1 + cut : 1 + filled].copy()
                if cut:
                    yield chunk(cut, in_unit)
                    done = int(ends.searchsorted(cut, "right"))
                    before = int(documents.searchsorted(documents[done]))
                    offset = cut - int(ends[before - 1]) if before else offset + cut
                    ends, documents, groups = ends[done:] - cut, documents[done:], groups[done:]
                    field_ends = field_ends[field_ends > cut] - cut
                if not cut or size < max(usual, min(2 * len(rest), LONGEST_UNCUT)):
                    size = min(4 * size, usual) if size < usual else 2 * size
                    buffer = _buffer(size)
                buffer[1 : 1 + len(rest)], filled = rest, len(rest)
            elif got := block.fill(buffer.data[1 + filled : 1 + size]):
                filled += got
            else:
                break
        if not block.is_open:
            buffer[1 + filled] = _LINE_FEED
            ends[-1] = filled = filled + 1
    if filled:
        yield chunk(filled)


def with_lead(
    lead: Iterable[Block],
    lead_size: int,
    blocks: Iterable[Block],
    cuts: Cuts,
    size: int,
    offset: int,
    labels: Labels,
    expected: int = UNLIMITED,
) -> Iterator[Chunk]:
    """The chunks of the text that a job looks back on, and then those of its own."""
    if lead_size:
        for chunk in read_chunks(lead, cuts, size, offset - lead_size, labels, lead_size):
            yield chunk._replace(is_lead=True)
    for is_text, some in groupby(blocks, lambda block: block.rows is None):
        if is_text:
            yield from read_chunks(some, cuts, size, offset, labels, expected)
        else:
            for block in some:
                ids = np.array(block.documents)
                yield Chunk(
                    _buffer(0), 0, np.zeros(1, np.int64), ids, 0, labels.names, rows=block.rows
                )
        offset = 0


def _buffer(size: int) -> Bytes:
    buffer = empty(1 + size + MARGIN, np.uint8)
    buffer[0] = buffer[-MARGIN:] = _LINE_FEED
    return buffer


def _last_end(ends: Integers, size: int) -> int:
    """The last end of a record in the buffer's second half. So only a long row is ever cut."""
    whole = int(ends.searchsorted(size, "right"))
    return int(ends[whole - 1]) if whole and 2 * ends[whole - 1] > size else 0


def _last_cut(buffer: Bytes, first: int, end: int, cuts: Cuts) -> int:
    for start in (max(end - _TAIL, first), first):
        if cut := cuts.last(buffer[1 + start : 1 + end].tobytes()):
            return start + cut
    return 0


def _forced_cut(buffer: Bytes, size: int, cuts: Cuts) -> tuple[int, bool]:
    """Where the first stretch of LONGEST_UNCUT bytes with no cut starts, or else a place in it.

    So unspaced text gets the same cuts whatever the buffer's size. 0 if there is no such stretch.
    """
    start = 0
    while size - start >= LONGEST_UNCUT:
        if not (cut := _last_cut(buffer, start, start + LONGEST_UNCUT, cuts)):
            return (start, False) if start else cuts.forced(buffer[1:][:LONGEST_UNCUT].tobytes())
        start = cut
    return 0, False
