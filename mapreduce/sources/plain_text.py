"""Plain text: a small file at once, and a large one as a stream."""

import io
from collections.abc import Callable, Iterator
from typing import IO

from mapreduce.context import Context
from mapreduce.documents import Document, Extent
from mapreduce.readers.parsed import UnreadableError
from mapreduce.readers.text import HEAD, Decoder
from mapreduce.settings import KIB
from mapreduce.sources.blocks import Block, Labels, Stream
from mapreduce.sources.fields import FileFields

_BLOCK = 512 * KIB


def text_document(name: str, decoder: Decoder, text: Extent | None = None) -> Document:
    """The record of a plain text that has been decoded."""
    encoding = decoder.encoding
    facts = encoding.name, encoding.note, decoder.preview()
    return Document(name, "counted", text, "text", *facts, 0, decoder.undecodable, encoding.guessed)


class TextStream(Stream):
    """One document's text, or a range of it. Most bytes go straight into the mapper's buffer."""

    def __init__(
        self,
        name: str,
        decoder: Decoder,
        open: Callable[[], IO[bytes]],
        fields: FileFields,
        path: str | None = None,
    ) -> None:
        """`path` is where the text lies on this machine's disk, if it does."""
        self.name, self._decoder, self._open = name, decoder, open
        self._fields, self._path = fields, path
        self.is_on_disk = decoder.file is not None
        self._stream: IO[bytes] | None = None
        self._converted = io.BytesIO()
        self._ended = False
        self._error: UnreadableError | None = None

    def blocks(self, id: int, labels: Labels) -> Iterator[Block]:
        group = self._fields.group(self.name)
        yield Block(self._fill, [id], groups=[labels.group(group)] if group else None)

    def document(self) -> Document:
        if self._error:
            return Document(self.name, "failed", format="text", reason=self._error.reason)
        return self._fields.described(text_document(self.name, self._decoder))

    def keep(self, context: Context) -> Document:
        """A file that is UTF-8 as it stands is left where it lies."""
        space = memoryview(bytearray(_BLOCK))

        def pieces() -> Iterator[memoryview]:
            while got := self._fill(space):
                context.progress.check()
                yield space[:got]

        if self._path and all(self._decoder.is_verbatim for _ in pieces()):
            start = self._decoder.mark_size
            text = Extent(self._path, start, start + self.bytes_given)
        else:
            if self._path:
                self._rewind()
            text = context.spool.add_stream(pieces())
        return self.document()._replace(text=None if self._error else text)

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    def _fill(self, space: memoryview) -> int:
        # The first bytes are copied several times as they are converted, so they are few.
        space = space if self.bytes_given else space[:HEAD]
        try:
            while not (got := self._converted.readinto(space)) and not self._ended:
                self._stream = stream = self._stream or self._open()
                got = stream.readinto(space)  # type: ignore[attr-defined]
                self._ended, raw = not got, space[:got]
                if (converted := self._decoder.convert(raw, stream if got else None)) is raw:
                    break
                self._converted = io.BytesIO(converted)
        except UnreadableError as error:
            self._error, self._ended, got = error, True, 0
        self.bytes_given += got
        return got

    def _rewind(self) -> None:
        self.close()
        self._stream, self._converted, self._ended = None, io.BytesIO(), False
        self._decoder.restart()
