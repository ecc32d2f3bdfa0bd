"""Finds running heads and page numbers: what stands apart in the same place on page after page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from mapreduce.readers.pdf.glyphs import Drawing
from mapreduce.readers.pdf.layout import Line

# Programs draw the margins before the body or after it, so only so many lines are looked at.
_ENDS = 5
_MOST_ROWS = 2
_APART = 1.7  # Ems from baseline to baseline. The lines of a paragraph are 1.2 apart.
_HEADING = 1.25  # Times the size of the body.
_DIGITS = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(
    r"\W*(?:(?:page|seite|página|pagina|стр|p|第)\W*)?(\d{1,5}|[ivx]{1,6})"
    r"(?:\W*(?:of|von|de|sur|di|из|/)\s*\d+)?[\W页頁]*",
    re.I,
)


class Margin(NamedTuple):
    """A row of text at the top or the foot of a page, clear of the body."""

    place: tuple[bool, int]
    """Whether it is at the top, and its height."""
    lines: list[int]
    text: str
    tagged: bool
    """Whether the file itself says that it is not content."""
    evenly_spaced: bool
    """Whether it is as far from the next row as other rows of the page are from each other."""


def margins_of(drawing: Drawing, lines: list[Line]) -> list[Margin]:
    """The rows of a page that may be running heads or feet."""
    if not lines:
        return []
    texts, starts = zip(*lines, strict=True)
    numbers, middle = range(len(lines)), starts[len(lines) // 2]
    level = drawing.is_level(middle)
    rows: dict[int, list[int]] = defaultdict(list)
    for number in sorted({*numbers[:_ENDS], *numbers[-_ENDS:]}):
        index = starts[number]
        height = round(drawing.origin(index)[1] if level else drawing.glyph(index).baseline)
        rows[next(filter(rows.__contains__, range(height - 2, height + 3)), height)].append(number)

    def size_at(height: int) -> float:
        return drawing.size(starts[rows[height][0]])

    found = []
    for top in True, False:
        inward = sorted(rows, reverse=top)
        gaps = [abs(outer - inner) for outer, inner in pairwise(inward)]
        for count, (outer, inner) in enumerate(pairwise(inward[: _MOST_ROWS + 1]), 1):
            size = size_at(outer)
            if abs(outer - inner) <= _APART * size:
                continue
            if size <= _HEADING * drawing.size(middle) or size <= _HEADING * size_at(inner):
                even = any(abs(gap - gaps[count - 1]) <= 1 for gap in gaps[count:])
                for height in inward[:count]:
                    text = " ".join(word for n in rows[height] for word in texts[n].split())
                    tagged = drawing.is_artifact(starts[rows[height][0]])
                    found.append(Margin((top, height), rows[height], text, tagged, even))
            break
    return found


def running(pages: dict[int, list[Margin]], lines: Counter[str]) -> Iterator[tuple[int, Margin]]:
    """The margins that are running heads or page numbers, each with the number of its page.

    `lines` says how often each line occurs in the whole document.
    """
    in_margins = Counter(margin.text for margins in pages.values() for margin in margins)
    places: dict[tuple[bool, int], dict[int, Margin]] = defaultdict(dict)
    for page, margins in pages.items():
        for margin in margins:
            # In a list of short answers, Yes begins several pages by chance.
            is_body = margin.evenly_spaced and lines[margin.text] > 2 * in_margins[margin.text]
            if margin.tagged or not is_body:
                places[margin.place][page] = margin
    for (top, _), found in places.items():
        signs = {page: set(_signs(page, margin.text, top)) for page, margin in found.items()}
        seen = Counter(sign for its_signs in signs.values() for sign in its_signs)
        repeats = sum(any(seen[sign] > 1 for sign in its_signs) for its_signs in signs.values())
        # The head of a short chapter comes only once, so all rows in one place are judged together.
        is_running = 2 * repeats > len(found) and 5 * len(found) > len(pages)
        for page, margin in found.items():
            if is_running or margin.tagged or _is_its_number(page, margin.text):
                yield page, margin


def _signs(page: int, text: str, top: bool) -> Iterator[object]:
    """What would be the same on other pages: the text, or a number that goes up with the page."""
    yield text
    if _PAGE_NUMBER.fullmatch(text) and not _DIGITS.search(text):
        yield "Roman"
    for number in _DIGITS.finditer(text):
        offset = int(number[0]) - page
        yield offset, _DIGITS.sub("", text)
        # At the foot, a number before other words each time is a footnote's.
        if number.end() == len(text) or (top and number.start() == 0):
            yield offset


def _is_its_number(page: int, text: str) -> bool:
    number = _PAGE_NUMBER.fullmatch(text)
    return bool(number and number[1] == str(page))
