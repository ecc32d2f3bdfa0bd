"""Korean has spaces, and yet many programs break its lines inside words, with no hyphen.

Nothing in a PDF tells such a break from a space, so the likelier reading is taken. The likelihoods
come from the document's own lines, and from the particles and endings that close Korean words.
"""

import math
import re
from collections import Counter

HANGUL = re.compile("[가-힣]")
# Word processors leave a gap between Latin and Hangul, but a particle never stands alone.
_BEFORE_PARTICLE = re.compile(r"(?<=[A-Za-z0-9])[ \n](?=(?:[은는을를의와]|에서?|으?로|입니다)\b)")
_WRAP = re.compile("\n(?<=[가-힣]\n)(?<!를\n)(?=[가-힣])")  # Nothing follows 를 in a word.
_ENDING = re.compile(
    "(?:[은는을를의에가이와과로도만고며면서게지다한할된될인적들기요까라야]|[으에]?(?:로|서|게)[는도의써서]?"
    "|에[는도]|[와과]의|들[은을이의에과]|부터|까지|처럼|[합됩입습]?니다|[하되][는고며여어지면게기다]|[하했었였]+다"
    "|십?시오|거나|지만)(?![가-힣])"
)
_CLOSED = re.compile("(?:[을는은의에및며]|니다|에서|으로|하여|하고)$")
_ORDER = 4
_FULL = 8  # A shorter line is a heading or a label, and was not wrapped.
_ENOUGH = 100_000  # Characters to learn from.
# In log odds. Syllables that were never seen together are most often two words.
_ENDING_WEIGHT, _CLOSED_WEIGHT, _LEAST_ODDS = 5.0, 2.0, 2.2


class Syllables:
    """How likely each character is after those before it, with Witten-Bell smoothing."""

    def __init__(self, text: str) -> None:
        self._ngrams = Counter(
            text[start : start + length]
            for length in range(1, _ORDER + 1)
            for start in range(len(text) - length + 1)
        )
        self._ngrams[""] = len(text)
        self._followers = Counter(ngram[:-1] for ngram in self._ngrams if ngram)

    def log_likelihood(self, before: str, text: str) -> float:
        whole = before + text
        return sum(
            math.log(self._chance(whole[max(place - _ORDER + 1, 0) : place], whole[place]))
            for place in range(len(before), len(whole))
        )

    def _chance(self, before: str, character: str) -> float:
        otherwise = self._chance(before[1:], character) if before else 0.001
        if not (kinds := self._followers[before]):
            return otherwise
        return (self._ngrams[before + character] + kinds * otherwise) / (
            self._ngrams[before] + kinds
        )


def unwrapped(text: str) -> str:
    """The text with each line that ends inside a word joined to the next."""
    if not HANGUL.search(text):
        return text
    text = _BEFORE_PARTICLE.sub("", text)
    places = [found.start() for found in _WRAP.finditer(text)]
    if not places:
        return text
    lines = text.split("\n")
    syllables = Syllables(" ".join(" ".join(line.split()[1:-1]) for line in lines)[:_ENOUGH])

    def is_inside_a_word(place: int) -> bool:
        before = text[max(place - _ORDER, 0) : place].replace("\n", " ")
        after = text[place + 1 : place + _ORDER].replace("\n", " ")
        odds = syllables.log_likelihood(before, after)
        odds -= syllables.log_likelihood(before, " " + after)
        odds += _ENDING_WEIGHT * bool(_ENDING.match(text, place + 1))
        return odds > _CLOSED_WEIGHT * bool(_CLOSED.search(before)) + _LEAST_ODDS

    filled = [place for place in places if "\n" not in text[max(place - _FULL, 0) : place]]
    inside = set(filter(is_inside_a_word, filled))
    # A program that breaks inside words does so at every other line.
    if 5 * len(inside) < len(filled):
        return text
    return _WRAP.sub(lambda end: "" if end.start() in inside else "\n", text)
