"""What the readers of textual formats share: the file as a string, and the form of the answer."""

from typing import NamedTuple

from mapreduce.readers.parsed import Parsed, Request
from mapreduce.readers.text import Decoder, Encoding, without_colours


class Decoded(NamedTuple):
    """A file of a textual format, decoded for its reader."""

    text: str
    format: str
    encoding: Encoding
    undecodable: int

    @classmethod
    def of(cls, request: Request) -> "Decoded":
        data = request.data()
        decoder = Decoder(data, request.reading.encoding_for(request.name), request.charset)
        text = decoder.text(data)
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return cls(text, request.format, decoder.encoding, decoder.undecodable)

    def parsed(self, prose: str, note: str = "", lost: tuple[str, str] | None = None) -> Parsed:
        """The reader's answer, given the prose that it found."""
        notes = " ".join(filter(None, (self.encoding.note, note))) or None
        text = without_colours(prose.encode(errors="replace"))  # JSON can spell a lone surrogate.
        name, guessed, _ = self.encoding
        return Parsed(text, self.format, name, notes, self.undecodable, lost, guessed=guessed)
