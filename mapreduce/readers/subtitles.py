"""SRT, WebVTT, SBV and ASS subtitles to their spoken lines."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

from mapreduce.readers.parsed import Parsed, Request
from mapreduce.readers.text import Decoded

_TIME = r"\d++:\d++(?::\d++)?+(?:[,.]\d++)?+"
# SRT's number and times, or SBV's times. All else is spoken, also after a stray blank line.
_CUE_HEAD = re.compile(
    rf"\n\ufeff?(?:\d++ *+\n++)? *+{_TIME}(?: *+--?> *+{_TIME}.*|,{_TIME} *+$)", re.M
)
# In WebVTT only what follows the times is spoken: the rest is names of cues, notes and styles.
_VTT_CUE = re.compile(r"-->.*((?:\n(?!.*-->).+)*+)")
_READING = re.compile(r"<rt\b.*?(?:</rt>|</ruby>|$)", re.M)
_TAG = re.compile(r"<(?:/?[a-zA-Z][^<>\n]*+>|\d[\d:.]++>)|\{\\[^{}]*+\}")
_BREAK = re.compile(r"<br ?/?>|\\[Nnh]")
_TIMED_WORD = re.compile(r"<\d[\d:.]++><c>")

_ASS_FORMAT = re.compile(r"^\[Events\]\s+Format:(.*)", re.M | re.I)
_ASS_DRAWING = re.compile(r"\{(?=[^{}]*\\p[1-9])[^{}]*+\}[^{\n]*+")
_ASS_OVERRIDE = re.compile(r"\{[^{}\n]*+\}")


def read(request: Request) -> Parsed:
    """Read what is said, without numbers, times, styles or the names of speakers' tags."""
    source = Decoded.of(request)
    if request.format == "ass":
        return source.parsed(_dialogue(source.text))
    if request.format != "vtt":
        return source.parsed(_spoken(_CUE_HEAD.sub("", "\n" + source.text)))
    cues = _VTT_CUE.findall(source.text)
    return source.parsed(_spoken("\n".join(_without_rolling(cues))))


def _spoken(cues: str) -> str:
    return html.unescape(_TAG.sub("", _READING.sub("", _BREAK.sub("\n", cues))))


def _without_rolling(cues: list[str]) -> Iterator[str]:
    """Each line of the cues, and only once where it rolls up as YouTube's automatic captions do.

    There a line comes with its words timed, then alone above a blank line, then above the next.
    """
    rolls = any(
        _TIMED_WORD.search(cue) and following.endswith("\n ") and "<" not in following
        for cue, following in pairwise(cues)
    )
    if not rolls:
        yield from cues
        return
    last = None
    for cue in cues:
        for number, line in enumerate(cue.split("\n")[1:]):
            is_carried = number == 0 and line.strip() == last
            if line.strip() and not is_carried:
                last = _TAG.sub("", line).strip()
                yield line


def _dialogue(script: str) -> str:
    fields = _ASS_FORMAT.search(script)
    commas = fields[1].count(",") if fields else 9  # The text is the last field.
    lines = re.findall(rf"^Dialogue:(?:[^,\n]*+,){{{commas}}}(.*)", script, re.M)
    return _BREAK.sub("\n", _ASS_OVERRIDE.sub("", _ASS_DRAWING.sub(" ", "\n".join(lines))))
