"""Spelling, scope and seeds. Nothing here uses the network."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapreduce.crawling import is_url
from mapreduce.crawling.live import LiveSite
from mapreduce.crawling.scope import Scope
from mapreduce.crawling.seeds import checked_url
from mapreduce.crawling.urls import (
    canonical,
    folder_of,
    means_the_same_in_its_folder,
    without_tracking,
)
from mapreduce.errors import OptionError
from mapreduce.options import Options
from mapreduce.settings import Settings

BASE = "http://site.test/docs/page.html?from=a/b"


@pytest.mark.parametrize(
    "link",
    [
        "~a.html",
        "./~a.html#part",
        "x/../%7ea.html",
        " /docs/~%61.html\n",
        "HTTP://SITE.test:80/docs/~a.html",
        "//user:secret@site.test/docs/%2e/~a.html",
        "..\\docs\\~a.html",
    ],
)
def test_spellings_of_one_page_are_one_url(link):
    assert canonical(link, BASE) == "http://site.test/docs/~a.html"


def test_escapes_that_carry_meaning_stay():
    assert canonical("a%2fb é?q=%26", BASE) == "http://site.test/docs/a%2Fb%20%C3%A9?q=%26"


@given(st.lists(st.sampled_from([*"a/.?#:@% \\\té", "http:", "//", ".."])).map("".join))
def test_remembering_links_by_folder_changes_none(link):
    if means_the_same_in_its_folder(link):
        assert canonical(link, BASE) == canonical(link, folder_of(BASE))


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("a?utm_source=x&UTM_Medium=y", "a"),
        ("a?id=3&fbclid=x&page=2&gclid", "a?id=3&page=2"),
        ("a;jsessionid=0A1B?PHPSESSID=9", "a"),
        ("a?sid=0123456789abcdef0123", "a"),
        ("story?sid=1234", "story?sid=1234"),
        ("talks?session=opening-keynote", "talks?session=opening-keynote"),
        ("search?q=utm_source", "search?q=utm_source"),
    ],
)
def test_only_parameters_that_track_are_dropped(given, kept):
    assert without_tracking(f"http://site.test/{given}") == f"http://site.test/{kept}"


def around(seed, kind):
    site = LiveSite({}, None, Settings())
    site.seeds = [seed]
    return Scope(site, kind)


def test_a_link_that_is_no_url_loses_its_password():
    assert canonical("http://me:secret@[bad/", BASE) == "invalid:http://[bad/"


@pytest.mark.parametrize(
    ("url", "in_folder", "on_host"),
    [
        ("http://site.test/docs/deep/a.html", True, True),
        ("https://site.test/docs/", True, True),
        ("http://site.test/docs-old/", False, True),
        ("http://site.test:81/docs/", False, False),
        ("http://site.test.other.test/docs/", False, False),
        ("mailto:me@site.test", False, False),
    ],
)
def test_scope(url, in_folder, on_host):
    assert (url in around(BASE, "folder")) == in_folder
    assert (url in around(BASE, "host")) == on_host


def test_links_under_either_scheme_are_one_page():
    links = ["https://site.test/docs/a", "http://site.test/docs/a", "https://other.test/"]
    assert list(map(around(BASE, "folder").spell, links)) == [links[1], *links[1:]]


def test_paths_are_not_urls():
    assert is_url("HTTPS://site.test")
    assert not any(map(is_url, ["book.txt", "C://books/a.txt", "-"]))


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        (" https://me:secret@Site.test/a#b ", "https://site.test/a"),
        ("site.test", "site.test/"),
        ("me:secret@site.test:8080/docs/", "site.test:8080/docs/"),
    ],
)
def test_a_visitors_seed_is_kept_without_its_password(typed, kept):
    assert checked_url(typed, Options(), Settings()) == kept


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "not a url",
        "http://",
        "ftp://me:secret@site.test/",
        "file:///book.txt",
        "javascript:alert(1)",
        "mailto:me@site.test",
        "http://me:secret@[bad/",
        "http://me:secret#1@site.test/",
    ],
)
def test_an_illegal_url_gets_a_clear_error(typed):
    with pytest.raises(OptionError, match="is not a legal URL") as error:
        checked_url(typed, Options(), Settings())
    assert "secret" not in str(error.value)
