import io
import json
import re

import openpyxl
import polars
import pytest
from selectolax.lexbor import LexborHTMLParser

from mapreduce.web import parts
from mapreduce.web.explore import tables
from tests.web.pages.reading import Page
from tests.web_support import User, until

FILES = {
    "sea/one.txt": "".join(f"The whale saw ship{i:02}. " for i in range(60)),
    "sea/<i>two.txt": "A <b>whale</b> and =1+1 the squid",
}
PAGES = [
    *(
        "explore",
        "concordance",
        "summary",
        "by-document",
        "dispersion",
        "phrases",
        "keywords",
        "pictures",
    ),
    *(f"{view}?word=whale" for view in ("concordance", "neighbours", "trend", "positions")),
    *(f"{view}?word=*a*" for view in ("concordance", "neighbours", "trend", "matches")),
    *(f"{view}?word=absent" for view in ("concordance", "neighbours", "trend", "positions")),
]


@pytest.fixture(scope="module")
def user(app):
    return User(app)


@pytest.fixture(scope="module")
def job(user):
    return user.count(FILES)


@pytest.fixture(scope="module")
def other(user):
    return user.count({"land.txt": "The horse saw the cart"})


def texts(response, selector):
    assert response.status_code == 200, response.text
    return [" ".join(x.text().split()) for x in LexborHTMLParser(response.text).css(selector)]


@pytest.mark.parametrize("files", [FILES, {"one.txt": "whale"}, {"none.txt": "..."}])
def test_every_view_has_its_own_address_and_keeps_text_as_text(user, files):
    job = user.count(files)
    for address in PAGES:
        page = user.get(f"/jobs/{job}/{address}")
        assert texts(page, "h2"), address
        assert not texts(page, "main b, main i"), address


def test_the_concordance_pages_through_as_many_lines_as_the_count(user, job):
    pages = [user.get(f"/jobs/{job}/concordance?word=Whale&page={n}") for n in (1, 2, 3, 4)]
    assert [len(texts(page, ".line")) for page in pages] == [25, 25, 11, 0]
    assert "occurs 61 times" in texts(pages[0], ".word-head p")[0]
    assert texts(pages[2], ".line")[-1] == "A <b>whale</b> and =1+1 the squid"
    assert texts(pages[0], "[aria-label=Neighbours] tbody th")[:2] == ["saw", "the"]


def test_a_document_links_to_its_first_line(user, job):
    page = LexborHTMLParser(user.get(f"/jobs/{job}/trend?word=whale").text)
    address, anchor = page.css("tbody th a")[-1].attributes["href"].split("#")
    assert texts(user.get(address), f"#{anchor} th") == ["<i>two.txt"]


def test_sorting_is_offered_only_where_it_will_be_done(user, job, monkeypatch):
    address = f"/jobs/{job}/concordance?word=whale"
    monkeypatch.setattr(tables, "MAX_SORTED", 61)
    by_left = Page(user.get(address)).link("By word before")
    assert texts(user.get(by_left), ".line")[0].startswith("A <b>whale")
    monkeypatch.setattr(tables, "MAX_SORTED", 60)
    assert Page(user.get(address)).link("By word before") is None
    assert "61 lines are too many to sort" in Page(user.get(by_left), 400).text()


@pytest.mark.parametrize(
    "question",
    [
        *("neighbours?word=whale", "positions?word=squid", "trend?word=s*&compare=the"),
        *("concordance?word=the *&offset=50", "concordance?word=whale&order=right"),
        *("concordance?word=whale&format=json", "summary"),
    ],
)
def test_a_large_text_is_searched_by_a_runner_and_the_answer_is_kept(user, monkeypatch, question):
    address = f"/api/jobs/{user.count(FILES)}/{question}"
    at_once = user.get(address).json
    monkeypatch.setattr(parts, "SMALL_BYTES", 100)
    assert user.get(address).status_code == 202
    until(lambda: user.get(address).status_code != 202)
    assert [user.get(address).json for _ in range(2)] == [at_once] * 2


def test_the_first_lines_of_a_common_word_need_no_pass(user, monkeypatch):
    job = user.count(FILES)
    for module in (parts, tables):
        monkeypatch.setattr(module, "SMALL_BYTES", 1000)
    page = user.get(f"/jobs/{job}/concordance?word=whale")
    assert len(texts(page, ".line")) == 25
    links = [x.attributes["href"] for x in LexborHTMLParser(page.text).css("[data-follows] a")]
    assert [user.get(link).status_code for link in links] == [202, 202]
    until(lambda: all(user.get(link).status_code == 200 for link in links))
    assert [len(texts(user.get(link), "[data-lifted]")) for link in links] == [1, 1]


def test_a_wildcard_shows_which_words_it_matched(user, job):
    page = Page(user.get(f"/jobs/{job}/concordance?word=S*"))
    assert "occurs 121 times" in page.text(".word-head p")
    assert page.text(".matched").startswith("It matches saw 60 ship00 1")
    assert Page(user.get(page.link("and 54 more"))).rows("Matches")[0] == ["saw", "60"]


@pytest.mark.parametrize("ngram", [1, 2])
def test_every_view_of_a_french_phrase_finds_it(user, ngram):
    job = user.count(text="les droits de l'homme. " * 6, language="fr", ngram=ngram)
    page = Page(user.get(f"/jobs/{job}/concordance?word=droits de l'homme"))
    for view in ("Lines", "Neighbours", "Trend", "Places"):
        assert "occurs 6 times" in Page(user.get(page.link(view))).text()
    assert user.get(page.link("TSV")).text.count("\n") == 6


def test_a_line_runs_the_way_of_its_text_and_not_of_its_word(user):
    job = user.count({"a.txt": "صدر في عام 1948 في باريس", "b.txt": "It was in 1948"})
    lines = LexborHTMLParser(user.get(f"/jobs/{job}/concordance?word=1948").text).css(
        ".lines [dir]"
    )
    assert [line.attributes["dir"] for line in lines] == ["rtl", "ltr"]


def test_the_trend_chart_names_its_words_and_tells_its_documents_apart(user):
    job = user.count({f"The Decline and Fall, Volume {i}.txt": "war peace" for i in range(1, 31)})
    chart = Page(user.get(f"/jobs/{job}/trend?word=war&compare=peace")).chart(
        "Trend across documents"
    )
    assert [line["name"].strip("\u2068\u2069") for line in chart["data"]] == ["war", "peace"]
    labels = chart["layout"]["xaxis"]["ticktext"]
    assert len(set(labels)) == len(labels) == 15
    assert "Volume 30" in labels[-1]
    assert "word=peace" in chart["links"][30]


def test_counts_shows_the_totals_and_leads_to_those_of_each_document(user):
    job = user.count({"a.txt": "one two\n", "b.txt": "x + y"})
    page = Page(user.get(f"/jobs/{job}"))
    assert "12 characters, 9 without spaces. An office program shows 5 words." in page.text(
        ".totals"
    )
    assert Page(user.get(page.link("By document"))).rows("Lengths") == [
        ["Total", "4", "4", "12", "9", "5", "–"],
        ["a.txt", "2", "2", "7", "6", "2", "–"],
        ["b.txt", "2", "2", "5", "3", "3", "–"],
    ]


def test_lexical_diversity_is_shown_with_its_definition(user):
    page = Page(user.get(f"/jobs/{user.count(text='a b c d e ' * 40)}/summary"))
    assert page.rows("Lengths")[0][-1] == "0.100"
    assert "MATTR" in page.texts("p.quiet")[-1]


def test_a_result_of_an_older_rule_says_so_and_shows_the_lines_that_it_finds(user):
    job = user.count(text="too late.The end")
    summary = user.job(job).folder / "result" / "summary.json"
    stored = json.loads(summary.read_text())
    summary.write_text(json.dumps(stored | {"versions": stored["versions"] | {"rule": "1"}}))
    for address in ("", "/concordance?word=late"):
        page = Page(user.get(f"/jobs/{job}{address}"))
        assert "word rule" in page.text(".notice")
        assert page.link("Count it again") == page.link("Rerun")
    assert len(page.texts(".line")) == 1


def test_one_document_has_no_dispersion_to_show(user, other):
    for address in ("dispersion", "trend?word=horse"):
        assert "DP" not in Page(user.get(f"/jobs/{other}/{address}")).text()


def test_keywords_offer_only_jobs_that_can_be_compared_and_name_both_sides(app):
    user = User(app)
    job, same = user.count({"a.txt": "a b " * 99 + "humanity"}), user.count({"b.txt": "a b c"})
    user.count({"cased.txt": "A"}, keep_case="on")
    page = Page(user.get(f"/jobs/{job}/keywords?reference=http://x/jobs/{same}"))
    assert [x.attributes["value"] for x in page.tree.css("#that option")] == [f"/jobs/{same}"]
    assert not page.tree.css_first("input[name=reference]").attributes["value"]
    assert {row[0]: row[-1] for row in page.rows("Typical of the source")}["humanity"].endswith("†")
    assert {"a.txt", "b.txt"} == set(
        polars.read_csv(user.get(page.link("CSV")).data)["typical_of_name"]
    )


def test_one_document_is_compared_with_the_rest_of_its_job(user, job):
    page = Page(user.get(f"/jobs/{job}/keywords?group=sea/<i>two.txt&against="))
    assert page.fields()["this"] == "=sea/<i>two.txt"
    assert page.rows("Typical of the reference")[0][:3] == ["saw", "0", "60"]
    assert user.get(page.link("JSON")).json["reference"] == "the rest"


def test_an_uploaded_frequency_list_is_compared_with_as_counts(user, job):
    listed = user.count({"list.tsv": "The\t900\nsaw\t99\nwhale\t1\n"})
    page = Page(user.get(f"/jobs/{job}/keywords?reference={listed}"))
    assert page.rows("Typical of the reference")[0][:3] == ["the", "61", "900"]
    assert "list.tsv was read as a list" in page.text(".notice")
    assert listed not in page.text()


def test_phrases_take_the_filters_along_and_a_stop_list_of_their_own(user, job):
    page = Page(user.get(f"/jobs/{job}/phrases?min_count=2&stopwords=de"))
    assert page.fields()["stopwords"] == "de"
    action = page.tree.css_first("main form[method=post]").attributes["action"]
    phrases = user.wait(user.post(action, ngram=2, stopwords="en").location.rpartition("/")[2])
    assert phrases.stored.most_common() == [("whale saw", 60)]


def test_keywords_show_both_directions_by_id_or_by_link(user, job, other):
    for reference in (f"reference={other}&reference=", f"reference=http://x/jobs/{other}/timing"):
        page = user.get(f"/jobs/{job}/keywords?{reference}")
        assert texts(page, "[aria-label='Typical of the source'] tbody th")[0] == "whale"
        assert texts(page, "[aria-label='Typical of the reference'] tbody th")[0] == "cart"


def test_jobs_of_different_rules_are_not_compared(user, job):
    cased = user.count({"a.txt": "Whale"}, keep_case="on")
    for address in (f"/jobs/{job}/keywords", f"/api/jobs/{job}/keywords"):
        refused = user.get(address, query_string={"reference": cased})
        assert refused.status_code == 400
        assert re.search("different rules.*lower-cased.*case kept", refused.text)


def test_phrases_are_a_new_job_that_only_the_owner_starts(app, user, job):
    phrases = user.wait(user.post(f"/jobs/{job}/phrases", ngram=3).location.rpartition("/")[2])
    assert phrases.name.endswith(": 3-word phrases")
    assert phrases.stored.most_common(1) == [("the whale saw", 60)]
    answer = user.get(f"/api/jobs/{phrases.id}/concordance?word=the whale saw&limit=1").json
    assert (answer["total"], answer["lines"][0]["word"]) == (60, "The whale saw")
    assert User(app).post(f"/jobs/{job}/phrases", ngram=2).status_code == 403


def test_the_filters_hold_from_view_to_view_and_in_the_downloads(user, job):
    page = user.get(f"/jobs/{job}/dispersion?stopwords=en&min_count=3")
    assert texts(page, "tbody th") == ["whale", "saw"]
    links = [x.attributes["href"] for x in LexborHTMLParser(page.text).css(".pills a, .menu a")]
    assert all("stopwords=en" in link for link in links)
    download = user.get(next(link for link in links if "terms.csv" in link))
    assert polars.read_csv(download.data)["count"].to_list() == [60, 1, 60]


@pytest.mark.parametrize("name", tables.ADDRESSES)
def test_every_table_is_paged_in_the_api_and_complete_in_each_download(user, job, other, name):
    known = tables.ADDRESSES[name].arguments
    job = user.count(FILES, lemmas="en") if name == "forms" else job
    asked = {key: x for key, x in (("word", "whale"), ("reference", other)) if key in known}
    answer = user.get(
        f"/api/jobs/{job}/{name}", query_string=asked | {"limit": 1, "offset": 1}
    ).json
    answer.pop("fields", None)
    [(key, page)] = [(key, rows) for key, rows in answer.items() if isinstance(rows, list)]

    def download(format):
        in_api = user.get(f"/api/jobs/{job}/{name}", query_string=asked | {"format": format})
        on_page = user.get(f"/jobs/{job}/tables/{name}.{format}", query_string=asked)
        assert on_page.headers["Content-Disposition"] == f"attachment; filename={name}.{format}"
        assert format == "xlsx" or in_api.data == on_page.data
        return in_api

    rows = download("json").json[key]
    assert (len(rows), rows[1:2]) == (answer["total"], page)
    assert download("tsv").text.count("\n") == len(rows)
    assert len(polars.read_csv(download("csv").data)) == len(rows)
    assert polars.read_parquet(download("parquet").data).columns == list(rows[0])
    assert openpyxl.load_workbook(io.BytesIO(download("xlsx").data)).active.max_row == len(rows) + 1


@pytest.mark.parametrize(
    ("question", "fault"),
    [
        ("concordance", "word"),
        ("concordance?word=...", "word"),
        ("concordance?word=a&order=up", "order"),
        ("concordance?word=a&wrod=b", "wrod"),
        ("neighbours?word=a&window=0", "window"),
        ("keywords?reference=nothing", "reference"),
        ("dispersion?stopwords=klingon", "stopwords"),
        ("zipf?limit=-1", "limit"),
    ],
)
def test_the_api_names_the_argument_at_fault(user, job, question, fault):
    refused = user.get(f"/api/jobs/{job}/{question}")
    assert (refused.status_code, list(refused.json["errors"])) == (400, [fault])


def test_the_api_describes_every_question(user):
    paths = user.get("/api/openapi.json").json["paths"]
    for name, view in tables.ADDRESSES.items():
        described = {x["name"] for x in paths[f"/api/jobs/{{job_id}}/{name}"]["get"]["parameters"]}
        common = {"where", "group_by", "format", "limit", "offset"}
        assert described == {*view.arguments, *view.filters, *common}
