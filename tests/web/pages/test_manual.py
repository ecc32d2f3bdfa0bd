"""Help: the manual in the app, and the links to it."""

from urllib.parse import urldefrag, urljoin

import pytest
from selectolax.lexbor import LexborHTMLParser

from mapreduce.web.pages.manual import PARTS
from tests.web_support import ROOT


def test_every_page_picture_and_heading_that_help_links_to_is_served(user):
    addresses, answers = ["/help/", *(f"/help/{part}" for part in PARTS.values())], {}
    for address in addresses:
        path, anchor = urldefrag(address)
        if path not in answers:
            answer = user.get(path)
            assert answer.status_code == 200, address
            answers[path] = LexborHTMLParser(answer.text if answer.mimetype == "text/html" else "")
            for node in answers[path].css("main a, main img"):
                link = urljoin(path, node.attrs.get("href") or node.attrs["src"])
                addresses += [] if link.startswith("http") else [link]
        assert not anchor or answers[path].css(f'[id="{anchor}"]'), address
    pages = {page.stem for page in ROOT.glob("docs/*.md")} - {"README"}
    assert {f"/help/{page}" for page in pages} <= answers.keys()


def test_every_page_links_to_its_part_of_the_manual(user):
    job = f"/jobs/{user.count(text='the old mill')}"
    tabs = LexborHTMLParser(user.get(job).text).css(f'nav a[href^="{job}"]')
    assert len(tabs) > 3
    for address in ["/", "/jobs", *(tab.attrs["href"] for tab in tabs)]:
        page = LexborHTMLParser(user.get(address).text)
        assert page.css_first('header a[href="/help/"]').text() == "Help"
        assert page.css_first("a[rel=help]").attrs["href"].removeprefix("/help/") in PARTS.values()


@pytest.mark.parametrize("name", ["missing", "..%2FCHANGELOG", "mapreduce/..%2Fwsgi.py", "a%00"])
def test_nothing_else_is_served(user, name):
    assert user.get(f"/help/{name}").status_code == 404
