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
import pyarrow as pa

from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.records.reader import TableReader
from mapreduce.readers.text import HEAD, D, Data, Decoder
from mapreduce.settings import MIB, format_size

BLOCK = 8 * MIB
"""The most that is read at a time. A task needs several times as much while Arrow parses it."""
PIECE = 4 * HEAD
"""How much of a block is given at a time, once Arrow has refused it."""
LONGEST_ROW = 256 * MIB
_LONGEST_HEAD = 16 * MIB
_WINDOWS = HEAD // 4, 4 * HEAD, 4 * MIB
"""How much is looked at, in turn, for a guess at where a row starts."""
_ENDS_IN_RETURN = re.compile(rb"[^\r\n]*+\r++(?!\n)")
_WHOLE_LINES = re.compile(rb"(?s).*\n")

Guess = Callable[[bytes], int | None]
"""Given some bytes from a line's start: where a row starts in them, or None if it cannot tell."""


def line_feeds_in(data: Data) -> int:
    """Several times as fast as `bytes.count`, and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def after_last_line(data: Data, end: int) -> int:
    """As `data.rfind(b"\\n", 0, end) + 1`, which a view lacks."""
    lines = _WHOLE_LINES.match(data, 0, end)
    return lines.end() if lines else 0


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
        self._grow_head_to(3, _LONGEST_HEAD)
        if b"\r" in self.head and _ENDS_IN_RETURN.match(self.head):
            self._old_mac, self.head = True, self.head.replace(b"\r", b"\n")
        self._start = 0
        self._has_more = self._is_divided = False
        self._begun = b""
        """What has been read after the last whole line."""
        self._held = io.BytesIO()
        """Whole lines of the part that have been read, and are still to be given."""
        self._overrun: list[int] = []
        """The size in the file of each line that has been given from beyond the part's end."""
        self._report()

    def first_lines(self) -> bytes:
        """The head's whole lines, from which every part learns the same about the file."""
        return self.head if self._is_whole else self.head[: self.head.rfind(b"\n") + 1]

    def head_lines(self) -> Iterator[list[str]]:
        """The file's first lines, whatever the part, and then more each time, as the head grows."""
        given = 0
        while True:
            lines = self.first_lines()
            yield io.StringIO(lines[given:].decode(errors="replace"), newline="\n").readlines()
            given = len(lines)
            if self._is_whole or given > LONGEST_ROW:
                return
            if len(self.head) - given > LONGEST_ROW:
                raise too_long()
            self._grow_head()

    def pieces(self) -> Iterator[Data]:
        """All of the file, cut anywhere, for the part at its start. Other parts get nothing."""
        yield self._start_at_head()
        while self._has_more:
            yield self._extended(b"")
        self._report()

    def blocks(self, guess: Guess | None = None, above: int = 0) -> Iterator[Data]:
        """The lines that start in the part, less those `above` the file's first row.

        Without a `guess`, each line is taken to start a row.
        """
        # Where a byte 10 need not end a line, or a line depends on those before, there is no cut.
        is_stateful = self._decoder.encoding.name.startswith(("utf-16", "utf-32", "iso2022"))
        if self._reader.query.part and not (self._old_mac or is_stateful):
            self._start_at_row(guess, above)
        else:
            self._grow_head_to(above, LONGEST_ROW)
            self._begun = b"".join(self._start_at_head().split(b"\n", above)[above:])
            self._lines_before = above
        while True:
            size = PIECE if self._is_divided else self._size
            held = self._held.read(size) + self._held.readline()
            if not (block := held if len(held) >= size else self._with_more_lines(held)):
                break
            yield block
        if self._is_range:
            self._reader.rows_end = self._stream.tell()
        self._report()

    def divide(self, block: Data) -> bool:
        """Give the last block again in pieces, unless it is one. Then a flaw slows only its own."""
        if self._is_divided or len(block) <= PIECE:
            return False
        self.give_back([block])
        self._is_divided = True
        return True

    def next_line(self) -> bytes:
        """The line after all that have been given, for a row that goes on. Empty at the end."""
        if line := self._held.readline():
            return line
        self._held = io.BytesIO(self._with_more_lines(b""))
        if (line := self._held.readline()) or not self._is_range:
            return line
        if raw := self._stream.readline(LONGEST_ROW):
            self._overrun.append(len(raw))
        return self._converted(raw)

    def give_back(self, lines: Sequence[Data]) -> None:
        """Return the last lines that were given. Those beyond the part are left to the next."""
        own = max(len(lines) - len(self._overrun), 0)
        if beyond := len(lines) - own:
            self._stream.seek(-sum(self._overrun[-beyond:]), io.SEEK_CUR)
        self._overrun = []
        if (size := sum(map(len, lines[:own]))) <= self._held.tell():
            self._held.seek(-size, io.SEEK_CUR)
        else:
            self._held = io.BytesIO(b"".join([*lines[:own], self._held.read()]))

    def decoded(self, block: Data) -> str:
        """A block as a string. Its undecodable bytes are counted."""
        return self._decoder.repaired(block)

    def place(self, line: int) -> str:
        """A line of this part, counted from 1, as the whole file numbers it."""
        return f"line {self._lines_before + line:,}"

    @property
    def _is_range(self) -> bool:
        return self._reader.rows_start is not None

    @cached_property
    def _lines_before(self) -> int:
        """It takes a pass over all that precedes, so it is counted only for a bad row."""
        resume = self._stream.tell()
        self._stream.seek(0)
        sizes = (min(BLOCK, self._start - at) for at in range(0, self._start, BLOCK))
        lines = sum(line_feeds_in(self._stream.read(size)) for size in sizes)
        self._stream.seek(resume)
        return lines

    def _start_at_head(self) -> bytes:
        """Read on from the head, and give that, if this is the part at the file's start."""
        is_first = self._reader.start == 0 < self._reader.end
        self._has_more = is_first and not self._is_whole
        return self.head if is_first else b""

    def _start_at_row(self, guess: Guess | None, above: int) -> None:
        reader, stream = self._reader, self._stream
        start = reader.query.first_row
        if start is None and reader.start:
            start = self._guessed_start(guess)
        elif start is None:
            start = stream.seek(0) + sum(len(stream.readline()) for _ in range(above))
        self._start = reader.rows_start = stream.seek(start)
        self._decoder.restart(at_start=not start)
        self._has_more = start < reader.end

    def _with_more_lines(self, held: bytes) -> Data:
        """The last held lines, and the part's next. Only the file's last may lack a line feed."""
        block: Data = held + self._begun
        self._held, self._begun, self._is_divided = io.BytesIO(), b"", False
        while self._has_more:
            block = self._extended(block)
            cut = after_last_line(block, len(block))
            if len(block) - cut > LONGEST_ROW:
                raise too_long()
            if cut > len(held):
                self._begun = bytes(block[cut:])
                return block[:cut]
        return block

    def _extended(self, before: Data) -> Data:
        """What has been read, and then the part's next bytes, if possible up to a line's end."""
        stream, start, size = self._stream, len(before), max(self._size, len(before))
        if self._is_range:
            size = min(size, self._reader.end - stream.tell())
        # Arrow's allocator reuses this for the parse. Python's would give it back, under the GIL.
        block = memoryview(pa.allocate_buffer(start + size + HEAD)).cast("B")
        block[:start] = before
        end = start + stream.readinto(block[start : start + size])  # type: ignore[attr-defined]
        most = LONGEST_ROW + 1 if self._is_range else HEAD
        rest = b"" if end == start or block[end - 1] == ord("\n") else stream.readline(most)
        if len(rest) > HEAD:
            block = memoryview(b"".join([block[:end], rest]))
        else:
            block = block[: end + len(rest)]
            block[end:] = rest
        self._has_more = end > start and not (self._is_range and stream.tell() >= self._reader.end)
        converted = self._converted(raw := block[start:], is_last=end == start)
        if converted is raw:
            return block
        return b"".join([before, converted]) if before else converted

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

    def _grow_head_to(self, lines: int, most: int) -> None:
        while self.head.count(b"\n") < lines and len(self.head) < most and not self._is_whole:
            self._grow_head()

    def _grow_head(self) -> None:
        raw = self._stream.read(max(len(self.head), HEAD))
        self._is_whole = not raw
        self.head += self._converted(raw, is_last=self._is_whole)

    def _converted(self, raw: D, is_last: bool = False) -> D | bytes:
        block = self._decoder.convert(raw, None if is_last else self._stream)
        return bytes(block).replace(b"\r", b"\n") if self._old_mac else block

    def _report(self) -> None:
        summary, encoding = self._reader.summary, self._decoder.encoding
        summary.encoding, summary.guessed = encoding.name, encoding.guessed
        summary.undecodable = self._decoder.undecodable
        self._reader.remark(encoding.note)
