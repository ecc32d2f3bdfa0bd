"""Glyphs to lines of text, by where they stand. Distances are in ems: parts of the font's size."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter

from mapreduce.readers.note_marks import END, RAISED
from mapreduce.readers.pdf.glyphs import RIGHT_TO_LEFT, Glyph
from mapreduce.rules.segmentation import CHINESE_AND_JAPANESE

DROP_CAP = "\ufdd3"
"""Follows a large initial, which may be a word or the start of one."""
IDEOGRAPH = f"[{CHINESE_AND_JAPANESE}]"
GUTTER = 1.0
"""The least gap between columns."""
OVERPRINT = 0.12
"""The most by which a second stroke, for bold or a shadow, is out of line with the first."""
DROP_CAP_SIZE, READING_SIZE = 1.7, 0.62
"""The least size of a drop cap and the greatest of ruby, beside that of the text."""

_SPACE = 0.14  # A space is 0.2 or more, even in a tight line.
_LOOSE = 0.06
_SMALL = 0.88
_KANA = re.compile("[\u3041-\u30ff]+")
_VOWELLESS = re.compile("[^aeiouy\x80-\uffff]*", re.I)

Row = list[Glyph]
Line = tuple[str, int]
"""A line's text, and the index on the page of its first character."""


def lines_of(glyphs: list[Glyph]) -> list[Line]:
    """Arrange glyphs into lines in reading order. They are given in the order of drawing.

    What is raised is bracketed for `note_marks`.
    """
    if not glyphs:
        return []
    glyphs = _with_drop_caps_in_line(_without_readings(glyphs))
    rows = [layer for row in _rows(glyphs) for layer in _layers(_with_signs_joined(row))]
    return [(_text_of(row), row[0].index) for block in _blocks(rows) for row in _by_columns(block)]


def _first_beside(initial: Glyph, glyphs: list[Glyph]) -> Glyph | None:
    """The first letter of the highest line that makes way for a large initial."""
    near = [
        glyph
        for glyph in glyphs
        if initial.size > DROP_CAP_SIZE * glyph.size
        and -0.1 < (glyph.baseline - initial.baseline) / initial.size < 1
        and initial.left - glyph.size < glyph.left < initial.right + 1.5 * glyph.size
    ]
    # The paragraph before may end just as near, but its last line runs above the initial.
    middle = (initial.left + initial.right) / 2
    above = {round(g.baseline) for g in near if initial.left < g.right and g.left < middle}
    beside = [
        glyph
        for glyph in near
        if glyph.text.isalpha() and glyph.left >= middle and round(glyph.baseline) not in above
    ]
    return max(beside, key=lambda glyph: (round(glyph.baseline), -glyph.left), default=None)


def is_shifted(glyph: Glyph, beside: Glyph) -> bool:
    """Whether a glyph is a superscript or a subscript on the line of the glyph beside it."""
    shift = abs(glyph.baseline - beside.baseline) / beside.size
    return glyph.size < _SMALL * beside.size and 0.1 < shift < 0.7


def without_overprint(glyphs: list[Glyph]) -> list[Glyph]:
    """Each glyph once, where it is struck again for bold or a shadow."""
    kept = []
    seen: dict[tuple[str, int], list[Glyph]] = {}
    for glyph in glyphs:
        row, near = int(glyph.baseline // 4), OVERPRINT * glyph.size
        if not any(
            abs(twin.left - glyph.left) < near > abs(twin.baseline - glyph.baseline)
            for other_row in (row - 1, row, row + 1)
            for twin in seen.get((glyph.text, other_row), ())
        ):
            seen.setdefault((glyph.text, row), []).append(glyph)
            kept.append(glyph)
    return kept


def _without_readings(glyphs: list[Glyph]) -> list[Glyph]:
    """Leave out ruby: a span of small kana, just above a line of larger letters."""
    spans = [list(span) for _, span in groupby(glyphs, attrgetter("baseline", "size"))]
    lines = {(span[0].baseline, span[0].size) for span in spans}
    return [
        glyph
        for span in spans
        if not (
            all(_KANA.fullmatch(glyph.text) for glyph in span)
            and any(
                span[0].size < READING_SIZE * size
                and 0.6 < (span[0].baseline - baseline) / size < 1.3
                for baseline, size in lines
            )
        )
        for glyph in span
    ]


def _with_drop_caps_in_line(glyphs: list[Glyph]) -> list[Glyph]:
    """Make each large initial a letter of the line that it begins, whenever it was drawn."""
    usual = sorted(glyph.size for glyph in glyphs)[len(glyphs) // 2]
    large = [glyph for glyph in glyphs if glyph.size > DROP_CAP_SIZE * usual]
    initials: dict[Glyph, Glyph] = {}
    for _, row in groupby(large, attrgetter("baseline")):
        *opening, initial = row
        if not initial.text.isupper() or any(glyph.text.isalpha() for glyph in opening):
            continue
        if first := _first_beside(initial, glyphs):
            initial.text += DROP_CAP
            initial.right, initial.baseline, initial.size = first.left, first.baseline, first.size
            initials[first], first.after_space = initial, False
    moved = set(initials.values())
    return [
        each
        for glyph in glyphs
        if glyph not in moved
        for each in (initials.get(glyph), glyph)
        if each
    ]


def _rows(glyphs: list[Glyph]) -> Iterator[Row]:
    row: Row = []
    for glyph in glyphs:
        # In a table, two lines of one cell may both be near the line of the cell before.
        if row and max(
            abs(glyph.baseline - row[0].baseline) / 0.7, abs(glyph.baseline - row[-1].baseline)
        ) > max(glyph.size, row[0].size):
            yield row
            row = []
        row.append(glyph)
    if row:
        yield row


def _with_signs_joined(row: Row) -> Row:
    """The row with each accent or vowel sign joined to its letter."""
    letters: Row = []
    floating = []
    for glyph in row:
        if unicodedata.category(glyph.text[0]) != "Mn":
            letters.append(glyph)
        elif letters and not RIGHT_TO_LEFT.match(glyph.text):
            letters[-1].text += glyph.text
            if len(glyph.text) > 1 or letters[-1].right - letters[-1].left < _LOOSE * glyph.size:
                letters[-1].right = max(letters[-1].right, glyph.right)
        else:
            floating.append(glyph)
    if not letters:
        return row
    for sign in floating:  # In Arabic and Hebrew the order of drawing says nothing.
        middle = (sign.left + sign.right) / 2
        letter = min(letters, key=lambda g: max(g.left - middle, middle - g.right))
        letter.text += sign.text
        letter.after_space |= sign.after_space
    return letters


def _layers(row: Row) -> list[Row]:
    """The row from left to right. Texts that are drawn over each other are kept apart."""
    across = sorted(row, key=lambda glyph: glyph.left + glyph.right)
    if across == row or _reads_leftward([glyph.text for glyph in row]):
        return [across]
    if sum(2 * b.left < a.left + a.right for a, b in pairwise(across)) < 3:
        return [across]
    returns = [n for n, (a, b) in enumerate(pairwise(row), 1) if b.left < a.left - a.size]
    return [row[start:end] for start, end in pairwise([0, *returns, len(row)])]


def _blocks(rows: list[Row]) -> Iterator[list[Row]]:
    """Groups of rows that follow each other closely down the page."""
    start = 0
    for end, (above, below) in enumerate(pairwise(rows), 1):
        if not 0 < above[0].baseline - below[0].baseline < 3 * above[0].size:
            yield rows[start:end]
            start = end
    yield rows[start:]


def _by_columns(rows: list[Row]) -> list[Row]:
    """Where columns are drawn row by row across the page, put each after the one before."""
    starts = Counter(
        round(b.left)
        for row in rows
        for a, b in pairwise(row)
        if b.left - a.right > GUTTER * b.size
    )
    for edge, count in starts.most_common(1):
        if count > 1:
            return [row for part in _split_at(rows, edge - 1) for row in part]
    return rows


def _split_at(rows: list[Row], edge: float) -> Iterator[list[Row]]:
    """The left column and then the right, between the rows that cross the edge."""

    def crosses(row: Row) -> bool:
        return any(g.left < edge < g.right + GUTTER * g.size / 2 for g in row)

    for crossing, group in groupby(rows, crosses):
        band = list(group)
        left = [part for row in band if (part := [g for g in row if g.left < edge])]
        right = [part for row in band if (part := [g for g in row if g.left >= edge])]
        if crossing or len(left) + len(right) < len(band) + 2:
            yield band
        else:
            sides = [_by_columns(left), _by_columns(right)]
            yield from sides[::-1] if _reads_leftward([g.text for g in band[0]]) else sides


def _text_of(row: Row) -> str:
    usual = sorted(row, key=attrgetter("size"))[len(row) * 3 // 4]
    pieces = []
    for glyph, parted in zip(row, _spaces(row), strict=True):
        if parted:
            pieces.append(" ")
        raised = glyph.baseline > usual.baseline and is_shifted(glyph, usual)
        pieces.append(RAISED + glyph.text + END if raised else glyph.text)
    if RIGHT_TO_LEFT.search("".join(pieces)):
        pieces = _in_reading_order(pieces)
    return "".join(pieces).replace(END + RAISED, "")


def _spaces(row: Row) -> list[bool]:
    """Whether each glyph has a space before it."""
    gaps, reach = [GUTTER], row[0].right
    for before, glyph in pairwise(row):
        gaps.append((glyph.left - reach) / max(glyph.size, before.size))
        reach = max(reach, glyph.right)
    allowed = [_SPACE] * len(row)
    # Letters that all stand apart are one word if a wider gap does not part them.
    alone = [min(pair) > _LOOSE for pair in pairwise([*gaps, GUTTER])]
    for number, before in enumerate(row[:-1], 1):
        # The hook of an f hangs over the space.
        if before.text.endswith("f") and gaps[number - 1] < _LOOSE:
            allowed[number] = _LOOSE
    for is_alone, group in groupby(range(len(row)), alone.__getitem__):
        first, *rest = group
        if is_alone and rest and _may_be_spaced_out(row[first : rest[-1] + 1], len(row)):
            spacing = sorted(gaps[number] for number in rest)[(len(rest) - 1) // 2]
            if spacing < GUTTER:
                allowed[rest[0] : rest[-1] + 1] = [spacing + _SPACE] * len(rest)
    return [
        before is not None
        and (gap > most or (glyph.after_space and glyph.left > before.left + 0.1))
        for before, glyph, gap, most in zip([None, *row], row, gaps, allowed, strict=False)
    ]


def _may_be_spaced_out(glyphs: list[Glyph], row_length: int) -> bool:
    """Whether letters that stand apart may be a word, unlike a formula or a row of grades."""
    text = "".join(glyph.text for glyph in glyphs)
    if len(re.findall(IDEOGRAPH, text)) > 2:
        return True
    letters = "".join(letter for letter in text.lower() if letter.islower())
    return (
        len(letters) >= max(3 if row_length == 3 else 4, 0.6 * len(text))
        and not _VOWELLESS.fullmatch(letters)
        and 2 * sum(ord(b) - ord(a) == 1 for a, b in pairwise(letters)) < len(letters)
    )


def _reads_leftward(pieces: list[str]) -> bool:
    """A line runs the way that its two ends do, or else the way that most of its letters do."""
    ways = [bool(RIGHT_TO_LEFT.match(letter)) for letter in "".join(pieces) if letter.isalpha()]
    return any(ways) and (ways[0] if ways[0] == ways[-1] else 2 * sum(ways) > len(ways))


def _in_reading_order(pieces: list[str]) -> list[str]:
    """Turn round what runs from right to left. Numbers and Latin words within it keep their way."""
    ways = "".join(
        "R" if RIGHT_TO_LEFT.search(piece) else "L" if piece[0].isalpha() else
        "9" if piece[0].isdigit() else " " if piece == " " else "."
        for piece in pieces
    )  # fmt: skip
    leftward = _reads_leftward(pieces)
    turned = list(pieces)
    for span in re.finditer(r"L(?:[^R]*[L9])?|9(?:\.?[9L])*" if leftward else "R(?:[^L]*R)?", ways):
        turned[span.start() : span.end()] = pieces[span.start() : span.end()][::-1]
    return turned[::-1] if leftward else turned
