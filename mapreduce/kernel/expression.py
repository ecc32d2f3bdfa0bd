"""A user's pattern as instructions for `backtracking`, where it is simple enough.

Only the pattern's structure is translated. What each set of characters matches is learned from
the regex package, as characters turn up.
"""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mapreduce import rules
from mapreduce.kernel.alphabet import JAMO, LEARNING, SIZE
from mapreduce.options import WordOptions
from mapreduce.rules import patterns

# An instruction is an operation and two numbers. TEST takes a character that has the first's bit.
# SPAN takes all such characters that follow, and gives them back one at a time if the rest fails.
# FORK goes on by the first distance and, if that fails, by the second. JUMP goes on by the first.
TEST, SPAN, BOUNDARY, FORK, JUMP = range(5)

# The columns of the table, and the bits of SETS that come before those of the pattern's own sets.
SETS, SPELLING = range(2)
KNOWN, HARD, WORD = 1, 2, 4

_MOST_SETS, _MOST_INSTRUCTIONS, _MOST_PARTS = 60, 1000, 250
_REPEATS = {"?": "0,1", "*": "0,", "+": "1,"}


class _TooIntricateError(Exception):
    """The pattern is left to the regex package."""


class _Fragment(NamedTuple):
    code: list[tuple[int, int, int]]
    may_be_empty: bool


class Expression:
    """A pattern's instructions, and a table with a row for each character."""

    def __init__(self, pattern: str, options: WordOptions) -> None:
        parts = patterns.parts(pattern)
        if not patterns.is_local(pattern) or len(parts) > _MOST_PARTS:
            raise _TooIntricateError
        self._flags = parts.pop(0)[0] if pattern.startswith("(?i)") else ""
        self._unread = [part[0] for part in reversed(parts)]
        characters = sorted({part["character"] for part in parts if part["character"]})
        if len(characters) > _MOST_SETS:
            raise _TooIntricateError
        self._bits = {each: WORD << place for place, each in enumerate(characters, 1)}
        self.instructions = np.array(self._alternatives().code, np.int64).reshape(-1, 3)
        self.table = np.zeros((SIZE, 2), np.int64)
        self._options = options

    def learn(self, codes: Iterable[int]) -> None:
        with LEARNING:
            for code in codes:
                if not self.table[code, SETS]:
                    # The sets are written last, since other threads read the table meanwhile.
                    self.table[code, SETS] = KNOWN | self._study(chr(code))

    def _study(self, character: str) -> int:
        spelled = rules.normalize(character, self._options)
        if len(spelled) != 1 or ord(spelled) in JAMO or unicodedata.category(spelled)[0] == "M":
            return HARD  # NFC may merge it with a neighbour.
        [twice] = rules.finish(2 * spelled, self._options)
        if twice != 2 * twice[0]:
            return HARD  # How capital sigma lowers depends on what is around it.
        self.table[ord(character), SPELLING] = ord(twice[0])
        sets = {self._flags + each: bit for each, bit in self._bits.items()}.items()
        tests = [(r"\w", WORD), *sets]
        return sum(bit for each, bit in tests if patterns.compiled(each).match(spelled))

    def _alternatives(self) -> _Fragment:
        first = self._sequence()
        if not self._takes("|"):
            return first
        rest = self._alternatives()
        fork, jump = (FORK, 1, len(first.code) + 2), (JUMP, len(rest.code) + 1, 0)
        code = [fork, *first.code, jump, *rest.code]
        return _Fragment(code, first.may_be_empty or rest.may_be_empty)

    def _sequence(self) -> _Fragment:
        items = []
        while self._unread and self._unread[-1] not in ("|", ")"):
            items.append(self._repeated(self._item()))
        code = [instruction for item in items for instruction in item.code]
        return _Fragment(code, all(item.may_be_empty for item in items))

    def _item(self) -> _Fragment:
        part = self._unread.pop()
        if part in self._bits:
            return _Fragment([(TEST, self._bits[part], 0)], False)
        if part == r"\b":
            return _Fragment([(BOUNDARY, 0, 0)], True)
        if part not in ("(", "(?:"):  # A late flag, or the + of a possessive repeat.
            raise _TooIntricateError
        group = self._alternatives()
        self._takes(")")
        return group

    def _repeated(self, item: _Fragment) -> _Fragment:
        if not self._unread or self._unread[-1][0] not in "?*+{":
            return item
        part = self._unread.pop()
        low, comma, high = _REPEATS.get(part, part[1:-1]).partition(",")
        least, body, is_lazy = int(low), item.code, self._takes("?")
        # Engines differ on a repeat of something empty.
        if item.may_be_empty or int(high or low) * len(body) > _MOST_INSTRUCTIONS:
            raise _TooIntricateError

        if comma and not (high or is_lazy) and len(body) == 1:
            return _Fragment([*body * least, (SPAN, body[0][1], 0)], least == 0)

        def optional(code: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
            return [(FORK, len(code) + 1, 1) if is_lazy else (FORK, 1, len(code) + 1), *code]

        more = optional([*body, (JUMP, -len(body) - 1, 0)]) if comma and not high else []
        for _ in range(int(high or low) - least):
            more = optional(body + more)
        return _Fragment(body * least + more, least == 0)

    def _takes(self, part: str) -> bool:
        found = self._unread[-1:] == [part]
        if found:
            self._unread.pop()
        return found


@lru_cache(maxsize=16)
def expression_for(pattern: str, options: WordOptions) -> Expression | None:
    try:
        return Expression(pattern, options)
    except _TooIntricateError:
        return None
