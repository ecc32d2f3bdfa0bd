"""Sitemaps as sitemaps.org allows them, and cookies as RFC 6265 has them."""

import gzip

import pytest

from mapreduce.crawling.cookies import Cookies
from tests.crawling.sites import answer, page, rules

URLSET = "<urlset><url><loc>{0}/a</loc></url><url><loc>{0}/b</loc></url></urlset>"
SITEMAPS = {
    "doctype": '<?xml version="1.0"?><!DOCTYPE urlset [<!ENTITY a "b">]>' + URLSET,
    "rss": "<rss><channel><link>{0}/no</link><item><link>{0}/a</link></item>"
    "<item><link>{0}/b</link></item></channel></rss>",
    "atom": '<feed><link href="{0}/no"/><entry><link href="{0}/a"/></entry><entry>'
    '<link rel="edit" href="{0}/no"/><link rel="alternate" href="{0}/b"/></entry></feed>',
}


def in_two_members(data):
    return gzip.compress(data[:60]) + gzip.compress(data[60:]) + b"\n"


@pytest.mark.parametrize("packed", [bytes, in_two_members])
@pytest.mark.parametrize("form", SITEMAPS)
def test_each_form_of_sitemap_gives_its_pages(serve, form, packed):
    site = serve({path: page(text=f"page{path[1:]}") for path in ("/", "/a", "/b", "/no")})
    body = packed(SITEMAPS[form].format(site.url).encode())
    site.routes["/list"] = answer(body=body, Content_Type="application/xml")
    site.routes["/robots.txt"] = rules(f"Sitemap: {site.url}/list")
    assert site.words(sitemap=True) == {"page": 1, "pagea": 1, "pageb": 1}


@pytest.mark.parametrize("attribute", ["Max-Age=abc", "Domain=", "Port=8", "Version=1", "Path"])
def test_an_attribute_that_means_nothing_does_not_lose_the_cookie(attribute):
    cookies = Cookies()
    cookies.keep("http://mill.example/", [f"a=é; {attribute}", "gone=1; Max-Age=0"])
    assert cookies.header_for("http://mill.example/") == "a=é".encode("latin-1")


def test_only_a_cookie_that_names_its_domain_goes_to_subdomains():
    cookies = Cookies()
    cookies.keep("http://mill.example/", ["own=1", "shared=1; Domain=mill.example"])
    assert cookies.header_for("http://www.mill.example/") == b"shared=1"
