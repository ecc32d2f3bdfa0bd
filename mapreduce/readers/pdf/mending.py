"""Makes whole the words that a PDF breaks. Its own spelling elsewhere is the evidence."""

import re
import unicodedata
from functools import cached_property

from mapreduce.readers.pdf import korean
from mapreduce.readers.pdf.glyphs import BREAK, NARROW, OVERHANGING, WIDE, rare_in
from mapreduce.readers.pdf.layout import DROP_CAP, IDEOGRAPH

NAMELESS = NARROW + WIDE + OVERHANGING

_LINE_BREAK = re.compile(f"\n(?:(?<={BREAK}\n)|(?<=[^\\W\\d][-\u2010\xad]\n)(?=[^\\W\\d]))")
_HALF = re.compile(r"[\w\u0300-\u036f\u0900-\u0963]*")
_WORD = re.compile(f"[\\w\u0300-\u036f\u0900-\u0963{BREAK}{DROP_CAP}{NAMELESS}-]+")
_INITIAL = re.compile(f"{DROP_CAP}(?<=(.).)(\\w*)")
# Where a program hyphenates, it does so far more often than once in this many lines.
_LINES_PER_HYPHEN = 40
# A hyphen before one of these stands for the end of a later word, as in Ein- und Ausgang.
_CONJUNCTIONS = ("und", "oder", "bzw", "sowie")

_IDEOGRAPH_WRAP = re.compile(f"\n(?<={IDEOGRAPH}\n)(?={IDEOGRAPH})")
_FULL_LINE, _NARROW_LINE = 15, 4

# A font may name a letter by the radical or the Arabic form that looks like it.
_LOOKALIKE = re.compile("[\u2f00-\u2fd5\ufb50-\ufdc7\ufe81-\ufefc]")

_NAMELESS = re.compile(f"[{NAMELESS}]")
# A sign beside a single letter is in a formula, but for those in off and fit.
_SMALL = f"[a-zà-ÿ{NAMELESS}\x0b\x0c\x1b-\x1f]"
_IN_A_WORD = rf"(?:(?<=\w{_SMALL}.)|(?={_SMALL}{{2}}|t\b)|(?<=\w.)(?={_SMALL})|(?<=\b[Oo].))"
_LIGATURE = re.compile(f"[{NAMELESS}]{_IN_A_WORD}")
_LIGATURES = ("fi", "fl", "ff", "ffi", "ffl", "ti", "tt", "ft", "tf", "th")
# After fl comes a vowel. After fi comes a consonant, but for field, fierce and specified.
_AFTER_FL = re.compile(r"[aiouyäöü]|e(?![lrnf]|[ds]\b)")

# TeX's old fonts name no characters, but have their ligatures in known places.
_TEX_LIGATURE = re.compile(f"[\x0b\x0c\x0e\x0f\x1b-\x1f]{_IN_A_WORD}")
_TEX_LIGATURES = {
    **{"\x0b": "ff", "\x0c": "fi", "\x0e": "ffi", "\x0f": "ffl"},
    **{"\x1b": "ff", "\x1c": "fi", "\x1d": "fl", "\x1e": "ffi", "\x1f": "ffl"},
}
# They have no ö: they draw ¨, then o under it. A ` that starts a word is a quote.
_ACCENTS = {
    **{accent: unicodedata.normalize("NFKD", accent)[1] for accent in "¨´¸˜˚˘˝"},
    **{"`": "\u0300", "ˆ": "\u0302", "ˇ": "\u030c"},
}
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])(?<!\\W`)([A-Za-zı])")


class Mended:
    """A document's text with its words made whole, and how many ligatures had to be guessed."""

    def __init__(self, text: str, by_tex: bool = False) -> None:
        self.guesses = 0
        rare = rare_in(text).replace(BREAK, "")
        if rare:  # Letter by letter, PDFium gives UTF-16.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
            text = _TEX_LIGATURE.sub(lambda code: _TEX_LIGATURES[code[0]], text)
            text = _LOOKALIKE.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
        if by_tex:
            text = _LOOSE_ACCENT.sub(_accented, text)
        self._broken = text = _with_breaks_marked(text)
        if rare:
            text = _NAMELESS.sub("\ufffd", _LIGATURE.sub(self._ligature, text))
            text = _INITIAL.sub(self._with_initial, text)
            text = korean.unwrapped(_IDEOGRAPH_WRAP.sub(_wrap, text))
        self.text = self._rejoined(text)

    @cached_property
    def _known(self) -> set[str]:
        return set(_WORD.findall(" ".join(set(self._broken.split())).lower()))

    def _ligature(self, glyph: re.Match[str]) -> str:
        before, after = _halves(glyph.string, *glyph.span())
        for letters in _LIGATURES:
            if len(before + after) > 1 and (before + letters + after).lower() in self._known:
                return letters
        self.guesses += 1
        if glyph[0] == OVERHANGING:
            return "ff"
        if glyph[0] == WIDE:
            return "ffl" if re.match("e(?!r[ao])|u|ing|ict|ine", after) else "ffi"
        if before and after.startswith("on"):
            return "ti"
        return "fl" if _AFTER_FL.match(after) else "fi"

    def _with_initial(self, initial: re.Match[str]) -> str:
        letter, rest = initial[1].lower(), initial[2].lower()
        is_word = letter in "aio" or letter in self._known
        apart = is_word and rest in self._known and letter + rest not in self._known
        return " " * apart + initial[2]

    def _rejoined(self, text: str) -> str:
        """Mend each word that a hyphen cut: win-dow is window, and well-known stays as it is."""
        breaks = [_halves(text, *found.span()) for found in re.finditer(BREAK, text)]
        if not breaks:
            return text
        known = self._known
        hyphenates = any((before + after).lower() in known for before, after in breaks)
        never_hyphenates = not hyphenates and text.count("\n") > _LINES_PER_HYPHEN * len(breaks)

        def is_compound(before: str, after: str) -> bool:
            left, right = before.lower(), after.lower()
            if never_hyphenates or not (left and right):
                return True
            if left + right in known:
                return False
            if f"{left}-{right}" in known or after[0].isdigit():
                return True
            if before[-1].islower() and not after[0].islower():
                return True
            long_enough = min(len(left), len(right)) > 2
            return long_enough and right in known and (left in known or not hyphenates)

        def joint(before: str, after: str) -> str:
            if after in _CONJUNCTIONS and (before + after).lower() not in known:
                return "- "
            return "-" * is_compound(before, after)

        first, *pieces = text.split(BREAK)
        return first + "".join(
            joint(*halves) + piece for halves, piece in zip(breaks, pieces, strict=True)
        )


def _with_breaks_marked(text: str) -> str:
    """Join each line that ends in a hyphen to the next. BREAK marks a hyphen that is in doubt."""
    *lines, last = _LINE_BREAK.split(text)
    # Browsers hyphenate with U+2010. If that is seen only at line ends, other hyphens were typed.
    if 0 < sum(line[-1] == "\u2010" for line in lines) == text.count("\u2010"):
        return (
            "".join(line[:-1] + (BREAK if line[-1] == "\u2010" else "-") for line in lines) + last
        )
    return "".join(line[:-1] + BREAK for line in lines) + last


def _halves(text: str, start: int, end: int) -> tuple[str, str]:
    """The letters just before `start` and just after `end`."""
    before = text[max(start - 64, 0) : start][::-1]
    return _HALF.findall(before)[0][::-1], _HALF.findall(text[end : end + 64])[0]


def _accented(pair: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", pair[2].replace("ı", "i") + _ACCENTS[pair[1]])
    return letter if len(letter) == 1 else pair[0]


def _wrap(end: re.Match[str]) -> str:
    """Nothing for the end of a full line of Chinese or Japanese, which may fall inside a word."""
    text, place = end.string, end.start()
    *earlier, line = map(len, text[max(place - 64, 0) : place].split("\n"))
    later = list(map(len, text[place + 1 : place + 64].split("\n")))
    fills_its_column = line >= max(_NARROW_LINE, later[0] - 2)
    runs_downward = line == later[0] == 1 and 1 in earlier[-1:] + later[1:2]
    return "" if line >= _FULL_LINE or fills_its_column or runs_downward else "\n"
