"""Blanks the footers and note marks of a PowerPoint 97-2003 file, which anydoc takes for text.

The records are those of Microsoft's specification, [MS-PPT]. They refer to each other by offset,
so each text is overwritten where it lies, and keeps its length.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import olefile

from mapreduce.readers.note_marks import END, RAISED, without_note_marks

_STREAM = "PowerPoint Document"
_SHAPE, _PLACEHOLDER, _MARGIN_PLACEHOLDER, _TEXT_STYLE = 0xF004, 0x0BC3, 0x0420, 0x0FA1
_ENCODINGS = {0x0FA0: "utf-16-le", 0x0FA8: "latin-1"}
_MARGINS = range(7, 11)  # The date, the slide's number, the footer and the header.
# The properties of paragraphs and of characters: the bits that announce each, and its size.
_BEFORE_TABS = {0xF: 2, 0x20: 4} | {1 << bit: 2 for bit in (4, 6, 7, 8, 10, 11, 12, 13, 14, 15)}
_AFTER_TABS = {0x10000: 2, 0xE0000: 2, 0x200000: 2}
_BEFORE_POSITION = {0xFFFF: 2, 0x40000: 4} | {1 << bit: 2 for bit in (16, 17, 21, 22, 23)}
_TAB_STOPS, _POSITION = 0x100000, 0x80000

Record = tuple[int, memoryview]


def respelled(data: bytes) -> bytes:
    """The same slides, as anydoc should be given them."""
    with olefile.OleFileIO(file := io.BytesIO(data), write_mode=True) as container:
        stream = bytearray(container.openstream(_STREAM).read())
        _blank(memoryview(stream))
        container.write_stream(_STREAM, bytes(stream))
        return file.getvalue()


def _records(data: memoryview) -> Iterator[tuple[int, memoryview, bool]]:
    """Each record's type and body, and whether that is more records."""
    while len(data) >= 8:
        version, kind, length = struct.unpack_from("<HHI", data)
        yield kind, data[8 : 8 + length], version & 0xF == 0xF
        data = data[8 + length :]


def _atoms(data: memoryview) -> Iterator[Record]:
    for kind, body, is_container in _records(data):
        yield from _atoms(body) if is_container else [(kind, body)]


def _blank(data: memoryview, in_margin: bool = False) -> None:
    records = [*_records(data), (0, data[:0], False)]
    for (kind, body, is_container), (next_kind, style, _) in pairwise(records):
        if is_container:
            _blank(body, in_margin or (kind == _SHAPE and any(map(_is_margin, _atoms(body)))))
        elif encoding := _ENCODINGS.get(kind):
            space = " ".encode(encoding)
            if in_margin:
                body[:] = space * (len(body) // len(space))
            elif next_kind == _TEXT_STYLE:
                with suppress(struct.error):  # Styles that end early leave the rest plain.
                    _blank_marks(body, style, encoding)


def _is_margin(atom: Record) -> bool:
    kind, body = atom
    return kind == _MARGIN_PLACEHOLDER or (kind == _PLACEHOLDER and body[4] in _MARGINS)


def _blank_marks(body: memoryview, style: memoryview, encoding: str) -> None:
    space = " ".encode(encoding)
    width = len(space)
    for first, last in _raised(style, len(body) // width):
        start, end = first * width, last * width
        before, inside, after = (
            str(part, encoding, "replace")
            for part in (body[max(start - 16, 0) : start], body[start:end], body[end : end + 2])
        )
        shown = without_note_marks(before + RAISED + inside + END + after)
        # Latin-1 has few raised digits, and a question mark parts words as a space does.
        new = shown[len(before) : len(shown) - len(after)].ljust(len(inside))
        body[start:end] = new.encode(encoding, "replace").ljust(end - start)[: end - start]


def _size(mask: int, properties: dict[int, int]) -> int:
    return sum(size for bits, size in properties.items() if mask & bits)


def _raised(style: memoryview, length: int) -> Iterator[tuple[int, int]]:
    """The ranges of characters above the line. The runs of paragraphs come first."""
    place = done = 0
    while done <= length:
        count, _, mask = struct.unpack_from("<IHI", style, place)
        place += 10 + _size(mask, _BEFORE_TABS)
        if mask & _TAB_STOPS:
            place += 2 + 4 * struct.unpack_from("<H", style, place)[0]
        place += _size(mask, _AFTER_TABS)
        done += count
    done = 0
    while done < length:
        count, mask = struct.unpack_from("<II", style, place)
        place += 8 + _size(mask, _BEFORE_POSITION)
        if mask & _POSITION:
            if struct.unpack_from("<h", style, place)[0] > 0:
                yield done, min(done + count, length)
            place += 2
        done += count
