"""Cuts text into words."""

import re
import unicodedata
from collections import Counter, defaultdict
from functools import lru_cache

from mapreduce.options import MAX_WORD_BYTES, WordOptions
from mapreduce.rules.normalization import normalize
from mapreduce.rules.patterns import compiled, matches

# The scripts that put no spaces between words, as the insides of regular expressions' sets.
SOUTHEAST_ASIAN = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u1950-\u19ff\u1a20-\u1aaf\ua9e0-\ua9ff\uaa60-\uaadf"
)
"""Thai, Lao, Myanmar, Khmer and the Tai scripts. Their lines break only between words."""
CHINESE_AND_JAPANESE = (
    "\u2e80-\u2fdf\u3005-\u3007\u3041-\u30ff\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff"
)
"""Han and kana, without their punctuation. Their lines break anywhere."""
UNSPACED = SOUTHEAST_ASIAN + CHINESE_AND_JAPANESE

VIRAMA = 9
"""The combining class of the marks after which a joiner is spelling, as in Malayalam."""

_JOINERS = ("\u200c", "\u200d")
# A search for one character is several times as fast as one for any of a set.
_STOPS = [re.compile(rf"{stop}(?<=[^\W\d]{{2}}.)(?=[^\W\da-z])") for stop in (r"\.", ":")]
_SPACES = "\t\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
_SPACES += "".join(map(chr, range(0x2000, 0x200B)))

# French and Catalan elide a closed set of words, so aujourd'hui stays whole. Italian elides any.
_ELIDED = {
    "fr": re.compile(r"(?i)(?:[cçdjlmnst]|(?:jus|lors|puis|quoi)?qu)'(?=\w)"),
    "ca": re.compile(r"(?i)[dlmnst]'(?=\w)"),
    "it": re.compile(r"[^\W\d_]+'(?=\w)"),
}
_DOTLESS_I = ("tr", "az")

# ICU looks these scripts' words up, and the signs among kana and Han can change what it finds.
_IN_DICTIONARY = f"[{UNSPACED}\u2fe0-\u33ff]"


# One row of Latin, Greek or Cyrillic letters amid common punctuation, which is most of a book.
_PLAIN = re.compile(
    r"""^[-"'(\[«‘“„¿¡—]*+([A-Za-zÀ-ÖØ-öø-ɏΆΈ-ΊΌΎ-ΡΣ-ώЀ-ҁ]++)[-"')\].,:;!?»’”“…—]*+\n""", re.M
)
_REMEMBERED_TOKENS, _REMEMBERED_LENGTH = 1 << 16, 40


def words(text: str, options: WordOptions) -> list[str]:
    """The words of a text, in order."""
    if not uses_icu(options):
        return segmented(text, options)
    known = _tokens_under(options)
    return [word for token in text.split() for word in known[token]]


def segmented(text: str, options: WordOptions) -> list[str]:
    """The same words by the rule's own steps, with no short cut."""
    pieces = segments(normalize(text, options), options)
    return [word for piece in pieces for word in finish(piece, options) if not is_too_long(word)]


def counted(text: str, options: WordOptions) -> dict[str, int]:
    """How often each word of a text occurs. Those that are too long are among them."""
    counts = defaultdict[str, int](int)
    if not uses_icu(options):
        pieces = Counter(segments(normalize(text, options), options))
    else:
        # Each distinct token between spaces is cut once, together with those of equal count.
        # On a book, that takes under a third of the time.
        pieces, by_times = Counter(), defaultdict(list)
        for token, times in Counter(text.split()).items():
            by_times[times].append(token)
        for times, tokens in by_times.items():
            parts = _PLAIN.split("\n".join(tokens) + "\n")
            plain = " ".join(parts[1::2])
            for word in (plain if options.keep_case else _lower(plain, options)).split():
                counts[word] += times
            if rest := "".join(parts[::2]):
                for piece, n in Counter(segments(normalize(rest, options), options)).items():
                    pieces[piece] += n * times
    for piece, times in pieces.items():
        for word in finish(piece, options):
            counts[word] += times
    return counts


class _Tokens(dict[str, tuple[str, ...]]):
    """The words of tokens between spaces, worked out when each is first asked for."""

    def __init__(self, options: WordOptions) -> None:
        self._options = options

    def __missing__(self, token: str) -> tuple[str, ...]:
        options = self._options
        if len(token) > _REMEMBERED_LENGTH:
            return tuple(segmented(token, options))
        if len(self) >= _REMEMBERED_TOKENS:
            self.clear()
        if plain := _PLAIN.fullmatch(token + "\n"):
            found = [plain[1] if options.keep_case else _lower(plain[1], options)]
        else:
            found = segmented(token, options)
        return self.setdefault(token, tuple(found))


_tokens_under = lru_cache(maxsize=4)(_Tokens)


def segments(text: str, options: WordOptions) -> list[str]:
    """Cut normalized text into candidate words. Each line feed is a segment of its own."""
    if options.pattern is not None:
        return matches(text, compiled(options.pattern))
    if options.rule == "whitespace":
        return re.findall(r"[^ \t\n\r\f]+|\n", text)
    if options.rule == "alnum":
        return list(compiled(r"[\p{L}\p{M}\p{N}_]+|\n").findall(text, concurrent=False))
    from icu4py.breakers import WordBreaker

    pieces = list(WordBreaker(primed(text), "en"))
    del pieces[: pieces.index("\n") + 1]
    return pieces if options.split_hyphens or "-" not in text else _join_compounds(pieces)


def uses_icu(options: WordOptions) -> bool:
    return options.rule == "words" and options.pattern is None


def primed(text: str) -> str:
    """Text as ICU must get it. The first line is not part of it.

    A breaker only sends ー and the like to its dictionary once it has seen kana or Han, so it is
    shown some first. It would join across U+202F, but never across a vertical tab.
    """

    def parted(stop: re.Match[str]) -> str:
        return "\v" if lacks_space(text[stop.start() - 2 : stop.end() + 1]) else stop[0]

    for stop in _STOPS:
        text = stop.sub(parted, text)
    for space in _SPACES:
        text = text.replace(space, "\v")
    return "日本\n" + text


def lacks_space(four: str) -> bool:
    """Whether four characters are the middle of late.The: two small letters, a stop, a capital."""
    letters = map(unicodedata.category, four[:2] + four[3])
    return four[2] in ".:" and list(letters) == ["Ll", "Ll", "Lu"]


def compounds(left: str, middle: str, right: str) -> bool:
    """Whether three segments make one word: well-known and covid-19 do, 1939-1945 does not."""
    between_digits = left[-1].isdigit() and right[0].isdigit()
    return middle == "-" and _has_alnum(left) and _has_alnum(right) and not between_digits


def finish(segment: str, options: WordOptions) -> list[str]:
    """The words that one segment stands for: none, one, or more after an elision."""
    if segment == "\n":
        return []
    if segment.isalnum():  # Nearly all are, and no rule splits or trims those.
        return [segment if options.keep_case else _lower(segment, options)]
    found = [segment]
    if uses_icu(options):
        found = _split_elisions(_trimmed(segment), options) if _has_alnum(segment) else []
    elif options.pattern is None and options.rule == "alnum":
        only_marks = all(unicodedata.category(character)[0] == "M" for character in segment)
        found = [] if only_marks else found
    return found if options.keep_case else [_lower(word, options) for word in found]


def is_too_long(word: str) -> bool:
    return 4 * len(word) > MAX_WORD_BYTES and len(word.encode()) > MAX_WORD_BYTES


def depends_on_context(character: str, options: WordOptions) -> bool:
    """Whether it takes more than a normalized character's neighbours to end its word."""
    if options.rule != "words":
        return False
    if character == "'":
        return options.language_code in _ELIDED
    if character < "\u0e00":  # Most texts are spared the time that the pattern takes to compile.
        return False
    return character == "\u200d" or bool(re.match(_IN_DICTIONARY, character))


def _join_compounds(pieces: list[str]) -> list[str]:
    joined: list[str] = []
    taken = 0
    for hyphen in [i for i, piece in enumerate(pieces) if piece == "-"]:
        if 0 < hyphen < len(pieces) - 1 and compounds(*pieces[hyphen - 1 : hyphen + 2]):
            joined += pieces[taken:hyphen]
            joined[-1] += "-" + pieces[hyphen + 1]
            taken = hyphen + 2
    return joined + pieces[taken:]


def _trimmed(segment: str) -> str:
    """Without the underscores and joiners at its ends."""
    stray = "_" + "".join(_JOINERS)
    end = len(segment.rstrip(stray))
    if segment.startswith(_JOINERS, end) and unicodedata.combining(segment[end - 1]) == VIRAMA:
        end += 1
    return segment[:end].lstrip(stray)


def _has_alnum(segment: str) -> bool:
    return any(map(str.isalnum, segment))


def _split_elisions(word: str, options: WordOptions) -> list[str]:
    elided, found, at = _ELIDED.get(options.language_code), [], 0
    while elided and (match := elided.match(word, at)):
        found.append(match[0])
        at = match.end()
    return [*found, word[at:]]


def _lower(word: str, options: WordOptions) -> str:
    if options.language_code in _DOTLESS_I:
        word = word.replace("I", "ı")
    return word.replace("İ", "i").lower()
