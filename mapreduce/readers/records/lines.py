"""A textual file of rows, or a part of one, as blocks of whole lines in UTF-8.

A part has the rows that start in its range of bytes. Where the first of them starts is a guess,
unless the query says. The part reports that place and the end of its last row, so that the
JobTracker can check each guess against the part before.
"""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import IO

import numpy as np

from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.records.reader import TableReader
from mapreduce.readers.text import HEAD, Decoder
from mapreduce.settings import MIB, format_size

BLOCK = 8 * MIB
"""The most that is read at a time."""
LONGEST_ROW = 256 * MIB
_LONGEST_HEAD = 16 * MIB
_WINDOWS = HEAD // 4, 4 * HEAD, 4 * MIB
"""How much is looked at, in turn, for a guess at where a row starts."""
_ENDS_IN_RETURN = re.compile(rb"[^\r\n]*+\r++(?!\n)")

Guess = Callable[[bytes], int | None]
"""Given some bytes from a line's start: where a row starts in them, or None if it cannot tell."""


def count_of(byte: bytes, data: bytes | memoryview) -> int:
    """As `data.count(byte)`, several times as fast, and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == byte[0]))


def too_long() -> UnreadableError:
    return UnreadableError(
        f"It has a row of more than {format_size(LONGEST_ROW)}. Read it as text."
    )


class TextBlocks:
    """Reads a stream's head at once, and its blocks on demand."""

    def __init__(self, stream: IO[bytes], reader: TableReader) -> None:
        self._stream, self._reader, self._size = stream, reader, min(reader.block_bytes, BLOCK)
        raw = stream.read(HEAD)
        while len(raw) < HEAD and (more := stream.read(HEAD)):
            raw += more
        self._is_whole = len(raw) < HEAD
        """The head is all there is."""
        self._decoder = Decoder(
            raw, reader.reading.encoding_for(reader.name), reader.charset, reader.file
        )
        self._old_mac = False
        self.head = self._converted(raw, is_last=self._is_whole)
        """The file's start, whatever the part. It may end inside a line."""
        while self.head.count(b"\n") < 3 and len(self.head) < _LONGEST_HEAD and not self._is_whole:
            self._grow_head()
        if b"\r" in self.head and _ENDS_IN_RETURN.match(self.head):
            self._old_mac, self.head = True, self.head.replace(b"\r", b"\n")
        self._start = 0
        self._blocks: Iterator[bytes] = iter(())
        self._held = io.BytesIO()
        """Whole lines of the part that have been read, and are still to be given."""
        self._overrun: list[int] = []
        """The size in the file of each line that has been given from beyond the part's end."""
        self._report()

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
            self._grow_head()

    def pieces(self) -> Iterator[bytes]:
        """All of the file, cut anywhere, for the part at its start. Other parts get nothing."""
        if self._reader.start == 0 < self._reader.end:
            yield self.head
            while not self._is_whole and (raw := self._read(self._size, HEAD)):
                yield self._converted(raw)
            yield self._converted(b"", is_last=True)
            self._report()

    def blocks(self, guess: Guess | None = None) -> Iterator[bytes]:
        """The lines that start in the part. Without a `guess`, each is taken to start a row."""
        # Where a byte 10 need not end a line, or a line depends on those before, there is no cut.
        is_stateful = self._decoder.encoding.name.startswith(("utf-16", "utf-32", "iso2022"))
        is_range = bool(self._reader.query.part) and not (self._old_mac or is_stateful)
        self._blocks = _whole_lines(self._range(guess) if is_range else self.pieces())
        while True:
            block = self._held.read(self._size) + self._held.readline()
            if len(block) < self._size:
                block = _joined(block, next(self._blocks, b""))
            if not block:
                break
            yield block
        if is_range:
            self._reader.rows_end = self._stream.tell()
        self._report()

    def next_line(self) -> bytes:
        """The line after all that have been given, for a row that goes on. Empty at the end."""
        if line := self._held.readline():
            return line
        self._held = io.BytesIO(next(self._blocks, b""))
        if (line := self._held.readline()) or self._reader.rows_start is None:
            return line
        if raw := self._stream.readline(LONGEST_ROW):
            self._overrun.append(len(raw))
        return self._converted(raw)

    def give_back(self, lines: Sequence[bytes]) -> None:
        """Return the last lines that were given. Those beyond the part are left to the next."""
        own = max(len(lines) - len(self._overrun), 0)
        if beyond := len(lines) - own:
            self._stream.seek(-sum(self._overrun[-beyond:]), io.SEEK_CUR)
        self._overrun = []
        if own:
            self._held = io.BytesIO(b"".join([*lines[:own], self._held.read()]))

    def decoded(self, block: bytes) -> str:
        """A block as a string. Its undecodable bytes are counted."""
        return self._decoder.repaired(block)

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
        sizes = (min(BLOCK, self._start - at) for at in range(0, self._start, BLOCK))
        lines = sum(count_of(b"\n", self._stream.read(size)) for size in sizes)
        self._stream.seek(resume)
        return lines

    def _range(self, guess: Guess | None) -> Iterator[bytes]:
        reader, stream = self._reader, self._stream
        start = reader.query.first_row
        if start is None:
            start = self._guessed_start(guess) if reader.start else 0
        self._start = reader.rows_start = stream.seek(start)
        self._decoder.restart(at_start=not start)
        while (left := reader.end - stream.tell()) > 0:
            if not (raw := self._read(min(left, self._size), LONGEST_ROW + 1)):
                break
            yield self._converted(raw)

    def _read(self, size: int, more: int) -> bytes:
        """So many bytes, and up to `more` to end their last line, which then needs no moving."""
        raw = self._stream.read(size)
        return raw if raw.endswith(b"\n") else _joined(raw, self._stream.readline(more))

    def _guessed_start(self, guess: Guess | None) -> int:
        self._stream.seek(self._reader.start - 1)
        line_start = self._reader.start - 1 + len(self._stream.readline(LONGEST_ROW))
        if guess is None:
            return line_start
        window = b""
        for size in _WINDOWS:
            window += self._stream.read(size - len(window))
            if (found := guess(window)) is not None:
                return line_start + found
        return line_start

    def _grow_head(self) -> None:
        raw = self._stream.read(max(len(self.head), HEAD))
        self._is_whole = not raw
        self.head += self._converted(raw, is_last=self._is_whole)

    def _converted(self, raw: bytes, is_last: bool = False) -> bytes:
        block = self._decoder.convert(raw, None if is_last else self._stream)
        return block.replace(b"\r", b"\n") if self._old_mac else block

    def _report(self) -> None:
        summary, encoding = self._reader.summary, self._decoder.encoding
        summary.encoding, summary.guessed = encoding.name, encoding.guessed
        summary.undecodable = self._decoder.undecodable
        self._reader.remark(encoding.note)


def _joined(*pieces: bytes) -> bytes:
    """Unlike +, this lets go of the GIL to copy a megabyte or more. A lone piece is not copied."""
    return b"".join([piece for piece in pieces if piece])


def _whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Blocks that end in a line feed, but for the file's last. None is empty."""
    waiting: list[bytes] = []
    for piece in pieces:
        if cut := piece.rfind(b"\n") + 1:
            yield _joined(*waiting, piece[:cut])
            waiting = []
        waiting.append(piece[cut:])
        if sum(map(len, waiting)) > LONGEST_ROW:
            raise too_long()
    if last := b"".join(waiting):
        yield last
