"""Help: the manual, from its own Markdown files, and the part of it that explains each page."""

import re
from pathlib import Path

import pyromark
from flask import Blueprint, abort, current_app, render_template, request, send_from_directory
from flask.typing import ResponseReturnValue
from flask.wrappers import Response
from markupsafe import Markup
from selectolax.lexbor import LexborHTMLParser
from werkzeug.security import safe_join

blueprint = Blueprint("manual", __name__, url_prefix="/help")

PARTS = {
    "pages.form": "getting-started#count-something",
    "pages.counts": "getting-started#read-the-result",
    "pages.jobs": "deployment#stored-jobs",
    "pages.timing": "how-a-job-works#the-timing-comparison",
    "pages.how": "how-a-job-works",
    "pages.pairs": "your-own-job",
    "pages.documents": "files#what-becomes-of-each-document",
    "pages.documents.choose_columns": "datasets#which-fields-are-counted",
    "crawl": "crawling#the-report",
    "explore": "exploring",
}
"""The part of the manual for each endpoint, or for all those of a blueprint."""
_PACKAGE = Path(__file__).parents[2]
_LINK_TO_PAGE = re.compile(r"^([\w-]+)\.md(?=#|$)")


@blueprint.app_template_global()
def manual_part() -> str | None:
    return PARTS.get(request.endpoint or "") or PARTS.get(request.blueprint or "")


@blueprint.get("/")
@blueprint.get("/<name>")
def show(name: str = "README") -> ResponseReturnValue:
    """A page of the manual, or one of its pictures."""
    folder = Path(current_app.root_path, "docs")
    if name.endswith((".png", ".svg")):
        return send_from_directory(folder, name)
    if not (path := safe_join(str(folder), f"{name}.md")) or not Path(path).is_file():
        abort(404, "The manual has no such page.")
    page = _as_html(Path(path).read_text("utf-8"))
    title, *sections = [(heading.text(), heading.id) for heading in page.css("h1, h2")]
    assert page.body
    body = Markup(page.body.inner_html)
    return render_template("pages/manual.html", title=title[0], sections=sections, body=body)


@blueprint.get("/mapreduce/<path:name>.py")
def source(name: str) -> Response:
    """One of our own modules, which the manual offers as reading."""
    return send_from_directory(_PACKAGE, f"{name}.py", mimetype="text/plain")


def _as_html(markdown: str) -> LexborHTMLParser:
    html = pyromark.html(markdown, options=pyromark.Options.ENABLE_TABLES)
    html = html.replace("<table>", '<div class="table-frame" tabindex="0"><table>')
    page = LexborHTMLParser(html.replace("</table>", "</table></div>"))
    for heading in page.css("h1, h2, h3, h4"):  # The anchors that GitHub gives them.
        heading.attrs["id"] = re.sub(r"[^\w -]", "", heading.text().lower()).replace(" ", "-")
    for block in page.css("pre"):
        block.attrs["tabindex"] = "0"
    for link in page.css("a"):
        link.attrs["href"] = _LINK_TO_PAGE.sub(r"\1", link.attrs["href"] or "").removeprefix("../")
    return page
