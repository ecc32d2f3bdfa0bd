"""Limits, Cancel, and going on after a crash."""

import subprocess
import sys
import threading

import pytest

import mapreduce
from mapreduce.context import Context
from mapreduce.crawling import Seed, crawl, requester, scope
from mapreduce.progress import Progress
from mapreduce.spool import Spool
from tests.crawling.sites import after, answer, by_cookie, hang, page, redirect


def calendar(request):
    """Every day has five words of its own and links to three more."""
    day = int(request.path[1:])
    answer(body=page(*range(3 * day + 1, 3 * day + 4), text=f"a b c d e{day}"))(request)


CALENDAR = {"/robots.txt": answer(404), "*": calendar}


@pytest.mark.parametrize("order", ["bfs", "dfs"])
def test_the_page_limit_is_never_overshot(serve, order):
    site = serve(CALENDAR)
    report = site.crawl("/0", max_pages=7, n=16, order=order)
    assert (len(report.pages), len(site.fetched)) == (7, 7)
    assert (report.stop_reason, report.waiting, report.partial) == ("max-pages", 15, True)


def test_an_endless_calendar_ends_at_the_default_limit(serve):
    report = serve(CALENDAR).crawl("/0")
    assert (len(report.pages), report.stop_reason, report.threads) == (1000, "max-pages", 4)


def test_only_pages_that_were_read_count_towards_the_limit(serve):
    site = serve({"/": page("gone", "old", "b"), "/old": redirect("a"), "/a": page(), "/b": page()})
    report = site.crawl(max_pages=3)
    assert (len(report.pages), report.stop_reason, report.waiting) == (3, "finished", 0)


def test_the_word_limit_stops_at_the_page_that_reaches_it(serve):
    report = serve(CALENDAR).crawl("/0", max_words=22, n=8)
    assert (report.total_words, report.stop_reason, report.waiting) == (25, "max-words", 11)


def test_too_much_text_ends_the_crawl(serve, monkeypatch):
    monkeypatch.setenv("LEXMILL_MAX_UNPACKED", "100")
    assert serve(CALENDAR).crawl("/0").stop_reason == "too-large"


def test_too_many_links_end_the_crawl_in_mid_page(serve, monkeypatch):
    monkeypatch.setattr(scope, "MAX_LINK_BYTES", 100_000)
    report = serve({"/": page(*(f"http://outside.test/{i}" for i in range(5000)))}).crawl()
    assert report.stop_reason == "too-large"
    assert 0 < len(report.external) < 500


def test_the_time_limit_ends_a_request_and_keeps_later_pages(serve, monkeypatch):
    late = threading.Event()
    monkeypatch.setattr(requester.Requester, "seconds", property(lambda _: 2 * late.is_set()))
    site = serve(
        {"/": page("never", "a"), "/never": hang, "/a": page("b"), "/b": after(late.set, hang)}
    )
    report = site.crawl(timeout_ms=1500)
    assert (report.stop_reason, report.waiting, report.error) == ("timeout", 2, [])
    assert site.paths(report.success) == ["/", "/a"]


def test_the_time_limit_ends_a_delay(serve):
    report = serve(CALENDAR).crawl("/0", timeout_ms=100, delay=3600)
    assert report.stop_reason == "timeout"
    assert "before its first page" in report.notes[0]


def test_cancel_keeps_the_pages_so_far(serve):
    progress = Progress()
    site = serve(
        {"/": page("a"), "/a": page("b", text="word."), "/b": after(progress.cancelled.set, hang)}
    )
    result = mapreduce.crawl(site.url, progress=progress)
    assert (result["word"], result.crawl.stop_reason, result.crawl.waiting) == (2, "cancelled", 1)


def crawl_into(folder, url, progress=None):
    with Spool(folder) as spool:
        return crawl([Seed(url)], Context(spool=spool, progress=progress or Progress()))


def test_a_killed_crawl_does_not_fetch_its_finished_pages_again(serve, tmp_path):
    reached = threading.Event()
    site = serve(
        {
            "/start": redirect("/"),
            "/": page("a", text="one"),
            "/a": page("b", "/", text="two"),
            "/b": after(reached.set, hang),
            "/c": page(text="four"),
        }
    )
    url = site.url + "/start"
    code = "import sys, pathlib, tests.crawling.test_stopping as t\n"
    code += "t.crawl_into(pathlib.Path(sys.argv[1]), sys.argv[2])"
    with subprocess.Popen([sys.executable, "-c", code, tmp_path, url]) as first:
        assert reached.wait(60)
        first.kill()
    with next(tmp_path.glob("*.jsonl")).open("a") as journal:
        journal.write('\n{"url": "cut sh')
    site.routes["/b"] = page("c", text="three")
    site.hits.clear()

    documents, report = crawl_into(tmp_path, url)
    assert site.fetched == ["/b", "/c"]
    assert b" ".join(d.text.read().strip() for d in documents) == b"one two three four"
    assert site.paths(report.skipped) == ["/"]

    site.hits.clear()
    assert crawl_into(tmp_path, url)[0] == documents
    assert site.fetched == []


def test_a_page_whose_text_was_lost_is_fetched_again(serve, tmp_path):
    site = serve({"/": page()})
    crawl_into(tmp_path, site.url)
    next(tmp_path.glob("text-*")).write_bytes(b"")
    [document], _ = crawl_into(tmp_path, site.url)
    assert (document.text.read().strip(), site.fetched) == (b"word", ["/", "/"])


def test_a_crawl_that_is_cancelled_before_it_resumes_keeps_its_pages(serve, tmp_path):
    progress = Progress()
    site = serve(
        {
            "/start": redirect("/"),
            "/": page("old", "b", text="one"),
            "/old": redirect("a"),
            "/a": page("c", text="two"),
            "/b": page("c", text="three"),
            "/c": after(progress.enough.set, hang),
        }
    )
    # /c is first linked from /a, which is entered before /b, so only /b may or may not be in.
    documents, _ = crawl_into(tmp_path, site.url + "/start", progress)
    site.hits.clear()
    again, report = crawl_into(tmp_path, site.url + "/start", progress)
    assert sorted(again) == sorted(documents)
    assert {"/", "/a"} <= set(site.paths(report.success))
    assert (report.stop_reason, site.hits) == ("cancelled", [])


def test_a_resumed_crawl_gets_its_cookie_again(serve, tmp_path):
    site = serve({"/": answer(body=page("a"), Set_Cookie="seen=secret")})
    crawl_into(tmp_path, site.url)
    site.routes["/a"] = by_cookie("seen=secret", page(text="article"), page(text="enable cookies"))
    documents, _ = crawl_into(tmp_path, site.url)
    assert documents[1].text.read().strip() == b"article"
    assert not [path for path in tmp_path.iterdir() if b"secret" in path.read_bytes()]


def test_cancel_stops_every_seed(serve):
    progress = Progress()
    first = serve({"/": page("a", text="one"), "/a": after(progress.enough.set, hang)})
    second = serve({"/": page("a", text="two"), "/a": hang})
    result = mapreduce.crawl(first.url, second.url, progress=progress, keyword="two")
    assert (dict(result), result.crawl.keywords) == ({"one": 1, "two": 1}, {"two": 1})
