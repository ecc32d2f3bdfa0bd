"""Markup to the tree that a browser would show, within a limit on its depth."""

import html
import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from mapreduce.readers.parsed import UnreadableError

# An HTML parser takes <audio/> to hold the rest of the page, and CDATA for a comment.
_SELF_CLOSED = re.compile(
    rb"""<([\w:-]++)(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))*+\s*+/>"""
)
_CDATA = re.compile(rb"<!(?:--.*?(?:-->|\Z)|\[CDATA\[(.*?)(?:\]\]>|\Z))", re.S)
_TEMPLATE = re.compile(rb"<(/?)template\b([^<>]*)", re.I)
_SHADOW_SIGN = re.compile(rb"w(?:rootmode|RootMode)")  # A rare first letter is found soonest.
_SHADOW_MODE = re.compile(rb"""\sshadowrootmode\s*=\s*["']?(?:open|closed)\b""", re.I)
# The parser keeps a template's content out of the tree. This inline element, which pages no longer
# use, confines stray tags as a template does, so it can stand in for one.
_STAND_IN = rb"<\1applet\2"


def tree_of(markup: bytes, max_depth: int, xhtml: bool) -> LexborHTMLParser:
    """Parse a page in UTF-8. Raises UnreadableError if it is nested past `max_depth`."""
    if xhtml or markup.startswith(b"<?xml") or b"/1999/xhtml" in markup[:1024]:
        markup = _SELF_CLOSED.sub(_closed, _CDATA.sub(_escaped, markup))
    if has_shadows := bool(_SHADOW_SIGN.search(markup)):
        markup = _with_shadow_roots_in_view(markup)
    if (start_tags := markup.count(b"<")) > max_depth:  # Most pages are spared the second count.
        start_tags -= markup.count(b"</")
    if start_tags > 4 * max_depth:
        _refuse_runaway_nesting(markup, max_depth)
    tree = _parsed(markup)
    # The levels are counted inside <html> and <body>. Every level has a first child.
    if start_tags > max_depth and tree.css_first("*>" * (max_depth + 2) + ":first-child"):
        raise _too_deep(max_depth)
    if has_shadows:
        for root in reversed(tree.css("applet[shadowrootmode]")):
            _fill_slots(root)
    return tree


def _parsed(markup: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def _closed(tag: re.Match[bytes]) -> bytes:
    return b"%b></%b>" % (tag[0][:-2], tag[1])


def _escaped(section: re.Match[bytes]) -> bytes:
    # In old pages CDATA may open in one script and close in none.
    if section[1] is None or b"</script" in section[1]:
        return section[0]
    return html.escape(section[1].decode()).encode()


def _with_shadow_roots_in_view(markup: bytes) -> bytes:
    open_templates: list[bool] = []

    def renamed(tag: re.Match[bytes]) -> bytes:
        if tag[1]:
            shown = bool(open_templates) and open_templates.pop()
        else:
            open_templates.append(shown := bool(_SHADOW_MODE.search(tag[2])))
        return tag.expand(_STAND_IN) if shown else tag[0]

    return _TEMPLATE.sub(renamed, markup)


def _fill_slots(root: LexborNode) -> None:
    """Move the host's children to their slots in its shadow root. One with no slot is not shown."""
    slots = root.css("slot")
    by_name = {slot.attrs.sget("name"): slot for slot in reversed(slots)}
    filled = set()
    while child := root.next:
        name = child.attrs.sget("slot") if child.is_element_node else ""
        if name in by_name and not child.is_comment_node:
            by_name[name].insert_before(child)
            filled.add(by_name[name].mem_id)
        child.decompose(recursive=False)
    for slot in reversed(slots):
        if slot.mem_id in filled:
            slot.decompose(recursive=False)
        else:
            slot.unwrap(delete_empty=True)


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
    depth, node = 0, _parsed(_TEMPLATE.sub(_STAND_IN, markup)).body
    while node and (node := node.last_child) and node.is_element_node:
        depth += 1
    return depth


def _too_deep(max_depth: int) -> UnreadableError:
    return UnreadableError(
        f"Its HTML is nested more than {max_depth:,} deep. Raise LEXMILL_MAX_HTML_DEPTH to read it."
    )
