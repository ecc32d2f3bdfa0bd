"""One word of a query, and the words that it matches."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mapreduce.counts import Counts

MAX_TERMS = 20
"""In one query. A search gives each a bit of a 32-bit number."""


class Term(NamedTuple):
    """If it is `wild`, then `*` is any characters, `?` is any one, and `|` parts alternatives."""

    text: str
    wild: bool = False
    lemmas: str | None = None
    """A language, if it is to match a word's lemma in that, and not the word itself."""
    as_written: bool = False
    """It matches one form of a lemma. The text is still cut as for lemmas."""

    @property
    def clue(self) -> str:
        """Some text that every match contains, if only the empty one."""
        if self.lemmas or (self.wild and "|" in self.text):
            return ""
        return max(re.split(r"[*?]", self.text), key=len) if self.wild else self.text

    def expression(self, character: str = ".") -> str:
        if not self.wild:
            return re.escape(self.text)
        meanings = {"*": f"{character}*", "?": character, "|": "|"}
        return f"(?:{''.join(meanings.get(x) or re.escape(x) for x in self.text)})"

    def matches(self, words: Counts) -> NDArray[np.bool_]:
        if self.wild:
            return matching(words, self.expression())
        wanted = np.frombuffer(self.text.encode(), np.uint8)
        same = np.diff(words.offsets) == len(wanted)
        spellings = words.data[words.offsets[:-1][same, None] + np.arange(len(wanted))]
        same[same] = (spellings == wanted).all(axis=1)
        return np.asarray(same)


def matching(words: Counts, expression: str) -> NDArray[np.bool_]:
    """Whether each whole word matches. Arrow's RE2 never backtracks, and lets go of the GIL."""
    import pyarrow.compute as pc

    found = pc.match_substring_regex(words.to_arrow(), f"(?s)^{expression}$")
    # Arrow's own `to_numpy` would load pandas, wherever that is installed.
    bits = np.frombuffer(found.buffers()[1], np.uint8)
    return np.unpackbits(bits, count=len(found), bitorder="little") > 0
