"""Rewrites what anydoc misreads in docx, odt and RTF files into forms that it reads right."""

import io
import re
import zipfile

_SHAPE = rb"draw:(?:custom-shape|rect|ellipse|circle|polygon|caption)"
_RULES = {
    "docx": (
        # It drops a non-breaking hyphen, and a word that has a reading above it.
        (rb"<w:noBreakHyphen ?/>", rb"<w:t>-</w:t>"),
        (rb"<w:ruby>.*?<w:rubyBase>(.*?)</w:rubyBase>\s*</w:ruby>", rb"</w:r>\1<w:r>"),
        # It keeps hidden text.
        (rb"(<w:vanish ?/>(?:<[^<>]*/>)*</w:rPr>)<w:t\b[^<>/]*>[^<]*</w:t>", rb"\1"),
    ),
    "odt": (
        # It runs comments, readings and the text of shapes into the word before them.
        (rb"<(office:annotation|text:ruby-text)(?:\s[^<>]*)?(?<!/)>.*?</\1>", rb""),
        (
            rb"<(%b)(?:\s[^<>]*)?(?<!/)>(.*?)</\1>" % _SHAPE,
            rb"<draw:frame><draw:text-box>\2</draw:text-box></draw:frame>",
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
    ),
}
_TEXT_PART = re.compile(r"content\.xml|word/(?:document\d*|footnotes|endnotes)\.xml")


def respelled(data: bytes, format: str) -> bytes:
    """The same document, as anydoc should be given it."""
    if format == "rtf":
        return _by_the_rules(data, format)
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        changed = {}
        for name in filter(_TEXT_PART.fullmatch, package.namelist()):
            original = package.read(name)
            if (part := _by_the_rules(original, format)) != original:
                changed[name] = part
        if not changed:
            return data
        with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
            for name in package.namelist():
                copy.writestr(name, changed.get(name) or package.read(name))
    return file.getvalue()


def _by_the_rules(markup: bytes, format: str) -> bytes:
    for pattern, replacement in _RULES[format]:
        markup = re.sub(pattern, replacement, markup, flags=re.S)
    return markup
