"""Who is answered, and what every answer carries. Outside addresses here are only ever text."""

import io
import logging
import os
import re
import stat

import pytest

from mapreduce.errors import OptionError
from mapreduce.settings import Settings
from mapreduce.web.server import with_host_named
from tests.web_support import User

HOST = "lab.example.org"
OUTSIDER = {"base_url": f"http://{HOST}", "environ_base": {"REMOTE_ADDR": "192.0.2.7"}}


def sign_in(client, token, target="/jobs"):
    page = client.get("/", **OUTSIDER).text
    csrf = re.search(r'name="csrf_token"[^>]*value="([^"]+)"', page)[1]
    form = {"csrf_token": csrf, "token": token, "next": target}
    return client.post("/sign-in", data=form, **OUTSIDER)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("LOCALHOST", 200),
        ("127.0.0.1:8000", 200),
        ("[::1]:8000", 200),
        (HOST, 400),
        ("localhost.example.org", 400),
        ("127.0.0.1.example.org", 400),
        ("example.org@localhost", 400),
    ],
)
def test_plain_gunicorn_answers_only_to_loopback_names(live_server, host, status):
    for path in ("/", "/api/jobs"):
        assert live_server.http.get(path, headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "how",
    [{"environ_base": {"REMOTE_ADDR": "192.0.2.7"}}, {"headers": {"X-Forwarded-For": "192.0.2.7"}}],
)
def test_saying_localhost_does_not_let_an_outsider_in(user, how):
    refusal = user.get("/", **how)
    assert refusal.status_code == 403
    assert "LEXMILL_ALLOWED_HOSTS" in refusal.text


def test_a_named_host_needs_the_token_that_the_server_makes_up(idle_app):
    app = idle_app(allowed_hosts=(HOST,))
    token = (app.extensions["jobs"].folder.root / "access-token").read_text()
    client = app.test_client()
    for rule in app.url_map.iter_rules():
        if rule.endpoint not in ("healthz", "sign_in", "static", "bootstrap.static"):
            path = re.sub(r"<[^>]*>", "timing", rule.rule)
            method = min(rule.methods - {"HEAD", "OPTIONS"})
            assert client.open(path, method=method, **OUTSIDER).status_code == 401, path
    assert client.get("/").status_code == 401
    assert client.get("/healthz", **OUTSIDER).status_code == 200
    for shown, status in ((token, 200), (token[:-1], 401), ("", 401), ("é", 401)):
        bearer = {"Authorization": f"Bearer {shown}"}
        assert client.get("/api/jobs", headers=bearer, **OUTSIDER).status_code == status


def test_a_blank_token_opens_nothing(idle_app, tmp_path):
    (tmp_path / "idle" / "access-token").write_text("\n")
    client = idle_app(allowed_hosts=(HOST,), access_token=" ").test_client()
    assert client.get("/", headers={"Authorization": "Bearer "}, **OUTSIDER).status_code == 401


def test_a_browser_signs_in_once_until_the_token_changes(idle_app):
    app = idle_app(allowed_hosts=(HOST,), access_token="sésame")
    client = app.test_client()
    assert "not this server" in sign_in(client, "sesame").text
    assert sign_in(client, " sésame\n").location == "/jobs"
    assert client.get("/jobs", **OUTSIDER).status_code == 200

    later = idle_app(allowed_hosts=(HOST,), access_token="other").test_client()
    cookie = client.get_cookie(app.config["SESSION_COOKIE_NAME"], HOST)
    later.set_cookie(cookie.key, cookie.value, domain=HOST)
    assert later.get("/jobs", **OUTSIDER).status_code == 401


def test_signing_out_closes_the_server_to_that_browser(idle_app):
    client = idle_app(allowed_hosts=(HOST,), access_token="t").test_client()
    sign_in(client, "t")
    page = client.get("/jobs", **OUTSIDER).text
    csrf = re.search(r'action="/sign-out">\s*<input[^>]*value="([^"]+)"', page)[1]
    assert client.post("/sign-out", data={"csrf_token": csrf}, **OUTSIDER).status_code == 303
    refused = client.get("/jobs", **OUTSIDER)
    assert (refused.status_code, "Sign out" in refused.text) == (401, False)


@pytest.mark.parametrize(
    "target", ["//example.org", "/\\example.org", "/\t/example.org", "https:x"]
)
def test_signing_in_never_leads_to_another_site(idle_app, target):
    client = idle_app(allowed_hosts=(HOST,), access_token="t").test_client()
    assert sign_in(client, "t", target).location == "/"


@pytest.mark.parametrize("typed", [HOST, "Lab.Example.org:8000", f"https://{HOST}/"])
def test_an_open_server_needs_no_token_but_still_only_its_name(idle_app, typed):
    client = idle_app(allowed_hosts=(typed,), open_to_all=True).test_client()
    assert client.get("/", **OUTSIDER).status_code == 200
    assert client.get("/", base_url="http://example.org").status_code == 400


def test_serve_listens_outside_only_under_a_name():
    assert with_host_named(Settings()).allowed_hosts == ()
    assert with_host_named(Settings(host=HOST)).allowed_hosts == (HOST,)
    with pytest.raises(OptionError, match="--allowed-host"):
        with_host_named(Settings(host="0.0.0.0", open_to_all=True))


@pytest.mark.parametrize(
    ("origin", "status"),
    [("http://localhost", 202), ("http://localhost:81", 403), ("http://a.org", 403), ("null", 403)],
)
def test_the_api_refuses_a_foreign_origin(user, origin, status):
    assert user.client.post("/api/jobs?text=a", headers={"Origin": origin}).status_code == status


def test_no_form_works_without_its_csrf_token(user):
    job_id = user.count(text="a")
    forms = [
        x for x in user.app.url_map.iter_rules() if "POST" in x.methods and x.rule[:5] != "/api/"
    ]
    assert len(forms) > 4
    for form in forms:
        path = re.sub(r"<any\((\w+)[^>]*>", r"\1", form.rule.replace("<job_id>", job_id))
        path = re.sub(r"<[^>]*>", "timing", path)
        assert user.client.post(path, data={"text": "a", "name": "b"}).status_code == 400, path
    assert user.job(job_id).name == "Pasted text"


def test_a_link_lets_another_browser_read_but_not_list_or_change(user):
    job_id = user.count(text="whale")
    stranger = User(user.app)
    stranger.count(text="ship")
    assert re.fullmatch("[0-9a-f]{32}", job_id)
    assert job_id in user.get("/jobs").text
    assert job_id not in stranger.get("/jobs").text
    assert "whale\t1" in stranger.get(f"/jobs/{job_id}/FileForOutput.txt").text
    for action in ("cancel", "delete", "manage", "rerun"):
        assert stranger.post(f"/jobs/{job_id}/{action}", name="x").status_code == 403


@pytest.mark.parametrize("name", ["pattern", "workers", "dask", "memory"])
def test_a_visitor_sets_no_local_option(user, name):
    value = "1GiB" if name == "memory" else "local"
    assert user.client.post("/api/jobs", data={"text": "a", name: value}).status_code == 400
    assert user.job(user.count(text="a", **{name: value})).options.chosen() == {}


def test_a_loopback_url_is_refused_and_urls_can_be_turned_off(user, idle_app, live_server):
    seed = {"url": live_server.url}
    assert "LEXMILL_ALLOW_PRIVATE_URLS" in user.client.post("/api/jobs", data=seed).json["message"]
    closed = idle_app(allow_urls=False, allow_private_urls=True).test_client()
    assert "LEXMILL_ALLOW_URLS" in closed.post("/api/jobs", data=seed).json["message"]


def test_a_password_in_a_url_is_neither_shown_nor_stored(live_server):
    url = live_server.url.replace("//", "//ann:hunter2@") + "/healthz"
    job = live_server.wait(live_server.submit(url=url, root_url=url)["id"])
    assert "hunter2" not in str(job) + live_server.log.read_text()
    stored = [
        *live_server.data_dir.glob("jobs.*"),
        *live_server.data_dir.glob(f"*/{job['id']}/**/*"),
    ]
    assert not any(b"hunter2" in path.read_bytes() for path in stored if path.is_file())


@pytest.mark.parametrize("path", ["/", "/api/jobs", "/static/charts.js", "/console"])
def test_every_answer_forbids_inline_script_and_referrers(user, path):
    headers = user.get(path).headers
    assert "script-src 'self';" in headers["Content-Security-Policy"]
    assert headers["Referrer-Policy"] == "no-referrer"
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_a_fault_is_only_logged_and_as_plain_text_even_with_flask_debug_set(idle_app, monkeypatch):
    monkeypatch.setenv("FLASK_DEBUG", "1")
    app = idle_app()
    log = io.StringIO()
    monkeypatch.setattr(logging.getLogger("mapreduce").handlers[0], "stream", log)
    app.add_url_rule("/api/fault/<name>", "fault", lambda name: 1 / 0)
    response = app.test_client().get("/api/fault/%1b[2J")
    assert "/api/fault/\\x1b[2J" in log.getvalue()
    assert "ZeroDivision" in log.getvalue()
    assert response.json["code"] == 500
    assert "ZeroDivision" not in response.text


@pytest.mark.skipif(os.name == "nt", reason="needs Unix file modes")
def test_only_the_owner_can_read_the_data(make_app, tmp_path):
    tmp_path.chmod(0o755)
    User(make_app(data_dir=tmp_path)).count(text="private")
    paths = [tmp_path, *tmp_path.iterdir()]
    assert {"secret", "jobs", "jobs.sqlite"} <= {path.name for path in paths}
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
