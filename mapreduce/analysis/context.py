"""The text around an occurrence, as it was written."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache
from typing import NamedTuple

from mapreduce import rules
from mapreduce.documents import Document
from mapreduce.options import WordOptions

Place = Sequence[int]
"""A document's index, the bytes of a stretch of it, and how many of the stretch's words to skip."""

_SPACE = re.compile(r"\s{2,}|[^\S ]")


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
    reach, source = 4 * width + 8, None

    @lru_cache(maxsize=4096)
    def words_in(stretch: bytes) -> tuple[str, list[tuple[int, int, str]]]:
        text = stretch.decode(errors="replace")
        return text, rules.spans(text, rule)

    with ExitStack() as open_file:
        for index, start, end, skip in places:
            extent = documents[index].text
            assert extent
            if extent.source is not source:
                open_file.close()
                source, file = (
                    extent.source,
                    open_file.enter_context(io.BufferedReader(extent.open())),
                )
            before = min(reach, start)
            file.seek(extent.start + start - before)
            data = file.read(before + min(end + reach, extent.size) - start)
            text, spans = words_in(data[before : before + end - start])
            first, last = spans[skip][0], spans[skip + length - 1][1]
            left = data[:before].decode(errors="replace") + text[max(first - reach, 0) : first]
            right = text[last : last + reach] + data[before + end - start :].decode(
                errors="replace"
            )
            yield Line(
                _clip(_one_line(left)[::-1], width, start > reach)[::-1],
                _one_line(text[first:last]),
                _clip(_one_line(right), width, end + reach < extent.size),
            )


def _one_line(text: str) -> str:
    return text if text.isprintable() and "  " not in text else _SPACE.sub(" ", text)


def _clip(text: str, width: int, goes_on: bool) -> str:
    """Keep the start of the text, ending with a whole word where the script has spaces."""
    if len(text) <= width:
        # What was read may end inside a character.
        return text.rstrip("\ufffd " if goes_on else " ")
    space = text.rfind(" ", width // 2, width + 1)
    return text[: space if space > 0 else width]
