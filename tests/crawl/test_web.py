"""A crawl from the form and the JSON API, with a real runner, and once in a real browser."""

import json
import re
import threading
import zipfile
from io import BytesIO

import pytest
from playwright.sync_api import expect

from tests.crawl import sites
from tests.pages.browser import browser, count, open_page, page, settle  # noqa: F401
from tests.web_support import User, until

ROUTES = {
    "/": sites.page("a", "gone", "javascript:alert(1)", "x:<b>bold</b>", text="Whale whale ship"),
    "/a": sites.page("/", text="whale"),
}


@pytest.fixture(scope="module")
def app(make_app):
    return make_app(allow_private_urls=True)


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
def test_in_a_browser(serve, page):  # noqa: F811
    site = serve(ROUTES)
    page.goto("/")
    page.fill("[name=url]", site.url)
    count(page)
    page.get_by_role("link", name="Crawl", exact=True).click()
    settle(page)
    expect(page.locator(".chart .point")).to_have_count(len(site.hits))
    with page.expect_download() as download:
        page.get_by_role("link", name="crawl.txt").click()
    assert download.value.path().read_text().startswith(f"<{site.url}/>\n")
