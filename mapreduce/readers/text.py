"""The one decoder: it decides a file's encoding, and turns its bytes into UTF-8."""

import codecs
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from typing import IO, NamedTuple, Protocol, TypeVar, cast

from mapreduce.options.reading import Insisted
from mapreduce.readers.charsets import added_by_windows, guess, named_by
from mapreduce.readers.parsed import Parsed, Request, UnreadableError, preview_of

Data = bytes | memoryview
T = TypeVar("T")
D = TypeVar("D", bound=Data)

HEAD = 64 * 1024
_SAMPLE = 64 * HEAD
"""How much a guess at an encoding may look at."""
_ESCAPE = 0x1B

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
TERMINAL_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|\(B)"
_TERMINAL_CODE = re.compile(TERMINAL_CODE.encode())
_CONTROL = re.compile(rb"[\0-\x06\x0e-\x19]")
_NUL_BLOCK = re.compile(rb"\0{8,}")  # UTF-32 has shorter runs.

# Stands for one undecodable byte. No sound text holds a lone surrogate, unlike U+FFFD.
_MARK = "\udc00"


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    if character := added_by_windows(error):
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


def is_plain_ascii(data: bytes, chosen: str | None) -> bool:
    """Whether the bytes need no guess and no Decoder. A job may have 200,000 such files."""
    return not chosen and data.isascii() and 0 not in data and _ESCAPE not in data


def encoding_of(data: bytes, chosen: str | None = None, label: str | None = None) -> Encoding:
    """What the bytes plainly are, else the user's choice, else a web label's, else chardet's guess.

    `data` is a whole file or a sample of one. Raises UnreadableError if it is not text.
    """
    if is_plain_ascii(data, chosen):
        return UTF8
    insisted, chosen = isinstance(chosen, Insisted), chosen and _name(chosen)
    given = chosen or (label and named_by(label))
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
    if 0 in head or (
        _ESCAPE in head and b"\x1b$" in head
    ):  # UTF-16 and ISO-2022 can pass as ASCII.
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


class Reopenable(Protocol):
    """A file that can be read from its start by whoever has a range of it."""

    def open(self) -> IO[bytes]: ...

    def once(self, topic: str, judge: Callable[[], T]) -> T:
        """What `judge` finds about the whole file, which its other ranges need not find again."""


class Decoder:
    """Turns one file, or a range of it, into UTF-8 without a byte order mark.

    ASCII is the same in nearly every encoding, so it needs no decision. The file's first other
    byte brings one, from a sample that starts there, and so every range of a file decides alike.
    Faults in UTF-8 are left in the bytes for the count to find.
    """

    def __init__(
        self,
        head: bytes,
        chosen: str | None = None,
        label: str | None = None,
        file: Reopenable | None = None,
        strips_colours: bool = False,
    ) -> None:
        """`head` is the file's start, or all of it. Raises UnreadableError if it is not text."""
        self.encoding = encoding_of(head, chosen, label)
        self.file, self._chosen, self._label = file, chosen, label
        self._head = self._sample = head
        self._strips_colours = strips_colours
        self._is_decided = len(head) < HEAD or not self._may_learn_more()
        self.restart()

    def restart(self, at_start: bool = True) -> None:
        """Begin again, at the file's start or further on. What has been decided stands."""
        self._at_start = at_start
        self._codec: codecs.IncrementalDecoder | None = None
        self.undecodable = 0
        self.is_verbatim = True
        """Whether every byte so far was UTF-8 as it stood, but for a byte order mark."""

    @property
    def can_start_anywhere(self) -> bool:
        """Whether a job may look for its cuts in the raw bytes."""
        return self.encoding.name == "utf-8" or _reads_as_ascii(self._head, self.encoding)

    @property
    def mark_size(self) -> int:
        return len(self._head) - len(without_mark(self._head))

    def preview(self) -> str:
        return self.encoding.preview(self._sample)

    def convert(self, raw: D, rest: IO[bytes] | None = None) -> D | bytes:
        """The next bytes as UTF-8. Unless they are the last, more may be taken from the `rest`.

        Bytes that need no change are not copied: the answer is then the same object.
        """
        block: D | bytes = raw
        if self._strips_colours and (self._at_start or has_escape(raw)):
            # So that no mark and no colour code is cut.
            block = bytes(raw) + (rest.readline(HEAD) if rest else b"")
        is_ascii = not self._is_decided and _is_ascii(block)
        if rest and not (self._is_decided or is_ascii) and (more := self._decide(block, rest)):
            block = b"".join([block, more])
        plain: D | bytes = block
        if not is_ascii and self.encoding.name != "utf-8":
            plain = self._decoded(block, final=not rest).encode(errors="replace")
        if self._strips_colours and isinstance(plain, bytes):
            plain = without_colours(plain)
        self.is_verbatim &= plain is block
        at_start, self._at_start = self._at_start, False
        return without_mark(plain) if at_start else plain

    def text(self, data: bytes) -> str:
        """A whole file as a string. Here faults in UTF-8 are counted too."""
        return self._decoded(data, final=True).removeprefix("\ufeff")

    def repaired(self, converted: Data) -> str:
        """Whole lines from `convert` as a string. Their faults are counted."""
        return self._without_marks(str(converted, errors="lexmill.mark"))

    def _may_learn_more(self) -> bool:
        head, encoding = self._head, self.encoding
        is_guess = encoding.guessed and 0 not in head and not head.isascii()
        return is_guess or _reads_as_ascii(head, encoding)

    def _decide(self, block: Data, rest: IO[bytes]) -> bytes:
        """Decide at the first block that is not ASCII. Give what it took of the `rest` for that."""
        more = b""
        if self.file:
            judge = partial(_decided, partial(_blocks_of, self.file), self._chosen, self._label)
            self.encoding, sample = self.file.once("encoding", judge)
        else:
            more = rest.read(_SAMPLE) + rest.readline(HEAD)
            self.encoding, sample = _decided(lambda: [block, more], self._chosen, self._label)
            if rest.seekable():
                rest.seek(-len(more), 1)
                more = b""
        self._is_decided = True
        self._sample = sample if self.encoding.guessed else self._head
        return more

    def _decoded(self, block: Data, final: bool) -> str:
        name = self.encoding.name
        self._codec = self._codec or codecs.getincrementaldecoder(name)("lexmill.mark")
        try:
            return self._without_marks(self._codec.decode(block, final))
        except UnicodeError as error:
            raise UnreadableError(
                f"It cannot be read as {name}: {error}. Give another, such as utf-16-le."
            ) from None

    def _without_marks(self, text: str) -> str:
        if marks := text.count(_MARK):
            self.undecodable += marks
            return text.replace(_MARK, "\ufffd")
        return text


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


def without_mark(data: D) -> D:
    """UTF-8 without its byte order mark."""
    return cast(D, data[3:]) if data[:3] == codecs.BOM_UTF8 else data


def without_colours(lines: bytes) -> bytes:
    """Whole lines of UTF-8 without a terminal's codes. The same object if they have none."""
    return _TERMINAL_CODE.sub(b"", lines) if _ESCAPE in lines else lines


def has_escape(block: Data) -> bool:
    """Whether it may have a terminal's codes. A view is searched without the GIL."""
    if isinstance(block, bytes):
        return _ESCAPE in block
    import numpy as np

    return bool(_memchr()(np.frombuffer(block, np.uint8).ctypes.data, _ESCAPE, len(block)))


@cache
def _memchr() -> Callable[[int, int, int], int | None]:
    import ctypes

    kind = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t)
    return kind(("memchr", ctypes.CDLL("msvcrt" if os.name == "nt" else None)))


def _is_ascii(block: Data) -> bool:
    """As `bytes.isascii`, but quicker on a long block, and without the GIL."""
    import numpy as np

    return bool(np.frombuffer(block, np.uint8).max(initial=0) < 0x80)


def _reads_as_ascii(head: bytes, encoding: Encoding) -> bool:
    """Whether a head is ASCII, and means the same in this encoding."""
    return head.isascii() and head.decode(encoding.name, "replace") == head.decode()


def _blocks_of(file: Reopenable) -> Iterable[bytes]:
    with file.open() as stream:
        yield from iter(partial(stream.read, 4 * HEAD), b"")


def _decided(
    blocks: Callable[[], Iterable[Data]], chosen: str | None, label: str | None
) -> tuple[Encoding, bytes]:
    """The encoding of a text, and the sample that told it. Only a guess needs a long one."""
    with suppress(UnreadableError):
        sample = _from_first_accent(blocks(), HEAD)
        if (encoding := encoding_of(sample, chosen, label)).guessed:
            sample = _from_first_accent(blocks(), _SAMPLE)
            encoding = encoding_of(sample, chosen, label)
        if _reads_as_ascii(b"ASCII", encoding):
            return encoding, sample[:HEAD]
    # It starts as text, so it is text with some damage further on.
    return encoding_of(b"ASCII", chosen), b""


def _from_first_accent(blocks: Iterable[Data], size: int) -> bytes:
    import numpy as np

    sample = bytearray()
    for block in blocks:
        if sample:
            sample += block[:size]
        elif not _is_ascii(block):
            first = int((np.frombuffer(block, np.uint8) >= 0x80).argmax())
            sample += block[first : first + size]
        if len(sample) >= size:
            break
    return bytes(sample[:size])
