"""The manual's settings, routes and recipes, held to the code and run as they are written."""

import os
import re
import shlex
import socket
import ssl
import subprocess
from contextlib import suppress
from dataclasses import fields

import httpx
import pytest

from mapreduce.settings import MIB, Settings
from mapreduce.web.json_api import blueprints
from tests.web_support import ROOT, until


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def block(name, containing):
    blocks = re.findall(r"```\w+\n(.*?)```", page(name), re.DOTALL)
    return next(text for text in blocks if containing in text)


def test_every_setting_is_documented_and_no_other():
    documented = set(re.findall(r"`LEXMILL_(\w+)`", page("deployment") + page("limits")))
    assert documented == {setting.name.upper() for setting in fields(Settings)}


def test_each_limits_default_is_the_documented_one():
    parsers = {setting.name: setting.metadata["parse"] for setting in fields(Settings)}
    rows = re.findall(r"\| (\d[^|]*) \| `LEXMILL_(\w+)`", page("limits"))
    assert len(rows) > 15
    for shown, variable in rows:
        name = variable.lower()
        assert parsers[name](shown.replace(",", "")) == getattr(Settings(), name), variable


def test_every_route_of_jobs_and_results_is_documented(idle_app):
    ours = tuple(f"{blueprint.name}." for blueprint in blueprints)
    rules = [
        rule.rule for rule in idle_app().url_map.iter_rules() if rule.endpoint.startswith(ours)
    ]
    endings = {found[1] for rule in rules if (found := re.search(r"<job_id>(/\w+)$", rule))}
    assert endings == set(re.findall(r"/ID(/\w+)", page("json-api")))


@pytest.mark.needs("curl", "jq")
def test_the_apis_example_runs(live_server, tmp_path):
    (tmp_path / "book.txt").write_text("whale ship whale")
    script = block("json-api", "curl").replace("http://127.0.0.1:8000", live_server.url)
    shown = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, text=True, timeout=240)
    assert '{"count":2,"word":"whale"}' in shown
    assert (tmp_path / "FileForOutput.txt").read_text().endswith("whale\t2\nship\t1\n")


@pytest.mark.needs("sqlite3")
@pytest.mark.thorough
def test_a_backup_of_a_running_server_can_be_restored_elsewhere(start_server, tmp_path):
    server = start_server()
    job = server.submit({"a.html": "<p>call me ishmael"})
    path = f"/api/jobs/{job['id']}"
    until(lambda: server.http.get(f"{path}/timing").status_code == 200)
    places = {"LEXMILL_DATA_DIR": str(server.data_dir), "BACKUP": str(tmp_path / "backup")}
    subprocess.run(
        ["sh", "-ec", block("deployment", ".backup")], env=os.environ | places, check=True
    )
    server.http.delete(path, headers={"X-Lexmill-Key": job["key"]})

    restored = start_server(tmp_path / "backup")
    assert restored.http.get(f"{path}/words").json()["total"] == 3
    [line] = restored.http.get(f"{path}/concordance?word=me").json()["lines"]
    assert line["right"].strip() == "ishmael"


@pytest.fixture
def proxied(start_server, tmp_path):
    """A browser on the far side of the documented nginx and gunicorn, and the server."""
    exported = dict(re.findall(r"export (\w+)=(\S+)", block("deployment", "export")))
    exported.pop("LEXMILL_DATA_DIR")
    server = start_server(env=exported, max_upload=30 * MIB)
    subprocess.run(
        shlex.split(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
            " -addext subjectAltName=IP:127.0.0.1 -keyout lexmill.key -out lexmill.crt"
        ),
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = block("deployment", "proxy_pass").replace("/etc/ssl", str(tmp_path))
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}")
    site = site.replace("http://127.0.0.1:8000", server.url)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {folders} {site} }}"
    )
    browser = httpx.Client(
        base_url=f"https://127.0.0.1:{port}",
        headers={"Host": f"lexmill.example.org:{port}"},
        verify=ssl.create_default_context(cafile=tmp_path / "lexmill.crt"),
        timeout=240,
        trust_env=False,
    )

    def answers():
        assert nginx.poll() is None
        with suppress(httpx.TransportError):
            return browser.get("/healthz").status_code == 200

    command = ["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as nginx, browser:
        try:
            until(answers, "nginx")
            yield browser, server
        finally:
            nginx.terminate()


@pytest.mark.needs("nginx", "openssl")
@pytest.mark.thorough
def test_the_main_job_works_through_nginx_over_https(proxied):
    browser, server = proxied
    gate = browser.get("/")
    assert gate.status_code == 401
    assert "Secure" in gate.headers["Set-Cookie"]
    csrf = {"csrf_token": re.search(r'name="csrf_token"[^>]*value="([^"]+)"', gate.text)[1]}
    token = (server.data_dir / "access-token").read_text()
    assert browser.post("/sign-in", data=csrf | {"token": token}).status_code == 303

    book = {"files": ("book.txt", b"whale " * 4 * MIB)}
    job = browser.post("/", data=csrf, files=book).headers["Location"]
    assert job.startswith("/jobs/")
    until(lambda: browser.get(f"{job}/FileForOutput.txt").status_code == 200)
    assert browser.get(f"{job}/FileForOutput.txt").text.endswith(f"whale\t{4 * MIB}\n")

    origin = {"Origin": f"https://{browser.headers['Host']}"}
    refusal = browser.post("/api/jobs", files={"files": ("a", bytes(50 * MIB))}, headers=origin)
    assert "LEXMILL_MAX_UPLOAD" in refusal.json()["message"]
