"""What a word is. The kernel learns from here what each character does."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from icu4py.breakers import WordBreaker

from mapreduce.options import MAX_WORD_BYTES, WordOptions

VERSION = 2
"""Goes up whenever the same text and options may give other words. Results record it."""
VIRAMA = 9
"""The combining class of the marks after which a joiner is spelling, as in Malayalam."""

# The soft hyphen, direction marks, the tatweel that stretches Arabic, and byte order marks.
_DROPPED = (
    "\xad\u061c\u0640\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
)
_APOSTROPHES = "´ʼ‘’"
_RESPELLED = (
    dict.fromkeys(_DROPPED, "")
    | dict.fromkeys(_APOSTROPHES, "'")
    | dict.fromkeys("\u2010\u2011", "-")
)
# Ligatures, full-width digits and letters, and half-width kana.
_VARIANTS = re.compile("[\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f]")
_MANY_MARKS = re.compile(r"[^\w\x00-\u02ff]{32,}")
_JOINERS = ("\u200c", "\u200d")
_STOP = re.compile(r"[.:](?<=\w\w.)(?=\w)")

# French and Catalan elide a closed set of words, so aujourd'hui stays whole. Italian elides any.
_ELIDED = {
    "fr": re.compile(r"(?i)(?:[cçdjlmnst]|(?:jus|lors|puis|quoi)?qu)'(?=\w)"),
    "ca": re.compile(r"(?i)[dlmnst]'(?=\w)"),
    "it": re.compile(r"[^\W\d_]+'(?=\w)"),
}
_DOTLESS_I = ("tr", "az")

# Thai, Lao, Myanmar, Khmer, the Tai scripts, Han and kana: ICU looks their words up.
_DICTIONARY_SCRIPTS = (
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x1950, 0x19FF),
    (0x1A20, 0x1AAF),
    (0x2E80, 0x9FFF),
    (0xA9E0, 0xA9FF),
    (0xAA60, 0xAADF),
    (0xF900, 0xFAFF),
)

# The parts of a pattern that look no further than the character at hand. Anchors, lookarounds,
# back references and flags other than (?i) are not among them.
_PATTERN_PART = re.compile(
    r"""
    (?P<character>
        \[\^?+(?:\\.|[^][\\])+\] | \\[pP]\{[\w=]+\} | \\[dDsSwW\W] | [^][(){}|?*+^$\\]
    )
    | \(\?: | \(\?i\) | \((?![?*]) | [)|?*+] | \{\d+(?:,\d*)?\} | \\b
    """,
    re.VERBOSE,
)


def words(text: str, options: WordOptions) -> list[str]:
    """The words of a text, in order."""
    pieces = segments(normalize(text, options), options)
    return [word for piece in pieces for word in finish(piece, options) if not is_too_long(word)]


def normalize(text: str, options: WordOptions) -> str:
    """Give text that looks the same the same characters. Hadoop's rule leaves it as it is."""
    if not normalizes(options):
        return text
    if text.isascii():
        return text
    for written, spelled in _RESPELLED.items():  # Each search is vectorised; a regex's is not.
        if written in text:
            text = text.replace(written, spelled)
    return nfc(_VARIANTS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text))


def nfc(text: str) -> str:
    """Unicode's NFC in linear time. Python's own takes the square of a row of unordered marks."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MANY_MARKS.sub(_in_canonical_order, text))


def changed_since(version: int, options: WordOptions) -> bool:
    """Whether these options may now give other words than that version of the rule gave."""
    return version < VERSION and normalizes(options)


def normalizes(options: WordOptions) -> bool:
    return options.rule != "whitespace" or options.pattern is not None


def segments(text: str, options: WordOptions) -> list[str]:
    """Cut normalized text into candidate words. Each line feed is a segment of its own."""
    if options.pattern is not None:
        return _matches(text, _regex(options.pattern))
    if options.rule == "whitespace":
        return re.findall(r"[^ \t\n\r\f]+|\n", text)
    if options.rule == "alnum":
        return list(_regex(r"[\p{L}\p{M}\p{N}_]+|\n").findall(text, concurrent=False))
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

    return "日本\n" + re.sub(r"[^\S\n]", "\v", _STOP.sub(parted, text))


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
    code = ord(character)
    return character == "\u200d" or any(low <= code <= high for low, high in _DICTIONARY_SCRIPTS)


@lru_cache(maxsize=16)
def ends_at_spaces(pattern: str | None) -> bool:
    """Whether a space, a tab or a form feed is certain to end a word, whatever lies beyond it."""
    if pattern is None:
        return True
    parts = list(_PATTERN_PART.finditer(pattern))
    characters = (part["character"] for part in parts if part["character"])
    understood = sum(len(part[0]) for part in parts) == len(pattern)
    return understood and not any(_regex(each).search(" \t\f") for each in characters)


def last_cut(text: bytes | bytearray, options: WordOptions) -> int:
    """The last place where this stretch of UTF-8 can be cut without changing a word, or 0."""
    cut = text.rfind(b"\n") + 1
    # Not after the last byte: a line feed may follow, and lines are counted too.
    for space in b"\r \t\f" if ends_at_spaces(options.pattern) else b"\r":
        cut = max(cut, text.rfind(space, cut, -1) + 1)
    if cut or options.pattern is not None or options.rule == "whitespace":
        return cut
    # No space at all, as in Chinese or minified JSON: try each punctuation mark, from the end.
    decoded = text.decode(errors="surrogateescape")
    solid = r"([\p{Lu}\p{Ll}\p{Lo}\p{Nd}])"
    joints = _regex(rf"(?r)(?<={solid})([^\w\p{{C}}'{_APOSTROPHES}]+)(?={solid})")
    for joint in joints.finditer(decoded):
        if _separates(*joint.groups(), options):
            return len(decoded[: joint.end()].encode(errors="surrogateescape"))
    return 0


def spans(text: str, options: WordOptions) -> list[tuple[int, int, str]]:
    """The words of a short text, each after its start and end in the text as it was written."""
    normal, found = normalize(text, options), []
    as_written = replace(options, keep_case=True)

    @cache
    def finished(piece: str) -> list[tuple[str, str]]:
        return list(zip(finish(piece, as_written), finish(piece, options), strict=True))

    for piece, at in _placed(normal, options):
        for written, word in finished(piece):
            start = normal.index(written, at)
            at = start + len(written)
            if not is_too_long(word):
                found.append((start, at, word))
    if normal == text:
        return found
    origins = _origins(text, options)
    return [(origins[start][0], origins[end - 1][1], word) for start, end, word in found]


def _origins(text: str, options: WordOptions) -> list[tuple[int, int]]:
    """For each character of the normalized text, the stretch of the text that it came from."""
    origins = []
    # Normalizing changes lengths, but only within a character and the marks that follow it, also
    # those after a dropped one.
    dropped, mark = f"[{_DROPPED}]++", r"[\p{M}\u1160-\u11ff\uff9e\uff9f]"
    clusters = _regex(rf"{dropped}|\X(?:{dropped}(?={mark})\X)*")
    for cluster in clusters.finditer(text):
        (start, end), length = cluster.span(), len(normalize(cluster[0], options))
        same = length == end - start
        origins += [(start + i, start + i + 1) if same else (start, end) for i in range(length)]
    return origins


def _placed(text: str, options: WordOptions) -> Iterator[tuple[str, int]]:
    """Yield each segment with its offset."""
    if options.pattern is not None:
        for line in re.finditer(r"[^\r\n]+", text):
            for match in _regex(options.pattern).finditer(line[0]):
                if match[0]:
                    yield match[0], line.start() + match.start()
        return
    at = 0
    for piece in segments(text, options):
        at = at if piece.startswith("\v") and options.rule == "words" else text.index(piece, at)
        yield piece, at
        at += len(piece)


def _matches(text: str, pattern: Any) -> list[str]:
    """Match line by line, since a match over a line's end could also be over a split's."""
    found = []
    for line in re.findall(r"[^\r\n]+|\n", text):
        # Letting go of the GIL for each match would cost more than the match.
        if line == "\n":
            found.append(line)
        elif pattern.groups:
            found += [match[0] for match in pattern.finditer(line, concurrent=False)]
        else:
            found += pattern.findall(line, concurrent=False)
    return list(filter(None, found))


def _join_compounds(pieces: list[str]) -> list[str]:
    joined: list[str] = []
    taken = 0
    for hyphen in [i for i, piece in enumerate(pieces) if piece == "-"]:
        if 0 < hyphen < len(pieces) - 1 and compounds(*pieces[hyphen - 1 : hyphen + 2]):
            joined += pieces[taken:hyphen]
            joined[-1] += "-" + pieces[hyphen + 1]
            taken = hyphen + 2
    return joined + pieces[taken:]


def _in_canonical_order(marks: re.Match[str]) -> str:
    parts = "".join(unicodedata.normalize("NFD", mark) for mark in marks[0])
    rows = groupby(parts, lambda part: unicodedata.combining(part) > 0)
    return "".join("".join(sorted(row, key=unicodedata.combining)) for _, row in rows)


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


@lru_cache(maxsize=4096)
def _separates(before: str, joint: str, after: str, options: WordOptions) -> bool:
    apart = words(before + joint, options) + words(after, options)
    return words(before + joint + after, options) == apart


@cache
def _regex(pattern: str) -> Any:
    import regex  # 20 ms to load, and the default rule seldom needs it

    return regex.compile(pattern)
