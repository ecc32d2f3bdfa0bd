"""The overview, the form of keywords, and the figures that they draw."""

import io

import openpyxl
import pytest

from mapreduce.web.explore import charts, tables
from tests.web.pages.reading import Page
from tests.web_support import User

SPEECHES = """party,year,text
Whig,1841,the war in mexico and the war at home
Tory,1845,the tariff and the tariff and the war
Whig,1849,mexico is far and the tariff is near
Tory,1901,peace at the last in mexico
,1902,the war
"""


@pytest.fixture(scope="module")
def user(app):
    return User(app)


@pytest.fixture(scope="module")
def job(user):
    return f"/jobs/{user.count({'speeches.csv': SPEECHES}, field='text')}"


def names(chart):
    return [trace["name"].strip("\u2068\u2069") for trace in chart["data"]]


def cloud(page):
    return [row[0] for row in page.rows("Top words")]


def test_explore_opens_on_a_cloud_a_trend_and_lines_that_follow_one_word(user, job):
    page = Page(user.get(f"{job}/explore"))
    assert cloud(page)[:3] == names(page.chart("Trend through the text"))[:3]
    assert (cloud(page)[0], "the" in cloud(page)) == ("war", False)
    assert page.texts(".line mark") == ["war"] * 4
    chosen = Page(user.get(page.link("peace")))
    assert names(chosen.chart("Trend through the text"))[0] == "peace"
    assert chosen.texts(".line mark") == ["peace"]
    assert "word=peace" in chosen.link("Neighbours")
    assert cloud(Page(user.get(page.link("Put them back."))))[0] == "the"


def test_the_overview_of_a_large_text_waits_for_no_search(user, job, monkeypatch):
    monkeypatch.setattr(tables.JobConcordance, "large", True)
    page = Page(user.get(f"{job}/explore"))
    assert (cloud(page)[0], len(page.texts("[data-follows]"))) == ("war", 2)


def test_years_lie_on_a_true_axis_and_lines_differ_by_more_than_colour(user, job):
    compared = "".join(f"&compare={word}" for word in ("the", "and", "in", "at", "is", "far", "*"))
    chart = Page(user.get(f"{job}/trend?word=war&group_by=year{compared}")).chart("Trend by year")
    assert chart["data"][0]["x"] == [1841, 1845, 1849, 1901, 1902]
    assert len({line["line"]["dash"] for line in chart["data"]}) == 8
    assert len({line["marker"]["symbol"] for line in chart["data"]}) == 8


def test_categories_are_bars_that_open_their_own_lines(user, job):
    page = Page(user.get(f"{job}/trend?word=war&compare=mexico&group_by=party"))
    chart = page.chart("Trend by party")
    assert [bars["type"] for bars in chart["data"]] == ["bar", "bar"]
    assert len({bars["marker"]["pattern"]["shape"] for bars in chart["data"]}) == 2
    groups = [Page(user.get(link)).texts(".lines .group") for link in chart["links"]]
    assert groups == [["Tory"], ["Whig"] * 2, ["Tory"], ["Whig"] * 2]


@pytest.mark.parametrize("most", [1000, 100])
def test_among_many_groups_each_point_links_to_its_own(user, monkeypatch, most):
    monkeypatch.setattr(charts, "MAX_GROUPS", most)
    rows = "".join(f"g{i},{'war ' * (i % 7)}peace\n" for i in range(400))
    job = user.count({"a.csv": f"who,text\n{rows}"}, field="text")
    chart = Page(user.get(f"/jobs/{job}/trend?word=war&group_by=who")).chart("Trend by who")
    points = dict(zip(chart["links"], chart["data"][0]["hovertext"], strict=True))
    assert len(chart["links"]) == min(most, 400)
    for link in [*filter(None, points)][::60]:
        assert set(Page(user.get(link)).texts(".lines .group")) == {points[link][1:-1]}


def compare(user, job, status=200, **form):
    answer = user.get(f"{job}/keywords/compare", query_string=form)
    return Page(user.get(answer.location), status)


def test_keywords_compare_this_with_that_and_link_to_each_sides_lines(user, job):
    page = compare(user, job, this="party=Whig", that="party=Tory")
    assert (page.fields()["this"], page.fields()["that"]) == ("party=Whig", "party=Tory")
    assert page.texts("[aria-label='Typical of the source'] thead th")[1:3] == ["Whig", "Tory"]
    assert Page(user.get(page.link("mexico"))).texts(".lines .group") == ["Whig", "Whig"]
    chart = page.chart("Keywords")
    words = [word[1:-1] for word in chart["layout"]["yaxis"]["ticktext"]]
    tariff = Page(user.get(chart["links"][words.index("tariff")]))
    assert tariff.texts(".lines .group") == ["Tory", "Tory"]


def test_keywords_offer_only_the_documents_that_were_counted(user):
    sheet = "file,party\nb.txt,Whig\nc.txt,Tory\n"
    job = user.count({"a.csv": sheet, "b.txt": "tariff", "c.txt": "mexico"})
    page = Page(user.get(f"/jobs/{job}/keywords"))
    assert page.texts("#this [label=Documents] option") == ["b.txt", "c.txt"]
    assert page.fields()["this"] == "=b.txt"


def test_a_mistake_keeps_the_form_of_keywords(user, job):
    page = compare(user, job, 400, this="party=Whig", that="party=Whig")
    assert (page.fields()["this"], page.fields()["that"]) == ("party=Whig", "party=Whig")
    page = compare(user, job, 400, this="party=Tory", reference="nothing")
    assert (page.fields()["this"], page.fields()["reference"]) == ("party=Tory", "nothing")
    assert "this" in Page(user.get(f"{job}/keywords?where=prty=Whig"), 400).fields()


def test_a_sheet_shows_rounded_figures_keeps_the_exact_ones_and_has_rates(user, job):
    page = compare(user, job, this="party=Whig", that="party=Tory")
    sheet = openpyxl.load_workbook(io.BytesIO(user.get(page.link("Excel (xlsx)")).data)).active
    headings, *rows = sheet.rows
    row = next(row for row in rows if row[0].value == "mexico")
    cells = {heading.value: cell for heading, cell in zip(headings, row, strict=True)}
    assert (cells["Whig"].value, cells["Tory"].value) == (2, 1)
    assert cells["Whig per million"].value == pytest.approx(2e6 / 17, rel=1e-12)
    assert cells["Tory per million"].value == pytest.approx(1e6 / 14, rel=1e-12)
    assert cells["Whig per million"].number_format == "#,##0.0"
    assert cells["log_ratio"].number_format == "0.00"
