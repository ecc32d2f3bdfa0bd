"""A text's length as an office program gives it: in characters, and in words between spaces."""

from functools import cache

import numpy as np

from mapreduce.counts import Bytes, Integers
from mapreduce.rules.normalization import nfc

MEASURES = ("characters", "characters_without_spaces", "office_words")

_LETTER, _IDEOGRAPH, _DASH, SPACE, _LINE_END, _UNSETTLED = _ALL = range(6)
_CLASSES = {
    # Chinese and Japanese, with their punctuation and the full-width forms. Korean has spaces.
    _IDEOGRAPH: [
        *((0x2E80, 0x312F), (0x3190, 0xA4CF), (0xF900, 0xFAFF), (0xFE30, 0xFE4F)),
        *((0xFF00, 0xFF9F), (0xFFE0, 0xFFEF), (0x1AFF0, 0x1B16F), (0x20000, 0x3FFFF)),
    ],
    # LibreOffice ends a word at an en or em dash, and takes neither for a word.
    _DASH: [(0x2013, 0x2014)],
    SPACE: [(code, code) for code in range(0x3001) if chr(code).isspace()],
    _LINE_END: [(0x0A, 0x0D), (0x85, 0x85), (0x2028, 0x2029)],
}


def _adds(before: int, this: int) -> tuple[bool, ...]:
    starts_word = this == _IDEOGRAPH or this == _LETTER != before
    return this < _LINE_END, this < SPACE, starts_word, this == _UNSETTLED


ADDS = np.array([[_adds(before, this) for this in _ALL] for before in _ALL], np.int64)
"""By the class of the character before and its own: what a character adds to each of the MEASURES,
and whether NFC may change it."""


def measure(text: str) -> Integers:
    """The MEASURES of a text. `kernel.matching.tally` does the same sums on UTF-8."""
    found = classes().take(np.frombuffer(f" {nfc(text)}".encode("utf-32-le"), np.uint32))
    pairs = np.bincount(found[:-1] * len(_ALL) + found[1:], minlength=len(_ALL) ** 2)
    return np.asarray(pairs @ ADDS.reshape(len(pairs), -1))[: len(MEASURES)]


@cache
def classes() -> Bytes:
    """Each character's class in a text that is in NFC. One more entry is for a bad byte."""
    table = np.full(0x110001, _LETTER, np.uint8)
    for kind, ranges in _CLASSES.items():
        for first, last in ranges:
            table[first : last + 1] = kind
    return table


@cache
def classes_as_written() -> Bytes:
    """The same for any text: those that NFC may change or move are in a class of their own."""
    import regex  # A parser, which only measures, need not wait for it.

    table = classes().copy()
    characters = np.arange(0x30000, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    # Marks that are only put in order change no measure, but for those among the ideographs.
    for found in regex.finditer("[\\P{NFC_QC=Y}\u302a-\u302f]+", characters):
        table[found.start() : found.end()] = _UNSETTLED
    return table
