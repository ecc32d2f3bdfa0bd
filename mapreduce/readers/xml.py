"""XML to its text. Of TEI and other books, that is the text without the header."""

import re
from collections.abc import Callable
from contextlib import suppress
from html.entities import html5
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement
from xml.parsers import expat

import cssselect2

from mapreduce.readers.html import text_of_html
from mapreduce.readers.parsed import Parsed, Request, UnreadableError
from mapreduce.readers.text import Decoded


class _Dialect(NamedTuple):
    """What is known of a kind of XML."""

    body: str | None = None
    """The element that holds the text, if not all do."""
    unread: frozenset[str] = frozenset()
    """Elements that are no part of the text. `choice/sic` is a sic directly in a choice, and
    `a/@note` is an a of that type."""


# fmt: off
_TEI = _Dialect("text", frozenset({
    "choice/sic", "choice/orig", "choice/abbr", "choice/am", "del", "fw", "rt", "figDesc",
    "binaryObject",
}))
# Translators' tools keep the markup of the original in these.
_TRANSLATIONS = _Dialect(None, frozenset({
    "bpt", "ept", "it", "ph", "ut", "header", "prop", "originalData", "seg-source",
}))
_DIALECTS = {
    "TEI": _TEI, "TEI.2": _TEI, "teiCorpus": _TEI,
    "FictionBook": _Dialect("body", frozenset({"a/@note"})),
    "article": _Dialect(None, frozenset({"xref/@fn", "xref/@table-fn", "fn/label"})),
    "office:document": _Dialect("body", frozenset({
        "binary-data", "note-citation", "tracked-changes", "annotation", "ruby-text", "object",
        "frame/desc", "frame/@date-time", "frame/@footer", "frame/@header", "frame/@page-number",
    })),
    "tmx": _TRANSLATIONS, "xliff": _TRANSLATIONS,
}
# Elements of TEI, DocBook, JATS, OpenDocument and XHTML that may stand inside a word.
_INLINE = frozenset({
    "a", "abbr", "add", "am", "anchor", "b", "bold", "bookmark", "bookmark-end", "bookmark-start",
    "c", "choice", "corr", "damage", "del", "em", "emph", "emphasis", "ex", "expan", "g", "hi", "i",
    "italic", "orig", "phrase", "rb", "reg", "rt", "ruby", "sc", "sic", "soft-page-break", "span",
    "strong", "sub", "subscript", "subst", "supplied", "u", "unclear", "underline",
})
# fmt: on
_KIND_ATTRIBUTES = ("ref-type", "type", "presentation:class")
_FEEDS = ("rss", "feed", "rdf:RDF")

# No XML holds these characters, so they can stand for tags until the text is whole.
_EDGE, _OPENS, _CLOSES, _NO_BREAK = "\0\1\2\3"
# The apostrophe in <name>Alice</name>'s holds the word together.
_EDGE_IN_WORD = re.compile(r"\0(?:(?<=\w\0)(?=['’-]\w)|(?<=\w['’-]\0)(?=\w))")
_BOMB = expat.errors.codes[expat.errors.XML_ERROR_AMPLIFICATION_LIMIT_BREACH]
_LABEL = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["'](?!utf-16)([\w.:-]+)""", re.I)


def read(request: Request) -> Parsed:
    """Read the text and its entities, or only that of the elements which `select` matches."""
    data = request.data()
    label = _LABEL.match(data)
    charset = request.charset or (label[1].decode() if label else None)
    source = Decoded.of(request._replace(content=data, charset=charset))
    select = request.reading.select
    selected = _selected(source.text, select) if select else None
    gatherer, lost = _Gatherer(selected), None
    try:
        _parse(source.text, gatherer.start, gatherer.end, gatherer.pieces.append, gatherer.entity)
    except expat.ExpatError as error:
        reason = (
            f"It is cut short or is not XML, at line {error.lineno:,}: "
            f"{expat.ErrorString(error.code)}. Mend it, or read it as HTML or text."
        )
        if error.code == _BOMB or not gatherer.text(request).strip():
            raise UnreadableError(reason) from None
        lost = f"from line {error.lineno:,}", reason
    note = ""
    if selected == set():
        note = f"Nothing in it matches the selector {select}."
    elif unknown := sorted(gatherer.unknown_entities):
        note = f"Entities that other files define were left out: {', '.join(unknown[:5])}."
    return source.parsed(gatherer.text(request), note, lost)


def _parse(
    markup: str,
    start: Callable[[str, dict[str, str]], object],
    end: Callable[[str], object],
    text: Callable[[str], object] | None = None,
    entity: Callable[[str], object] = str,
) -> None:
    """Call back for each tag and text. No other file or address is ever opened."""

    def external(name: str | None, _: str | None, path: str | None, __: str | None) -> int:
        entity(path or name or "")
        return 1

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.UseForeignDTD()  # An undeclared entity, such as &eacute;, is then no error.
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = text
    parser.SkippedEntityHandler = lambda name, _: entity(name)
    parser.ExternalEntityRefHandler = external
    parser.Parse(markup.lstrip(), True)


class _Gatherer:
    """Gathers the text from a stream of tags, so that no tree has to be held."""

    def __init__(self, selected: set[int] | None) -> None:
        self.pieces: list[str] = []
        """The text and the marks since counting was last switched on or off."""
        self.unknown_entities: set[str] = set()
        self._kept: list[str] = []
        self._counting = False
        self._selected = selected
        self._root = ""
        self._dialect = _Dialect()
        # The marks of the tags that never switch counting. Nearly every tag is one of these, and
        # remembering them saves two fifths of the time.
        self._openings: dict[str, str] = {}
        self._closings: dict[str, str] = {}
        self._elements = 0
        self._open: list[tuple[str, bool, str]] = [("", False, "")]
        """For each other open element: its name, whether text counts around it, and its mark."""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.pieces.append(self._openings.get(tag) or self._start_unusual(tag, attributes))
        if attributes and attributes.get("break") == "no":
            self.pieces[-1] = _NO_BREAK

    def end(self, tag: str) -> None:
        if not (closing := self._closings.get(tag)):
            _, around, closing = self._open.pop()
            self._count(around)
        self.pieces.append(closing)

    def _start_unusual(self, tag: str, attributes: dict[str, str]) -> str:
        name = tag.rpartition(":")[2]
        kind = next(filter(None, map(attributes.get, _KIND_ATTRIBUTES)), None)
        if not self._root:
            self._root = tag
            self._dialect = _DIALECTS.get(tag) or _DIALECTS.get(name, self._dialect)
            self._counting = self._selected is None and not self._dialect.body
        opening, closing = (_OPENS, _CLOSES) if name in _INLINE else (_EDGE, _EDGE)
        around, (body, unread) = self._counting, self._dialect
        if self._selected is not None and self._elements in self._selected:
            self._count(True)
            if not around:
                opening = closing = "\n"
        elif not unread.isdisjoint((name, f"{self._open[-1][0]}/{name}", f"{name}/@{kind}")):
            self._count(False)
        elif self._selected is None and name == body:
            # A chart is a document inside another, and has a body of its own.
            self._count(unread.isdisjoint(outer for outer, _, _ in self._open))
        elif self._selected is None and not any(name in path.split("/") for path in unread):
            self._openings[tag], self._closings[tag] = opening, closing
            return opening
        self._elements += 1
        self._open.append((name, around, closing))
        return opening

    def _count(self, counting: bool) -> None:
        if self._counting:
            self._kept += self.pieces
        self.pieces.clear()
        self._counting = counting

    def entity(self, name: str) -> None:
        if self._counting and f"{name};" not in html5:
            self.unknown_entities.add(name)
        self.pieces.append(html5.get(f"{name};", " "))

    def text(self, request: Request) -> str:
        self._count(self._counting)
        text = "".join(self._kept)
        if not self._dialect.body:  # In data, <a>one</a><b>two</b> are two fields.
            text = text.replace(_CLOSES + _OPENS, "\n")
        text = text.replace(_OPENS, "").replace(_CLOSES, "")
        if _NO_BREAK in text:
            text = "".join(
                part.strip(f" \t\n{_EDGE}").removesuffix("-") for part in text.split(_NO_BREAK)
            )
        if self._root in _FEEDS:  # A feed's articles are HTML, written as text.
            fields = text.split(_EDGE)
            return "\n".join(text_of_html(f, request) if "<" in f else f for f in fields)
        return _EDGE_IN_WORD.sub("", text.replace(f"{_EDGE}\n{_EDGE}", "\n")).replace(_EDGE, "\n")


def _selected(markup: str, selector: str) -> set[int]:
    """The numbers of the elements that match, in the order of their start tags."""
    path, numbers = [Element("")], dict[Element, int]()

    def start(tag: str, attributes: dict[str, str]) -> None:
        path.append(SubElement(path[-1], tag.rpartition(":")[2], attributes))
        numbers[path[-1]] = len(numbers)

    with suppress(expat.ExpatError):  # The pass for the text meets it too, and reports it.
        _parse(markup, start, lambda _: path.pop())
    if not numbers:
        return set()
    try:
        matches = cssselect2.ElementWrapper.from_xml_root(path[0][0]).query_all(selector)
        return {numbers[match.etree_element] for match in matches}
    except cssselect2.SelectorError:
        raise UnreadableError(f"The selector {selector} cannot be used on XML.") from None
