"""Plain text that is too large to hold, turned into UTF-8 as it is read."""

import io
import re
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from typing import IO, Any

from mapreduce.documents import Document, File
from mapreduce.formats import FORMATS
from mapreduce.options import ReadOptions
from mapreduce.readers import text
from mapreduce.readers.identify import identify
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.text import HEAD, Encoding, Transcoder
from mapreduce.settings import MIB
from mapreduce.sources.ranges import head_of, open_range

_SAMPLE = 4 * MIB
_ESCAPE = 0x1B


class TextStream:
    """One document's text, or a range of it. Most bytes go straight into the reader's buffer.

    ASCII is the same in nearly every encoding, so it needs no decision. The first other byte
    brings one, from a sample that starts there. Every range of a file thus decides alike.
    """

    def __init__(
        self,
        name: str,
        head: bytes,
        reading: ReadOptions,
        charset: str | None,
        open: Callable[[], IO[bytes]],
        file: File | None = None,
        at_start: bool = True,
    ) -> None:
        self.name, self._head, self._open = name, head, open
        self._at_start = at_start
        self.file = file
        """The file on a disk, if it is one."""
        self._labels = reading.encoding_for(name), charset
        self._strips_colours = reading.as_ != "text"
        encoding = text.encoding_of(head, *self._labels)
        self._settle(encoding, head)
        could_be_surer = encoding.guessed and 0 not in head and not head.isascii()
        self._undecided = could_be_surer or _reads_as_ascii(head, encoding)
        self._stream: IO[bytes] | None = None
        self._converted = io.BytesIO()
        self._ended = False
        self.is_verbatim = True
        """Whether every byte so far was UTF-8 as it stood, but for a byte order mark."""
        self.described: Callable[[Document], Document] = lambda document: document
        """Adds to its record what is known from elsewhere."""
        self.error: UnreadableError | None = None

    def fill(self, buffer: bytearray, start: int, end: int) -> int:
        """Put more text into `buffer[start:end]`, and say how much. 0 is the end."""
        room = memoryview(buffer)[start:end]
        try:
            while not (got := self._converted.readinto(room)) and not self._ended:
                is_first = self._at_start and self._stream is None
                stream: Any = self._stream or self._open()
                self._stream, got = stream, stream.readinto(room)
                if got and not is_first and self._passes(buffer, start, start + got):
                    break
                self._convert(bytes(room[:got]), stream, is_first)
        except UnreadableError as error:
            self.error, self._ended, got = error, True, 0
        return got

    def document(self) -> Document:
        """The record of the text that has been read."""
        if self.error:
            return Document(self.name, "failed", format="text", reason=self.error.reason)
        encoding, undecodable = self._encoding, self._transcoder.undecodable
        described = ("text", encoding.name, encoding.note, self._preview, 0, undecodable)
        document = Document(self.name, "counted", None, *described, guessed=encoding.guessed)
        return self.described(document)

    @property
    def mark_size(self) -> int:
        return len(self._head) - len(text.without_mark(self._head))

    def rewind(self) -> None:
        """Start again. Only a file on a disk can."""
        self.close()
        self._stream, self._converted, self._ended = None, io.BytesIO(), False
        self._transcoder = Transcoder(self._encoding)

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    def _settle(self, encoding: Encoding, sample: bytes) -> None:
        self._encoding, self._transcoder = encoding, Transcoder(encoding)
        if encoding.guessed or sample is self._head:
            self._preview = encoding.preview(sample)
        self._undecided = False

    def _passes(self, buffer: bytearray, start: int, end: int) -> bool:
        if self._strips_colours and buffer.find(_ESCAPE, start, end) >= 0:
            return False
        if self._undecided:  # As isascii, but quicker, with no copy and without the GIL.
            import numpy as np

            return bool(np.frombuffer(buffer, np.uint8, end - start, start).max() < 0x80)
        return self._encoding.name == "utf-8"

    def _convert(self, block: bytes, stream: IO[bytes], is_first: bool) -> None:
        self._ended = not block
        if self._undecided and not block.isascii():
            if self.file:
                self._settle(*_decided_on_disk(self.file, *self._labels))
            else:
                block += stream.read(_SAMPLE)
                self._settle(*_decided(lambda: [block], *self._labels))
        if is_first or _ESCAPE in block:
            block += stream.readline(HEAD)  # So that no mark and no colour code is cut.
        plain = block
        if not self._undecided and self._encoding.name != "utf-8":
            plain = self._transcoder.convert(block, self._ended)
        if self._strips_colours:
            plain = text.without_colours(plain)
        self.is_verbatim &= plain is block
        self._converted = io.BytesIO(text.without_mark(plain) if is_first else plain)


def _reads_as_ascii(head: bytes, encoding: Encoding) -> bool:
    """Whether a head is ASCII, and means the same in this encoding."""
    return head.isascii() and head.decode(encoding.name, "replace") == head.decode()


def _decided(
    blocks: Callable[[], Iterable[bytes]], chosen: str | None, charset: str | None
) -> tuple[Encoding, bytes]:
    """The encoding of a text, and the sample that told it. Only a guess needs a long one."""
    with suppress(UnreadableError):
        sample = _from_first_accent(blocks(), HEAD)
        if (encoding := text.encoding_of(sample, chosen, charset)).guessed:
            sample = _from_first_accent(blocks(), _SAMPLE)
            encoding = text.encoding_of(sample, chosen, charset)
        if _reads_as_ascii(b"ASCII", encoding):
            return encoding, sample[:HEAD]
    # It starts as text, so it is text with some damage further on.
    return text.encoding_of(b"ASCII", chosen), b""


@lru_cache(maxsize=16)
def _decided_on_disk(file: File, chosen: str | None, charset: str | None) -> tuple[Encoding, bytes]:
    def blocks() -> Iterable[bytes]:
        with open_range(file, 0, None) as stream:
            yield from iter(partial(stream.read, 4 * HEAD), b"")

    return _decided(blocks, chosen, charset)


def _from_first_accent(blocks: Iterable[bytes], size: int) -> bytes:
    sample = bytearray()
    for block in blocks:
        if sample:
            sample += block
        elif not block.isascii() and (first := re.search(rb"[\x80-\xff]", block)):
            sample += block[first.start() :]
        if len(sample) >= size:
            break
    return bytes(sample[:size])


def shareable(file: File, reading: ReadOptions) -> File | None:
    """The file with its checksum, if it is plain text of which any range can be read by itself."""
    try:
        head = head_of(file)[: file.size]
        format = FORMATS.get(identify(file.name, head, reading.as_))
        if not head or not format or format.reader or not reading.wants(file.name):
            return None
        encoding = text.encoding_of(head, reading.encoding_for(file.name))
    except (OSError, UnreadableError):  # The task that gets it will say so.
        return None
    if encoding.name == "utf-8" or _reads_as_ascii(head, encoding):
        return file._replace(checksum=zlib.crc32(head))
    return None
