"""Streams a split through one small buffer, in chunks that end where a word does."""

from collections.abc import Iterator

import numpy as np

from mapreduce import rules
from mapreduce.documents import Extent
from mapreduce.engine.namenode import Split
from mapreduce.errors import InputError
from mapreduce.kernel.scan import MARGIN
from mapreduce.kernel.tokenizer import Chunk
from mapreduce.options import WordOptions

_LINE_FEEDS = b"\n" * MARGIN
_TAIL = 256


def read_chunks(split: Split, options: WordOptions, size: int) -> Iterator[Chunk]:
    """Yield the split's text. Each chunk is overwritten by the next."""
    size = min(size, split.size)
    buffer, filled, left = _buffer(size), 0, split.size
    for extent in split.extents:
        unread = min(extent.size + 1, left)
        left -= unread
        ends_document = unread > extent.size
        with extent.open() as file:
            while unread:
                if filled == size:
                    cut = _last_cut(buffer, size, options)
                    rest = buffer[1 + cut : 1 + size]
                    if cut:
                        yield _chunk(buffer, cut)
                    if 2 * len(rest) > size:
                        size *= 2
                        buffer = _buffer(size)
                    buffer[1 : 1 + len(rest)], filled = rest, len(rest)
                if ends_document and unread == 1:
                    buffer[1 + filled], got = 10, 1
                else:
                    wanted = min(size - filled, unread - ends_document)
                    got = file.readinto(memoryview(buffer)[1 + filled : 1 + filled + wanted]) or 0
                if not got:
                    raise InputError(f"{extent.source!s} got shorter while it was being counted.")
                filled, unread = filled + got, unread - got
    if filled:
        yield _chunk(buffer, filled)


def whole_chunk(extent: Extent) -> Chunk:
    text = extent.read()
    return _chunk(bytearray(b"\n" + text + _LINE_FEEDS), len(text))


def _buffer(size: int) -> bytearray:
    buffer = bytearray(1 + size + MARGIN)
    buffer[0] = 10
    return buffer


def _chunk(buffer: bytearray, size: int) -> Chunk:
    buffer[1 + size : 1 + size + MARGIN] = _LINE_FEEDS
    return Chunk(np.frombuffer(buffer, np.uint8), size)


def _last_cut(buffer: bytearray, size: int, options: WordOptions) -> int:
    for start in (max(size - _TAIL, 0), 0):
        if cut := rules.last_cut(buffer[1 + start : 1 + size], options):
            return start + cut
    return 0
