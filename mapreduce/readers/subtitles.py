"""SRT, WebVTT, SBV and ASS subtitles to their spoken lines."""

import html
import re
from itertools import groupby

from mapreduce.readers.decoded import Decoded
from mapreduce.readers.parsed import Parsed, Request

_TIME = r"\d++:\d++(?::\d++)?+(?:[,.]\d++)?+"
# SRT's number and times, or SBV's times. All else is spoken, also after a stray blank line.
_CUE_HEAD = re.compile(
    rf"\n\ufeff?(?:\d++ *+\n++)? *+{_TIME}(?: *+--?> *+{_TIME}.*|,{_TIME} *+$)", re.M
)
# In WebVTT only what follows the times is spoken: the rest is names of cues, notes and styles.
_VTT_CUE = re.compile(r"-->.*((?:\n(?!.*-->).+)*+)")
_TAG = re.compile(r"<(?:rt>[^<]*+|/?[a-zA-Z][^<>\n]*+>|\d[\d:.]++>)|\{\\[^{}]*+\}")
_BREAK = re.compile(r"<br ?/?>|\\[Nnh]")
_ROLLING = re.compile(r"<\d[\d:.]++><c>")

_ASS_FORMAT = re.compile(r"^\[Events\]\s+Format:(.*)", re.M | re.I)
_ASS_DRAWING = re.compile(r"\{(?=[^{}]*\\p[1-9])[^{}]*+\}[^{\n]*+")
_ASS_OVERRIDE = re.compile(r"\{[^{}\n]*+\}")


def read(request: Request) -> Parsed:
    """Read what is said, without numbers, times, styles or the names of speakers' tags."""
    source = Decoded.of(request)
    if request.format == "ass":
        return source.parsed(_dialogue(source.text))
    if request.format == "vtt":
        cues = "".join(_VTT_CUE.findall(source.text))
    else:
        cues = _CUE_HEAD.sub("", "\n" + source.text)
    spoken = html.unescape(_TAG.sub("", _BREAK.sub("\n", cues)))
    if _ROLLING.search(cues):
        # YouTube's automatic captions show each line in three cues, as it moves up.
        lines = filter(None, map(str.strip, spoken.split("\n")))
        spoken = "\n".join(line for line, _ in groupby(lines))
    return source.parsed(spoken)


def _dialogue(script: str) -> str:
    fields = _ASS_FORMAT.search(script)
    commas = fields[1].count(",") if fields else 9  # The text is the last field.
    lines = re.findall(rf"^Dialogue:(?:[^,\n]*+,){{{commas}}}(.*)", script, re.M)
    return _BREAK.sub("\n", _ASS_OVERRIDE.sub("", _ASS_DRAWING.sub(" ", "\n".join(lines))))
