"""Which pages a crawl reaches, in what order, and what it says of each link."""

import json
import random
import threading

import pytest

import mapreduce
from mapreduce.crawling.report import CrawlReport
from tests.crawling.sites import after, answer, page, redirect

TREE = {"/": page("a", "b"), "/a": page("c", "b"), "/b": page("d"), "/c": page("e")}


@pytest.mark.parametrize(("order", "expected"), [("bfs", "abcde"), ("dfs", "acebd")])
def test_order(serve, order, expected):
    site = serve(TREE | {"*": page()})
    report = site.crawl(order=order, n=1)
    assert site.fetched == site.paths(report.success) == ["/", *(f"/{x}" for x in expected)]


def test_depth_first_is_exact_unless_more_threads_are_asked_for(serve):
    site = serve(TREE | {"*": page()})
    report = site.crawl(order="dfs", max_pages=4)
    assert (site.paths(report.success), report.notes) == (["/", "/a", "/c", "/e"], [])
    assert "only roughly depth-first" in site.crawl(order="dfs", n=4).notes[0]


def test_threads_change_neither_the_pages_nor_their_order(serve):
    draw = random.Random(1)
    site = serve(
        {
            f"/{i}": after(draw.random() / 100, page(*draw.sample(range(90), 4), text=f"w{i}"))
            for i in range(80)
        }
    )
    one, many = (site.crawl("/0", n=n, max_pages=50) for n in (1, 8))
    assert len(one.pages) == 50
    assert (one.pages, one.skipped, one.error) == (many.pages, many.skipped, many.error)


def test_exactly_n_requests_are_open_at_once(serve):
    together = threading.Barrier(3, timeout=60)
    site = serve({"/": page(*range(9))} | {f"/{i}": after(together.wait, page()) for i in range(9)})
    report = site.crawl(n=3)
    assert (len(report.pages), site.connections) == (10, 3)
    assert {request.thread for request in report.requests} == {1, 2, 3}


def test_one_slow_page_does_not_hold_up_the_rest(serve):
    rest_done = threading.Event()
    slow = after(lambda: rest_done.wait(60), page())
    site = serve(
        {"/": page("slow", "a"), "/slow": slow, "/a": page("b"), "/b": after(rest_done.set, page())}
    )
    assert site.paths(site.crawl().success)[:2] == ["/", "/a"]


def test_a_long_chain_is_followed_to_its_end(serve):
    site = serve({f"/{i}": page(i + 1) for i in range(1100)})
    assert len(site.crawl("/0", order="dfs", max_pages=2000).pages) == 1100


def test_each_page_is_fetched_once_however_it_is_spelled(serve):
    site = serve({"/a": page("/#top"), "/old": redirect("/a#part")})
    site.routes["/"] = page("old", "a", "a#x", "./b/../a", "%61", site.url.upper() + "/a")
    report = site.crawl()
    assert sorted(site.fetched) == ["/", "/a", "/old"]
    assert site.paths(report.success) == ["/", "/a"]
    assert site.paths(report.pages[0].links) == ["/old", "/a"]


def test_base_frames_image_maps_and_refresh_are_links(serve):
    site = serve(
        {
            "/": '<frameset><frame src="left"><frame src="right"></frameset>',
            "/left": '<base href="/sub/"><base href="/no/"><a href="x"></a><iframe src="y">',
            "/right": '<meta http-equiv="Refresh" content="0; URL=\'z\'"><map><area href="m">',
            "*": page(),
        }
    )
    assert site.paths(site.crawl().success)[3:] == ["/sub/x", "/sub/y", "/z", "/m"]


def test_a_large_page_is_read_like_a_small_one(serve):
    large = '<base href="/sub/">' + page("a", text="word " * 20_000)
    site = serve({"/": large, "/sub/a": page(*range(100_001))})
    report = site.crawl()
    assert (report.total_words, site.paths(report.error)) == (20_000, ["/sub/a"])
    assert "more than 100,000 different links" in report.error[0].reason


def test_links_out_of_scope_are_logged_and_never_fetched(serve):
    other = serve({"*": page()})
    links = ["/top", other.url + "/docs/", "mailto:me@site.test", "javascript:go()", "away"]
    site = serve({"/docs/": page(*links), "/docs/away": redirect(other.url), "/top": page()})
    report = site.crawl("/docs/")
    assert site.paths(report.external) == [*links[:4], other.url + "/"]
    assert (site.fetched, other.connections) == (["/docs/", "/docs/away"], 0)
    assert "host scope" in report.notes[0]
    wider = site.crawl("/docs/", scope="host")
    assert (site.paths(wider.success), wider.notes) == (["/docs/", "/top"], [])


def test_the_scope_moves_with_the_seed(serve):
    www = serve({"/docs": redirect("/docs/"), "/docs/": page("a", "/top"), "*": page()})
    report = serve({"/": redirect(www.url + "/docs")}).crawl()
    assert www.paths(report.success) == ["/docs/", "/docs/a"]
    assert report.final_url == www.url + "/docs/"
    assert report.final_url in report.notes[0]


@pytest.mark.parametrize("order", ["bfs", "dfs"])
def test_depth_is_that_of_the_shortest_path(serve, order):
    routes = {"/": page("a", "b"), "/a": page("x"), "/x": page("c"), "/b": page("c")}
    site = serve(routes | {"/c": page("d"), "/d": page("e"), "/e": page()})
    report = site.crawl(order=order, max_depth=3, n=1)
    assert sorted(site.fetched) == ["/", "/a", "/b", "/c", "/d", "/x"]
    assert report.notes == ["The depth limit left out 1 link."]
    assert site.paths(site.crawl(order=order, max_depth=0).success) == ["/"]


def test_meta_nofollow_keeps_the_words_and_drops_the_links(serve):
    site = serve({"/": '<meta name="ROBOTS" content="index,NOFOLLOW">' + page("a"), "/a": page()})
    assert site.crawl().total_words == 1
    assert site.fetched == ["/"]


def test_success_skipped_and_error(serve):
    site = serve(
        {
            "/": page("a", "b", "gone", "http://[bad"),
            "/a": page("b", "gone", "moved"),
            "/b": page("/", "b"),
            "/moved": redirect("lost"),
            "/lost": answer(410),
        }
    )
    report = site.crawl()
    assert site.paths(report.skipped) == ["/b", "/"]
    assert [page.links_to_visited for page in report.pages] == [2, 1, 2]
    home = site.url + "/"
    assert report.error == [
        ("invalid:http://[bad", "not a legal URL, or too long", home),
        (home + "gone", "HTTP 404 Not Found", home),
        (home + "lost", f"HTTP 410 Gone (redirected from {home}moved)", home + "a"),
    ]
    assert CrawlReport.from_dict(json.loads(json.dumps(report.to_dict()))) == report


def test_redirect_loops_and_long_chains_end_with_a_reason(serve):
    loops = {"/a": redirect("b"), "/b": redirect("a"), "/c": redirect("d"), "/d": redirect("c")}
    chains = {f"/{name}{i}": redirect(f"{name}{i + 1}") for name in "xy" for i in range(11)}
    site = serve({"/": page("a", "b", "c", "x0", "y1"), "*": page()} | loops | chains)
    report = site.crawl()
    assert {miss.url.removeprefix(site.url): miss.reason for miss in report.error} == {
        "/a": "redirect loop",
        "/b": "redirect loop",
        "/c": "redirect loop",
        "/x0": "more than 10 redirects",
    }
    assert site.paths(report.success) == ["/", "/y11"]


def test_keywords_are_whole_words_and_phrases_in_any_case(serve):
    site = serve(
        {
            "/": page("a", "b", text="Whale whales WHALE, the white\n<b>whale</b>"),
            "/a": page(text="narwhale white"),
            "/b": page(text="whale"),
        }
    )
    report = site.crawl(keyword=["whale", "White Whale", "C++"], keep_case=True)
    assert report.keywords == {"whale": 4, "White Whale": 1, "C++": 0}
    assert [page.keywords["whale"] for page in report.pages] == [3, 0, 1]
    assert [page.words for page in report.pages] == [6, 2, 1]
    assert report.notes == ["Under this word rule, the keyword 'C++' is looked for as 'c'."]


def test_a_keyword_may_be_a_query(serve):
    site = serve({"/": page(text="Work works woman women war why")})
    report = site.crawl(keyword=["work*", "wom?n", "war|peace", "why?"])
    assert list(report.keywords.values()) == [2, 2, 1, 1]


def test_count_takes_a_url_beside_a_file(serve, tmp_path):
    (tmp_path / "a.txt").write_text("word other")
    site = serve({"/": page("a", "gone"), "/a": page(text="word.")})
    result = mapreduce.count(tmp_path / "a.txt", site.url)
    assert result.most_common(2) == [("word", 3), ("other", 1)]
    assert not result.partial
