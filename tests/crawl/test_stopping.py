"""Limits, Cancel, and going on after a crash."""

import subprocess
import sys
import threading

import pytest

import mapreduce
from mapreduce.context import Context
from mapreduce.progress import Progress
from mapreduce.settings import Settings
from mapreduce.sources.crawl import Seed, crawl
from mapreduce.spool import Spool
from tests.crawl.sites import after, answer, hang, page, redirect


def calendar(request):
    """Every day has five words and links to three more."""
    day = int(request.path[1:])
    answer(body=page(*range(3 * day + 1, 3 * day + 4), text="a b c d e"))(request)


CALENDAR = {"/robots.txt": answer(404), "*": calendar}


@pytest.mark.parametrize("order", ["bfs", "dfs"])
def test_the_page_limit_is_never_overshot(serve, order):
    site = serve(CALENDAR)
    report = site.crawl("/0", max_pages=7, n=16, order=order)
    assert (len(report.pages), len(site.fetched)) == (7, 7)
    assert (report.stop_reason, report.waiting) == ("max-pages", 15)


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


def test_the_time_limit_ends_a_request_and_keeps_later_pages(serve):
    site = serve({"/": page("never", "a"), "/never": hang, "/a": page()})
    report = site.crawl(timeout_ms=1500)
    assert (report.stop_reason, report.waiting, report.error) == ("timeout", 1, [])
    assert site.paths(report.success) == ["/", "/a"]
    assert 1.5 <= report.wall_seconds < Settings().request_seconds


def test_the_time_limit_ends_a_delay(serve):
    report = serve(CALENDAR).crawl("/0", timeout_ms=100, delay=3600)
    assert report.stop_reason == "timeout"
    assert "before its first page" in report.notes[0]


def test_cancel_keeps_the_pages_so_far(serve):
    progress = Progress()
    site = serve({"/": page("a"), "/a": page("b"), "/b": after(progress.cancelled.set, hang)})
    result = mapreduce.crawl(site.url, progress=progress)
    assert (result["word"], result.crawl.stop_reason, result.crawl.waiting) == (2, "cancelled", 1)


def crawl_into(folder, url):
    with Spool(folder) as spool:
        return crawl(Seed(url), Context(spool=spool))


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
    code = "import sys, pathlib, tests.crawl.test_stopping as t\n"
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
