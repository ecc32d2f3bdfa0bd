"""Sites built as blogs and shops are: one page under many addresses counts once."""

import itertools
import random
from urllib.parse import urlsplit

import pytest

import mapreduce
from tests.crawling.sites import answer, page, redirect, report_of


def prose(seed, words=60):
    draw = random.Random(seed)
    return " ".join(f"w{draw.randrange(500)}" for _ in range(words))


MENU = "".join(f"<li>{prose(f'menu {item}', 10)}" for item in range(40))


def themed(text, *links, canonical="", title=""):
    """A page with far more menu than text."""
    head = f'<title>{title}</title><link rel="canonical" href="{canonical}">'
    return f"{head}<ul>{MENU}</ul><main>{page(*links, text=text)}</main>"


def test_a_blog_counts_each_page_once(serve):
    links = ["post?utm_source=a", "post?utm_source=b&fbclid=1", "index.html", "?sort=asc", "feed"]
    home = page(*links, text="home whale")
    site = serve(
        {
            "/": home,
            "/index.html": home.replace(" whale", "\n  whale"),
            "/?sort=asc": home,
            "/post": "<title>A post</title>" + page(text="post whale"),
            "/feed": answer(body="<rss><item>post whale</item></rss>", Content_Type="text/xml"),
        }
    )
    result = mapreduce.crawl(site.url, keyword="whale")
    report = result.crawl
    assert (dict(result), report.keywords) == ({"whale": 2, "home": 1, "post": 1}, {"whale": 2})
    assert site.paths(report.success) == ["/", "/post", "/index.html", "/?sort=asc"]
    assert report.duplicates == dict.fromkeys(report.success[2:], site.url + "/")
    assert [(page.title, page.words) for page in report.pages[1:3]] == [("A post", 2), ("", 0)]
    assert not result.partial


@pytest.mark.parametrize("form", ["?PHPSESSID={}", ";jsessionid={}", "?visit={}"])
def test_session_ids_do_not_make_a_small_site_endless(serve, form):
    ids = itertools.count()

    def respond(request):
        path = urlsplit(request.path).path.partition(";")[0]
        links = [link + form.format(next(ids)) for link in ("/", "/a", "/b")]
        answer(body=page(*links, text=f"page{path[1:]}"))(request)

    result = mapreduce.crawl(serve({"*": respond}).url)
    assert dict(result) == {"page": 1, "pagea": 1, "pageb": 1}
    assert result.crawl.stop_reason == "finished"


def test_a_redirect_that_adds_a_session_id_is_no_loop(serve):
    site = serve({"/": redirect("/?PHPSESSID=1", 302), "/?PHPSESSID=1": page()})
    assert site.paths(site.crawl().success) == ["/"]


def test_a_duplicates_own_links_are_followed(serve):
    gallery = {f"/?n={n}": page(f"?n={n + 1}", f"photo?n={n}", text="next") for n in range(3)}
    site = serve(gallery | {f"/photo?n={n}": page(text=f"photo{n}") for n in range(3)})
    assert site.words("/?n=0") == {"next": 1, "photo0": 1, "photo1": 1, "photo2": 1}


@pytest.mark.parametrize(
    "links", [("shop", "shop?sort=asc", "print"), ("print", "shop?sort=asc", "shop")]
)
def test_a_near_copy_of_its_canonical_page_is_a_duplicate(serve, links):
    items = [f"<p>{prose(item, 12)}" for item in range(8)]
    site = serve(
        {
            "/": themed(prose("home"), *links),
            "/shop": themed("".join(items) + "<p>Seen 7 times", canonical="shop"),
            "/shop?sort=asc": themed("".join(items[::-1]) + "<p>Seen 8 times", canonical="shop"),
            "/print": '<link rel="canonical" href="/shop?utm_source=print">' + "".join(items),
        }
    )
    duplicates = site.crawl().duplicates
    assert sorted(site.paths(duplicates)) == ["/print", "/shop?sort=asc"]
    assert set(duplicates.values()) == {site.url + "/shop"}


@pytest.mark.parametrize("canonical", ["/", "/missing", "http://outside.test/"])
def test_a_wrong_canonical_link_drops_nothing(serve, canonical):
    paths = ["/a", "/b", "/c", "/?page=2"]
    site = serve({path: themed(prose(path, 8), canonical=canonical) for path in paths})
    site.routes["/"] = themed(prose("home", 8), *paths, canonical=canonical)
    report = site.crawl()
    assert (len(report.pages), report.duplicates) == (5, {})


def test_pages_that_name_each_other_keep_one(serve):
    site = serve(
        {
            "/": page("a", "b"),
            "/a": '<link rel="canonical" href="b">' + page(text=prose(1) + " one"),
            "/b": '<link rel="canonical" href="a">' + page(text=prose(1) + " two"),
        }
    )
    assert site.crawl().duplicates == {site.url + "/a": site.url + "/b"}


def timed(text, *links):
    """A page that says how long it took, which is never the same."""
    ticks = itertools.count(random.Random(text).randrange(100, 800))
    footer = "<footer>generated in 0.{} seconds</footer>"
    return lambda request: answer(body=page(*links, text=text) + footer.format(next(ticks)))(
        request
    )


def test_a_page_that_prints_its_own_time_counts_once(serve):
    copies = ["/post/index.html", "/post", "/post/?replytocom=4"]
    prices = {f"/mill?size={size}": timed(f"mill {size}") for size in (1, 2)}
    routes = dict.fromkeys(["/post/", *copies], timed("whale")) | prices
    site = serve(routes | {"/": timed("home", *routes)})
    result = mapreduce.crawl(site.url)
    assert result.crawl.duplicates == {site.url + path: site.url + "/post/" for path in copies}
    assert (result["whale"], result["mill"], result["generated"]) == (1, 2, 4)


def test_a_books_print_view_is_a_duplicate_and_other_unindexed_pages_are_not(serve):
    noindex = "<meta name=robots content=noindex>"
    chapters = {f"/{number}": prose(number) for number in range(3)}
    site = serve({path: themed(text) for path, text in chapters.items()})
    site.routes["/"] = themed("home", "print", "login", *chapters)
    site.routes["/print"] = noindex + themed("<p>".join(chapters.values()))
    site.routes["/login"] = noindex + themed("Sign in")
    assert site.paths(site.crawl().duplicates) == ["/print"]


def test_the_source_of_a_sphinx_page_counts_only_in_the_place_of_the_page(serve):
    source = answer(body="kiln source", Content_Type="text/plain")
    site = serve({"/": page("_sources/a.rst.txt", text="kiln"), "/_sources/a.rst.txt": source})
    assert site.words() == {"kiln": 1}
    assert site.words(include=["*.txt"]) == {"kiln": 1, "source": 1}


def test_products_are_no_duplicates_for_having_one_price(serve):
    site = serve({f"/{x}": f"<title>{x}</title><h1>{x}</h1><b>free</b>" for x in "ab"})
    site.routes["/"] = page("a", "b")
    assert site.words(select="b") == {"free": 2}


def test_several_seeds_are_one_crawl(serve):
    site = serve({"/a": page("b", "c", text="a"), "/b": page("a", "c", text="b"), "/c": page()})
    other = serve({"/x/": page("y", "/z", text="x"), "/x/y": page(text="y")})
    report = report_of(site.url + "/a", site.url + "/b", site.url + "/a", other.url + "/x/")
    assert (sorted(site.fetched), other.fetched) == (["/a", "/b", "/c"], ["/x/", "/x/y"])
    assert report.total_words == 5
    assert [(level, page.url[-1]) for level, page in report.tree()] == [
        (0, "a"), (1, "c"), (0, "b"), (0, "/"), (1, "y"),
    ]  # fmt: skip
