"""Where text may be cut without harm to a word."""

from typing import NamedTuple

from mapreduce import rules
from mapreduce.options import WordOptions


class WordCuts(NamedTuple):
    """Cuts between words, for a job that looks back on `reach` of them."""

    options: WordOptions
    reach: int = 0

    def last(self, text: bytes | bytearray) -> int:
        return rules.last_cut(text, self.options)

    def forced(self, text: bytes | bytearray) -> tuple[int, bool]:
        return rules.forced_cut(text, self.options)

    def units(self, text: bytes) -> int:
        return len(rules.words(text.decode(errors="replace"), self.options))
