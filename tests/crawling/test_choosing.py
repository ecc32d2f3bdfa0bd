"""Only the part that is wanted: sitemaps, lists of addresses, patterns and selectors."""

import gzip

import pytest

import mapreduce
from mapreduce.errors import InputError, OptionError
from tests.crawling.sites import answer, page, redirect, report_of, rules


def sitemap(site, *paths, root="urlset", entry="url"):
    entries = "".join(
        f"<{entry}><loc> {site.url if path[0] == '/' else ''}{path} </loc>"
        f"<image:image><image:loc>{site.url}/a.png</image:loc></image:image></{entry}>"
        for path in paths
    )
    spaces = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image"'
    return f'\n<?xml version="1.0" encoding="UTF-8"?><{root} {spaces}>{entries}</{root}>'


def index(site, *paths):
    return xml(sitemap(site, *paths, root="sitemapindex", entry="sitemap"))


def xml(text):
    return answer(body=text, Content_Type="application/xml")


@pytest.fixture
def blog(serve):
    return serve(
        {
            "/": page("posts/a", "about", "tag/x", "notes.txt", text="home"),
            "/about": page(text="about"),
            "/tag/x": page(text="tag"),
            "/notes.txt": answer(body="notes", Content_Type="text/plain"),
            "/posts/a": f"<nav>{page('/', 'b', text='menu')}</nav><article>first</article>",
            "/posts/b": "<nav>menu</nav><article>second</article>",
            "/orphan": page("hidden", text="orphan"),
            "/hidden": page(text="hidden"),
            "/old": redirect("/about"),
            "/find?a=1&b=2": page(text="found"),
        }
    )


def test_a_sitemap_as_the_seed_gives_its_pages_and_no_links(blog):
    packed = gzip.compress(sitemap(blog, "/old", "/find?a=1&b=2", "/orphan").encode())
    blog.routes |= {
        "/robots.txt": rules("User-agent: *\nDisallow: /tag"),
        "/maps/all.xml": index(blog, "/maps/1.xml", "/maps/gone.xml", "/2.xml.gz", "/maps/all.xml"),
        "/maps/1.xml": xml(sitemap(blog, "/orphan", "/tag/x", "http://outside.test/")),
        "/2.xml.gz": answer(body=packed, Content_Type="application/x-gzip"),
    }
    result = mapreduce.crawl(blog.url + "/maps/all.xml")
    report = result.crawl
    assert (dict(result), result.partial) == ({"orphan": 1, "about": 1, "found": 1}, False)
    assert blog.paths(report.disallowed + report.external + report.error) == [
        "/tag/x",
        "http://outside.test/",
        "/maps/gone.xml",
    ]
    assert len(list(report.tree())) == 3
    assert len(blog.fetched) == len(set(blog.fetched))


def test_a_page_limit_leaves_later_sitemaps_unread(blog):
    blog.routes["/all.xml"] = index(blog, "/1.xml", "/2.xml")
    blog.routes["/1.xml"] = xml(sitemap(blog, "/about", "/orphan", "/hidden"))
    report = blog.crawl("/all.xml", max_pages=2)
    assert (report.stop_reason, report.partial) == ("max-pages", True)
    assert sorted(blog.fetched) == ["/1.xml", "/about", "/all.xml", "/orphan"]


def test_a_cut_sitemap_gives_what_it_has_and_says_so(blog):
    blog.routes["/map.xml"] = xml(sitemap(blog, "/about", "/orphan").partition("/orphan")[0])
    report = blog.crawl("/map.xml")
    assert blog.paths(report.success) == ["/about"]
    assert "cut short" in report.error[0].reason


def test_a_sitemap_that_unpacks_past_the_limit_is_refused(blog, monkeypatch):
    monkeypatch.setenv("LEXMILL_MAX_PAGE_SIZE", "100KB")
    packed = gzip.compress(b"<urlset>" + b" " * 10**6)
    blog.routes["/a.xml.gz"] = answer(body=packed, Content_Type="")
    with pytest.raises(InputError, match="LEXMILL_MAX_PAGE_SIZE"):
        blog.words("/a.xml.gz")


def test_the_sitemaps_in_robots_txt_are_further_starts(blog):
    assert "names one" in blog.crawl(sitemap=True).notes[0]
    blog.routes["/robots.txt"] = rules(f"Sitemap: {blog.url}/map.xml\nSitemap: /more.txt")
    blog.routes["/map.xml"] = xml(sitemap(blog, "/orphan", "/posts/a"))
    blog.routes["/more.txt"] = rules(f"{blog.url}/find?a=1&b=2\n")
    assert blog.words(sitemap=True).keys() - blog.words().keys() == {"orphan", "hidden", "found"}
    assert blog.words("/posts/a", sitemap=True) == {"menu": 2, "first": 1, "second": 1}


def test_a_list_is_read_and_no_link_is_followed(blog, serve, tmp_path):
    other = serve({"/robots.txt": rules("User-agent: *\nDisallow: /no"), "*": page(text="far")})
    lines = [blog.url, f"{blog.url}/?utm_source=x", f"http://me:secret@{blog.host}/old", "not one"]
    (tmp_path / "urls.txt").write_text("\n".join([*lines, other.host, f"{other.url}/no"]))
    result = mapreduce.crawl(urls=tmp_path / "urls.txt")
    assert dict(result) == {"home": 1, "about": 1, "far": 1}
    assert [d.name for d in result.documents if d.status == "failed"] == [
        "invalid:not one",
        f"{other.url}/no",
    ]
    assert result.partial
    assert "secret" not in repr((result.options, result.crawl))


def test_an_empty_list_is_refused():
    with pytest.raises(OptionError, match="empty"):
        report_of(urls=["# nothing\n"])


def test_excluded_links_are_not_fetched(blog):
    report = blog.crawl(exclude=["*/tag/*", "*.txt"])
    assert blog.paths(report.excluded) == ["/tag/x", "/notes.txt"]
    assert sorted(blog.fetched) == ["/", "/about", "/posts/a", "/posts/b"]


def test_other_pages_lead_to_the_included_ones_and_are_not_counted(blog):
    assert blog.words(include="*/posts/*") == {"menu": 2, "first": 1, "second": 1}
    assert "leave no page to count" in blog.crawl(include="*/none/*").notes[0]


def test_a_selector_chooses_the_text_and_not_the_links(blog):
    assert blog.words(select="article", exclude="*.txt") == {"first": 1, "second": 1}


def test_crawl_options_on_a_count_of_files_get_a_note():
    assert "no effect: Keywords" in mapreduce.count_text("a", keyword="a").notes[0]
