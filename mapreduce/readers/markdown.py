"""Markdown and Jupyter's notebooks to the text that they show once rendered."""

import json
import re

import pyromark
from pyromark import Options

from mapreduce.printable import plural
from mapreduce.readers.html import text_of_html
from mapreduce.readers.parsed import Parsed, Request
from mapreduce.readers.text import Decoded

_DIALECT = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_HEADING_ATTRIBUTES
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
    | Options.ENABLE_WIKILINKS
)
# pyromark's own option would also swallow any later paragraph that stands between two rules.
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+) *\n(?:#.*\n)*+(?=[\w\"' -]+[:=]|\[)(?s:.*?)\n(?:\1|\.\.\.) *$", re.M
)
# What is rendered and is not prose: note marks, addresses, and formulas, which prices are not.
_NOT_PROSE = re.compile(
    r'<(?:sup class="footnote-.{0,500}?</sup>'
    r'|a href="(?:mailto:|(?=\w+://))([^"]++)">\1</a>'
    r'|span class="math math-\w+">[^<]*+</span>(?!\d))'
)
_BETWEEN_PRICES = re.compile(r'<span class="math math-\w+">([^<]*+)</span>')
# Markup of pandoc and of site generators, which CommonMark shows as it is.
_ATTRIBUTES = re.compile(
    r"\{(?:(?<=[\]>]\{)(?:[#.=:]|[\w-]+=)[^{}<]*+\}|%[^{}\n]*%\}|\{(?:&lt;|%)[^{}\n]*+\}\})"
)
_FENCE = re.compile(r":::(?:(?<=^:::)|(?<=<p>:::)):*+ *+(?:\{[^{}<]*+\}|[\w-]++)?", re.M)
_RAISED_OR_LOWERED = re.compile(r"([~^])(?<=\w.)(\w++)\1")
# Named in a sentence and never closed, one of these would hide the rest of the file.
_RAW_TEXT_TAGS = "script style title textarea template iframe noscript audio video canvas dialog"


def read(request: Request) -> Parsed:
    """Read the prose and the code, without front matter, addresses, formulas or markup."""
    source = Decoded.of(request)
    if request.format == "notebook":
        return _notebook(source, request)
    return source.parsed(_rendered(source.text, request))


def _notebook(source: Decoded, request: Request) -> Parsed:
    """What the author wrote in the cells: prose and code, as in Markdown."""
    notebook = json.loads(source.text)
    # Before version 4, the cells were in worksheets.
    cells = [cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]]
    texts = []
    for cell in cells:
        text = "".join(cell.get("source") or cell.get("input") or "")
        texts.append(_rendered(text, request) if cell["cell_type"] == "markdown" else text)
    outputs = sum(bool(cell.get("outputs")) for cell in cells)
    note = f"The output of {plural(outputs, 'cell')} was left out." if outputs else ""
    return source.parsed("\n".join(texts), note)


def _rendered(markdown: str, request: Request) -> str:
    front_matter = _FRONT_MATTER.match(markdown)
    page = pyromark.html(markdown[front_matter.end() if front_matter else 0 :], options=_DIALECT)
    for pattern in _NOT_PROSE, _ATTRIBUTES, _FENCE:
        page = pattern.sub(" ", page)
    page = _BETWEEN_PRICES.sub(r"$\1$", page)
    page = _RAISED_OR_LOWERED.sub(_as_element, page)
    for tag in _RAW_TEXT_TAGS.split():
        if f"<{tag}>" in page and f"</{tag}>" not in page:
            page = page.replace(f"<{tag}>", f" {tag} ")
    return text_of_html(page, request)


def _as_element(found: re.Match[str]) -> str:
    tag = "sup" if found[1] == "^" else "sub"
    return f"<{tag}>{found[2]}</{tag}>"
