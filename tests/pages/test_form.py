"""The form: what it offers, what it sends, and how it answers bad input."""

import json
import zipfile
from io import BytesIO

import pytest

from mapreduce.options import GROUPS, specs
from tests.pages.reading import Page, number
from tests.web_support import User


def test_it_has_a_field_for_every_option_that_a_visitor_may_set(user):
    names = {x.attributes["name"] for x in Page(user.get("/")).tree.css("form [name]")}
    declared = {name.rstrip("_"): spec for g in GROUPS.values() for name, spec in specs(g).items()}
    # The server counts by document whenever there are several.
    assert {name for name, spec in declared.items() if not spec.local} - names == {"by_document"}
    assert not {name for name, spec in declared.items() if spec.local} & names
    assert {"files", "text", "url", "site", "ignore_file", "backend", "csrf_token"} <= names


def test_an_untouched_form_chooses_no_option(user):
    fields = Page(user.get("/")).fields() | {"text": "a b a"}
    assert user.job(user.count(**fields)).options.chosen() == {}


def test_word_options_and_phrase_length_reach_the_count(user):
    job = user.count(text="Well-known well-known", keep_case="y", split_hyphens="y", ngram="2")
    page = Page(user.get(f"/jobs/{job}"))
    assert page.words() == [("Well known", 1), ("known well", 1), ("well known", 1)]
    assert page.figures()["Total phrases"] == "3"
    assert "case kept, split at hyphens" in page.text()


def test_a_pasted_and_an_uploaded_ignore_list_both_apply(user):
    upload = (BytesIO("\ufeffDig\r\n".encode()), "list.txt")
    job = user.count(text="we’ll dig a well", ignore="We'll, a", ignore_file=upload)
    assert Page(user.get(f"/jobs/{job}")).words() == [("well", 1)]


def test_the_smallest_sample_has_about_five_thousand_words(user):
    button = Page(user.get("/")).tree.css_first("button[name=sample]")
    page = Page(user.get(f"/jobs/{user.count(sample=button.attributes['value'])}"))
    assert 4500 < number(page.figures()["Total words"]) < 5500


def test_a_saved_site_is_crawled_and_gets_a_crawl_tab(user):
    site = BytesIO()
    with zipfile.ZipFile(site, "w") as archive:
        archive.writestr("index.html", '<a href="next.html">mill</a>')
        archive.writestr("next.html", "mill wheel")
        archive.writestr("orphan.html", "unlinked")
    job = user.count(site=(BytesIO(site.getvalue()), "site.zip"), keyword="mill\r\n\r\nwheel")
    page = Page(user.get(f"/jobs/{job}"))
    assert page.words() == [("mill", 2), ("wheel", 1)]
    assert user.job(job).options.crawl.keyword == ("mill", "wheel")
    assert "next.html" in Page(user.get(page.link("Crawl"))).text()


def test_a_crawl_without_words_shows_why(user):
    graph = json.dumps({"pages": [{"address": "http://site.test/", "links": []}]})
    job = user.count(site=(BytesIO(graph.encode()), "graph.json"))
    page = Page(user.get(f"/jobs/{job}"))
    assert page.figures()["Total words"] == "0"
    assert page.texts(".notice.warning div") == user.job(job).stored.notes != []


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("n", "0", "from 1 to 256"),
        ("n", "-1", "from 1 to 256"),
        ("n", "abc", "N is 'abc'"),
        ("ngram", "6", "from 1 to 5"),
        ("encoding", '"><b>x', "a name such as utf-8"),
        ("rule", "nope", "one of words, alnum, whitespace"),
        ("stopwords", "xx", "no stop list called 'xx'"),
        ("backend", "spark", "Back end is 'spark'"),
    ],
)
def test_a_bad_option_is_named_at_its_field_and_the_rest_is_kept(user, field, value, cause):
    typed = {"text": "keep </textarea> this", "keep_case": "y", "top": "7", field: value}
    page = Page(user.post("/", **typed), 400)
    assert cause in page.text("#problem")
    assert cause in page.text(f"#{field}-help")
    assert [x.id for x in page.tree.css("[aria-invalid=true]")] == [field]
    assert not page.tree.css(f"details:not([open]) #{field}")
    assert typed.items() <= page.fields().items()


@pytest.mark.parametrize(
    ("files", "cause"), [({}, "nothing to count"), ({"void.txt": ""}, "void.txt is empty")]
)
def test_missing_input_is_refused_on_the_form(user, files, cause):
    page = Page(user.post("/", files, n="3"), 400)
    assert cause in page.text("#problem")
    assert page.fields()["n"] == "3"


def test_a_file_with_no_words_says_so(user):
    page = Page(user.get(f"/jobs/{user.count({'dots.txt': '... !!!'})}"))
    assert "No words in dots.txt" in page.text(".notice")


def test_a_binary_file_is_named_and_can_be_tried_again(user):
    job = user.wait(user.submit({"a.bin": bytes(range(256)) * 8}))
    page = Page(user.get(f"/jobs/{job.id}"))
    assert "a.bin" in page.text(".notice")
    assert "binary" in page.text(".notice")
    assert user.get(f"/jobs/{job.id}/FileForOutput.txt").status_code == 409
    assert "a.bin" in Page(user.get(page.link("Try the same input again"))).text(".sources")


def test_a_refused_url_comes_back_without_its_password(user):
    response = user.post("/", url="ftp://ann:hunter2@site.test/a")
    assert Page(response, 400).fields()["url"] == "ftp://site.test/a"
    assert "hunter2" not in response.text


def test_an_expired_form_comes_back_filled_in(user):
    page = Page(user.post("/", text="still here", csrf_token="stale"), 400)
    assert "expired" in page.text("#problem")
    assert page.fields()["text"] == "still here"


@pytest.mark.parametrize("size", [2000, 200_000])
def test_an_upload_past_the_limit_names_the_limit_on_the_form(make_app, size):
    page = Page(User(make_app(max_upload=1024)).post("/", {"a.txt": "a" * size}), 413)
    assert "1 KiB (LEXMILL_MAX_UPLOAD)" in page.text("#count #problem")
