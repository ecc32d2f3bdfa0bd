"""Rewrites what anydoc misreads in office files into forms that it reads right.

It does not report what is raised, so that is bracketed here for `note_marks`.
"""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator

from mapreduce.readers import ppt
from mapreduce.readers.note_marks import END, RAISED

Rule = tuple[bytes, bytes]

_BRACKETS = RAISED.encode(), END.encode()
_RTF_BRACKETS = tuple(rb"{\\uc1\\u%d?}" % (ord(mark) - 0x10000) for mark in (RAISED, END))
_RTF_CONTROLS = rb"(?:\\[a-z]++-?\d*+ ?+|[\r\n])*+"
_SHAPE = rb"draw:(?:custom-shape|rect|ellipse|circle|polygon|caption)"
# What follows one of a run's properties, up to its text.
_WORD_RUN = rb"(?:<[^<>]*/>|\s)*+</w:rPr>\s*(?:<w:lastRenderedPageBreak/>)?<w:t\b[^<>/]*>"


def _word_runs(property: bytes, replacement: bytes) -> Rule:
    return rb"(%b ?/>%b)([^<]*)" % (property, _WORD_RUN), replacement


_DROPPED, _BRACKETED = rb"\1", rb"\1%b\2%b" % _BRACKETS
_COMMENTS = rb"<(office(?:ooo)?:annotation|text:ruby-text)(?:\s[^<>]*)?(?<!/)>.*?</\1>", rb""
# It gives a chart as a table, with the numbers that a reader sees only as bars or points.
_CHART_VALUES = rb"<c:(val|xVal|yVal|bubbleSize)>.*?</c:\1>", rb""
_RULES: dict[str, tuple[Rule, ...]] = {
    "docx": (
        _CHART_VALUES,
        # It drops a non-breaking hyphen, and a word that has a reading above it.
        (rb"<w:noBreakHyphen ?/>", rb"<w:t>-</w:t>"),
        (rb"<w:ruby>.*?<w:rubyBase>(.*?)</w:rubyBase>\s*</w:ruby>", rb"</w:r>\1<w:r>"),
        # It drops table rows that are inside a content control.
        (rb"<w:(sdtPr|sdtEndPr|customXmlPr)>.*?</w:\1>", rb""),
        (rb"<w:(?:sdt|sdtContent|customXml)(?:\s[^<>]*)?>", rb""),
        (rb"</w:(?:sdt|sdtContent|customXml)>", rb""),
        # A drop cap is a paragraph of its own.
        (
            rb'(w:dropCap="(?:drop|margin)"(?:(?!</w:p>).)*+)'
            rb"</w:p>(?:<w:bookmark[^<>]*>|\s)*<w:p(?:\s[^<>]*)?(?<!/)>",
            rb"\1",
        ),
        _word_runs(rb'<w:vanish(?: w:val="(?:1|true|on)")?', _DROPPED),
        _word_runs(rb'<w:vertAlign w:val="superscript"', _BRACKETED),
    ),
    "pptx": (
        _CHART_VALUES,
        (rb'( baseline="[1-9][^<>]*(?:(?!</?a:[tp]>).)*+<a:t>)([^<]*)', _BRACKETED),
    ),
    "odt": (
        # It runs comments, readings and the text of shapes into the word before them.
        _COMMENTS,
        (
            rb"<(%b)(?:\s[^<>]*)?(?<!/)>(.*?)</\1>" % _SHAPE,
            rb"<draw:frame><draw:text-box>\2</draw:text-box></draw:frame>",
        ),
    ),
    "odp": (
        _COMMENTS,
        # It keeps the footers of the notes' pages.
        (
            rb'<draw:frame [^<>]*presentation:class="(?:header|footer|date-time|page-number)"'
            rb"[^<>]*(?<!/)>.*?</draw:frame>",
            rb"",
        ),
    ),
    "rtf": (
        # It keeps a group that is deleted or hidden from start to end.
        (
            rb"\{(?:\\[a-z]++-?\d*+\s*+)*?\\(?:deleted|v)1?(?![a-z\d])"
            rb"(?:[^{}\\]|\\(?!v0|deleted0|plain).)*+\}",
            rb"",
        ),
        # It runs a text box into the word before it.
        (rb"\{\\shptxt\b", rb"\g<0>\\line"),
        # A word with a reading above it is stored in the code of a field.
        (
            rb"\{\\field\{\\\*\\fldinst[^()]{0,600}?EQ [^()]{0,600}\(\\\\s\\\\up ?\d+\([^()]*\)[,;]"
            rb"([^(){}]*)\)\}+\{\\fldrslt ?(?:\{\})?\}\}",
            rb"{\1}",
        ),
        (rb"(\\dropcapt[12].{0,2000}?)\\par\b ?", rb"\1{}"),
        (rb"(\\super\b ?%b)([^{}\\;]+)(?!;)" % _RTF_CONTROLS, rb"\1%b\2%b" % _RTF_BRACKETS),
    ),
}
_TEXT_PART = re.compile(
    r"content\.xml|word/(?:document\d*|footnotes|endnotes)\.xml|ppt/(?:slides|notesSlides)/\w+\.xml"
    r"|(?:word|ppt)/charts/chart\w*\.xml"
)
_STYLE_PARTS = ("styles.xml", "content.xml", "word/styles.xml")
_WORD_STYLE = re.compile(rb'<w:style [^<>]*w:styleId="([^"]*)"[^<>]*(?<!/)>(.*?)</w:style>', re.S)
_OPEN_STYLE = re.compile(
    rb'<style:style [^<>]*?\bstyle:name="([^"]*)"[^<>]*(?<!/)>(.*?)</style:style>', re.S
)


def respelled(data: bytes, format: str) -> bytes:
    """The same document, rewritten so that anydoc reads it right."""
    if format == "ppt":
        return ppt.respelled(data)
    if format not in _RULES:
        return data
    if format == "rtf":
        return _by_the_rules(data, _RULES[format])
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        names = package.namelist()
        parts = {
            name: package.read(name)
            for name in names
            if name in _STYLE_PARTS or _TEXT_PART.fullmatch(name)
        }
        styles = b"".join(
            parts.get(name, b"").partition(b"<office:body")[0] for name in _STYLE_PARTS
        )
        rules = (*_RULES[format], *_style_rules(styles))
        new = {
            name: _by_the_rules(parts[name], rules) for name in filter(_TEXT_PART.fullmatch, parts)
        }
        if new.items() <= parts.items():
            return data
        with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
            for name in names:
                copy.writestr(name, new.get(name) or package.read(name))
    return file.getvalue()


def _style_rules(styles: bytes) -> Iterator[Rule]:
    """Rules for the text that is hidden or raised by way of a style."""
    for sign, replacement in (rb"<w:vanish ?/>", _DROPPED), (rb'"superscript"', _BRACKETED):
        if names := _names_with(sign, _WORD_STYLE, styles):
            yield _word_runs(rb'<w:rStyle w:val="(?:%b)"' % names, replacement)
    for sign, replacement in (
        (rb'text:display="none"', _DROPPED),
        (rb'style:text-position="(?:super|[1-9])', _BRACKETED),
    ):
        if names := _names_with(sign, _OPEN_STYLE, styles):
            yield rb'(<text:(?:span|p) text:style-name="(?:%b)">)([^<]*)' % names, replacement


def _names_with(sign: bytes, style: re.Pattern[bytes], styles: bytes) -> bytes:
    found = (name for name, properties in style.findall(styles) if re.search(sign, properties))
    return b"|".join(map(re.escape, found))


def _by_the_rules(markup: bytes, rules: Iterable[Rule]) -> bytes:
    for pattern, replacement in rules:
        markup = re.sub(pattern, replacement, markup, flags=re.S)
    return markup
