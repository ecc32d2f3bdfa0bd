"""Where sentences end. A line's end is no sign of it, since much text is wrapped."""

import re

import numpy as np

from mapreduce.counts import Integers
from mapreduce.engine.job import Chunk
from mapreduce.options import WordOptions

_MARKS = "!?…‼‽。！？｡।॥؟۔։።፧။។"
_ABBREVIATIONS = "Mr Mrs Ms Dr Prof St Sr Sra Mme Mlle vs cf e.g i.e"
# An initial is a lone Latin, Greek or Cyrillic capital. I is more often a word, but not in F.B.I.
_CAPITALS = rb"[A-HJ-Z]", rb"(?:\xc3[\x80-\x9e]|\xce[\x91-\xa9]|\xd0[\x80-\xaf])"
_BEFORE_INITIAL = rb'[\s"(\[.-]', "(?:\xa0|«)".encode(), "(?:\u202f|“|‘|„|—)".encode()
_NO_END_AFTER = [
    *(rb"\b" + re.escape(word).encode() for word in [*_ABBREVIATIONS.split(), ".I"]),
    *(before + capital for before in _BEFORE_INITIAL for capital in _CAPITALS),
]
_FULL_STOP = (
    rb"\."
    + b"".join(rb"(?<!%s\.)" % each for each in _NO_END_AFTER)
    # Not before a letter or a digit, as in 3.14 or n.º, unless a space is missing, as in late.The.
    + rb"(?:(?![\w\xc3-\xe1\xe3-\xff]|\xc2[\xaa\xad\xb5\xba])|(?<=[a-z]{2}\.)(?=[A-Z]))"
)
_ENDS = re.compile(
    b"|".join([_FULL_STOP, *(re.escape(mark.encode()) for mark in _MARKS), rb"\n(?=[ \t\r]*\n)"])
)


def sentence_ends(chunk: Chunk, options: WordOptions, after_line: bool) -> Integers:
    """The offsets of the chunk's sentence ends. `after_line` says that its first line is a new one.

    A mark that can be no part of a word is blanked out, so that it ends a run, in Chinese too.
    """
    # The buffer starts with a line feed, whether or not the text before it ended in one.
    found = list(_ENDS.finditer(text := chunk.buffer.data, not after_line, 1 + chunk.size))
    if options.rule != "whitespace":
        for start, end in (mark.span() for mark in found if mark[0] != b"\n"):
            text[start:end] = b" " * (end - start)
    return np.array([mark.end() - 1 for mark in found], np.int64)


def ends_after_line(chunk: Chunk, after_line: bool) -> bool:
    """The `after_line` of the next chunk. Ask before `sentence_ends` has blanked anything."""
    text = bytes(chunk.text).rstrip(b" \t\r")
    return text.endswith(b"\n") if text else after_line
