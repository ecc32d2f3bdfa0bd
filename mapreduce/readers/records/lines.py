"""A textual file of rows, or a part of one, as blocks of whole lines in UTF-8."""

import io
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import IO

import numpy as np

from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.records.scan import Scan
from mapreduce.readers.text import HEAD, Encoding, Transcoder, encoding_of, without_mark
from mapreduce.settings import MIB, format_size

BLOCK = MIB
LONGEST_ROW = 256 * MIB
STRIDE = 2 * HEAD
"""Parts are cut at the first row that starts after a multiple of this."""
_ALL = 2**62
_LONGEST_HEAD = 16 * MIB
_ENDS_IN_RETURN = re.compile(rb"[^\r\n]*+\r++(?!\n)")


def count_of(byte: bytes, data: bytes | memoryview) -> int:
    """As `data.count(byte)`, several times as fast, and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == byte[0]))


def too_long() -> UnreadableError:
    return UnreadableError(
        f"It has a row of more than {format_size(LONGEST_ROW)}. Read it as text."
    )


class TextBlocks:
    """Reads a stream's head at once, and its blocks on demand."""

    def __init__(self, stream: IO[bytes], scan: Scan) -> None:
        self._stream = stream
        self._scan = scan
        self._start = 0
        self._raw_head = stream.read(HEAD)
        while len(self._raw_head) < HEAD and (more := stream.read(HEAD)):
            self._raw_head += more
        self._is_whole = len(self._raw_head) < HEAD
        """The head is all there is."""
        while self._raw_head.count(b"\n") < 3 and len(self._raw_head) < _LONGEST_HEAD:
            self._raw_head += (more := stream.read(len(self._raw_head)))
            if not more:
                self._is_whole = True
                break
        self._encoding = self._encoding_of(self._raw_head)
        head = without_mark(Transcoder(self._encoding).convert(self._raw_head))
        self._old_mac = bool(_ENDS_IN_RETURN.match(head))
        self.head = self._with_line_feeds(head)
        """The file's start, whatever the part. It may end inside a line."""
        # Where a byte 10 need not end a line, or a line depends on those before, there is no cut.
        stateful = self._encoding.name.startswith(("utf-16", "utf-32", "iso2022"))
        self._can_split = not (self._is_whole or self._old_mac or stateful)

    def first_lines(self) -> bytes:
        """The head's whole lines, from which every part learns the same about the file."""
        return self.head if self._is_whole else self.head[: self.head.rfind(b"\n") + 1]

    def head_lines(self) -> Iterator[str]:
        """The file's lines from its start, whatever the part. The head grows as they are taken."""
        given = 0
        while True:
            lines = self.first_lines()
            yield from (line.decode(errors="replace") for line in io.BytesIO(lines[given:]))
            given = len(lines)
            if self._is_whole or given > LONGEST_ROW:
                return
            if len(self.head) - given > LONGEST_ROW:
                raise too_long()
            self._raw_head += (more := self._stream.read(len(self._raw_head)))
            self._is_whole = not more
            self._encoding = self._encoding_of(self._raw_head)
            head = without_mark(Transcoder(self._encoding).convert(self._raw_head))
            self.head = self._with_line_feeds(head)

    def blocks(self, row_start: Callable[[bytes], int]) -> Iterator[bytes]:
        """The part's text, each block ending in a line feed unless it is the file's last.

        `row_start` gets two strides of the file. It gives a place in the first at which a row
        starts, or 0 if it can be sure of none.
        """
        waiting: list[bytes | memoryview] = []
        for block in self._converted(self._raw_blocks(row_start)):
            if cut := block.rfind(b"\n") + 1:
                yield b"".join([*waiting, memoryview(block)[:cut]])
                waiting = []
            waiting.append(block[cut:])
            if sum(map(len, waiting)) > LONGEST_ROW:
                raise too_long()
        if last := b"".join(waiting):
            yield last

    def pieces(self) -> Iterator[bytes]:
        """All of the file, cut anywhere between characters, for the part at its start."""
        return self._converted(self._raw_blocks(None))

    def place(self, line: int) -> str:
        """A line of this part, counted from 1, as the whole file numbers it."""
        return f"line {self._lines_before + line:,}"

    @cached_property
    def _lines_before(self) -> int:
        """It takes a pass over all that precedes, so it is counted only for a bad row."""
        if not self._start:
            return 0
        resume = self._stream.tell()
        self._stream.seek(0)
        lines = sum(count_of(b"\n", block) for block in self._read(self._start))
        self._stream.seek(resume)
        return lines

    def _raw_blocks(self, row_start: Callable[[bytes], int] | None) -> Iterator[bytes]:
        scan = self._scan
        if scan.query.part and row_start and self._can_split:
            start = scan.start and self._cut(scan.start, scan.end, row_start)
            if start is not None and scan.start < scan.end:
                end = self._cut(scan.end, _ALL, row_start) or _ALL
                self._start = self._stream.seek(start)
                yield from self._read(end - start)
        elif scan.start == 0 < scan.end:
            yield self._raw_head
            yield from self._read(_ALL)

    def _cut(self, offset: int, limit: int, row_start: Callable[[bytes], int]) -> int | None:
        """Two parts that meet at an offset look at the same strides, and so find the same cut."""
        offset = max(offset, len(self._raw_head))  # The title and the header are never cut.
        for stride in range(offset + -offset % STRIDE, limit, STRIDE):
            self._stream.seek(stride)
            if not (window := self._stream.read(2 * STRIDE)):
                break
            if found := row_start(window):
                return stride + found
        return None

    def _read(self, size: int) -> Iterator[bytes]:
        while size > 0 and (block := self._stream.read(min(size, BLOCK))):
            size -= len(block)
            yield block

    def _converted(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        transcoder, settled = Transcoder(self._encoding), not self._raw_head.isascii()
        at_start = True
        for block in blocks:
            if not settled and self._encoding.name == "utf-8" and not block.isascii():
                block += next(blocks, b"")  # So that there is enough to judge by.
                self._encoding, settled = self._encoding_of(block), True
                transcoder = Transcoder(self._encoding)
            if self._encoding.name != "utf-8":
                block = transcoder.convert(block)
            yield self._with_line_feeds(without_mark(block) if at_start else block)
            at_start = False
        yield transcoder.convert(b"", final=True)
        self._scan.summary.undecodable += transcoder.undecodable

    def _encoding_of(self, sample: bytes) -> Encoding:
        scan = self._scan
        encoding = encoding_of(sample, scan.reading.encoding_for(scan.name), scan.charset)
        scan.summary.encoding, scan.summary.guessed = encoding.name, encoding.guessed
        scan.remark(encoding.note)
        return encoding

    def _with_line_feeds(self, block: bytes) -> bytes:
        return block.replace(b"\r", b"\n") if self._old_mac else block

    def decoded(self, block: bytes) -> str:
        """A block as a string. Its undecodable bytes are counted."""
        transcoder = Transcoder(Encoding("utf-8"))
        text = transcoder.decode(block, final=True)
        self._scan.summary.undecodable += transcoder.undecodable
        return text
