"""The counts: the table, its search, order, pages and filters, the chart and the downloads."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.pages.reading import Page
from tests.web_support import User

TEXT = "the mill and the wheel and the éclair zebra"


@pytest.fixture(scope="module")
def url(app):
    return f"/jobs/{User(app).count({'mill.txt': TEXT})}"


@pytest.fixture(scope="module")
def long_url(app):
    text = " ".join(f"w{i:02} " * (60 - i) for i in range(60))
    return f"/jobs/{User(app).count(text=text)}"


def test_totals_rule_and_ranked_words_are_in_the_page_itself(user, url):
    page = Page(user.get(url))
    assert page.figures() == {"Total words": "9", "Distinct words": "6", "Documents": "1"}
    assert page.rows("Word counts")[:2] == [
        ["1", "the", "3", "33.33%"],
        ["2", "and", "2", "22.22%"],
    ]
    assert "Unicode word boundaries" in page.text()


def test_the_word_heading_sorts_as_a_dictionary_and_keeps_the_ranks(user, url):
    page = Page(user.get(Page(user.get(url)).link("Word")))
    assert [" ".join(row[:2]) for row in page.rows("Word counts")] == [
        *("2 and", "6 éclair", "3 mill", "1 the", "4 wheel", "5 zebra")
    ]
    assert page.texts("[aria-sort=ascending]") == ["Word"]


def test_search_ignores_case_and_says_when_nothing_matches(user, url):
    assert Page(user.get(f"{url}?q=HE")).words() == [("the", 3), ("wheel", 1)]
    assert "No word contains “<i>”" in Page(user.get(f"{url}?q=<i>")).text()


def test_next_walks_through_every_kept_word_once(user, long_url):
    seen, address = [], f"{long_url}?min_count=3&q=w"
    while address:
        page = Page(user.get(address))
        seen += page.words()
        address = page.link("Next")
    assert seen == [(f"w{i:02}", 60 - i) for i in range(58)]
    assert "51–58 of 58" in page.text(".pager")


@pytest.mark.parametrize(("number", "rows"), [("0", 25), ("x", 25), ("4", 0), ("9" * 30, 0)])
def test_a_page_that_is_not_there_leads_back(user, long_url, number, rows):
    page = Page(user.get(f"{long_url}?page={number}"))
    assert len(page.words()) == rows
    assert (page.link("First") == long_url) == (rows == 0)


def test_filters_change_table_chart_and_download_without_a_new_job(user, url):
    page = Page(user.get(f"{url}?stopwords=en&ignore=Zebra&top=2"))
    assert page.words() == [("mill", 1), ("wheel", 1)]
    assert "removed 7 of 9 words" in page.text()
    assert page.chart("Commonest words")["data"][0]["x"] == [1, 1]
    assert "stopwords=en" in page.link("Explore")
    assert "stopwords=en" in page.link("mill")
    assert user.get(page.link("TSV")).text == "mill\t1\nwheel\t1\n"
    assert user.get(page.link("Download FileForOutput.txt")).text.endswith(
        "\n\nmill\t1\nwheel\t1\n"
    )


def test_the_filters_that_a_job_began_with_can_be_added_to_and_turned_off(user):
    url = f"/jobs/{user.count(text='the mill wheel', stopwords='en', ignore='mill')}"
    assert Page(user.get(url)).fields()["stopwords"] == "en"
    assert Page(user.get(url)).words() == [("wheel", 1)]
    assert Page(user.get(url)).text("#skip_list-help") == "mill"
    assert Page(user.get(f"{url}?stopwords=&ignore=wheel")).words() == [("the", 1)]
    everything = Page(user.get(f"{url}?stopwords=&skip_list=y"))
    assert len(everything.words()) == len(Page(user.get(everything.link("Word"))).words()) == 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [("min_count", "whole number"), ("stopwords", "no stop list"), ("sort", "count, word")],
)
def test_a_bad_filter_is_named_beside_the_counts(user, url, name, cause):
    page = Page(user.get(f"{url}?{name}=many"), 400)
    assert cause in page.text(".notice")
    assert len(page.words()) == 6


def test_file_for_output_is_an_attachment_in_the_report_format(user, url):
    response = user.get(f"{url}/FileForOutput.txt")
    assert response.headers["Content-Disposition"] == "attachment; filename=FileForOutput.txt"
    assert response.text == (
        "Total words: 9\nDistinct words: 6\n\n"
        "the\t3\nand\t2\nmill\t1\nwheel\t1\nzebra\t1\néclair\t1\n"
    )


def test_exports_hold_every_word_and_not_only_the_page(user, long_url):
    page = Page(user.get(f"{long_url}?page=2"))
    assert len(json.loads(user.get(page.link("JSON")).text)["words"]) == 60
    assert len(user.get(page.link("CSV")).text.splitlines()) == 61
    assert user.get(page.link("Excel (xlsx)")).data.startswith(b"PK")
    assert user.get(page.link("Parquet")).data.startswith(b"PAR1")
    assert "csv" in Page(user.get(f"{long_url}/counts.doc"), 404).text()


def test_odd_words_stay_text_and_link_to_their_concordance(user):
    words = ["007", "<b>x</b>", "a&b=c#d", "it's\"", "%41/../?"]
    job = user.count({"<i>.txt": " ".join(words)}, rule="whitespace")
    page = Page(user.get(f"/jobs/{job}"))
    assert page.text("h1") == "<i>.txt"
    assert [word for word, _ in page.words()] == sorted(words)
    links = [page.link(word) for word in sorted(words)]
    assert [parse_qs(urlsplit(link).query)["word"][0] for link in links] == sorted(words)
    assert page.chart("Commonest words")["links"] == links


def test_a_word_too_long_for_an_address_is_shown_cut_and_without_a_link(user):
    job = user.count(text="x" * 60_000)
    response = user.get(f"/jobs/{job}")
    assert Page(response).words() == [("x" * 99 + "…", 1)]
    assert "x" * 200 not in response.text + user.get(f"/jobs/{job}/how").text
