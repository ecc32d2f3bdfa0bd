"""What is drawn on a page, and where: all that is asked of PDFium letter by letter."""

import ctypes
import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import TypeAlias

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from mapreduce.readers.pdf.korean import HANGUL

BREAK = "\ufffe"
"""A hyphen that ends a line."""
NARROW, WIDE, OVERHANGING = "\ufdd4\ufdd5\ufdd6"
"""A glyph for which the font names no character, by its shape."""
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdcf\ufe70-\ufefc]")

# Hebrew's vowel points, Arabic, and the scripts of India and South-East Asia.
_SHAPED = re.compile("[\u05b0-\u05bd\u0621-\u06d3\u0900-\u109f\u1780-\u17ff]")
# LibreOffice draws a Korean line's spaces before its letters, and PDFium puts them back wrongly.
_STRAY_SPACE = re.compile(" (?<=[가-힣] )[.,)]")
_RARE = re.compile("[^\t\n\r -\u052f\u1e00-\u2bff]")
_JOINERS = ("\u200c", "\u200d")
_DEEPEST_FORM = 100  # Forms may hold forms. The default of 15 is less than PDFium draws.
# Bitmap fonts may give a size in units of their own.
_SMALLEST, _USUAL_SIZE = 2.0, 10.0
_WIDE_FROM = 0.72  # Ems. In most fonts fi is under 0.65 wide, and ffi over 0.8.

Item: TypeAlias = raw.FPDF_PAGEOBJECT
Mark: TypeAlias = raw.FPDF_PAGEOBJECTMARK


@dataclass(slots=True, eq=False)
class Glyph:
    """One glyph, or a cluster of them. Its measures are in points, along its own line."""

    text: str
    index: int
    left: float
    right: float
    baseline: float
    size: float
    after_space: bool = False
    """Whether the file has a space before it, and not only a gap."""


class Drawing:
    """The characters of one page, numbered as PDFium numbers them."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._spans: dict[bytes, tuple[bytes, str]] = {}
        self._joiners: dict[bytes, float] = {}
        self._load()
        self.rare = rare_in(self.text)
        self.is_shaped = bool(_SHAPED.search(self.rare)) or bool(
            HANGUL.search(self.rare) and _STRAY_SPACE.search(self.text)
        )
        """Whether it has a script whose letters join or change places, or its spaces do."""

    def _load(self) -> None:
        self._characters = self._page.get_textpage()
        self._handle = handle = self._characters.raw
        count = raw.FPDFText_CountChars(handle)
        text: str = self._characters.get_text_range()
        if len(text) != count:  # It has left out control codes, or paired surrogates.
            codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(count))
            text = "".join(BREAK if code in (0, 2) else chr(min(code, 0x10FFFF)) for code in codes)
        # PDFium has one sign for a line's last hyphen and for a glyph with no character.
        self.text = text
        first, *pieces = text.split(BREAK)
        parts, index = [first], len(first)
        for piece in pieces:
            parts += BREAK if raw.FPDFText_GetUnicode(handle, index) else self._shape(index), piece
            index += 1 + len(piece)
        self.text = "".join(parts)

    def _shape(self, index: int) -> str:
        # A ligature is in one font with the letters beside it, and a sign in a formula is not.
        before, item, after = (
            bytes(raw.FPDFText_GetTextObject(self._handle, index + step)) for step in (-1, 0, 1)
        )
        if item not in (before, after):
            return "\ufffd"
        glyph = self.glyph(index)
        if glyph.right - glyph.left > _WIDE_FROM * glyph.size:
            return WIDE
        # The loose box ends at the ink or at the next letter, whichever is further.
        ink = self._characters.get_charbox(index)[2]
        return OVERHANGING if ink > glyph.right - 0.002 * glyph.size else NARROW

    def origin(self, index: int) -> tuple[float, float]:
        raw.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
        return self._x.value, self._y.value

    def size(self, index: int) -> float:
        raw.FPDFText_GetMatrix(self._handle, index, matrix := self._matrix)
        size: float = abs(raw.FPDFText_GetFontSize(self._handle, index))
        size *= math.hypot(matrix.c, matrix.d)
        return size if size > _SMALLEST else _USUAL_SIZE

    def is_level(self, index: int) -> bool:
        return bool(raw.FPDFText_GetCharAngle(self._handle, index) == 0)

    def glyph(self, index: int) -> Glyph:
        box, matrix = self._box, self._matrix
        x, y = self.origin(index)
        raw.FPDFText_GetLooseCharBox(self._handle, index, box)
        size = self.size(index)
        if abs(matrix.b) > abs(matrix.a):  # The line runs up or down the page.
            x, y, right = (y, -x, box.top) if matrix.b > 0 else (-y, x, -box.bottom)
        else:
            x, y, right = (x, y, box.right) if matrix.a >= 0 else (-x, -y, -box.left)
        return Glyph(self.text[index], index, x, right, y, size)

    def is_artifact(self, index: int) -> bool:
        """Whether a tagged PDF says that this character is no part of its content."""
        item = raw.FPDFText_GetTextObject(self._handle, index)
        return any(_name_of(mark) == "Artifact" for mark in _marks(item))

    def widest_gap(self, start: int, end: int) -> float:
        """The widest gap between two neighbouring pieces of one line."""
        count = raw.FPDFText_CountRects(self._handle, start, end - start)
        boxes = [self._characters.get_rect(number) for number in range(count)] if count > 1 else []
        return max((b[0] - a[2] for a, b in pairwise(boxes)), default=0.0)

    def all_glyphs(self) -> list[Glyph]:
        """The glyphs of the whole page. This numbers its characters anew.

        Where letters join or change places, a file gives the ActualText of each cluster of glyphs.
        PDFium repeats that text and loses track of where it is, so we read the marks and
        remove them before PDFium reads the page again.
        """
        marked = [
            (item, mark, text)
            for item in self._text_objects
            for mark in _marks(item)
            if (text := _actual_text(mark)) is not None
        ]
        if marked:
            self._spans = {bytes(item): (bytes(mark), text) for item, mark, text in marked}
            # Persian's non-joiner is drawn as a blank, and PDFium drops those.
            self._joiners = {
                bytes(item): _bounds(item)[0] for item, _, text in marked if text in _JOINERS
            }
            self._characters.close()
            for item, mark, _ in marked:
                raw.FPDFPageObj_RemoveMark(item, mark)
            self._load()
        return self.glyphs(0, len(self.text))

    def glyphs(self, start: int, end: int) -> list[Glyph]:
        """The glyphs of these characters but for spaces, in the order in which they are drawn."""
        objects = self._by_object(start, end)
        if self.is_shaped:  # Only these scripts have signs that reach so far past their line.
            for item in filter(_is_cut_off, self._text_objects):
                objects.pop(bytes(item), None)
        clusters: dict[bytes, Glyph] = {}
        drawn: list[Glyph] = []
        for item in sorted({*objects, *self._joiners}, key=self._order.__getitem__):
            if item not in objects:
                # A joiner is on the line of the letter that is drawn before it.
                text, place = self._spans[item][1], self._joiners[item]
                drawn += [
                    replace(g, text=text, left=place, right=place, after_space=False)
                    for g in drawn[-1:]
                ]
                continue
            glyphs = _without_stray_words(objects[item])
            if item in self._spans:
                mark, text = self._spans[item]
                cluster = clusters.setdefault(mark, glyphs[0])
                cluster.text = text
                cluster.left = min(cluster.left, *(glyph.left for glyph in glyphs))
                cluster.right = max(cluster.right, *(glyph.right for glyph in glyphs))
                glyphs = [cluster] if text and cluster is glyphs[0] else []
            if glyphs and (space_at := self._order[item][1]) is not None:
                # A space counts where it takes room. Some programs draw a line's spaces first.
                first = min(glyphs, key=attrgetter("left"))
                first.after_space |= 0.02 < (first.left - space_at) / first.size < 1
            drawn += glyphs
        return drawn

    def _by_object(self, start: int, end: int) -> dict[bytes, list[Glyph]]:
        objects: dict[bytes, list[Glyph]] = {}
        last, after_space = None, False
        for index in range(start, end):
            if self.text[index] in " \r\n\t\xa0" and not self._stands_for_letters(index):
                # PDFium misplaces the spaces of shaped scripts, so their gaps have to do.
                after_space |= not (self.is_shaped or raw.FPDFText_IsGenerated(self._handle, index))
                continue
            glyph = self.glyph(index)
            glyphs = objects.setdefault(bytes(raw.FPDFText_GetTextObject(self._handle, index)), [])
            if after_space and last:
                gap = (glyph.left - last.right) / glyph.size
                glyph.after_space = gap > (-0.02 if glyphs else 0.06)
            if glyphs and _is_ligature(first := glyphs[-1], glyph):
                # PDFium gives the letters of an Arabic one last first.
                backward = RIGHT_TO_LEFT.match(glyph.text)
                first.text = glyph.text + first.text if backward else first.text + glyph.text
            else:
                glyphs.append(glyph)
            last, after_space = glyph, False
        return objects

    def _stands_for_letters(self, index: int) -> bool:
        """Whether a space is really a letter: PDFium gives a nameless glyph its number."""
        if not self._spans or raw.FPDFText_IsGenerated(self._handle, index):
            return False
        span = self._spans.get(bytes(raw.FPDFText_GetTextObject(self._handle, index)))
        return bool(span and span[1].strip())

    @cached_property
    def _text_objects(self) -> list[Item]:
        found = self._page.get_objects([raw.FPDF_PAGEOBJ_TEXT], max_depth=_DEEPEST_FORM)
        return [item.raw for item in found]

    @cached_property
    def _order(self) -> dict[bytes, tuple[int, float | None]]:
        """For each text object, its number and the x of a lone space before it, if any."""
        order: dict[bytes, tuple[int, float | None]] = {}
        blank_at = None
        for number, item in enumerate(self._text_objects):
            left, _, right, _ = _bounds(item)
            order[bytes(item)] = number, blank_at
            blank_at = left if left == right and bytes(item) not in self._joiners else None
        return order


def rare_in(text: str) -> str:
    """The characters that are not Latin, Greek, Cyrillic or punctuation."""
    return "".join(_RARE.findall(text))


def _is_ligature(one: Glyph, other: Glyph) -> bool:
    same_box = one.left == other.left and one.right == other.right
    return same_box and bool(RIGHT_TO_LEFT.match(one.text)) == bool(RIGHT_TO_LEFT.match(other.text))


def _without_stray_words(glyphs: list[Glyph]) -> list[Glyph]:
    """Drop an Arabic word that a font wrongly gives as part of a Latin letter's text."""
    words = [g for g in glyphs if len(g.text) > 3 and RIGHT_TO_LEFT.match(g.text)]
    if not words:
        return glyphs
    latin = {g.left for g in glyphs if g.text.isascii() and g.text.isalpha()}
    return [g for g in glyphs if not (g.left in latin and g in words)]


def _bounds(item: Item) -> tuple[float, float, float, float]:
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    raw.FPDFPageObj_GetBounds(item, left, bottom, right, top)
    return left.value, bottom.value, right.value, top.value


def _is_cut_off(item: Item) -> bool:
    """Whether most of its height is clipped away.

    A browser draws a page's first line on the page before too, where its tips reach that far.
    """
    clip = raw.FPDFPageObj_GetClipPath(item)
    x, y = ctypes.c_float(), ctypes.c_float()
    for path in range(raw.FPDFClipPath_CountPaths(clip)):
        heights = []
        for number in range(raw.FPDFClipPath_CountPathSegments(clip, path)):
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, number), x, y)
            heights.append(y.value)
        _, bottom, _, top = _bounds(item)
        # Measured from the baseline, a vowel sign above its letter goes with that letter.
        raw.FPDFPageObj_GetMatrix(item, matrix := raw.FS_MATRIX())
        middle = (min(bottom, matrix.f) + max(top, matrix.f)) / 2
        if heights and not min(heights) <= middle <= max(heights):
            return True
    return False


def _marks(item: Item) -> list[Mark]:
    return [raw.FPDFPageObj_GetMark(item, n) for n in range(raw.FPDFPageObj_CountMarks(item))]


def _name_of(mark: Mark) -> str:
    name, length = (ctypes.c_ushort * 16)(), ctypes.c_ulong()
    raw.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), length)
    return bytes(name).decode("utf-16-le", "ignore").rstrip("\0")


def _actual_text(mark: Mark) -> str | None:
    length = ctypes.c_ulong()
    if not raw.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", None, 0, length):
        return None
    value = (ctypes.c_ubyte * length.value)()
    raw.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", value, length, length)
    data = bytes(value)
    if data.startswith(b"\xfe\xff"):
        return data.decode("utf-16", "ignore")
    return data.decode("utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else "latin-1", "ignore")
