"""The counts: the table, its search, order, pages and filters, the chart and the downloads."""

import json
import shutil
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from mapreduce.printable import seconds
from tests.web.pages.reading import Page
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
    assert Page(user.get(url)).text("#also_ignore-help").endswith(": mill")
    assert Page(user.get(f"{url}?stopwords=&also_ignore=wheel")).words() == [("the", 1)]
    everything = Page(user.get(f"{url}?stopwords=&ignore="))
    assert len(everything.words()) == len(Page(user.get(everything.link("Word"))).words()) == 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [("min_count", "whole number"), ("stopwords", "no stop list"), ("sort", "count, word")],
)
def test_a_bad_filter_is_named_beside_the_counts(user, url, name, cause):
    page = Page(user.get(f"{url}?{name}=many"), 400)
    assert cause in page.text(".notice")
    assert len(page.words()) == 6


def test_a_list_in_the_address_means_the_same_on_the_page_and_in_the_api(user):
    url = f"/jobs/{user.count(text='the mill wheel', ignore='mill')}"
    in_api = user.get(f"/api{url}/words?ignore=wheel").json["words"]
    on_page = Page(user.get(f"{url}?ignore=wheel")).words()
    assert [x["word"] for x in in_api] == [word for word, _ in on_page] == ["mill", "the"]


def test_a_mistyped_filter_leaves_the_others_in_force_and_the_download_whole(user, url):
    page = Page(user.get(f"{url}?stopwords=en&min_count=1,000"), 400)
    assert (page.fields()["min_count"], len(page.words())) == ("1,000", 4)
    assert user.get(page.link("TSV")).text.count("\n") == 4
    explore = Page(user.get(f"{url}/dispersion?stopwords=en&min_count=1,000"), 400)
    assert len(explore.rows("Each word's spread")) == 4
    assert user.get(f"{url}/counts.tsv?min_count=1,000").status_code == 400


def test_the_filters_go_along_to_every_tab_and_back(user):
    url = f"/jobs/{user.count(text=TEXT)}"
    page = Page(user.get(f"{url}?stopwords=en"))
    assert "stopwords=en" in page.link("Rerun")
    for tab in ("Documents", "Timing", "Explore"):
        assert Page(user.get(page.link(tab))).link("Counts") == f"{url}?stopwords=en"
    trend = Page(user.get(f"{url}/trend?word=mill&stopwords=en"))
    assert "stopwords=en" in trend.link("Pasted text")


def test_search_says_when_a_filter_hides_what_it_finds(user, url):
    page = Page(user.get(f"{url}?q=and&stopwords=en"))
    assert "No word" not in page.text()
    assert Page(user.get(page.link("Search without filters"))).words() == [("and", 2)]


def test_search_takes_wildcards_and_phrases_as_they_are_written(user, url):
    assert Page(user.get(f"{url}?q=*l|th?")).words() == [("the", 3), ("mill", 1), ("wheel", 1)]
    pairs = user.count(text="Mr. Darcy bowed", ngram=2)
    assert Page(user.get(f"/jobs/{pairs}?q=Mr. Darcy")).words() == [("mr darcy", 1)]
    in_text = Page(user.get(f"{url}?q=The, mill")).link("Look for the phrase in the text.")
    assert "occurs 1 time" in Page(user.get(in_text)).text()


def test_undecodable_bytes_show_on_counts_and_in_explore(user, url):
    job = user.count({"ru.txt": "Это русский текст, and more".encode("cp1251")}, encoding="utf-8")
    for address in ("", "/explore", "/concordance?word=more"):
        assert Page(user.get(f"/jobs/{job}{address}")).texts(".notice.warning")
        assert not Page(user.get(f"{url}{address}")).texts(".notice")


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


def test_the_first_page_has_the_measured_times_and_says_the_rule_once(user):
    job = user.count(text="the mill and the wheel", n="2")
    timing = user.wait(job, "timing").timing
    page = Page(user.get(f"/jobs/{job}"))
    shown = [seconds(timing.single_seconds), seconds(timing.multi_seconds)]
    assert page.texts(".times dd") == [*shown, f"{timing.speedup:.2f}×"]
    assert page.tree.css_first(".times a").attributes["href"] == f"/jobs/{job}/timing"
    assert page.text().count("lower-cased") == 1


def test_a_recorded_win_is_shown_as_one(user):
    job = user.wait(user.submit(text="a b", n="2"), "timing")
    # Measured on two cores with the 100 MiB sample.
    shutil.copyfile(Path(__file__).with_name("recorded_win.json"), job.folder / "timing.json")
    page = Page(user.get(f"/jobs/{job.id}"))
    assert page.texts(".times dd") == ["161 ms", "94.5 ms", "1.70×"]
    assert page.text(".times p") == "See the timing"
    timing = Page(user.get(page.link("See the timing")))
    assert "2 threads were 1.70 times as fast as one." in timing.text()
    assert "Other programs" not in timing.text()
    assert user.get(f"/api/jobs/{job.id}/timing").json["cause"] == "none"


def test_one_click_leaves_out_function_words_and_another_puts_them_back(user):
    page = Page(user.get(f"/jobs/{user.count(text='die Mühle und das Rad der Mühle')}"))
    without = Page(user.get(page.link("Leave out function words")))
    assert without.words() == [("mühle", 2), ("rad", 1)]
    assert Page(user.get(without.link("Put the function words back"))).words() == page.words()


def test_renaming_keeps_the_filters(user):
    url = f"/jobs/{user.count(text='a a b')}"
    manage = Page(user.get(f"{url}?min_count=2")).link("Rename or delete")
    assert user.post(manage, name="New").location == f"{url}?min_count=2"
