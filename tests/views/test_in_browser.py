import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.web.pages.browser import count, settle, upload

pytestmark = pytest.mark.needs("chromium")

SCRIPTS = "whale кит 鲸鱼 حوت לווייתן व्हेल วาฬ 고래 007"


def start(page, text):
    page.goto("/")
    page.set_input_files("input[name=files]", upload("book.txt", text))
    return count(page)


@pytest.mark.thorough
def test_the_cloud_draws_every_word_saves_and_leads_to_the_lines(page):
    job = start(page, f"{SCRIPTS} whale whale " + "long" * 200)
    total = len(page.request.get(job.replace("/jobs/", "/api/jobs/") + "/words").json()["words"])
    page.goto(f"{job}/pictures")
    expect(page.locator("[data-cloud]")).to_have_attribute("data-drawn", str(total))
    settle(page)
    for title in ("Word cloud", "Top words", "Zipf plot"):
        with page.expect_download() as saved:
            page.get_by_role("button", name=f"Save image: {title}").click()
        assert saved.value.path().read_bytes().startswith(b"\x89PNG")
        with page.expect_download() as saved:
            page.get_by_role("button", name=f"Save as SVG: {title}").click()
        drawing = ElementTree.parse(saved.value.path())
        texts = {"".join(x.itertext()) for x in drawing.iterfind(".//{*}text")}
        assert texts & {"鲸鱼", "Rank"}
    page.locator("[data-cloud] canvas").click()
    expect(page.get_by_text("occurs 3 times")).to_be_visible()


def test_a_word_leads_to_its_lines_and_a_line_opens(page):
    start(page, "Far before " + "filler " * 20 + "the Whale swam.")
    page.get_by_role("link", name="whale", exact=True).click()
    expect(page.get_by_text("Far before")).to_be_hidden()
    page.locator(".line").click()
    expect(page.get_by_text("Far before")).to_be_visible()


@pytest.mark.thorough
def test_in_a_large_text_the_strip_and_the_neighbours_follow_the_lines(page, tmp_path):
    text = "one two three four five six seven eight\n" * 450_000 + "white whale"
    (book := tmp_path / "book.txt").write_text(text)
    page.goto("/")
    page.set_input_files("input[name=files]", book)
    job = count(page)
    page.goto(f"{job}/concordance?word=one")
    expect(page.locator("[data-follows] tbody th").first).to_be_visible()
    expect(page.locator("[data-follows] [data-chart][data-drawn]")).to_be_visible()
    page.goto(f"{job}/explore")
    expect(page.locator("[data-follows] [data-chart][data-drawn]")).to_be_visible()
    expect(page.locator("[data-follows] .line").first).to_be_visible()
    page.goto(f"{job}/concordance?word=white whale")
    expect(page.locator(".line mark")).to_have_text("white whale")


def test_a_double_click_on_a_phrase_length_starts_one_job_with_the_pages_choices(page):
    page.goto(start(page, "The white whale. Dives deep.") + "/phrases")
    page.get_by_label("Stop words").select_option("en")
    page.get_by_label("Stop at the ends of sentences").check()
    page.get_by_role("button", name="2-word phrases").dblclick()
    expect(page.locator(".words tbody th")).to_have_text(["dives deep", "white whale"])
    page.goto("/jobs")
    expect(page.get_by_role("link", name="2-word phrases")).to_have_count(1)


@pytest.mark.thorough
def test_on_a_phone_no_column_of_a_table_is_hidden(open_page):
    page = open_page(viewport={"width": 360, "height": 700})
    reference = start(page, "horse cart " * 9000).rpartition("/")[2]
    page.goto("/")
    books = [upload(f"Volume {i}.txt", "whale circumnavigation " * 6000 * i) for i in (1, 2)]
    page.set_input_files("input[name=files]", books)
    job = count(page)
    views = f"keywords?reference={reference}", "dispersion", "by-document", "trend?word=whale"
    for view in (*views, "summary"):
        page.goto(f"{job}/{view}")
        hidden = "frames => frames.map(frame => frame.scrollWidth - frame.clientWidth)"
        assert set(page.locator(".table-frame").evaluate_all(hidden)) == {0}, view


@pytest.mark.thorough
def test_a_trend_is_broken_at_missing_years_and_its_points_keep_their_links(page):
    rows = "".join(f"{year},whale sea sea\n" for year in (1840, 1841, 1842, 1850, 1851))
    page.goto("/")
    page.set_input_files("input[name=files]", upload("log.csv", f"year,text\n{rows}"))
    page.goto(f"{count(page)}/trend?word=whale&compare=sea&group_by=year")
    expect(page.locator("[data-drawn] .scatterlayer .js-line")).to_have_count(4)
    page.locator(".scatterlayer .point").nth(8).click(force=True)
    expect(page).to_have_url(re.compile("word=sea.*year%3D1850|word=sea.*year=1850"))
