"""Bytes to text: which encoding, and the conversion to UTF-8."""

import codecs
import re
from collections.abc import Iterable
from typing import NamedTuple

from mapreduce.readers.parsed import Parsed, UnreadableError, preview_of

HEAD = 64 * 1024
SAMPLE = 200_000

_NOT_TEXT = {
    "image": "It is an image. To count the words in it, run it through OCR first.",
    "audio": "It is a sound recording, not text. Count a transcript instead.",
    "video": "It is a video, not text. Count its subtitles instead.",
    "binary": "It is binary data, not text. Save it as text, docx or PDF; "
    "or if it is UTF-16 text, give that encoding.",
}
BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# On a short text these win by chance far more often than anyone still uses them.
_RARE = (
    *(f"iso8859-{part}" for part in (3, 4, 10, 14, 16)),
    *(f"mac-{region}" for region in ("cyrillic", "greek", "iceland", "latin2", "turkish")),
)

# Colours and cursor moves; links and window titles; the choice of ASCII that ends `tput sgr0`.
_TERMINAL_CODE = re.compile(rb"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b\n]*+(?:\a|\x1b\\)|\(B)")

# Stands for one undecodable byte. No sound text holds a lone surrogate, unlike U+FFFD.
_MARK = "\udc00"


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _MARK * (error.end - error.start), error.end


codecs.register_error("lexmill.mark", _mark)


class Encoding(NamedTuple):
    """An encoding by Python's name for it, and whether that is only a guess."""

    name: str
    guessed: bool = False

    @property
    def note(self) -> str | None:
        if not self.guessed:
            return None
        return f"Its encoding was guessed to be {self.name}. If that is wrong, give the encoding."

    def preview(self, sample: bytes) -> str:
        """A line of the text. For a guess, from where a wrong one would show."""
        if not self.guessed:
            return preview_of(sample[:2000].decode(self.name, "ignore"))
        text = sample.decode(self.name, "ignore")
        telling = re.search(r"[^\0-\x7f]", text)
        if telling and telling.start() > 100:
            return "…" + preview_of(text[telling.start() - 60 :])
        return preview_of(text)


UTF8 = Encoding("utf-8")


def encoding_of(data: bytes, chosen: str | None = None, label: str | None = None) -> Encoding:
    """The user's choice, else UTF-8 if it is that, else what a web label says, else chardet's.

    `data` is a whole file or a sample of one. Raises UnreadableError if it is not text.
    """
    if not chosen and _is_utf8(data):
        return UTF8
    marked = data.startswith(BYTE_ORDER_MARKS)
    given = chosen or (_web_encoding(label) if label and not marked else None)
    if given and (b"\0" not in data or _name(given).startswith(("utf-16", "utf-32"))):
        return Encoding(_name(given))

    import chardet

    cut = data.rfind(b"\n", 0, HEAD) + 1 or HEAD
    sample = data if len(data) <= SAMPLE else sample_of(data[:cut], [data[cut:]])
    # The superset, because the rest of a Latin-1 file may hold Windows' curly quotes.
    found = chardet.detect(
        sample, prefer_superset=True, compat_names=False, exclude_encodings=_RARE
    )
    if found["encoding"] is None:
        kind = (found["mime_type"] or "").partition("/")[0]
        kind = kind if kind in _NOT_TEXT else "binary"
        raise UnreadableError(_NOT_TEXT[kind], kind)
    name = _name(given or found["encoding"])
    if not given and name == "cp1252" and sample.isascii():
        return UTF8
    return Encoding(name, guessed=not (given or marked or name == "utf-8"))


def _name(encoding: str) -> str:
    return codecs.lookup(encoding).name.removesuffix("-sig")


def _web_encoding(label: str) -> str | None:
    """The encoding that browsers take a label for: iso-8859-1 means cp1252."""
    import webencodings

    found = webencodings.lookup(label)
    usable = found and found.name not in ("replacement", "x-user-defined")
    return found.codec_info.name if usable else None


def _is_utf8(data: bytes) -> bool:
    """Spares the usual file chardet's load time, and a damaged one being taken for mojibake."""
    head = data[:HEAD]
    if 0 in head or (0x1B in head and b"\x1b$" in head):  # UTF-16 and ISO-2022 can pass as ASCII.
        return False
    if data.isascii():
        return True
    # A sample may end inside a character.
    text, used = codecs.utf_8_decode(data, "ignore", False)
    stray = used - len(text.encode())
    return not text.isascii() and (
        not stray or len(text) - len(text.encode("ascii", "ignore")) >= 2 * stray
    )


def sample_of(head: bytes, rest: Iterable[bytes]) -> bytes:
    """A file's head, then those of its later lines that can tell encodings apart."""
    if b"\0" in head:  # UTF-16 and UTF-32 have no ASCII lines, and must not be cut at a byte 10.
        return head[: len(head) // 4 * 4]
    sample = bytearray(head)
    for block in rest:
        if not block.isascii():
            sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
        if len(sample) >= SAMPLE:
            break
    return bytes(sample)


class Transcoder:
    """Converts one file to UTF-8, block by block, and counts its undecodable bytes."""

    def __init__(self, encoding: Encoding) -> None:
        self.undecodable = 0
        self._name = encoding.name
        self._decoder = codecs.getincrementaldecoder(encoding.name)("lexmill.mark")

    def convert(self, block: bytes, final: bool = False) -> bytes:
        try:
            text = self._decoder.decode(block, final)
        except UnicodeError as error:
            raise UnreadableError(
                f"It cannot be read as {self._name}: {error}. Give another, such as utf-16-le."
            ) from None
        if marks := text.count(_MARK):
            self.undecodable += marks
            text = text.replace(_MARK, "\ufffd")
        return text.encode(errors="replace")


def without_mark(data: bytes) -> bytes:
    """UTF-8 without its byte order mark."""
    return data.removeprefix(codecs.BOM_UTF8)


def without_colours(lines: bytes) -> bytes:
    """Whole lines of UTF-8 without a terminal's codes. The same object if they have none."""
    return _TERMINAL_CODE.sub(b"", lines) if 0x1B in lines else lines


def read_text(data: bytes, format: str, encoding: Encoding) -> Parsed:
    """Plain text that is held in memory. Undecodable UTF-8 is left for the count to find."""
    if encoding.name == "utf-8":
        return Parsed(without_mark(data), format, encoding.preview(data), "utf-8")
    transcoder = Transcoder(encoding)
    text = without_mark(transcoder.convert(data, final=True))
    preview = encoding.preview(data)
    return Parsed(text, format, preview, encoding.name, encoding.note, transcoder.undecodable)
