"""Gives text that looks the same the same characters."""

import re
import unicodedata
from itertools import groupby

from mapreduce.options import WordOptions

# The soft hyphen, direction marks, the tatweel that stretches Arabic, and byte order marks.
DROPPED = (
    "\xad\u061c\u0640\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
)
APOSTROPHES = "´ʼ‘’"
# Ligatures, full-width digits and letters, and half-width kana.
_VARIANTS = "\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f"
_RESPELLED = (
    dict.fromkeys(DROPPED, "")
    | dict.fromkeys(APOSTROPHES, "'")
    | dict.fromkeys("\u2010\u2011", "-")
)
_UNUSUAL = re.compile(f"[{''.join(_RESPELLED)}{_VARIANTS}]")
_UNDECODABLE = re.compile("[\udc80-\udcff]")
_MANY_MARKS = re.compile(r"[^\w\x00-\u02ff]{32,}")


def normalize(text: str, options: WordOptions) -> str:
    """The text in its usual spelling. Hadoop's rule leaves it as it is."""
    if not normalizes(options):
        return text
    if text.isascii():
        return text
    return nfc(_UNUSUAL.sub(_usual, text))


def normalizes(options: WordOptions) -> bool:
    return options.rule != "whitespace" or options.pattern is not None


def nfc(text: str) -> str:
    """Unicode's NFC in linear time. Python's own takes the square of a row of unordered marks."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MANY_MARKS.sub(_in_canonical_order, text))


def decoded(text: bytes) -> tuple[str, int]:
    """UTF-8 with U+FFFD for each byte that is none, and how many of those there were."""
    try:
        return text.decode(), 0
    except UnicodeDecodeError:
        return _UNDECODABLE.subn("\ufffd", text.decode(errors="surrogateescape"))


def _usual(found: re.Match[str]) -> str:
    return _RESPELLED.get(found[0], unicodedata.normalize("NFKC", found[0]))


def _in_canonical_order(marks: re.Match[str]) -> str:
    parts = "".join(unicodedata.normalize("NFD", mark) for mark in marks[0])
    rows = groupby(parts, lambda part: unicodedata.combining(part) > 0)
    return "".join("".join(sorted(row, key=unicodedata.combining)) for _, row in rows)
