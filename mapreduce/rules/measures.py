"""A text's length as an office program gives it: in characters, and in words between spaces."""

from functools import cache
from itertools import pairwise

import numpy as np

from mapreduce.counts import Bytes, Integers
from mapreduce.rules.normalization import nfc

MEASURES = ("characters", "characters_without_spaces", "office_words")

_LETTER, _IDEOGRAPH, _DASH, _SPACE, _LINE_END = range(5)
_CLASSES = {
    # Chinese and Japanese, with their punctuation and the full-width forms. Korean has spaces.
    _IDEOGRAPH: [
        *((0x2E80, 0x312F), (0x3190, 0xA4CF), (0xF900, 0xFAFF), (0xFE30, 0xFE4F)),
        *((0xFF00, 0xFF9F), (0xFFE0, 0xFFEF), (0x1AFF0, 0x1B16F), (0x20000, 0x3FFFF)),
    ],
    # LibreOffice ends a word at an en or em dash, and takes neither for a word.
    _DASH: [(0x2013, 0x2014)],
    _SPACE: [(code, code) for code in range(0x3001) if chr(code).isspace()],
    _LINE_END: [(0x0A, 0x0D), (0x85, 0x85), (0x2028, 0x2029)],
}


def measure(texts: list[str], before: str = "") -> list[Integers]:
    """The MEASURES of texts that follow one another, and the character `before` them."""
    texts = [text if text.isascii() else nfc(text) for text in texts]
    whole = "".join([before or " ", *texts])
    classes = _classes().take(np.frombuffer(whole.encode("utf-32-le"), np.uint32))
    is_letter, classes = classes == _LETTER, classes[1:]
    starts_word = (classes == _IDEOGRAPH) | (is_letter[1:] > is_letter[:-1])
    edges = np.cumsum([0, *map(len, texts)]).tolist()
    return [
        np.array([np.count_nonzero(marks[start:end]) for start, end in pairwise(edges)], np.int64)
        for marks in (classes < _LINE_END, classes < _SPACE, starts_word)
    ]


@cache
def _classes() -> Bytes:
    classes = np.full(0x110000, _LETTER, np.uint8)
    for kind, ranges in _CLASSES.items():
        for first, last in ranges:
            classes[first : last + 1] = kind
    return classes
