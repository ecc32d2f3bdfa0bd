"""`lexmill worker`, as a student with curl or a careless caller meets it."""

import http.client
import json
import subprocess
from urllib.parse import urlsplit

import pytest

import mapreduce
from mapreduce.engine.frames import COMPACT
from tests.backends import processes
from tests.backends.texts import prose, ranked

JSON, TEXT = "application/json", "text/plain"


def ask(url, path, body=b"", kind=TEXT, method="POST", **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    try:
        connection.request(method, path, body, {"Content-Type": kind} | headers)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def counts(*arguments, **headers):
    status, body = ask(*arguments, **headers)
    assert status == 200, body
    [(key, words)] = json.loads(body).items()
    assert key == "counts"
    return list(words.items())


@pytest.fixture(scope="module")
def guarded():
    with processes.worker(LEXMILL_WORKER_TOKEN="sesame", LEXMILL_MAX_WORKER_REQUEST="1MB") as url:
        yield url


@pytest.mark.needs("curl")
def test_curl_needs_no_header(workers):
    command = ["curl", "-sS", "--noproxy", "*", "-d", "To be, or not to be", f"{workers[0]}/map"]
    answer = json.loads(subprocess.check_output(command))
    assert answer == {"counts": {"be": 2, "to": 2, "not": 1, "or": 1}}


def test_map_takes_the_word_options_as_query_arguments(workers):
    text = prose(500)
    found = counts(workers[0], "/map?rule=alnum&keep_case=true&ngram=2", text.encode())
    assert found == ranked([text], rule="alnum", keep_case=True, ngram=2)


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_map_reads_the_charset_that_is_named(workers, charset):
    kind = f"{TEXT}; charset={charset.removesuffix('-sig')}"
    assert counts(workers[0], "/map?rule=whitespace", "Café".encode(charset), kind) == [("café", 1)]


def test_an_empty_text_has_no_words(workers):
    assert counts(workers[0], "/map") == counts(workers[0], "/reduce", '{"parts": []}', JSON) == []


@pytest.mark.parametrize("path", ["/reduce", "/combine"])
def test_parts_are_summed_and_ranked(workers, path):
    body = json.dumps({"parts": [{"b": 1, "é": 2, "a": 1}, {"b": 2**40, "c": 1}]})
    assert counts(workers[0], path, body, JSON) == [("b", 2**40 + 1), ("é", 2), ("a", 1), ("c", 1)]


@pytest.mark.parametrize(
    "body",
    [
        "",
        "[]",
        '{"parts": {}}',
        '{"parts": [["a", 1]]}',
        '{"parts": [{"a": "1"}]}',
        '{"parts": [{"a": true}]}',
        '{"parts": [{"a": 1.5}]}',
        '{"parts": [{"a": NaN}]}',
        '{"parts": [{"a": -1}]}',
        '{"parts": [{"a": 1, "a": 1}]}',
        '{"parts": [{"": 1}]}',
        '{"parts": [{"\\ud800": 1}]}',
        '{"parts": [{"a": 9223372036854775808}]}',
        json.dumps({"parts": [{"a": 2**53}] * 1024}),
        "[" * 100_000,
        b"\xff\xfe\xfd",
    ],
    ids=lambda body: repr(body[:40]),
)
def test_malformed_parts_are_refused_with_a_reason(workers, body):
    status, answer = ask(workers[0], "/reduce", body, JSON)
    assert (status, list(json.loads(answer))) == (400, ["error"])


@pytest.mark.parametrize(
    ("path", "body", "kind", "status"),
    [
        ("/map", b"caf\xe9", TEXT, 400),
        ("/map", b"a", f"{TEXT}; charset=zlib", 400),
        ("/map?rule=nonsense", b"a", TEXT, 400),
        ("/map?pattern=a", b"a", TEXT, 400),
        ("/map", b"a", COMPACT, 400),
        ("/combine", b"LXM2" + bytes(20), COMPACT, 400),
        ("/map", b"a", "application/x-python-pickle", 415),
        ("/reduce", b"{}", TEXT, 415),
        ("/shuffle", b"a", TEXT, 404),
    ],
)
def test_other_bad_requests_are_refused(workers, path, body, kind, status):
    assert ask(workers[0], path, body, kind)[0] == status


@pytest.mark.parametrize("headers", [{"Origin": "http://page.test"}, {"Host": "rebound.test"}])
def test_without_a_token_web_pages_are_refused(workers, headers):
    assert ask(workers[0], "/map", b"a", **headers)[0] == 403


def test_the_description_has_every_service_and_its_examples_work(workers):
    import schemathesis

    description = json.loads(ask(workers[0], "/openapi.json", method="GET")[1])
    schemathesis.openapi.from_dict(description).validate()
    for path in ("/map", "/reduce", "/combine"):
        kind = TEXT if path == "/map" else JSON
        form = description["paths"][path]["post"]["requestBody"]["content"][kind]
        body = form["example"] if kind == TEXT else json.dumps(form["example"])
        assert counts(workers[0], path, body, kind)[:2] == [("be", 2), ("to", 2)]


def test_a_token_is_checked(guarded):
    assert ask(guarded, "/map", b"a")[0] == 401
    assert ask(guarded, "/map", b"a", Authorization="Bearer sésame")[0] == 401
    assert counts(guarded, "/map", b"a", Authorization="Bearer sesame") == [("a", 1)]


def test_a_large_body_is_refused_before_it_is_sent(guarded):
    with_token = {"Authorization": "Bearer sesame"}
    assert ask(guarded, "/map", **{"Content-Length": "500000"})[0] == 401
    assert ask(guarded, "/map", **{"Content-Length": str(2**20 + 1)} | with_token)[0] == 413


def test_a_body_in_chunks_is_counted_whole(workers):
    assert counts(workers[0], "/map", iter([b"to b", b"e " * 200_000])) == [
        ("e", 199_999),
        ("be", 1),
        ("to", 1),
    ]


def test_a_job_sends_the_token_and_keeps_within_the_request_limit(guarded, monkeypatch):
    text = " ".join(f"w{number}" for number in range(200_000))
    with pytest.raises(mapreduce.LexmillError, match="LEXMILL_WORKER_TOKEN"):
        mapreduce.count_text(text, workers=guarded)
    monkeypatch.setenv("LEXMILL_WORKER_TOKEN", "sesame")
    monkeypatch.setenv("LEXMILL_MAX_WORKER_REQUEST", "1MB")
    result = mapreduce.count_text(text, workers=guarded, n=1, reducers=2)
    assert result.counts == mapreduce.count_text(text).counts


def test_a_worker_needs_a_token_to_leave_loopback():
    command = (*processes.LEXMILL, "worker", "--host", "0.0.0.0", "--port", "0")
    environment = processes.environment(LEXMILL_WORKER_TOKEN="")
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "LEXMILL_WORKER_TOKEN" in done.stderr


@pytest.mark.parametrize("url", ["file:///x", "http://", "http://a:b", "http://[", "http://u:p@x"])
def test_a_workers_url_is_checked(url):
    with pytest.raises(mapreduce.OptionError, match="worker"):
        mapreduce.count_text("a", workers=url)
