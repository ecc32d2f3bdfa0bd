"""Bytes to text: which encoding, and the conversion to UTF-8."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

from mapreduce.options.reading import Insisted
from mapreduce.readers import labels
from mapreduce.readers.guessing import guess
from mapreduce.readers.parsed import Parsed, UnreadableError, preview_of

HEAD = 64 * 1024

_MARKED = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
BYTE_ORDER_MARKS = tuple(_MARKED)
_WIDE = "utf-16", "utf-32"

# Colours and cursor moves; links and window titles; the choice of ASCII that ends `tput sgr0`.
_TERMINAL_CODE = re.compile(rb"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b\n]*+(?:\a|\x1b\\)|\(B)")
_CONTROL = re.compile(rb"[\0-\x06\x0e-\x19]")
_NUL_BLOCK = re.compile(rb"\0{8,}")  # UTF-32 has shorter runs.

# Stands for one undecodable byte. No sound text holds a lone surrogate, unlike U+FFFD.
_MARK = "\udc00"


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    if character := labels.added_by_windows(error):
        return character, error.start + 2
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
        text = (sample if self.guessed else sample[:1000]).decode(self.name, "ignore")
        if "\x1b" in text:
            text = without_colours(text.encode(errors="ignore")).decode()
        if self.guessed and (telling := re.search(r"[^\0-\x7f]", text)) and telling.start() > 100:
            return "…" + preview_of(text[telling.start() - 60 :])
        return preview_of(text)


UTF8 = Encoding("utf-8")


def encoding_of(data: bytes, chosen: str | None = None, label: str | None = None) -> Encoding:
    """What the bytes plainly are, else the user's choice, else a web label's, else chardet's guess.

    `data` is a whole file or a sample of one. Raises UnreadableError if it is not text.
    """
    if not chosen and data.isascii() and 0 not in data and 0x1B not in data:
        return UTF8  # A job may have 200,000 such files.
    insisted, chosen = isinstance(chosen, Insisted), chosen and _name(chosen)
    given = chosen or (label and labels.encoding_of(label))
    plain = next((name for mark, name in _MARKED.items() if data.startswith(mark)), None)
    if not (plain or (given and given.startswith(_WIDE) and 0 in data)):
        data = _without_nul_blocks(data)
        if not insisted and _is_utf8(data, chosen):
            plain = "utf-8"
    if plain:
        return Encoding(plain, instead_of=None if (chosen or plain).startswith(plain) else chosen)
    if given and (0 not in data or given.startswith(_WIDE)):
        return Encoding(given)
    name = _name(guess(data if b"\x1b$" in data or 0 in data else without_colours(data)))
    return Encoding(given) if given else Encoding(name, guessed=name != "utf-8")


def _without_nul_blocks(data: bytes) -> bytes:
    """A log as it was before a crash left NULs in it. Other data with NULs is left as it is."""
    if 0 not in data:
        return data
    rest = _NUL_BLOCK.sub(b"\n", data)
    head = rest[:HEAD]
    if len(rest) == 1 and len(data) < HEAD:  # A small file of nothing else.
        return data
    return rest.replace(b"\0", b" ") if len(_CONTROL.findall(head)) <= len(head) // 1000 else data


def _is_utf8(data: bytes, chosen: str | None) -> bool:
    """Spares the usual file chardet's load time, and a damaged one being taken for mojibake."""
    head = data[:HEAD]
    if 0 in head or (0x1B in head and b"\x1b$" in head):  # UTF-16 and ISO-2022 can pass as ASCII.
        return False
    if data.isascii():
        return not chosen or (chosen.startswith(_WIDE) and b" " in head)
    with suppress(UnicodeDecodeError):  # A sample may end inside a character.
        return not codecs.utf_8_decode(data, "strict", False)[0].isascii()
    text, used = codecs.utf_8_decode(data, "ignore", False)
    stray = used - len(text.encode())
    evidence = 20 if chosen else 2  # Sound characters for each stray byte.
    return len(text) - len(text.encode("ascii", "ignore")) >= evidence * stray


def _name(encoding: str) -> str:
    return codecs.lookup(encoding).name.removesuffix("-sig")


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
