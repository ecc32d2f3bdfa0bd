"""Help: the manual in the app, and the links to it."""

import re
from urllib.parse import urldefrag, urljoin

import pytest
from selectolax.lexbor import LexborHTMLParser

from mapreduce.web.pages.manual import PARTS
from tests.web.pages.browser import count, settle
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


def test_the_lesson_on_threads_names_what_the_pages_show(user):
    job = user.wait(user.count(sample="32KB", n=2), "timing")
    pages = ["/", f"/jobs/{job.id}/timing", f"/jobs/{job.id}/how"]
    controls = {
        control.text(strip=True)
        for address in pages
        for control in LexborHTMLParser(user.get(address).text).css("a, button")
    }
    lesson = (ROOT / "docs" / "tutorial-threads.md").read_text("utf-8")
    assert set(re.findall(r"\*\*(.+?)\*\*", lesson)) <= controls


@pytest.mark.thorough
@pytest.mark.needs("chromium")
def test_the_tutorial_leads_from_documents_and_a_sheet_to_a_figure(page, tmp_path):
    page.goto("/help/tutorial-figure")
    with page.expect_download() as download:
        page.get_by_role("link", name="reports.zip").click()
    download.value.save_as(tmp_path / "reports.zip")
    page.goto("/")
    page.set_input_files("#files", tmp_path / "reports.zip")
    count(page)
    page.get_by_role("link", name="Explore", exact=True).click()
    page.get_by_label("Group by").select_option(label="year")
    page.get_by_role("button", name="Show").click()
    page.wait_for_url("**/*group_by=year*")
    page.get_by_role("link", name="Trend", exact=True).click()
    page.get_by_placeholder("Another word for the chart").fill("steam")
    page.get_by_role("button", name="Add a line").click()
    page.wait_for_url("**/*compare=steam*")
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").click()
    figure = download.value.path().read_text("utf-8")
    assert all(f">{label}<" in figure for label in ("water", "steam", "1840", "1890"))
    page.get_by_role("link", name="1890").last.click()
    page.wait_for_url("**/concordance*")
    assert page.locator(".lines mark:visible").all_inner_texts() == ["steam"] * 3
