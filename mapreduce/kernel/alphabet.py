"""What each character does under a word rule, learned by trying the rule on it.

When the kernel first meets a character, the character is put into a few tiny texts. If the rule
treats it as it treats a, 0, א or 가, it is one of those kinds. If it only ever separates or joins
its two neighbours, the table notes which neighbours it joins. Anything else is HARD, and a run that
has it goes to the rule itself.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import product

import numpy as np

from mapreduce import rules
from mapreduce.options import WordOptions
from mapreduce.process import fork_safe_lock
from mapreduce.rules import segmentation

SIZE = 0x20000
"""Characters from here on are rare Han and tags, which are HARD."""

# The columns of the table.
KIND, SPELLING, JOINS, ORDER, COMPOSES, ROLE = range(6)

# The kinds. Those from LETTER on make up words.
UNKNOWN, HARD, GAP, MARK, LETTER, DIGIT, HEBREW, HANGUL, UNDERSCORE = range(9)
WORD_KINDS = 5
TOUCHING = SIZE
"""An extra row, whose JOINS say which kinds join with nothing between them."""
STICKS = WORD_KINDS * WORD_KINDS
"""JOINS has a bit for each pair of kinds, then from here one for each kind that keeps the gap
at its end, as Hebrew keeps an apostrophe."""

# The bits of COMPOSES: whether NFC could merge the character with a later mark, or an earlier base.
AS_BASE, AS_MARK = 1, 2

# The roles: the three parts of late.The, and a joiner, which is dropped at a word's end.
SMALL, STOP, CAPITAL, JOINER = range(1, 5)
_ROLE_TRIALS = {SMALL: "**.Q", STOP: "qq*Q", CAPITAL: "qq.*"}

_MODELS = {LETTER: "q", DIGIT: "0", HEBREW: "א", HANGUL: "가"}
_LEFTS, _RIGHTS = [*_MODELS.values(), "q_"], [*_MODELS.values(), "_q"]
_TRIALS = "* ** q* *q 0* *0 가* *가 *.* *,* *:* *-* *' *\"* *_*".split()  # noqa: SIM905
JAMO = range(0x1100, 0x1200)
ALIKE = range(ord("a"), ord("z") + 1), range(ord("0"), ord("9") + 1), range(0xAC00, 0xD7A4)
"""Every rule takes the characters of each as it takes the first. Compiled code reads the small
letters and digits in bulk, and Hangul's syllables are too many to try one by one."""

LEARNING = fork_safe_lock()


class Alphabet:
    """A table with a row for each character, filled in as characters turn up."""

    def __init__(self, options: WordOptions) -> None:
        self._options = options
        self._kinds: dict[object, int] = {}
        self.table = np.zeros((SIZE + 1, 6), np.int32)
        self.table[TOUCHING, JOINS] = self._joins("")
        for kind, model in _MODELS.items():
            self._kinds.setdefault(self._behaviour(model), kind)
        for codes in ALIKE:
            self.learn(codes[:1])
            self.table[codes.start : codes.stop] = self.table[codes.start]
            self.table[codes.start : codes.stop, SPELLING] = np.arange(codes.start, codes.stop)

    def learn(self, codes: Iterable[int]) -> None:
        with LEARNING:
            for code in codes:
                if self.table[code, KIND] == UNKNOWN:
                    # The kind is written last, since other threads read the table meanwhile.
                    self.table[code, KIND] = self._study(chr(code))

    def _study(self, character: str) -> int:
        """Fill in a character's row, and give its kind."""
        options, row = self._options, self.table[ord(character)]
        spelled = rules.normalize(character, options)
        if len(spelled) != 1 or segmentation.depends_on_context(spelled, options):
            return HARD
        row[SPELLING] = ord(spelled)
        for role, trial in _ROLE_TRIALS.items():
            if segmentation.lacks_space(trial.replace("*", spelled)):
                row[ROLE] = role
        if rules.normalizes(options):
            if ord(character) in JAMO or not unicodedata.is_normalized("NFC", character):
                return HARD
            if spelled != character or not unicodedata.is_normalized("NFD", character):
                row[COMPOSES] |= AS_BASE
            if unicodedata.category(character)[0] == "M" or character == "\u200c":
                return self._study_mark(character)
        alone = self._words(character)
        if alone:
            row[SPELLING] = ord(alone[0][0])
            # Capital sigma fails this: how it lowers depends on what is around it.
            steady = "".join(self._words(2 * character)) == 2 * alone[0][0]
            known = steady and ord(character) <= 0xFFFF
            return self._kinds.get(self._behaviour(character), HARD) if known else HARD
        if character == "_":
            return UNDERSCORE
        sticks = [self._words(model + character) != [model] for model in _MODELS.values()]
        if sticks[0] or any(self._words(character + m) != [m] for m in _MODELS.values()):
            return HARD
        row[JOINS] = self._joins(character) | _bits(sticks) << STICKS
        return GAP

    def _study_mark(self, mark: str) -> int:
        if ord(mark) > 0xFFFF or self._lengths(f"q{mark}q q{mark}.q") != self._lengths("qqq qq.q"):
            return HARD
        self.table[ord(mark), ORDER] = unicodedata.combining(mark)
        if self._lengths(f"q{mark}") == (1,):
            self.table[ord(mark), ROLE] = JOINER
        if bases := _bases_by_mark().get(ord(mark)):
            self.table[bases, COMPOSES] |= AS_BASE
            self.table[ord(mark), COMPOSES] |= AS_MARK
        return MARK

    def _behaviour(self, character: str) -> tuple[int, ...]:
        return self._lengths(" ".join(_TRIALS).replace("*", character))

    def _joins(self, gap: str) -> int:
        """For each pair of kinds, whether they make one word with this gap between them."""
        trials = (left + gap + right for left, right in product(_LEFTS, _RIGHTS))
        return _bits(self._lengths(trial) == (len(trial),) for trial in trials)

    def _words(self, text: str) -> list[str]:
        return segmentation.segmented(text, self._options)

    def _lengths(self, text: str) -> tuple[int, ...]:
        return tuple(map(len, self._words(text)))


@lru_cache(maxsize=16)
def alphabet_for(options: WordOptions) -> Alphabet:
    return Alphabet(options)


def _bits(answers: Iterable[bool]) -> int:
    return sum(answer << place for place, answer in enumerate(answers))


@cache
def _bases_by_mark() -> dict[int, list[int]]:
    """For each mark that NFC can merge into the character before it, those characters."""
    bases = defaultdict(list)
    for code in range(0x3100):  # The last such character in the basic plane is ヾ, U+30FE.
        parts = unicodedata.decomposition(chr(code)).split()
        if len(parts) == 2 and parts[0][0] != "<" and unicodedata.is_normalized("NFC", chr(code)):
            bases[int(parts[1], 16)].append(int(parts[0], 16))
    return bases
