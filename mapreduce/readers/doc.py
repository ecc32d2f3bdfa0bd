"""Word 97-2003 files to text. The structures are those of Microsoft's specification, [MS-DOC].

anydoc reads them too, but loses text boxes and words with readings, and keeps hidden text.
"""

import io
import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise

import olefile

from mapreduce.readers.note_marks import END, NOTE, RAISED
from mapreduce.readers.parsed import DAMAGED, ENCRYPTED, UnreadableError

# Places in the file's first block, the FIB.
_VERSION, _FLAGS, _STORY_LENGTHS = 0x02, 0x0A, 0x4C
_STYLES, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _PIECES = 0xA2, 0xFA, 0x102, 0x1A2
_WORD_97 = 0xC0
_LOCKED, _SECOND_TABLE = 0x100, 0x200
# The text is eight stories in a row. These are the body, footnotes, endnotes and text boxes.
_COUNTED_STORIES = (0, 1, 5, 6)
_PAGE = 512
_PAGE_NUMBER_BITS = (1 << 22) - 1  # The other ten of the 32 may hold anything.
_ONE_BYTE_TEXT = 1 << 30
# Properties. The top three bits of each give the size of its value.
_DELETED, _HIDDEN, _POSITION, _DROP_CAP = 0x0800, 0x083C, 0x2A48, 0x442C
_LIST = 0x460B
_VALUE_SIZES = (1, 1, 2, 4, 2, 2, None, 3)

_FIELD_MARK = re.compile("([\x13\x14\x15])")
_RUBY = re.compile(r"\s*EQ .*?\\s\\up ?\d+\([^()]*\)[,;](.*)\)")
_INVISIBLE = re.compile("[\x05\x1f]")  # A comment's anchor, and a soft hyphen.
_BREAK = re.compile("[\0-\x08\x0b-\x1d]")


def text_and_labels(data: bytes) -> tuple[str, list[str]]:
    """The text, with tracked changes accepted and marked for `note_marks`, and its list labels.

    What a label says is not worked out: each is a bullet.
    """
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        main = file.openstream("WordDocument").read()
        if _number(main, _VERSION, 2) < _WORD_97:
            raise UnreadableError("It is from Word 95 or older. Open it, and save it as .docx.")
        flags = _number(main, _FLAGS, 2)
        if flags & _LOCKED:
            raise UnreadableError(ENCRYPTED)
        table = file.openstream("1Table" if flags & _SECOND_TABLE else "0Table").read()

    def part(place: int) -> bytes:
        start, length = struct.unpack_from("<II", main, place)
        return bytes(table[start : start + length])

    pieces = list(_pieces(part(_PIECES)))
    marked = _marked(main, part(_CHARACTER_PAGES), part(_PARAGRAPH_PAGES))
    stories = list(pairwise(accumulate(struct.unpack_from("<8I", main, _STORY_LENGTHS), initial=0)))
    body, *others = (
        _without_field_codes("".join(_story(main, pieces, marked, *stories[number])))
        for number in _COUNTED_STORIES
    )
    text = "\n".join([body.replace("\x02", NOTE), *others])
    labels = ["•"] * sum(_in_lists(main, part(_PARAGRAPH_PAGES), part(_STYLES)))
    return _BREAK.sub("\n", _INVISIBLE.sub("", text)).replace("\x1e", "-"), labels


def _in_lists(main: bytes, paragraphs: bytes, styles: bytes) -> Iterator[bool]:
    """For each paragraph, whether it or else its style puts it in a list."""
    listed, place = [], 2 + _number(styles, 0, 2)
    while place < len(styles):
        start, place = place + 2, place + 2 + _number(styles, place, 2)
        found = styles.find(_LIST.to_bytes(2, "little"), start, place)
        listed.append(found >= 0 and _number(styles, found + 2, 2) > 0)
    for page in _pages(main, paragraphs):
        for _, _, style, properties in _paragraphs(page):
            yield bool(properties.get(_LIST, style < len(listed) and listed[style]))


def _paragraphs(page: bytes) -> Iterator[tuple[int, int, int, dict[int, int]]]:
    """Each paragraph's range of bytes, its style and its own properties."""
    for start, end, place in _entries(page, 13):
        place += not page[place]
        # The length is in pairs of bytes, and the first pair is the style.
        properties = _properties(page[place + 3 : place + 1 + 2 * page[place]])
        yield start, end, _number(page, place + 1, 2), properties


def _number(data: bytes, place: int, size: int = 4) -> int:
    return int.from_bytes(data[place : place + size], "little")


def _pieces(clx: bytes) -> Iterator[tuple[int, int, int, int]]:
    """Each piece of text: its first character, its end, its offset, and bytes per character."""
    while clx[0] == 1:
        clx = clx[3 + _number(clx, 1, 2) :]
    count = (_number(clx, 1) - 4) // 12
    edges = struct.unpack_from(f"<{count + 1}I", clx, 5)
    for number, (first, end) in enumerate(pairwise(edges)):
        offset = _number(clx, 5 + 4 * (count + 1) + 8 * number + 2)
        if offset & _ONE_BYTE_TEXT:
            yield first, end, (offset - _ONE_BYTE_TEXT) // 2, 1
        else:
            yield first, end, offset, 2


def _marked(main: bytes, characters: bytes, paragraphs: bytes) -> list[tuple[int, int, str]]:
    """The ranges of bytes that are unseen, raised or a drop cap, in order."""
    found = []
    for page in _pages(main, characters):
        for start, end, place in _entries(page, 1):
            if kind := _character_kind(page[place + 1 : place + 1 + page[place]]):
                found.append((start, end, kind))
    for page in _pages(main, paragraphs):
        if _DROP_CAP.to_bytes(2, "little") not in page:
            continue
        for start, end, _, properties in _paragraphs(page):
            if properties.get(_DROP_CAP, 0) & 7:
                found.append((start, end, "drop cap"))
    return sorted(found)


def _pages(main: bytes, index: bytes) -> Iterator[bytes]:
    count = max(len(index) - 4, 0) // 8
    for number in struct.unpack_from(f"<{count}I", index, len(index) - 4 * count):
        start = (number & _PAGE_NUMBER_BITS) * _PAGE
        yield main[start : start + _PAGE]


def _entries(page: bytes, entry_size: int) -> Iterator[tuple[int, int, int]]:
    """Each range of bytes that a page formats, and where in the page its properties are."""
    count = page[-1]
    edges = struct.unpack_from(f"<{count + 1}I", page)
    for (start, end), place in zip(
        pairwise(edges), page[4 * (count + 1) :: entry_size], strict=False
    ):
        if place:
            yield start, end, 2 * place


@lru_cache(maxsize=1024)
def _character_kind(formatting: bytes) -> str | None:
    properties = _properties(formatting)
    if (properties.get(_DELETED, 0) | properties.get(_HIDDEN, 0)) & 1:
        return "unseen"
    return "raised" if properties.get(_POSITION) == 1 else None


def _properties(formatting: bytes) -> dict[int, int]:
    found, place = {}, 0
    while place + 2 < len(formatting):
        name = _number(formatting, place, 2)
        size = _VALUE_SIZES[name >> 13] or 1 + formatting[place + 2]
        found[name] = _number(formatting, place + 2, size)
        place += 2 + size
    return found


def _story(
    main: bytes,
    pieces: list[tuple[int, int, int, int]],
    marked: list[tuple[int, int, str]],
    start: int,
    stop: int,
) -> Iterator[str]:
    for first, end, offset, width in pieces:
        place, last = (
            offset + (edge - first) * width for edge in (max(first, start), min(end, stop))
        )
        if place >= last:
            continue
        if last > len(main):
            raise UnreadableError(DAMAGED)
        encoding = "cp1252" if width == 1 else "utf-16-le"
        for index in range(bisect_right(marked, place, key=lambda range: range[1]), len(marked)):
            left, right, kind = marked[index]
            if left >= last:
                break
            left, right = max(left, place), max(min(right, last), place)
            yield main[place:left].decode(encoding, "replace")
            yield _as_shown(main[left:right].decode(encoding, "replace"), kind)
            place = right
        yield main[place:last].decode(encoding, "replace")


def _as_shown(text: str, kind: str) -> str:
    if kind == "unseen":  # A hidden mark still ends its field.
        return "".join(_FIELD_MARK.findall(text))
    return RAISED + text + END if kind == "raised" else text.rstrip("\r")


def _without_field_codes(story: str) -> str:
    """A field is a start mark, its code, a second mark, what it shows, and an end mark."""
    shown: list[str] = []
    open_fields: list[int | None] = []
    for part in _FIELD_MARK.split(story):
        if part == "\x13":
            open_fields.append(len(shown))
        elif part not in ("\x14", "\x15"):
            shown.append(part)
        elif open_fields:
            if (start := open_fields.pop()) is not None:
                # A word with a reading above it is stored in the code of a field.
                ruby = _RUBY.match("".join(shown[start:]))
                shown[start:] = [ruby[1]] if ruby else []
            if part == "\x14":
                open_fields.append(None)
    return "".join(shown)
