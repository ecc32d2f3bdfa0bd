"""A crawl from the form and the JSON API, with a real runner, and once in a real browser."""

import json
import re
import threading
import tracemalloc
import zipfile
from io import BytesIO

import pytest
from playwright.sync_api import expect

from mapreduce.crawling.report import Fetch
from mapreduce.queue.table import JobTable
from mapreduce.settings import Settings
from mapreduce.web import crawl
from tests.crawling import sites
from tests.web.pages.browser import browser, count, open_page, page, settle  # noqa: F401
from tests.web_support import User, until

ROUTES = {
    "/": sites.page("a", "gone", "javascript:alert(1)", "x:<b>bold</b>", text="Whale whale ship"),
    "/a": sites.page("/", text="whale"),
}


@pytest.fixture(scope="module")
def app(make_shared_app):
    return make_shared_app(allow_private_urls=True)


def text_of(response):
    assert response.status_code == 200
    return re.sub(r"<[^>]*>", "", response.text)


def test_the_report_its_downloads_and_the_api(serve, user):
    site = serve(ROUTES)
    job = user.count(url=site.url, keyword="whale\nship", n=20)
    response = user.get(f"/jobs/{job}/crawl")
    for expected in (
        f"2 times on {site.url}/",
        "Pages visited: 2. Total: 3 times.",
        "HTTP 404 Not Found",
        "Sum of the request times",
        "at most 16 threads",
        "javascript:alert(1)",
        "x:&lt;b&gt;bold&lt;/b&gt;",
    ):
        assert expected in text_of(response)
    assert 'href="javascript' not in response.text

    for prefix in ("", "/api"):
        download = user.get(f"{prefix}/jobs/{job}/results.txt")
        assert download.headers["Content-Disposition"] == "attachment; filename=results.txt"
        assert download.text.startswith(f"<{site.url}/>\n\t<No of links to Visited pages: 1>\n")
    assert user.get(f"/jobs/{job}/crawl.txt").text.startswith(f"<{site.url}/>\n\t<{site.url}/a>\n")
    report = user.get(f"/api/jobs/{job}/crawl").json
    assert (report["keywords"], report["error"]) == ({"whale": 3, "ship": 1}, [site.url + "/gone"])

    assert user.wait(job, "timing").timing.counts_equal
    assert sorted(site.fetched) == ["/", "/a", "/gone"]


def test_a_long_list_is_paged(user):
    pages = [{"address": "start", "links": [f"missing-{i}." for i in range(501)]}]
    job = user.count(site=(BytesIO(json.dumps({"pages": pages}).encode()), "graph.json"))
    assert "Show all 501" in text_of(user.get(f"/jobs/{job}/crawl"))
    last = text_of(user.get(f"/jobs/{job}/crawl?list=error&page=2"))
    assert re.findall(r"missing-\d+", last) == ["missing-500"]
    assert user.get(f"/jobs/{job}/crawl?list=nonsense").status_code == 404


def test_an_uploaded_zip_is_crawled_as_a_saved_site(user):
    upload = BytesIO()
    with zipfile.ZipFile(upload, "w") as archive:
        archive.writestr("site/home.html", sites.page("a.html"))
        archive.writestr("site/a.html", sites.page(text="word."))
        archive.writestr("site/unlinked.html", sites.page())
    job = user.count(site=(BytesIO(upload.getvalue()), "site.zip"), start="home.html")
    assert user.get(f"/api/jobs/{job}/words").json["words"] == [{"word": "word", "count": 2}]
    assert 'href="http://saved' not in user.get(f"/jobs/{job}/crawl").text


def test_a_job_that_is_no_crawl_has_no_report(user):
    job = user.count(text="a b")
    for path in (f"/jobs/{job}/crawl", f"/jobs/{job}/crawl.txt", f"/api/jobs/{job}/crawl"):
        assert user.get(path).status_code == 404


def test_a_password_is_neither_shown_nor_stored(serve, user):
    job = user.count(url=f"http://me:hunter2@{serve(ROUTES).host}/")
    refused = user.post("/", url="ftp://me:hunter2@127.0.0.1/")
    assert "not a legal URL" in refused.text
    assert "hunter2" not in refused.text + user.get(f"/jobs/{job}/crawl").text
    user.wait(job, "timing")
    folder = user.app.extensions["jobs"].settings.data_dir
    assert not [p for p in folder.rglob("*") if p.is_file() and b"hunter2" in p.read_bytes()]


def test_by_default_the_form_refuses_a_private_address(serve, make_app):
    site = serve(ROUTES)
    assert "LEXMILL_ALLOW_PRIVATE_URLS" in User(make_app()).post("/", url=site.url).text
    assert site.connections == 0


def test_progress_shows_and_cancel_keeps_the_pages_so_far(serve, user):
    reached = threading.Event()
    site = serve({"/": sites.page("a"), "/a": sites.after(reached.set, sites.hang)})
    job = user.submit(url=site.url)
    assert reached.wait(60)
    until(lambda: user.job(job).count.progress.done == 1)
    assert "1 waiting" in user.get(f"/jobs/{job}").text
    user.post(f"/jobs/{job}/cancel")
    assert user.wait(job).total_words == 1
    assert "cancelled, with 1 page read and 1 still" in text_of(user.get(f"/jobs/{job}/crawl"))


def test_a_running_crawls_tab_shows_its_progress_and_the_wait(serve, user):
    site = serve({"/": sites.page("a"), "/a": sites.answer(429, Retry_After="119")})
    job = user.submit(url=site.url)
    until(lambda: "the site asked for a pause" in text_of(user.get(f"/jobs/{job}/crawl")))
    user.post(f"/jobs/{job}/cancel")
    user.wait(job)
    assert "a wait of 119 s" in text_of(user.get(f"/jobs/{job}/crawl"))


def test_cancel_keeps_the_pages_however_often_it_is_pressed(serve, user):
    reached = threading.Event()
    site = serve(
        {"/": sites.page("a", text="whale " * 500_000), "/a": sites.after(reached.set, sites.hang)}
    )
    job = user.submit(
        url=site.url, keyword="\n".join(["whale", *(f"whale w{i}" for i in range(9))])
    )
    assert reached.wait(60)
    while user.job(job).count.active:  # So also while it counts, searches and saves.
        user.post(f"/jobs/{job}/cancel")
    assert user.get(f"/api/jobs/{job}/crawl").json["keywords"]["whale"] == 500_000


@pytest.mark.thorough
def test_cancel_while_the_job_waits_after_a_restart_keeps_the_pages(serve, start_server):
    reached = threading.Event()
    site = serve({"/": sites.page("a"), "/a": sites.after(reached.set, sites.hang)})
    server = start_server(allow_private_urls=True)
    job = server.submit(url=site.url)["id"]
    assert reached.wait(60)
    server.close()
    table = JobTable(Settings(data_dir=server.data_dir))
    table.cancel(table.get(job))
    site.hits.clear()
    server = start_server(allow_private_urls=True)
    assert server.wait(job)["state"] == "done"
    report = server.http.get(f"/api/jobs/{job}/crawl").json()
    assert (report["total_words"], report["stop_reason"], site.hits) == (1, "cancelled", [])


def test_an_unreadable_seed_fails_and_rerun_corrects_it(serve, user):
    site = serve(ROUTES)
    failed = user.wait(user.submit(url=site.url + "/typo"))
    assert failed.state == "failed"
    assert "HTTP 404" in text_of(user.get(f"/jobs/{failed.id}/crawl"))
    assert f'value="{site.url}/typo"' in user.get(f"/jobs/{failed.id}/rerun").text
    again = user.post(f"/jobs/{failed.id}/rerun", url=site.url)
    assert user.wait(re.search(r"/jobs/(\w+)", again.location)[1]).total_words == 4


def test_a_list_of_addresses_and_patterns_on_the_form(serve, user, tmp_path):
    site = serve(ROUTES | {"/b": "<title>Bee</title><main>whale</main>menu", "/c": sites.page()})
    site.routes["/b2"] = site.routes["/b"]
    (tmp_path / "list.txt").write_text(site.url)
    lines = [f"{site.url}/b", f"{site.url}/b2", f"{site.url}/c", str(tmp_path / "list.txt")]
    job = user.count(urls="\r\n".join(lines), exclude="*/c\r\n*/d", select="main")
    assert (user.job(job).total_words, sorted(site.fetched)) == (1, ["/b", "/b2"])
    text = text_of(user.get(f"/jobs/{job}/crawl"))
    for expected in ("Bee", "Duplicates 1", "Excluded 1", "not a legal URL"):
        assert expected in text
    assert not re.search(r"\(e?s\)| --\w", text)
    assert user.get(f"/api/jobs/{job}/crawl").json["duplicates"] == {lines[1]: lines[0]}


def test_a_site_or_a_graph_among_the_files_is_crawled_for_a_keyword(user):
    upload = BytesIO()
    with zipfile.ZipFile(upload, "w") as archive:
        archive.writestr("index.html", sites.page(text="whale"))
    job = user.count({"site.zip": upload.getvalue()}, keyword="whale")
    assert user.get(f"/api/jobs/{job}/crawl").json["keywords"] == {"whale": 1}
    graph = json.dumps({"pages": [{"address": "a", "links": []}]})
    assert user.post("/", {"graph.json": graph}, keyword="a").location.endswith("/crawl")


def test_a_refused_connection_is_charted_as_failed():
    assert crawl._span(Fetch("http://site.test/robots.txt", 1, 0, 1, 0)).kind == "failed"
    assert crawl._span(Fetch("http://site.test/robots.txt", 1, 0, 1, 404)).kind == "detour"


def test_the_tab_reads_only_the_rows_that_it_shows(user):
    links = [f"missing-{i}-{'x' * 300}" for i in range(300)]
    pages = [{"address": f"p{i}", "links": [f"p{i + 1}", *links]} for i in range(200)]
    job = user.count(site=(BytesIO(json.dumps({"pages": pages}).encode()), "graph.json"))
    user.get(f"/jobs/{job}/crawl")  # The first request compiles the templates.
    tracemalloc.start()
    assert "Show all 200" in text_of(user.get(f"/jobs/{job}/crawl"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000  # The report is 18 MB.


@pytest.mark.thorough
def test_a_server_killed_in_mid_crawl_goes_on_where_it_was(serve, start_server):
    reached = threading.Event()
    site = serve(
        {
            "/": sites.page("a"),
            "/a": sites.page("b", text="two"),
            "/b": sites.after(reached.set, sites.hang),
        }
    )
    server = start_server(allow_private_urls=True)
    job = server.submit(url=site.url)["id"]
    assert reached.wait(60)
    server.close()
    site.routes["/b"] = sites.page(text="three")
    server = start_server(allow_private_urls=True)
    assert server.wait(job)["state"] == "done"
    assert server.http.get(f"/api/jobs/{job}/crawl").json()["total_words"] == 3
    assert site.fetched == ["/", "/a", "/b", "/b"]


@pytest.mark.needs("chromium")
@pytest.mark.thorough
def test_in_a_browser(serve, page):  # noqa: F811
    site = serve(ROUTES)
    page.goto("/")
    page.fill("[name=url]", site.url)
    count(page)
    page.get_by_role("link", name="Crawl", exact=True).click()
    settle(page)
    expect(page.locator(".lanes .bar")).to_have_count(len(site.hits))
    with page.expect_download() as download:
        page.get_by_role("link", name="crawl.txt").click()
    assert download.value.path().read_text().startswith(f"<{site.url}/>\n")
