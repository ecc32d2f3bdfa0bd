"""What the server takes, what it refuses, and what it says then."""

import os
import urllib.error
import urllib.request
from collections import Counter
from io import BytesIO

import pytest

from mapreduce.errors import OptionError
from mapreduce.settings import KIB, MIB, Settings
from tests.web_support import User


def submit(app, address="127.0.0.1", **fields):
    fields = fields or {"text": "a"}
    return app.test_client().post("/api/jobs", data=fields, environ_base={"REMOTE_ADDR": address})


def files(count, size=1):
    return [(BytesIO(b"a" * size), f"{number}.txt") for number in range(count)]


@pytest.mark.thorough
def test_ten_thousand_files_are_counted_with_few_open_at_once(start_server):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))  # The default on macOS.
    try:
        server = start_server()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    job = server.wait(server.submit({f"{n}.txt": "a b" for n in range(10_000)})["id"])
    assert (job["error"], job["total_words"]) == (None, 20_000)
    assert job["name"] == "0.txt and 9,999 more"


def test_a_paste_of_ten_megabytes_is_counted(user):
    job = user.job(user.count(text="naïve  \r\n" * MIB))
    assert dict(job.stored) == {"naïve": MIB}


def test_an_upload_is_counted_where_it_was_first_written(user):
    job = user.job(user.count({"large.txt": "word " * 2 * MIB}))
    assert os.path.samefile(job.stored.documents[0].text.source, job.folder / "input" / "1")
    assert job.size < 11 * MIB


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        (lambda: {"files": files(1, 64 * KIB)}, 202),
        (lambda: {"files": files(1, 64 * KIB + 1)}, 413),
        (lambda: {"files": files(1, MIB)}, 413),
        (lambda: {"files": files(3)}, 202),
        (lambda: {"files": files(4)}, 413),
        (lambda: {"files": files(250)}, 413),
        (lambda: {"text": "a" * KIB}, 202),
        (lambda: {"text": "a" * (KIB + 1)}, 413),
        (lambda: {"text": "a" * MIB}, 413),
        (lambda: {"text": "a", "ignore_file": files(1, 2 * KIB)}, 413),
    ],
)
def test_each_size_limit_is_exact_is_named_and_leaves_nothing(idle_app, fields, status):
    app = idle_app(max_upload=64 * KIB, max_files=3, max_paste=KIB)
    response = submit(app, **fields())
    assert response.status_code == status
    folder = app.extensions["jobs"].folder
    assert not list(folder.incoming.iterdir())
    if status == 413:
        assert "LEXMILL_MAX_" in response.json["message"]
        assert not list(folder.jobs.iterdir())


@pytest.mark.parametrize("serve", [False, True])
def test_a_client_that_sends_everything_first_still_reads_the_refusal(start_server, serve):
    server = start_server(serve=serve, max_upload=MIB)
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    request = urllib.request.Request(f"{server.url}/api/jobs", bytes(30 * MIB), headers)
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    assert refusal.value.code == 413
    assert b"1 MiB (LEXMILL_MAX_UPLOAD)" in refusal.value.read()


def test_fields_that_are_held_in_memory_are_bounded_together(idle_app):
    app = idle_app(max_files=3, max_paste=MIB)
    assert submit(app, files=files(3, 4 * MIB), ignore=["a" * MIB] * 2).status_code == 202
    assert submit(app, files=files(3, 4 * MIB), ignore=["a" * MIB] * 5).status_code == 413
    assert submit(app, text="a", ignore=["a" * MIB] * 5).status_code == 413


def test_an_upload_that_is_cut_short_is_not_counted(idle_app):
    body = b'--x\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\nhalf of'
    client = idle_app().test_client()
    kind = "multipart/form-data; boundary=x"
    response = client.post("/api/jobs?text=more", data=body, content_type=kind)
    assert response.status_code == 400
    assert "cut short" in response.json["message"]


def test_the_queue_and_each_clients_share_of_it_are_bounded(idle_app):
    app = idle_app(max_queue=3, max_queue_per_client=2)
    answers = [submit(app, f"127.0.0.{host}") for host in (1, 1, 1, 2, 2)]
    assert [answer.status_code for answer in answers] == [202, 202, 429, 202, 503]
    assert [answers[n].json["place"] for n in (0, 1, 3)] == [1, 2, 3]
    assert all(int(answers[n].headers["Retry-After"]) > 0 for n in (2, 4))

    first = answers[0].json
    client = app.test_client()
    cancel = client.post(f"/api/jobs/{first['id']}/cancel", headers={"X-Lexmill-Key": first["key"]})
    assert cancel.json["state"] == "cancelled"
    assert submit(app).json["place"] == 3


def test_the_defaults_take_three_jobs_each_from_a_class_behind_one_address(idle_app):
    app = idle_app()
    assert Counter(submit(app).status_code for _ in range(300)) == {202: 300}


def test_the_request_rate_is_bounded_for_each_address(idle_app):
    client = idle_app(max_requests_per_minute=2).test_client()
    answers = [client.get("/api/jobs") for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert 0 < int(answers[2].headers["Retry-After"]) <= 60
    assert client.get("/api/jobs", environ_base={"REMOTE_ADDR": "127.0.0.2"}).status_code == 200


def test_at_the_quota_new_jobs_are_refused_and_old_ones_kept(make_app):
    user = User(make_app(disk_quota=200 * KIB))
    book = {"book.txt": "word " * 25_000}
    first = user.count(book)
    refusal = user.post("/", book)
    assert refusal.status_code == 507
    assert "LEXMILL_DISK_QUOTA" in refusal.text
    assert user.wait(first, "timing").stored["word"] == 25_000

    user.post(f"/jobs/{first}/delete")
    assert user.job(user.count(book)).total_words == 25_000


@pytest.mark.parametrize(
    ("variable", "value"),
    [("RETENTION_DAYS", "0"), ("RETENTION_DAYS", "nan"), ("MAX_QUEUE", "-1"), ("DISK_QUOTA", "x")],
)
def test_a_setting_that_cannot_be_meant_is_refused_by_name(monkeypatch, variable, value):
    monkeypatch.setenv(f"LEXMILL_{variable}", value)
    with pytest.raises(OptionError, match=f"LEXMILL_{variable}"):
        Settings.from_environment()


def test_a_runner_gets_the_same_settings(monkeypatch, tmp_path):
    settings = Settings(data_dir=tmp_path, allow_urls=False, workers=("a", "b"), retention_days=0.5)
    monkeypatch.setenv("LEXMILL_DASK", "overridden")
    for variable, value in settings.to_environment().items():
        monkeypatch.setenv(variable, value)
    assert Settings.from_environment() == settings
