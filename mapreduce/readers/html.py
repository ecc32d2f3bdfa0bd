"""HTML to the text that a reader sees, and to the links that a crawl follows."""

import re
from codecs import BOM_UTF8
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from mapreduce.readers.html_tree import tree_of
from mapreduce.readers.note_marks import END, LINKED, MARK, RAISED, without_note_marks
from mapreduce.readers.parsed import Links, Parsed, Request
from mapreduce.readers.text import HEAD, Decoder, without_mark

# fmt: off
# Elements that part the words on their two sides. Any other is inline, or holds only table cells.
_SEPARATE = frozenset({
    "address", "article", "aside", "blockquote", "br", "button", "caption", "center", "dd",
    "details", "dialog", "dir", "div", "dl", "dt", "embed", "fieldset", "figcaption", "figure",
    "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hgroup", "hr", "img", "input",
    "legend", "li", "listing", "main", "marquee", "math", "menu", "meter", "mi", "mn", "mo",
    "mtext", "nav", "object", "ol", "optgroup", "option", "p", "plaintext", "pre", "progress", "q",
    "search", "section", "select", "summary", "svg", "table", "td", "text", "textarea", "th",
    "ul", "xmp",
})
# Elements that take up space on the page, and whose content is only for browsers that lack them.
_REPLACED = frozenset({"audio", "canvas", "iframe", "video"})
_UNSEEN = frozenset({
    "annotation", "annotation-xml", "datalist", "defs", "desc", "metadata", "noembed", "noframes",
    "noscript", "rp", "rt", "rtc", "script", "style", "template", "title",
})
# fmt: on
_REMOVED = _REPLACED | _UNSEEN
_HIDING_STYLE = re.compile(
    r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse))", re.I
)
_BLOCK_STYLE = re.compile(r"(?:^|;)\s*display\s*:\s*(?:block|flex|grid|list-item|table)", re.I)
_RAISING_STYLE = re.compile(r"vertical-align\s*:\s*super", re.I)
# What books label as a note's mark or as the number of a printed page.
_LABELLED = (
    r"[role=doc-noteref], [role=doc-pagebreak], [epub\:type~=noteref], [epub\:type~=pagebreak]"
)
_LONGEST_LABEL = 8
# The end of a link that is raised, or holds only a number.
_LINKED_MARK = re.compile(
    rb"</a>(?:(?=\]?</sup>)|(?<=</sup></a>)|(?<=[\]*]</a>)|(?<=>\d</a>)|(?<=>\d\d</a>)"
    rb"|(?<=>\d\d\d</a>)|(?<=>\d</span></a>)|(?<=>\d\d</span></a>))"
)
_NOTE_ADDRESS = re.compile(r"#(?:sd(?:foot|end)note|_?(?:ftn|edn|fn)t?_?ref)")
_SELECTED = "data-lexmill-selected"
_COMMENT_OR_CHARSET = re.compile(
    rb"<(?:!--.*?(?:-->|\Z)"
    rb"|(?:meta\s(?![^<>]*\bname\s*=)[^<>]*?charset|\?xml\s[^<>]*?encoding)"
    rb"""\s*=\s*["']?\s*(?!utf-16)([\w.:-]+))""",
    re.I | re.S,
)
# One more than a crawl takes from a page, so that it can tell when there are too many.
_MOST_TARGETS = 100_001
_LONGEST_TITLE = 300
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


def read(request: Request, xhtml: bool = False) -> Parsed:
    """Read a page. It is XHTML if the caller, its name or its own first lines say so."""
    data, reading = request.data(), request.reading
    label = request.charset or _declared_charset(data)
    decoder = Decoder(data, reading.encoding_for(request.name), label)
    encoding = decoder.encoding
    source = decoder.text(data)
    is_sound = encoding.name == "utf-8" and not decoder.undecodable
    markup = without_mark(data) if is_sound else source.encode(errors="replace")
    tree = tree_of(markup, request.max_html_depth, xhtml or request.name.endswith(".xhtml"))
    # The links come first, as the text takes the tree apart.
    links = _links_of(tree) if request.with_links else None
    note = encoding.note
    if reading.as_ == "text":
        text = markup.decode()
    else:
        parts = _shown(tree, reading.select, markup)
        text = _main_text(parts) if reading.main_content else "\n".join(p.text() for p in parts)
        text = without_note_marks(text)
        if reading.select and not parts:
            note = f"Nothing that it shows matches the selector {reading.select}."
    name, guessed, _ = encoding
    faults = decoder.undecodable
    return Parsed(text.encode(), "html", name, note, faults, links=links, guessed=guessed)


def text_of_html(markup: str, within: Request) -> str:
    """The text of HTML inside another file. Options such as `select` are for the outer file."""
    page = Request("html", BOM_UTF8 + markup.encode(), max_html_depth=within.max_html_depth)
    return read(page).text.decode()


def _declared_charset(data: bytes) -> str | None:
    labels = (found[1] for found in _COMMENT_OR_CHARSET.finditer(data, 0, HEAD))
    return next((label.decode() for label in labels if label), None)


def _shown(tree: LexborHTMLParser, selector: str | None, markup: bytes) -> list[LexborNode]:
    """The body, or the outermost of the selected elements, as a reader sees them."""
    # A selector is about the page as it was written, so it is tried before anything is removed.
    for node in tree.css(selector) if selector else ():
        node.attrs[_SELECTED] = ""
    _leave_out_marks(tree, markup)
    _lay_out(tree)
    if selector:
        return tree.css(f"[{_SELECTED}]:not([{_SELECTED}] *)")
    return [tree.body] if tree.body else []


def _main_text(parts: list[LexborNode]) -> str:
    from resiliparse.extract.html2text import extract_plain_text

    page = "\n".join(part.html or "" for part in parts)
    text: str = extract_plain_text(page, main_content=True, alt_texts=False, list_bullets=False)
    return text


def _leave_out_marks(tree: LexborHTMLParser, markup: bytes) -> None:
    """Remove what is surely a note's mark, and bracket the links that may be one."""
    # Most pages have none, which their bytes show sooner than their tree.
    labelled = b"noteref" in markup or b"pagebreak" in markup
    for node in reversed(tree.css(_LABELLED)) if labelled else ():
        if len(node.text(strip=True)) <= _LONGEST_LABEL:
            node.decompose(recursive=False)
    if not _LINKED_MARK.search(markup):
        return
    for link in reversed(tree.css('a[href*="#"]')):
        if len(text := link.text()) > _LONGEST_LABEL:
            continue
        is_number = MARK.fullmatch(text)
        if (is_number or (len(text) <= 4 and text.isalpha())) and _is_raised(link):
            link.replace_with(" ")
        elif is_number and not link.prev and _NOTE_ADDRESS.search(link.attrs.sget("href")):
            link.replace_with(" ")  # A note's own number, which leads back to its mark.
        elif is_number:
            _bracket(link, LINKED)


def _is_raised(link: LexborNode) -> bool:
    inside = link.first_child
    around = (link.parent, inside if inside and not inside.next else None)
    return any(node and node.tag == "sup" for node in around)


def _lay_out(tree: LexborHTMLParser) -> None:
    """Remove what is hidden, and put line breaks where the layout parts words."""
    for node in tree.css("[hidden], [style]"):
        if node.tag in ("html", "body"):  # Such a page is shown by a script once it has loaded.
            continue
        if _is_hidden(node):
            node.decompose(recursive=False)
        elif _BLOCK_STYLE.search(style := node.attrs.sget("style")):
            _set_apart(node)
        elif _RAISING_STYLE.search(style):
            _bracket(node, RAISED)
    # Leaving out the commonest inline tags halves the nodes that Python has to look at.
    for node in tree.css(":not(span, a, code, em)"):
        if (tag := node.tag) == "dialog" and "open" not in node.attrs:
            node.decompose(recursive=False)
        elif tag in _SEPARATE:
            _set_apart(node)
        elif tag == "sup":
            _bracket(node, RAISED)
        elif tag in _REMOVED and not (tag == "title" and _SELECTED in node.attrs):
            if tag in _REPLACED:
                node.insert_before(b"\n")
            node.decompose(recursive=False)


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    return attributes.get("hidden", "until-found") != "until-found" or bool(
        _HIDING_STYLE.search(attributes.get("style") or "")
    )


def _set_apart(node: LexborNode) -> None:
    node.insert_before(b"\n")
    node.insert_after(b"\n")


def _bracket(node: LexborNode, opening: str) -> None:
    node.insert_before(opening)
    node.insert_after(END)


def _links_of(tree: LexborHTMLParser) -> Links:
    """Anchors, image maps, frames and refreshes, each once, in the order of the source."""
    base = canonical = refresh = None
    robots: set[str] = set()
    found: dict[str, None] = {}
    # Each further selector costs another look at every element, so the tags are sorted out here.
    for node in tree.css("[href], [src], meta"):
        tag, value = node.tag, node.attrs.sget
        if tag in ("a", "area") and "href" in node.attrs:
            found[value("href").partition("#")[0]] = None
        elif tag in ("frame", "iframe") and value("src"):
            found[value("src").partition("#")[0]] = None
        elif tag == "base" and base is None:
            base = value("href")
        elif tag == "link" and "canonical" in value("rel").lower().split():
            canonical = canonical or value("href").strip() or None
        elif tag == "meta" and value("name").lower() in ("robots", "lexmill"):
            robots.update(value("content").lower().replace(",", " ").split())
        elif tag == "meta" and value("http-equiv").lower() == "refresh":
            for target in map(str.strip, _REFRESH.findall(value("content"))[:1]):
                refresh = refresh or target
                found[target] = None
    title = tree.css_first("title:not(svg *)")
    return Links(
        list(islice(found, _MOST_TARGETS)),
        base,
        nofollow=not robots.isdisjoint(("nofollow", "none")),
        title=" ".join(title.text().split())[:_LONGEST_TITLE] if title else "",
        canonical=canonical,
        refresh=refresh,
        noindex=not robots.isdisjoint(("noindex", "none")),
    )
