"""The text around an occurrence, as it was written."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache
from typing import NamedTuple

from mapreduce import rules
from mapreduce.documents import Document
from mapreduce.options import WordOptions

Place = Sequence[int]
"""A document's index, the bytes of a stretch of it, and how many of the stretch's words to skip."""


class Line(NamedTuple):
    left: str
    word: str
    right: str


def read_lines(
    documents: Sequence[Document],
    places: Iterable[Place],
    length: int,
    rule: WordOptions,
    width: int,
) -> Iterator[Line]:
    """Yield each phrase of `length` words with up to `width` characters on either side."""
    reach, source, current = 4 * width + 8, None, None

    def words_in(stretch: bytes) -> tuple[str, list[tuple[int, int, str]]]:
        text = stretch.decode(errors="replace")
        return text, rules.spans(text, rule)

    words_in_short = lru_cache(maxsize=4096)(words_in)
    with ExitStack() as open_file:
        for index, start, end, skip in places:
            # A stretch can be a whole line, as in Chinese, and hold many occurrences.
            if (index, start, end) != current:
                current, extent = (index, start, end), documents[index].text
                assert extent
                if extent.source != source:
                    open_file.close()
                    source = extent.source
                    file = open_file.enter_context(io.BufferedReader(extent.open()))
                lead, stop = min(reach, start), min(end + reach, extent.size)
                file.seek(extent.start + start - lead)
                before, stretch, after = map(file.read, (lead, end - start, stop - end))
                text, spans = (words_in_short if len(stretch) < 256 else words_in)(stretch)
                # What was read may start and end inside a character.
                head = before.decode(errors="ignore" if lead < start else "replace")
                tail = after.decode(errors="ignore" if stop < extent.size else "replace")
            first, last = spans[skip][0], spans[skip + length - 1][1]
            left = text[first - reach : first] if first >= reach else head + text[:first]
            right = text[last : last + reach] if last + reach <= len(text) else text[last:] + tail
            yield Line(
                clip_start(_one_line(left), width),
                _one_line(text[first:last]),
                clip_end(_one_line(right), width),
            )


def _one_line(text: str) -> str:
    """Reduce white space to single spaces. The dots keep a space at either end."""
    return " ".join(f".{text}.".split())[1:-1]


def clip_start(text: str, width: int) -> str:
    """Keep the end of the text, starting with a whole word where the script has spaces."""
    return clip_end(text[::-1], width)[::-1]


def clip_end(text: str, width: int) -> str:
    """Keep the start of the text, ending with a whole word where the script has spaces."""
    if len(text) <= width:
        return text.rstrip(" ")
    space = text.rfind(" ", width // 2, width + 1)
    return text[: space if space > 0 else width]
