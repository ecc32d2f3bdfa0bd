"""Where the words are in a text as it was written."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from mapreduce.options import WordOptions
from mapreduce.rules.normalization import DROPPED, normalize
from mapreduce.rules.patterns import compiled
from mapreduce.rules.segmentation import finish, is_too_long, segments


def spans(text: str, options: WordOptions) -> list[tuple[int, int, str]]:
    """The words of a short text, each after its start and end in the text as it was written."""
    normal, found = normalize(text, options), []
    as_written = replace(options, keep_case=True)

    @cache
    def finished(piece: str) -> list[tuple[str, str]]:
        return list(zip(finish(piece, as_written), finish(piece, options), strict=True))

    for piece, at in placed(normal, options):
        for written, word in finished(piece):
            start = normal.index(written, at)
            at = start + len(written)
            if not is_too_long(word):
                found.append((start, at, word))
    if normal == text:
        return found
    origins = origins_of(text, options)
    return [(origins[start][0], origins[end - 1][1], word) for start, end, word in found]


def origins_of(text: str, options: WordOptions) -> list[tuple[int, int]]:
    """For each character of the normalized text, the span of the text that it came from."""
    origins = []
    # Normalizing changes lengths, but only within a character and the marks that follow it, also
    # those after a dropped one.
    dropped, mark = f"[{DROPPED}]++", r"[\p{M}\u1160-\u11ff\uff9e\uff9f]"
    clusters = compiled(rf"{dropped}|\X(?:{dropped}(?={mark})\X)*")
    for cluster in clusters.finditer(text):
        (start, end), length = cluster.span(), len(normalize(cluster[0], options))
        same = length == end - start
        origins += [(start + i, start + i + 1) if same else (start, end) for i in range(length)]
    return origins


def placed(text: str, options: WordOptions) -> Iterator[tuple[str, int]]:
    """Yield each segment with its offset."""
    if options.pattern is not None:
        for line in re.finditer(r"[^\r\n]+", text):
            for match in compiled(options.pattern).finditer(line[0]):
                if match[0]:
                    yield match[0], line.start() + match.start()
        return
    at = 0
    for piece in segments(text, options):
        at = at if piece.startswith("\v") and options.rule == "words" else text.index(piece, at)
        yield piece, at
        at += len(piece)
