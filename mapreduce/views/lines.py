"""The text around an occurrence, as it was written."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mapreduce import rules
from mapreduce.counts import Integers
from mapreduce.documents import Document
from mapreduce.lemmas import rule_for_forms
from mapreduce.options import WordOptions
from mapreduce.results.filtering import Filtered
from mapreduce.sources.kept_rows import rows_at

LINES_AT_ONCE = 8192
# A line may end between such a mark and the one that undoes it.
_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")


class Line(NamedTuple):
    left: str
    word: str
    right: str
    row: int
    """Its number in a table, or 0 in any other document."""


def batches(places: Integers) -> list[Integers]:
    return np.split(places, range(LINES_AT_ONCE, len(places), LINES_AT_ONCE))


def by_document(places: Integers) -> Iterator[tuple[int, Integers]]:
    """Yield each document's index, with where its places are among these."""
    order = np.argsort(places[:, 0], kind="stable")
    for some in np.split(order, np.flatnonzero(np.diff(places[order, 0])) + 1):
        if len(some):
            yield int(places[some[0], 0]), some


def rows_around(documents: Sequence[Document], places: Integers) -> Integers:
    """For each place, the (number, start, end) of its row. Outside a table that is all the text."""
    rows = np.empty((len(places), 3), np.int64)
    for index, some in by_document(places):
        document = documents[index]
        assert document.text
        found = rows_at(document, places[some, 1])
        rows[some] = (0, 0, document.text.size) if found is None else np.column_stack(found)
    return rows


def read_lines(result: Filtered, places: Integers, length: int, width: int) -> list[Line]:
    """The phrase of `length` words at each place, with up to `width` characters on either side.

    They are read in the order of the text, so that each passage is cut into words only once.
    """
    documents, rule = result.documents, result.options.words
    if language := result.options.counting.lemmas:
        rule = rule_for_forms(language, rule)
    order = np.lexsort((places[:, 1], places[:, 0]))
    bounded = np.column_stack([places, rows_around(documents, places)])
    lines = list(_read(documents, bounded[order].tolist(), length, rule, width))
    return [lines[at] for at in np.argsort(order).tolist()]


def _read(
    documents: Sequence[Document],
    places: Iterable[Sequence[int]],
    length: int,
    rule: WordOptions,
    width: int,
) -> Iterator[Line]:
    reach, source, current = 4 * width + 8, None, None

    def words_in(passage: bytes) -> tuple[str, list[tuple[int, int, str]]]:
        text = passage.decode(errors="replace")
        return text, rules.spans(text, rule)

    # Most passages are one word, and remembering them makes lines three times as fast.
    words_in_short = lru_cache(maxsize=4096)(words_in)
    with ExitStack() as open_file:
        for index, start, end, skip, row, low, high in places:
            # A passage can be a whole line, as in Chinese, and hold many occurrences.
            if (index, start, end) != current:
                current, extent = (index, start, end), documents[index].text
                assert extent
                if extent.source != source:
                    open_file.close()
                    source = extent.source
                    file = open_file.enter_context(io.BufferedReader(extent.open()))
                lead, stop = min(reach, start - low), min(end + reach, high)
                file.seek(extent.start + start - lead)
                before, passage, after = map(file.read, (lead, end - start, stop - end))
                text, spans = (words_in_short if len(passage) < 256 else words_in)(passage)
                # What was read may start and end inside a character.
                head = before.decode(errors="ignore" if lead < start - low else "replace")
                tail = after.decode(errors="ignore" if stop < high else "replace")
            first, last = spans[skip][0], spans[skip + length - 1][1]
            left = text[first - reach : first] if first >= reach else head + text[:first]
            right = text[last : last + reach] if last + reach <= len(text) else text[last:] + tail
            yield Line(
                clip_start(_one_line(left), width),
                _one_line(text[first:last]),
                clip_end(_one_line(right), width),
                row,
            )


def _one_line(text: str) -> str:
    """Reduce white space to single spaces. The dots keep a space at either end."""
    if not text.isascii():
        text = _DIRECTION_MARKS.sub("", text)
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
