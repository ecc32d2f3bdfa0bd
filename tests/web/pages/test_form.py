"""The form: what it offers, what it sends, and how it answers bad input."""

import json
import mimetypes
import socket
import zipfile
from io import BytesIO

import pytest

from mapreduce.crawling.site import NO_CONNECTION
from mapreduce.options import GROUPS, specs
from tests.web.pages.reading import Page, number
from tests.web_support import User, job_id_in


def test_every_option_that_a_visitor_may_set_is_on_the_form_or_on_a_page_of_the_job(user):
    def names(address):
        return {x.attributes["name"] for x in Page(user.get(address)).tree.css("form [name]")}

    job = user.count(text="a b")
    first, later = names("/"), names(f"/jobs/{job}") | names(f"/jobs/{job}/rerun")
    described = user.count({"a.txt": "a", "sheet.csv": "file,year\na.txt,1999\n"})
    later |= names(f"/jobs/{described}")
    declared = {name.rstrip("_"): spec for g in GROUPS.values() for name, spec in specs(g).items()}
    under_other_names = {"lemmas", "on", "document_encoding"}
    lessons = {"fail_one_map", "slow_one_map", "no_backups"}
    # The server counts by document whenever there are several.
    missing = {name for name, spec in declared.items() if not spec.local} - first - later
    assert missing == {"by_document"} | under_other_names | lessons
    # A table of metadata is an upload here, and never a path.
    assert {name for name, spec in declared.items() if spec.local} & (first | later) == {"metadata"}
    assert {"files", "text", "url", "site", "ignore_file", "backend", "csrf_token"} <= first


def test_one_language_serves_lemmas_and_stop_words_and_comes_back_in_a_rerun(user):
    boxes = {"use_lemmas": "y", "use_stopwords": "y"}
    job = user.count(text="Les moulins et l'eau du moulin", language="fr", **boxes)
    assert dict(user.job(job).stored) == {"moulin": 2, "eau": 1}
    fields = Page(user.get(f"/jobs/{job}/rerun")).fields()
    assert {"language", *boxes} == fields.keys() & {"language", "lemmas", "stopwords", *boxes}
    del fields["use_lemmas"]
    again = user.wait(job_id_in(user.post(f"/jobs/{job}/rerun", **fields).location))
    assert again.options.chosen() == {"language": "fr", "stopwords": "fr"}


@pytest.mark.parametrize(
    ("language", "field", "cause"),
    [("", "language", "Choose the text's language"), ("th", "use_lemmas", "no lemmas for 'th'")],
)
def test_a_box_without_a_language_that_serves_it_is_refused(user, language, field, cause):
    page = Page(user.post("/", text="a", language=language, use_lemmas="y"), 400)
    assert cause in page.text(f"#{field}-help")


@pytest.mark.parametrize(
    ("choice", "program", "ran_on"),
    [
        ("", "", "threads"),
        ("", "word_count", "processes"),
        ("threads", "word_count", "threads"),
        ("processes", "", "processes"),
    ],
)
def test_the_back_end_that_is_chosen_is_the_one_that_runs(user, choice, program, ran_on):
    job = user.wait(user.submit(text="a b", backend=choice, job=program))
    assert job.trace.backend == ran_on
    assert Page(user.get(f"/jobs/{job.id}/rerun")).fields()["backend"] == choice


def test_a_job_is_not_named_after_a_file_of_the_system(user):
    job = user.count({"notes/.DS_Store": b"\0\0\0\1", "notes/a.txt": "a", "notes/b.txt": "b"})
    assert user.job(job).name == "notes/a.txt and 1 more"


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
        ("ngram", "14", "from 1 to 13"),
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


def test_inputs_that_clash_are_named(user):
    page = Page(user.post("/", {"a.txt": "a"}, text="b", url="http://127.0.0.1/"), 400)
    assert "this has files with pasted text and a URL" in page.text("#problem")
    page = Page(user.post("/", text="b", urls="http://ann:hunter2@127.0.0.1/"), 400)
    assert "pasted text and a list of addresses" in page.text("#problem")
    assert page.fields()["urls"] == "http://127.0.0.1/"


def test_two_first_uploads_at_once_both_belong_to_the_browser(app):
    user = User(app)
    token = Page(user.get("/")).tree.css_first("#csrf_token").attributes["value"]
    name = app.config["SESSION_COOKIE_NAME"]
    before = user.client.get_cookie(name).value
    for text in ("first", "second"):
        user.client.set_cookie(name, before)  # Neither has had the other's answer.
        user.client.post("/", data={"csrf_token": token, "text": text, "name": text})
    assert Page(user.get("/jobs")).texts(".jobs th a") == ["second", "first"]


def test_a_job_with_no_readable_file_gives_every_reason_and_takes_other_files(user):
    broken = {f"{number}.pdf": b"%PDF-1.7\n" for number in range(7)}
    job = user.wait(user.submit(broken, keep_case="y"))
    page = Page(user.get(f"/jobs/{job.id}"))
    rows = page.rows("Why each document was not counted")
    assert [name for name, reason in rows if reason] == list(broken)
    assert user.get(f"/api/jobs/{job.id}/failures?offset=6").json["documents"][0]["name"] == "6.pdf"

    address = page.link("Choose other files").partition("#")[0]
    sent = user.post(address, {"good.txt": "Mill"}, **Page(user.get(address)).fields())
    again = user.wait(job_id_in(sent.location))
    assert (again.name, dict(again.stored)) == ("good.txt", {"Mill": 1})


def test_boxes_of_globs_take_one_on_each_line(user):
    job = user.job(user.count({"a.txt": "a"}, include="*.txt\r\n\r\n*.md"))
    assert job.options.reading.include == ("*.txt", "*.md")


def test_a_crawls_address_can_be_corrected_and_a_list_needs_no_seed(make_app, endless_site):
    user = User(make_app(allow_private_urls=True))
    first = user.count(url=f"{endless_site}tpyo", max_pages=1)
    fields = Page(user.get(f"/jobs/{first}/rerun")).fields()
    assert fields["url"] == f"{endless_site}tpyo"
    sent = user.post(f"/jobs/{first}/rerun", **fields | {"url": f"{endless_site}typo"})
    assert user.wait(job_id_in(sent.location)).name == f"{endless_site}typo"

    listed = user.job(user.count(urls=(BytesIO(f"{endless_site}a\n{endless_site}b".encode()), "l")))
    assert listed.name == f"{endless_site}a and 1 more"
    assert [page.name for page in listed.stored.documents] == [endless_site + x for x in "ab"]


def test_a_crawl_that_stops_early_or_meets_a_closed_port_says_why_once(make_app, endless_site):
    user = User(make_app(allow_private_urls=True))
    stopped = Page(user.get(f"/jobs/{user.count(url=endless_site, max_pages=1)}"))
    assert stopped.text().count("The crawl stopped") == 1

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        job = user.wait(user.submit(url=url))
    assert job.error == f"The seed {url} failed: {NO_CONNECTION}."


def test_a_server_that_fetches_nothing_takes_no_list_of_addresses(make_app, endless_site):
    user = User(make_app(allow_urls=False))
    assert "urls" not in Page(user.get("/")).fields()
    assert "LEXMILL_ALLOW_URLS" in user.post("/", urls=endless_site).text
    assert user.post(f"/jobs/{user.count(text='a')}/rerun", urls=endless_site).status_code == 400


def test_a_graph_among_the_files_is_crawled_when_a_crawl_option_is_set(user):
    graph = json.dumps({"pages": [{"address": "http://site.test/", "links": []}]})
    address = user.post("/", {"graph.json": graph}, order="dfs").location
    assert address.endswith("/crawl")
    assert user.wait(job_id_in(address)).kind == "crawl"


def test_scripts_are_served_as_scripts_whatever_the_system_says(make_app):
    mimetypes.add_type("text/plain", ".js")  # As Windows' registry may.
    user = User(make_app())
    for path in ("/static/form.js", "/plotly.min.js"):
        with user.get(path) as response:
            assert response.mimetype == "text/javascript"
