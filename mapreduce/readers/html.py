"""HTML to the text that a reader sees."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from mapreduce.readers.links import links_of
from mapreduce.readers.parsed import Parsed, Request, UnreadableError, preview_of
from mapreduce.readers.text import (
    HEAD,
    Transcoder,
    encoding_of,
    without_mark,
)

# fmt: off
# Elements that part the words on their two sides. Any other is inline, as in a browser.
_SEPARATE = frozenset({
    "address", "article", "aside", "blockquote", "br", "button", "caption", "center", "dd",
    "details", "dialog", "dir", "div", "dl", "dt", "embed", "fieldset", "figcaption", "figure",
    "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hgroup", "hr", "img", "input",
    "legend", "li", "listing", "main", "marquee", "math", "menu", "meter", "mi", "mn", "mo",
    "mtext", "nav", "object", "ol", "optgroup", "option", "p", "plaintext", "pre", "progress", "q",
    "search", "section", "select", "summary", "svg", "table", "td", "text", "textarea", "th", "tr",
    "ul", "xmp",
})
# Elements that take room on the page, and whose content is only for browsers that lack them.
_REPLACED = frozenset({"audio", "canvas", "iframe", "video"})
_UNSEEN = frozenset({
    "annotation", "annotation-xml", "datalist", "defs", "desc", "metadata", "noembed", "noframes",
    "noscript", "rp", "script", "style", "template", "title",
})
# fmt: on
_REMOVED = _REPLACED | _UNSEEN | {"rt"}
_HIDING_STYLE = re.compile(
    r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse))", re.I
)
_BLOCK_STYLE = re.compile(r"(?:^|;)\s*display\s*:\s*(?:block|flex|grid|list-item|table)", re.I)
_LABEL = re.compile(
    rb"""<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?\s*(?!utf-16)([\w.:-]+)""",
    re.I,
)
# XHTML may write <script/>, which an HTML parser takes to hold the rest of the page.
_EMPTY_IN_XHTML = re.compile(rb"<(?:script|style|title|textarea|iframe)(?:\s[^<>]*)?/>")
_TEMPLATE = re.compile(rb"<(/?)template", re.I)


def read(request: Request) -> Parsed:
    """Read a page."""
    data, reading, charset = request.data(), request.reading, request.charset
    if not charset and (label := _LABEL.search(data, 0, HEAD)):
        charset = label[1].decode()
    encoding = encoding_of(data, reading.encoding_for(request.name), charset)
    transcoder = Transcoder(encoding)
    markup = without_mark(transcoder.convert(data, final=True))
    tree = _checked_tree(markup, request.max_html_depth)
    # The links come first, as the text takes the tree apart.
    links = links_of(tree) if request.with_links else None
    if reading.as_ == "text":
        text = markup.decode()
    else:
        text = _main_text(tree) if reading.main_content else _visible_text(tree)
    return Parsed(
        text.encode(),
        "html",
        preview_of(text),
        encoding.name,
        encoding.note,
        transcoder.undecodable,
        links=links,
    )


def _checked_tree(markup: bytes, max_depth: int) -> LexborHTMLParser:
    if markup.startswith(b"<?xml") or b"/1999/xhtml" in markup[:1024]:
        markup = _EMPTY_IN_XHTML.sub(b"", markup)
    start_tags = markup.count(b"<") - markup.count(b"</")
    if start_tags > 4 * max_depth:
        _refuse_runaway_nesting(markup, max_depth)
    tree = _tree(markup)
    # The levels are counted inside <html> and <body>.
    if start_tags > max_depth and tree.css_first("*>" * (max_depth + 2) + "*"):
        raise _too_deep(max_depth)
    return tree


def _tree(markup: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def _refuse_runaway_nesting(markup: bytes, max_depth: int) -> None:
    """Stop before a parse whose time would grow with the square of the depth.

    Each piece is parsed alone, which is quick. The elements that the pieces leave open add up
    to at least the true depth, so the page itself is asked only when that sum passes the limit.
    """
    depth = 0
    step = 6 * max_depth
    for end in range(step, len(markup), step):
        depth += _left_open(markup[end - step : end])
        if depth > max_depth and (depth := _left_open(markup[:end])) > max_depth:
            raise _too_deep(max_depth)


def _left_open(markup: bytes) -> int:
    # A template keeps its content out of the tree, so another element stands in for it.
    depth, node = 0, _tree(_TEMPLATE.sub(rb"<\1object", markup)).body
    while node and (node := node.last_child) and node.is_element_node:
        depth += 1
    return depth


def _too_deep(max_depth: int) -> UnreadableError:
    return UnreadableError(
        f"Its HTML is nested more than {max_depth:,} deep. Raise LEXMILL_MAX_HTML_DEPTH to read it."
    )


def _visible_text(tree: LexborHTMLParser) -> str:
    body = _as_seen(tree)
    return body.text() if body else ""


def _main_text(tree: LexborHTMLParser) -> str:
    from resiliparse.extract.html2text import extract_plain_text

    _as_seen(tree)
    text: str = extract_plain_text(
        tree.html or "", main_content=True, alt_texts=False, list_bullets=False
    )
    return text


def _as_seen(tree: LexborHTMLParser) -> LexborNode | None:
    """The body, without what is hidden, and with line breaks where the layout parts words."""
    body = tree.body
    if body is None:
        return None
    # A hidden <body> is not among them: such a page is shown by a script once it has loaded.
    for node in body.css("[hidden], [style], dialog"):
        if node.tag == "body":
            continue
        if _is_hidden(node):
            node.decompose(recursive=False)
        elif _BLOCK_STYLE.search(node.attrs.sget("style")):
            _set_apart(node)
    # Leaving out the commonest inline tags halves the nodes that Python has to look at.
    for node in body.css(":not(span, a, code)"):
        if (tag := node.tag) in _SEPARATE:
            _set_apart(node)
            continue
        if tag not in _REMOVED:
            continue
        if tag in _REPLACED:
            node.insert_before(b"\n")
        elif tag == "rt":  # A reading printed above a word would cut that word in two.
            body.insert_child("\n" + node.text())
        node.decompose(recursive=False)
    return body


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    return (
        attributes.get("hidden", "until-found") != "until-found"
        or (node.tag == "dialog" and "open" not in attributes)
        or bool(_HIDING_STYLE.search(attributes.get("style") or ""))
    )


def _set_apart(node: LexborNode) -> None:
    node.insert_before(b"\n")
    node.insert_after(b"\n")
