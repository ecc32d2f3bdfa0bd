"""A generated text of any size, for trying Lexmill without a file."""

import random
from collections.abc import Iterator
from itertools import accumulate

from mapreduce.settings import MIB

_COMMONEST = (
    "the of and to a in is that it was for on with as at by from this not but they we one all "
    "word mill count page book line thread split map reduce river stone wheel water grain light "
    "day night house road small large first last again together"
)
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_VOCABULARY = 50_000
# Past this, lines are drawn from those already made: far quicker, and the ranks hold.
_FRESH = 4 * MIB


def sample_text(size_bytes: int) -> Iterator[bytes]:
    """Blocks of UTF-8 that add up to exactly this size, and are the same every time.

    As in real text, a word's frequency falls with its rank (Zipf's law).
    """
    left = size_bytes
    for block in _blocks(random.Random(0)):
        if len(block) >= left:
            # Blank the word that the size cuts, so that the sample ends in no fragment.
            yield block[:left].rpartition(b" ")[0].ljust(left, b"\n")
            return
        left -= len(block)
        yield block


def _blocks(chance: random.Random) -> Iterator[bytes]:
    words = _COMMONEST.split()
    words += map(_made_up, range(len(_SYLLABLES), _VOCABULARY))
    weights = list(accumulate(1 / rank for rank in range(2, len(words) + 2)))
    lines: list[bytes] = []
    made = 0
    while made < _FRESH:
        fresh = [
            " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(6, 18)))
            for _ in range(500)
        ]
        lines += [f"{line.capitalize()}.\n".encode() for line in fresh]
        block = b"".join(lines[-len(fresh) :])
        made += len(block)
        yield block
    paragraphs = [b"".join(lines[start : start + 10]) + b"\n" for start in range(0, len(lines), 10)]
    while True:
        yield b"".join(chance.choices(paragraphs, k=2000))


def _made_up(rank: int) -> str:
    """A word that can be said aloud, and is longer the rarer it is."""
    word = ""
    while rank:
        rank, syllable = divmod(rank, len(_SYLLABLES))
        word += _SYLLABLES[(syllable * 29 + rank) % len(_SYLLABLES)]
    return word + "nrs"[len(word) % 3]
