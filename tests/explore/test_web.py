import io
import re

import openpyxl
import polars
import pytest
from selectolax.lexbor import LexborHTMLParser

from mapreduce.web.explore import questions, views
from tests.web_support import User

FILES = {
    "sea/one.txt": "".join(f"The whale saw ship{i:02}. " for i in range(60)),
    "sea/<i>two.txt": "A <b>whale</b> and =1+1 the squid",
}
PAGES = [
    *("explore", "concordance", "by-document", "dispersion", "phrases", "keywords", "pictures"),
    *(f"{view}?word=whale" for view in ("concordance", "neighbours", "trend", "positions")),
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


@pytest.mark.parametrize(("limit", "needed"), [("MAX_SORTED", 61), ("MAX_SORTED_BYTES", 61 * 5)])
def test_too_many_lines_to_sort_are_refused_at_once(user, job, monkeypatch, limit, needed):
    address = f"/jobs/{job}/concordance?word=whale&order=left"
    monkeypatch.setattr(questions, limit, needed)
    assert texts(user.get(address), ".line")[0].startswith("A <b>whale")
    monkeypatch.setattr(questions, limit, needed - 1)
    refused = user.get(address)
    assert refused.status_code == 400
    assert "61 lines are too many to sort" in refused.text


def test_a_large_text_links_to_what_takes_a_whole_pass(user, job, monkeypatch):
    monkeypatch.setattr(views, "SEARCHED_AT_ONCE", 0)
    page = LexborHTMLParser(user.get(f"/jobs/{job}/concordance?word=whale").text)
    links = [link.attributes["href"] for link in page.css("[data-follows] a")]
    assert [len(texts(user.get(link), "[data-lifted]")) for link in links] == [1, 1]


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


@pytest.mark.parametrize("name", questions.ANSWERS)
def test_every_table_is_paged_in_the_api_and_complete_in_each_download(user, job, other, name):
    known = questions.ANSWERS[name].arguments
    asked = {key: x for key, x in (("word", "whale"), ("reference", other)) if key in known}
    answer = user.get(
        f"/api/jobs/{job}/{name}", query_string=asked | {"limit": 1, "offset": 1}
    ).json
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
    for name, answer in questions.ANSWERS.items():
        described = {x["name"] for x in paths[f"/api/jobs/{{job_id}}/{name}"]["get"]["parameters"]}
        assert described == {*answer.arguments, "format", "limit", "offset"}
