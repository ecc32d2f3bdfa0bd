"""A page's lines: PDFium's own, rebuilt from their glyphs where PDFium is known to go wrong.

Asking for glyphs takes several times as long as all the rest, so the text is searched for signs
first, and a sign is checked against a glyph or two.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import compress, groupby
from operator import eq

from mapreduce.readers.note_marks import END, RAISED, without_note_marks
from mapreduce.readers.pdf import layout
from mapreduce.readers.pdf.glyphs import BREAK, Drawing
from mapreduce.readers.pdf.layout import GUTTER, IDEOGRAPH, OVERPRINT, Line

_MINUS = "\u2212\u2013-"
_LINE = re.compile(f"[^ \r\n{BREAK}][^\r{BREAK}]*{BREAK}?")
# Each of these begins with one fixed character, which is searched for many times faster than a set.
_SPACED_OUT = re.compile(r" \w \w \w(?!\w)")
_SPACED_IDEOGRAPHS = re.compile(f" (?<={IDEOGRAPH} ){IDEOGRAPH}")
_HYPHENS = [re.compile(BREAK), *(re.compile(rf"{dash}(?=\s)(?<=\w.)") for dash in "-\u2010")]
# A number that clings to a word or begins a line, and one that runs into a word.
_NUMBER = re.compile(
    r"[0-9](?:(?<=[^\W\d].)|(?<=\n.)|(?<=[^\W\d][.,;:)”’\"].)|(?<![0-9].)(?=[0-9]{0,2}[^\W\d]|.?\r))"
    r"[0-9]{0,2}(?![0-9])"
)
# A number whose end may be raised, as in 106 for 10⁶ or cm-1 for cm⁻¹.
_POWER = re.compile(f"[0-9](?:[0-9]+|(?<=\\w[{_MINUS}].))")
# Kerning narrows the space between such capitals, as in AREA AND, until PDFium drops it.
_KERNED = re.compile("[AFLPTVWYΑΔΛΡΤΥАГРТУ](?=[AJTVWYΑΔΛΤΥАДЛТУ])")
_KERNED_SPACE = 0.05  # Ems.
_KANA_LINE = re.compile("^[\u3041-\u30ff ]+(?=\r|$)", re.M)
_RAISED_NUMBER = re.compile(f"{RAISED}([0-9]+){END}")
_LONE_LETTER = re.compile(r"[“‘\"«„]?(\w)\s")
# PDFium ends a line where the text comes down from a superscript.
_FALSE_LINE_ENDS = tuple(f"\r\n{following}" for following in " .,;:)")
_SHORT = 4
_SPARSE = 45  # Characters in a page's average line.
_LARGEST_OFFSET = 8  # Points, for a poster's letters.


def lines_of(drawing: Drawing) -> list[Line]:
    """The lines of a page, in reading order."""
    lines = [(found[0], found.start()) for found in _LINE.finditer(drawing.text)]
    starts = [start for _, start in lines]
    if _is_overprinted(drawing, lines):
        return _without_marks(
            drawing, layout.lines_of(layout.without_overprint(drawing.all_glyphs()))
        )
    if (
        drawing.is_shaped
        or _is_spread(drawing)
        or _is_drawn_by_rows(drawing, starts)
        or _has_drop_cap(drawing, lines)
    ):
        return _without_marks(drawing, layout.lines_of(drawing.all_glyphs()))
    doubtful = {bisect_right(starts, index) - 1 for index in _doubts(drawing, lines)}
    if not doubtful:
        return lines
    mended = []
    for in_doubt, group in groupby(range(len(lines)), doubtful.__contains__):
        block = [lines[number] for number in group]
        (_, start), (last, last_start) = block[0], block[-1]
        mended += (
            layout.lines_of(drawing.glyphs(start, last_start + len(last))) if in_doubt else block
        )
    return _without_marks(drawing, mended)


def _without_marks(drawing: Drawing, lines: list[Line]) -> list[Line]:
    """Leave out note marks, and the same numbers where they begin a line of smaller type."""
    sizes: dict[str, float] = {}
    kept = []
    for text, index in lines:
        number, _, rest = text.partition(" ")
        is_note = rest and number in sizes and drawing.size(index) < 0.95 * sizes[number]
        sizes |= {mark: drawing.size(index) for mark in _RAISED_NUMBER.findall(text)}
        kept.append((without_note_marks(rest if is_note else text), index))
    return kept


def _is_overprinted(drawing: Drawing, lines: list[Line]) -> bool:
    """Whether a word or the start of a line comes again in the same place."""
    text, words = drawing.text, drawing.text.split()
    pairs = [(start, text.find(line[:20], start + 1)) for line, start in lines if len(line) > 2]
    for word in set(compress(words, map(eq, words, words[1:]))):
        if (start := text.find(f"{word} {word}")) >= 0:
            pairs.append((start, start + len(word) + 1))
    return any(
        (apart := math.dist(drawing.origin(first), drawing.origin(second))) < _LARGEST_OFFSET
        and apart < OVERPRINT * drawing.size(first)
        for first, second in pairs
        if second > 0
    )


def _is_drawn_by_rows(drawing: Drawing, starts: list[int]) -> bool:
    """Whether a line with a broken word in it runs across a gutter."""
    for hyphen in (found for sign in _HYPHENS for found in sign.finditer(drawing.text)):
        number = bisect_right(starts, hyphen.start())
        end = min(hyphen.end() + 2, starts[number] if number < len(starts) else len(drawing.text))
        gap = drawing.widest_gap(starts[number - 1], end) if number else 0
        if gap > 0 and gap > GUTTER * drawing.size(hyphen.start()):
            return True
    return False


def _has_drop_cap(drawing: Drawing, lines: list[Line]) -> bool:
    """Whether a line begins with a lone capital that is much larger than the body."""
    initials = [found for _, start in lines if (found := _LONE_LETTER.match(drawing.text, start))]
    if not initials:
        return False
    line, start = max(lines, key=lambda line: len(line[0]))
    least = layout.DROP_CAP_SIZE * drawing.size(start + len(line.rstrip()) - 1)
    return any(
        found[1].isupper()
        and drawing.size(found.start(1)) > least
        and (found[0].endswith("\r") or drawing.size(found.end()) < least)
        for found in initials
    )


def _is_spread(drawing: Drawing) -> bool:
    """Whether Chinese or Japanese has spaces in it, or readings above it."""
    text = drawing.text
    if not drawing.rare:
        return False
    return bool(_SPACED_IDEOGRAPHS.search(text)) or any(
        drawing.size(kana) < layout.READING_SIZE * drawing.size(other)
        for found in _KANA_LINE.finditer(text)
        for kana, step in ((found.start(), -1), (found.end() - 1, 1))
        for other in _neighbour(text, kana, step)
    )


def _doubts(drawing: Drawing, lines: list[Line]) -> Iterator[int]:
    """The indexes of characters that are spaced out, raised or lowered, and of those beside."""
    text = drawing.text
    yield from (found.end() - 1 for found in _SPACED_OUT.finditer(text))
    for found in _KERNED.finditer(text):
        before, after = drawing.glyph(found.start()), drawing.glyph(found.end())
        if after.left - before.right > _KERNED_SPACE * after.size:
            yield found.start()
    for found in _POWER.finditer(text):
        base, last = found.start(), found.end() - 1
        if base > 1 and text[base - 1] in _MINUS and text[base - 2].isalnum():
            base -= 2
        if drawing.origin(base)[1] != drawing.origin(last)[1]:
            yield from (base, last)
    edges = [(found.start(), found.end() - 1) for found in _NUMBER.finditer(text)]
    is_sparse = len(text) < _SPARSE * len(lines)
    for line, start in lines:
        last = start + len(line.rstrip()) - 1
        may_leave = is_sparse or text.startswith(_FALSE_LINE_ENDS, start + len(line))
        if may_leave and _leaves_its_baseline(drawing, start, last):
            yield start
        if len(line) <= _SHORT:
            edges.append((start, last))
        elif len(line) == 5 and line[1] == line[3] == " ":
            yield start
    for first, last in edges:
        height = drawing.origin(first)[1]
        for index, step in (first, -1), (last, 1):
            for other in _neighbour(text, index, step):
                if drawing.origin(other)[1] != height:
                    doubtful = _is_shifted(drawing, index, other)
                else:  # On a sparse page, PDFium may take each glyph for a line.
                    doubtful = text[index + step] in "\r\n"
                if doubtful:
                    yield from (index, other)


def _leaves_its_baseline(drawing: Drawing, first: int, last: int) -> bool:
    """Whether a line of PDFium's ends in a superscript, or is two lines that it ran together.

    It takes a sparse page for vertical text, and then misses the ends of lines.
    """
    drop = abs(drawing.origin(first)[1] - drawing.origin(last)[1])
    if not drop or last < first or not drawing.is_level(first):
        return False
    return drop > 0.9 * drawing.size(first) or _is_shifted(drawing, first, last)


def _is_shifted(drawing: Drawing, index: int, other: int) -> bool:
    if drawing.size(index) == drawing.size(other):
        return False
    one, two = drawing.glyph(index), drawing.glyph(other)
    return layout.is_shifted(one, two) or layout.is_shifted(two, one)


def _neighbour(text: str, index: int, step: int) -> Iterator[int]:
    """The nearest character on one side that is not a space, if there is one close by."""
    for other in range(index + step, index + 5 * step, step):
        if 0 <= other < len(text) and not text[other].isspace():
            yield other
            return
