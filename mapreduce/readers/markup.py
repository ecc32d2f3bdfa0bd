"""HTML that another format holds or is rendered to."""

from codecs import BOM_UTF8

from mapreduce.readers import html
from mapreduce.readers.parsed import Request


def text_of_html(markup: str, within: Request) -> str:
    """The text that a reader sees. The user's choices were for the outer file, and do not apply."""
    page = Request("html", BOM_UTF8 + markup.encode(), max_html_depth=within.max_html_depth)
    return html.read(page).text.decode()
