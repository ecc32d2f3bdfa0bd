"""Tells footnote marks, which are left out, from other raised text such as 2nd or 10⁶.

A reader puts RAISED or LINKED before such text and END after it. The choice is made on the finished
text, where the words on both sides can be seen.
"""

import re
from itertools import count

# Unicode keeps these code points for a program's own use, so no document holds them.
RAISED, LINKED, END = "\ufdd0", "\ufdd1", "\ufdd2"
NOTE = "\ufdd3"
"""Where an office program draws a note's number."""

MARK = re.compile(r"[\d\s*†‡§¶,;()\[\]\u2013\u2212-]+|\s*\[[^\[\]]{1,30}\]\s*")

_BRACKETED = re.compile(f"[{RAISED}{LINKED}]([^{RAISED}{LINKED}{END}]*){END}")
_BEFORE_POWER = re.compile(r"(?<![^\W\d])(?:[b-z]|[cdkm]m|ft)\Z")
# A power of ten, of two or of a variable, and any that is negative, as in cm⁻¹.
_EXPONENT = re.compile(
    f"(?:(?<=(?<![\\w.,])10{RAISED})|(?<=(?<![\\w.,'’])[2b-z]{RAISED}))[0-9]{{1,3}}{END}"
    f"|(?<=\\w{RAISED})[\u2212\u2013-][0-9]{{1,3}}{END}"
)
_SUPERSCRIPTS = str.maketrans("0123456789\u2212\u2013-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻")
_BEFORE_LETTER_MARK = re.compile(r"[a-z]{3}[.,;:]?\Z")
_BEFORE_LINKED_MARK = re.compile(r"(?:[^\W\d]|[^\d\s][.,;:]|[!?”’»\")。，、」\u0900-\u0e7f])\Z")


def without_note_marks(text: str) -> str:
    """The text with its brackets taken out, and with them each note mark."""
    if END not in text:
        return text
    # Word processors cut one superscript into several at will.
    text = _BRACKETED.sub(_unless_a_mark, text.replace(END + RAISED, ""))
    return text.replace(RAISED, "").replace(LINKED, "").replace(END, "")


def with_note_marks(text: str) -> str:
    """The text as an office program shows it, with its notes numbered."""
    numbers = count(1)
    text = text.replace(f"{RAISED} {END}{NOTE}", NOTE).replace(RAISED, "").replace(END, "")
    return re.sub(NOTE, lambda _: str(next(numbers)), text)


def _unless_a_mark(bracketed: re.Match[str]) -> str:
    start, end = bracketed.span()
    inside, text = bracketed[1], bracketed.string
    before, after = text[max(start - 4, 0) : start], text[end : end + 1]
    if text[start] == LINKED:  # "See section 2" has a space on both sides of its link.
        is_mark = bool(_BEFORE_LINKED_MARK.search(before)) or after.isalpha()
    elif MARK.fullmatch(inside):
        is_power = inside in ("2", "3") and _BEFORE_POWER.search(before)
        if not is_power and _EXPONENT.match(text, start + 1):
            return inside.translate(_SUPERSCRIPTS)  # As it is typed in plain text, and not 106.
        is_mark = not is_power and after not in ("/", "\u2044")
    else:
        is_mark = (
            len(inside) == 1 and not after.isalpha() and bool(_BEFORE_LETTER_MARK.search(before))
        )
    return " " if is_mark else inside
