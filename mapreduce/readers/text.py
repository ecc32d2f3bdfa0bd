"""Bytes to text: which encoding, and the conversion to UTF-8."""

import codecs
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from mapreduce.readers.parsed import Parsed, Request, UnreadableError, preview_of

HEAD = 64 * 1024
SAMPLE = 200_000

_NOT_TEXT = {
    "image": "It is an image. To count the words in it, run it through OCR first.",
    "audio": "It is a sound recording, not text. Count a transcript instead.",
    "video": "It is a video, not text. Count its subtitles instead.",
    "binary": "It is binary data, not text. Save it as text, docx or PDF; "
    "or if it is UTF-16 text, give that encoding.",
}
_MARKED = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
BYTE_ORDER_MARKS = tuple(_MARKED)
# On a short text these win by chance far more often than anyone still uses them.
_RARE = (
    *(f"iso8859-{part}" for part in (3, 4, 10, 14, 16)),
    *(f"mac-{region}" for region in ("cyrillic", "greek", "iceland", "latin2", "turkish")),
)
_ISO = tuple(f"iso8859-{part}" for part in (1, 2, 5, 6, 7, 8, 9, 13, 15))
_AS_BROWSERS_READ = {"gbk": "gb18030", "iso2022_jp": "iso2022_jp_ext"}

# Colours and cursor moves; links and window titles; the choice of ASCII that ends `tput sgr0`.
_TERMINAL_CODE = re.compile(rb"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b\n]*+(?:\a|\x1b\\)|\(B)")
_NUL_BLOCK = re.compile(rb"\0{8,}")  # A crash leaves these in a log. UTF-32 has shorter runs.
_TELLING = re.compile(rb"[\x80-\xff](?:[\0-\x7f]{0,80}+[\x80-\xff]){0,4000}+[\0-\x7f]{0,40}")

# Stands for one undecodable byte. No sound text holds a lone surrogate, unlike U+FFFD.
_MARK = "\udc00"


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding in ("euc_jp", "iso2022_jp_ext"):
        # Browsers read the rows that Windows added, such as ① and 髙. Python has them in cp932.
        with suppress(ValueError):
            first = 0xA1 if error.encoding == "euc_jp" else 0x21
            row, cell = (byte - first for byte in error.object[error.start : error.start + 2])
            if row in (12, 88, 89, 90, 91) and 0 <= cell < 94:
                lead, trail = divmod(row * 94 + cell, 188)
                pair = lead + (0x81 if lead < 31 else 0xC1), trail + (0x40 if trail < 63 else 0x41)
                return bytes(pair).decode("cp932"), error.start + 2
    return _MARK * (error.end - error.start), error.end


codecs.register_error("lexmill.mark", _mark)


class Encoding(NamedTuple):
    """An encoding by Python's name for it, and whether that is only a guess."""

    name: str
    guessed: bool = False
    instead_of: str | None = None
    """The user's choice, where that would have garbled the file."""

    @property
    def note(self) -> str | None:
        if self.instead_of:
            return f"It is plainly in {self.name}, so it was not read as {self.instead_of}."
        if not self.guessed:
            return None
        return f"Its encoding was guessed to be {self.name}. If that is wrong, give the encoding."

    def preview(self, sample: bytes) -> str:
        """A line of the text. For a guess, from where a wrong one would show."""
        if not self.guessed:
            sample = sample[:2000]
        text = without_colours(sample.decode(self.name, "ignore").encode(errors="ignore")).decode()
        telling = re.search(r"[^\0-\x7f]", text)
        if self.guessed and telling and telling.start() > 100:
            return "…" + preview_of(text[telling.start() - 60 :])
        return preview_of(text)


UTF8 = Encoding("utf-8")


def encoding_of(data: bytes, chosen: str | None = None, label: str | None = None) -> Encoding:
    """What the bytes plainly are, else the user's choice, else a web label's, else chardet's guess.

    `data` is a whole file or a sample of one. Raises UnreadableError if it is not text.
    """
    chosen = chosen and _name(chosen)
    if plain := _plain_encoding(data, chosen):
        overruled = chosen if chosen and not chosen.startswith(plain) else None
        return Encoding(plain, instead_of=overruled)
    given = chosen or (label and _web_encoding(label))
    if given and (0 not in data or given.startswith(("utf-16", "utf-32"))):
        return Encoding(given)
    guess = _guess(data)
    return Encoding(given) if given else Encoding(guess, guessed=guess != "utf-8")


def _plain_encoding(data: bytes, chosen: str | None) -> str | None:
    """Spares the usual file chardet's load time, and a damaged one being taken for mojibake."""
    if data.startswith(BYTE_ORDER_MARKS):
        return next(name for mark, name in _MARKED.items() if data.startswith(mark))
    head = data[:HEAD]
    if 0 in head or (0x1B in head and b"\x1b$" in head):  # UTF-16 and ISO-2022 can pass as ASCII.
        return None
    if data.isascii():
        fits = chosen and not (chosen.startswith(("utf-16", "utf-32")) and re.search(rb"\s", head))
        return None if fits else "utf-8"
    return "utf-8" if _is_mostly_utf8(data) else None


def _is_mostly_utf8(data: bytes) -> bool:
    text, used = codecs.utf_8_decode(data, "ignore", False)  # A sample may end inside a character.
    stray = used - len(text.encode())
    return not text.isascii() and (
        not stray or len(text) - len(text.encode("ascii", "ignore")) >= 2 * stray
    )


def _guess(data: bytes) -> str:
    import chardet

    narrow = _NUL_BLOCK.sub(b"\n", data) if 0 in data else data
    if 0 not in narrow[:HEAD] and b"\x1b$" not in narrow and (len(narrow) > 1 or len(data) >= HEAD):
        data = without_colours(narrow)
    found = chardet.detect(data, max_bytes=HEAD, compat_names=False)
    if found["encoding"] is None:
        kind = (found["mime_type"] or "").partition("/")[0]
        kind = kind if kind in _NOT_TEXT else "binary"
        raise UnreadableError(_NOT_TEXT[kind], kind)
    if (name := _name(found["encoding"])).startswith(("utf-16", "utf-32", "iso2022")):
        return name
    if data.isascii() or _is_mostly_utf8(data):
        return "utf-8"
    # The ISO sets have control codes where Windows has curly quotes and œ. The rest of a file may
    # hold those too, hence the superset, and Latin-9 only where a letter of its own shows.
    unlikely = _ISO if re.search(rb"[\x80-\x9f]", data) else ()
    unlikely += () if re.search(rb"[\xa4\xa6\xa8\xb4\xb8\xbc-\xbe]", data) else ("iso8859-15",)
    excluded = (*_RARE, *unlikely, "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
    found = chardet.detect(
        _telling(data), prefer_superset=True, compat_names=False, exclude_encodings=excluded
    )
    return _name(found["encoding"] or "utf-8")  # It starts as text, so the rest is damage.


def _telling(data: bytes) -> bytes:
    """What is not ASCII, with the words around it. chardet weighs only the first 16 KB it gets."""
    sample, end = bytearray(), 0
    while len(sample) < SAMPLE and (stretch := _TELLING.search(data, end)):
        sample += data[max(end, stretch.start() - 40) : (end := stretch.end())]
    return bytes(sample)


def _name(encoding: str) -> str:
    return codecs.lookup(encoding).name.removesuffix("-sig")


def _web_encoding(label: str) -> str | None:
    """The encoding that browsers take a label for: iso-8859-1 means cp1252."""
    import webencodings

    found = webencodings.lookup(label)
    usable = found and found.name not in ("replacement", "x-user-defined")
    name = _name(found.codec_info.name) if usable else ""
    return _AS_BROWSERS_READ.get(name, name) or None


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
        return self.decode(block, final).encode(errors="replace")

    def decode(self, block: bytes, final: bool = False) -> str:
        try:
            text = self._decoder.decode(block, final)
        except UnicodeError as error:
            raise UnreadableError(
                f"It cannot be read as {self._name}: {error}. Give another, such as utf-16-le."
            ) from None
        if marks := text.count(_MARK):
            self.undecodable += marks
            text = text.replace(_MARK, "\ufffd")
        return text


def without_mark(data: bytes) -> bytes:
    """UTF-8 without its byte order mark."""
    return data.removeprefix(codecs.BOM_UTF8)


def without_colours(lines: bytes) -> bytes:
    """Whole lines of UTF-8 without a terminal's codes. The same object if they have none."""
    return _TERMINAL_CODE.sub(b"", lines) if 0x1B in lines else lines


def read_text(data: bytes, format: str, encoding: Encoding, raw: bool = False) -> Parsed:
    """Plain text that is held in memory, without its colour codes unless it is wanted `raw`.

    Undecodable UTF-8 is left for the count to find.
    """
    text, undecodable = data, 0
    if encoding.name != "utf-8":
        transcoder = Transcoder(encoding)
        text, undecodable = transcoder.convert(data, final=True), transcoder.undecodable
    text = without_mark(text if raw else without_colours(text))
    parsed = Parsed(text, format, encoding.preview(data), encoding.name, encoding.note, undecodable)
    return parsed._replace(guessed=True) if encoding.guessed else parsed


class Decoded(NamedTuple):
    """A file of a textual format, decoded for its reader."""

    text: str
    format: str
    encoding: Encoding
    undecodable: int

    @classmethod
    def of(cls, request: Request) -> "Decoded":
        data = request.data()
        encoding = encoding_of(data, request.reading.encoding_for(request.name), request.charset)
        transcoder = Transcoder(encoding)
        text = transcoder.decode(data, final=True).removeprefix("\ufeff")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return cls(text, request.format, encoding, transcoder.undecodable)

    def parsed(self, prose: str, note: str = "", lost: tuple[str, str] | None = None) -> Parsed:
        """The reader's answer, given the prose that it found."""
        notes = " ".join(filter(None, (self.encoding.note, note))) or None
        text, preview = prose.encode(errors="replace"), preview_of(prose)
        preview = preview.encode(errors="replace").decode()  # JSON can spell a lone surrogate.
        name, guessed, _ = self.encoding
        return Parsed(
            text, self.format, preview, name, notes, self.undecodable, lost, guessed=guessed
        )
