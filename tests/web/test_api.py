"""The JSON API, as a program meets it under gunicorn."""

import io
import json
import zipfile

import pytest

from tests.web_support import until

TEXT = "the whale and the sea and the ship"
JSON = {"Content-Type": "application/json"}
SHAPE = {"code", "status", "message", "errors"}


@pytest.fixture
def http(live_server):
    return live_server.http


@pytest.fixture(scope="module")
def job(live_server):
    accepted = live_server.submit({"книга.txt": TEXT}, n=2)
    return accepted | live_server.wait(accepted["id"])


def key(job):
    return {"X-Lexmill-Key": job["key"]}


def counts(server, accepted, **query):
    assert server.wait(accepted["id"])["error"] is None
    page = server.http.get(f"/api/jobs/{accepted['id']}/words", params=query).json()
    return {row["word"]: row["count"] for row in page["words"]}


def measured(http, job, kind):
    path = f"/api/jobs/{job['id']}/{kind}"
    until(lambda: http.get(path).status_code == 200)
    return http.get(path).json()


def test_a_job_reports_its_totals_and_options(job):
    assert (job["state"], job["name"], job["options"]) == ("done", "книга.txt", {"n": 2})
    assert (job["total_words"], job["distinct_words"], job["partial"]) == (8, 5, False)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({}, ["the", "and", "sea", "ship", "whale"]),
        ({"limit": 2, "offset": 1}, ["and", "sea"]),
        ({"q": "H"}, ["the", "ship", "whale"]),
        ({"q": "", "limit": "", "offset": ""}, ["the", "and", "sea", "ship", "whale"]),
        ({"q": "'; DROP TABLE jobs; --"}, []),
        ({"q": "%"}, []),
        ({"sort": "word", "limit": 2}, ["and", "sea"]),
        ({"stopwords": "en", "ignore": "Ship"}, ["sea", "whale"]),
        ({"min_count": 3}, ["the"]),
    ],
)
def test_words_are_paged_searched_and_filtered(live_server, job, query, words):
    assert list(counts(live_server, job, **query)) == words


@pytest.mark.parametrize(
    ("layout", "word"),
    [
        ({}, "ship"),
        ({"separator": ";"}, "sea"),
        ({"header": 2}, "whale"),
        ({"separator": ";", "header": 2}, "squid"),
    ],
)
def test_a_separator_and_a_header_overrule_the_guesses(live_server, layout, word):
    rows = "text,a,b,;text;c\n,text,b,;;text\nship,whale,1,;sea;squid\n"
    job = live_server.submit({"rows.csv": rows}, field="text", **layout)
    assert counts(live_server, job) == {word: 1}


def test_the_description_has_the_arguments_of_the_words(http):
    route = http.get("/api/openapi.json").json()["paths"]["/api/jobs/{job_id}/words"]["get"]
    assert {"q", "limit", "offset", "top"} < {each["name"] for each in route["parameters"]}


def test_the_download_is_an_attachment(http, job):
    response = http.get(f"/api/jobs/{job['id']}/download")
    assert response.text.startswith("Total words: 8\nDistinct words: 5\n\nthe\t3\nand\t2\n")
    assert response.headers["Content-Disposition"] == "attachment; filename=FileForOutput.txt"
    as_json = http.get(f"/api/jobs/{job['id']}/download?format=json&top=1").json()
    assert as_json["words"] == [{"word": "the", "count": 3}]


def test_the_timing_follows_unasked(http, job):
    timing = measured(http, job, "timing")
    assert (timing["state"], timing["threads"], timing["counts_equal"]) == ("done", 2, True)
    assert timing["speedup"] == pytest.approx(timing["single_seconds"] / timing["multi_seconds"])


def test_the_curve_is_measured_when_its_owner_asks(http, job):
    path = f"/api/jobs/{job['id']}/curve"
    assert http.get(path).status_code == 404
    assert http.post(path).status_code == 403
    assert http.post(path, headers=key(job)).status_code == 202
    assert [point["threads"] for point in measured(http, job, "curve")["points"]] == [1, 2]


def test_the_trace_accounts_for_every_word(http, job):
    trace = http.get(f"/api/jobs/{job['id']}/trace").json()
    assert sum(split["words"] for split in trace["maps"]) == 8
    assert trace["counters"]["map_output_records"] == 8


def test_every_document_is_listed_and_a_bad_one_makes_the_job_partial(live_server):
    files = [("a.txt", "one two"), ("a.txt", "two"), ("cut.pdf", b"%PDF-1.7\n1 0 obj")]
    done = live_server.wait(live_server.submit(files)["id"])
    rows = live_server.http.get(f"/api/jobs/{done['id']}/documents").json()["documents"]
    assert [(row["status"], row["words"]) for row in rows] == [
        ("counted", 2),
        ("counted", 1),
        ("failed", 0),
    ]
    assert done["partial"]


@pytest.mark.parametrize("place", ["params", "data", "json"])
def test_text_and_options_may_stand_in_the_query_a_form_or_json(live_server, place):
    fields = {"text": "The the naïve", "keep_case": True, "ignore": ["naïve"]}
    accepted = live_server.http.post("/api/jobs", **{place: fields}).json()
    assert counts(live_server, accepted) == {"The": 1, "the": 1}


@pytest.mark.parametrize("saved", ["ship\nsea\n".encode("utf-16"), b"\xef\xbb\xbfShip,\r\nsea\r\n"])
def test_an_ignore_list_is_uploaded_as_people_save_it(live_server, saved):
    files = {"files": ("a.txt", b"ship sea whale"), "ignore_file": ("ignore.txt", saved)}
    accepted = live_server.http.post("/api/jobs", files=files).json()
    assert counts(live_server, accepted) == {"whale": 1}


def test_a_saved_site_and_a_graph_are_crawled(live_server):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as site:
        site.writestr("index.html", "<a href=b.html>whale</a>")
        site.writestr("b.html", "<p>whale ship")
        site.writestr("unlinked.html", "<p>never")
    accepted = live_server.http.post("/api/jobs", files={"site": ("s.zip", packed)}).json()
    assert counts(live_server, accepted) == {"whale": 2, "ship": 1}

    pages = [
        {"address": "http://a/1", "links": ["http://a/2"]},
        {"address": "http://a/2", "links": []},
    ]
    graph = {"site": ("graph.json", json.dumps({"pages": pages}).encode())}
    done = live_server.wait(live_server.http.post("/api/jobs", files=graph).json()["id"])
    report = live_server.http.get(f"/api/jobs/{done['id']}/crawl").json()
    assert report["success"] == ["http://a/1", "http://a/2"]


def test_a_rerun_changes_only_the_options_it_names_and_outlives_the_original(live_server, http):
    first = live_server.submit({"a.txt": "Well-known well-known"}, keep_case=True, n=3)
    path = f"/api/jobs/{first['id']}"
    second = http.post(f"{path}/rerun?split_hyphens=1&n=", headers=key(first)).json()
    assert http.delete(path, headers=key(first)).status_code == 204
    assert second["options"] == {"keep_case": True, "split_hyphens": True}
    assert counts(live_server, second) == {"known": 2, "Well": 1, "well": 1}


def test_a_key_lists_names_and_deletes_its_jobs_and_no_others(live_server, http, job):
    mine = live_server.submit(text="secret words")
    more = http.post("/api/jobs?text=more", headers=key(mine)).json()
    path = f"/api/jobs/{mine['id']}"
    listed = http.get("/api/jobs", headers=key(mine)).json()["jobs"]
    assert [row["id"] for row in listed] == [more["id"], mine["id"]]
    assert http.get("/api/jobs").json() == {"jobs": []}

    for stranger in ({}, key(job)):
        assert http.delete(path, headers=stranger).status_code == 403
        assert http.post(f"{path}/cancel", headers=stranger).status_code == 403
        assert http.post(f"{path}/rerun", headers=stranger).status_code == 403
        assert http.patch(path, json={"name": "x"}, headers=stranger).status_code == 403
    assert "key" not in http.get(path).json()

    assert http.patch(path, json={"name": " 日記\n1"}, headers=key(mine)).json()["name"] == "日記 1"
    assert http.delete(path, headers=key(mine)).status_code == 204
    assert http.get(path).status_code == 404
    until(lambda: not (live_server.data_dir / "jobs" / mine["id"]).exists())


def test_a_running_job_shows_progress_holds_up_the_next_and_can_be_cancelled(live_server, http):
    large = live_server.submit(sample="1GiB")
    path = f"/api/jobs/{large['id']}"
    until(lambda: (http.get(path).json()["progress"] or {}).get("done"))
    small = live_server.submit(text="a b")
    assert (small["state"], small["place"]) == ("queued", 1)
    assert http.get(f"{path}/words").status_code == 409
    assert http.get(f"{path}/download").status_code == 409

    http.post(f"{path}/cancel", headers=key(large))
    cancelled = live_server.wait(large["id"])
    assert cancelled["state"] == "cancelled"
    assert cancelled["size"] < 1000
    assert counts(live_server, small) == {"a": 1, "b": 1}


@pytest.mark.parametrize("backend", ["services", "dask"])
def test_a_back_end_is_chosen_by_name(live_server, http, backend):
    accepted = live_server.submit(text="a b a", backend=backend)
    assert counts(live_server, accepted) == {"a": 2, "b": 1}
    assert http.get(f"/api/jobs/{accepted['id']}/trace").json()["backend"] == backend


def test_the_back_ends_are_compared_on_request(http, job):
    http.post(f"/api/jobs/{job['id']}/backends", headers=key(job))
    runs = measured(http, job, "backends")["runs"]
    assert [run["backend"] for run in runs] == ["threads", "services", "dask"]


def test_a_binary_file_fails_with_its_name(live_server):
    failed = live_server.wait(live_server.submit({"a.bin": bytes(range(256)) * 20})["id"])
    assert failed["state"] == "failed"
    assert "a.bin" in failed["error"]


@pytest.mark.parametrize(
    ("method", "path", "details", "status", "says"),
    [
        ("POST", "/api/jobs", {}, 400, "nothing to count"),
        ("POST", "/api/jobs", {"files": {"files": ("e.txt", b"")}}, 400, "e.txt is empty"),
        ("POST", "/api/jobs", {"files": {"file": ("a.txt", b"a")}}, 400, "'file' takes no file"),
        ("POST", "/api/jobs", {"data": {"files": "a.txt"}}, 400, "files=@PATH"),
        ("POST", "/api/jobs", {"json": ["a"]}, 400, "JSON object"),
        ("POST", "/api/jobs?text=a&n=0", {}, 400, "from 1 to 256"),
        ("POST", "/api/jobs?text=a&n=abc", {}, 400, "'abc'"),
        ("POST", "/api/jobs?text=a&keepcase=1", {}, 400, "'keepcase' is not an argument"),
        ("POST", "/api/jobs?text=a&stopwords=zz", {}, 400, "no stop list"),
        ("POST", "/api/jobs?text=a&backend=spark", {}, 400, "threads, services"),
        ("POST", "/api/jobs?text=a&sample=1KB", {}, 400, "one kind of input"),
        ("POST", "/api/jobs?sample=lots", {}, 400, "must be a size"),
        ("POST", "/api/jobs?sample=3GiB", {}, 413, "LEXMILL_MAX_UPLOAD"),
        ("POST", "/api/jobs?url=file:///no-such-page.html", {}, 400, "http or https"),
        ("POST", "/api/jobs?text=a", {"headers": {"X-Lexmill-Key": "abc"}}, 400, "32 to 200"),
        ("GET", "/api/jobs/none", {}, 404, "no such job"),
        ("GET", "/api/jobs?limit=10001", {}, 400, "from 0 to 10000"),
        ("POST", "/api/jobs?text=a&keyword=", {}, 400, "keyword is empty"),
        ("POST", "/api/jobs", {"files": {"text": (None, b"caf\xe9")}}, 400, "not all UTF-8"),
        ("POST", "/api/jobs", {"content": '{"text": "\\ud800"}', "headers": JSON}, 400, "Unicode"),
        ("POST", "/api/jobs", {"content": "[" * 9999, "headers": JSON}, 400, "JSON object"),
        ("GET", "/api/nothing", {}, 404, "not found"),
        ("PUT", "/api/jobs", {}, 405, "not allowed"),
    ],
)
def test_errors_share_one_shape_and_name_the_cause(http, method, path, details, status, says):
    response = http.request(method, path, **details)
    assert set(response.json()) == SHAPE
    assert (response.status_code, response.json()["code"]) == (status, status)
    assert says in response.json()["message"]
