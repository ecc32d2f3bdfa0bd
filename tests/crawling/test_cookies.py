"""Cookies, and the gates that send a visitor away until it has one."""

import threading

import pytest

import mapreduce
from tests.crawling.sites import (
    after,
    answer,
    by_cookie,
    in_turn,
    page,
    redirect,
    report_of,
)

COOKIE = {"Set_Cookie": "seen=1; Path=/"}
ARTICLE = page(text="article")


@pytest.mark.parametrize(
    "routes",
    [
        {"/": by_cookie("seen=1", ARTICLE, redirect("/", 302, **COOKIE))},
        {
            "/": by_cookie("seen=1", ARTICLE, redirect("/consent/", 302)),
            "/consent/": redirect("/", 302, **COOKIE),
        },
        {
            "/": answer(body=page("a", text=""), **COOKIE),
            "/a": by_cookie("seen=1", ARTICLE, page(text="enable cookies")),
        },
        {"/": by_cookie("seen=1", ARTICLE, answer(body="enable cookies", Refresh="0", **COOKIE))},
    ],
    ids=["redirect to itself", "redirect by a gate", "from an earlier page", "refresh"],
)
def test_cookies_are_kept_for_one_crawl(serve, routes):
    site = serve(routes)
    for _ in range(2):
        site.hits.clear()
        result = mapreduce.crawl(site.url)
        assert (dict(result), result.crawl.error) == ({"article": 1}, [])
        assert "Cookie" not in site.hits[1].headers


def test_pages_that_meet_one_gate_together_are_all_read(serve):
    together = threading.Barrier(3, timeout=60)
    turned_away = after(together.wait, redirect("/gate", 302))
    site = serve({f"/{x}": by_cookie("seen=1", page(text=x), turned_away) for x in "abc"})
    site.routes["/"] = page(*"abc", text="")
    site.routes["/gate"] = redirect("/a", 302, **COOKIE)
    assert site.words(n=3) == {"a": 1, "b": 1, "c": 1}


@pytest.mark.parametrize("n", [1, 3])
@pytest.mark.parametrize("back_to", ["/", "/a", "/c"])
@pytest.mark.parametrize("way_in", ["/gate", "/porch"])
def test_a_page_is_read_though_its_gate_led_elsewhere(serve, way_in, back_to, n):
    turned_away = redirect(way_in, 302)
    site = serve({f"/{x}": by_cookie("seen=1", page(text=x), turned_away) for x in "abc"})
    site.routes["/"] = page(*"abc", text="")
    site.routes["/porch"] = redirect("/gate", 302)
    site.routes["/gate"] = redirect(back_to, 302, **COOKIE)
    assert site.words(n=n) == {"a": 1, "b": 1, "c": 1}


def test_a_gate_that_never_opens_is_a_redirect_loop(serve):
    site = serve({"/": page("a", "b"), "/gate": redirect("/a", 302, **COOKIE)})
    site.routes["/a"] = site.routes["/b"] = redirect("/gate", 302)
    errors = site.crawl().error
    assert sorted(site.paths(errors)) == ["/a", "/b"]
    assert {error.reason for error in errors} == {"redirect loop"}


def test_a_seed_that_can_be_used_once_is_asked_for_once(serve):
    site = serve({"/": in_turn(redirect("/login"), answer(403)), "/home": page(text="home")})
    site.routes["/login"] = redirect("/home", 302, **COOKIE)
    assert site.words() == {"home": 1}
    assert site.fetched == ["/", "/login", "/home"]


def test_seeds_that_pass_gates_keep_their_ends(serve):
    site = serve({})
    for x in "ab":
        site.routes[f"/{x}"] = redirect(f"/old/{x}")
        site.routes[f"/old/{x}"] = redirect(f"/gate/{x}")
        site.routes[f"/gate/{x}"] = redirect(f"/{x}/en/", 302, **COOKIE)
        site.routes[f"/{x}/en/"] = page(text=x)
    report = report_of(site.url + "/a", site.url + "/b")
    assert report.final_url == site.url + "/a/en/"
    assert (len(report.success), len(report.redirects)) == (2, 6)
    assert report.error == report.external == []


def test_a_cookie_stays_with_its_host(serve):
    other = serve({"/": page()}, host="127.0.0.2")
    serve({"/": redirect(other.url, **COOKIE)}).crawl()
    assert [hit.headers.get("Cookie") for hit in other.hits] == [None, None]
