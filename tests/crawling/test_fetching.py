"""Politeness, passing failures, and answers that are not pages."""

import gzip
import json
import socket
import sys
from itertools import pairwise

import pytest

import mapreduce
from mapreduce.crawling import robots
from mapreduce.errors import InputError
from mapreduce.readers import processes
from mapreduce.readers.parsed import Request
from mapreduce.settings import MIB, Settings
from tests.crawling.sites import (
    answer,
    endless,
    in_turn,
    page,
    redirect,
    report_of,
    rules,
)


def gaps(hits):
    return [later.time - earlier.time for earlier, later in pairwise(hits)]


def test_barred_links_are_logged_and_never_fetched(serve):
    text = (
        "\ufeffUser-agent: Lexmill\r\nDisallow: /p\r\nAllow: /pub\r\nUser-agent: *\r\nDisallow: /"
    )
    links = page("private", "public", "old")
    site = serve({"/robots.txt": rules(text), "/": links, "/old": redirect("p2"), "*": page()})
    report = site.crawl()
    assert site.paths(report.disallowed) == ["/private", "/p2"]
    assert sorted(hit.path for hit in site.hits) == ["/", "/old", "/public", "/robots.txt"]
    assert site.hits[0].headers["User-Agent"].startswith(f"lexmill/{mapreduce.__version__}")


@pytest.mark.parametrize(
    ("route", "allowed"),
    [
        (answer(401), True),
        (answer(403), True),
        (answer(404), True),
        (answer(500), False),
        (answer(503), False),
        (in_turn(answer(503), answer(404)), True),
        (redirect("/moved.txt"), False),
        (redirect("/robots.txt"), True),
        (endless("text/plain", b"User-agent: *\nDisallow: /\n"), False),
    ],
)
def test_what_the_answer_for_robots_txt_means(serve, route, allowed):
    barring = rules("User-agent: *\nDisallow: /")
    site = serve({"/robots.txt": route, "/moved.txt": barring, "/": page()})
    report = site.crawl()
    assert (len(report.success), len(report.disallowed)) == (allowed, not allowed)
    assert ("/" in site.fetched) == allowed


def test_a_robots_txt_in_the_seeds_folder_is_read_both_ways(serve):
    site = serve(
        {
            "/robots.txt": rules("User-agent: *\nDisallow: /~me/c"),
            "/~me/robots.txt": rules("User-agent: *\nDisallow: /a\nDisallow: /~me/b"),
            "/~me/": page("a", "b", "c", "d"),
            "*": page(),
        }
    )
    assert site.paths(site.crawl("/~me/").disallowed) == ["/~me/a", "/~me/b", "/~me/c"]
    assert site.fetched == ["/~me/", "/~me/d"]


@pytest.mark.outside
def test_googles_robots_cases(shared):
    cases = json.loads((shared / "data/robots/robots_cases.json").read_text(encoding="utf-8"))
    cases = [case for case in cases if not case["google_specific"]]
    wrong = []
    for case in cases:
        data = bytes.fromhex(case.get("robots_hex", "")) or case["robots"].encode()
        if (
            robots.parse(data, case["agent"]).can_fetch(case["url"], case["agent"])
            != case["allowed"]
        ):
            wrong.append(case)
    assert len(cases) == 378
    assert [case["source"] for case in wrong if case["protego_0_7_0_agrees"]] == []


@pytest.mark.parametrize(
    ("text", "options"), [("User-agent: *\nCrawl-delay: 0.1", {}), ("", {"delay": 0.1})]
)
def test_a_delay_holds_across_threads(serve, text, options):
    site = serve({"/robots.txt": rules(text), "/": page(1, 2, 3), "*": page()})
    starts = sorted(request.start for request in site.crawl(n=4, **options).requests)
    assert len(starts) == len(site.hits) == 5
    assert min(later - earlier for earlier, later in pairwise(starts)) > 0.099


def test_retry_after_pauses_the_whole_crawl(serve):
    site = serve({"/": page("a", "b"), "/a": in_turn(answer(429, Retry_After="1"), page())})
    assert site.paths(site.crawl(n=1).success) == ["/", "/a"]
    assert site.fetched == ["/", "/a", "/a", "/b"]
    assert gaps(site.hits)[2] >= 1


def test_a_site_that_asks_for_hours_is_left_alone(serve):
    # /b has nothing to read: a page that is still being read at the stop is left waiting.
    site = serve({"/": page(*"abcd"), "/b": answer(404), "*": answer(503, Retry_After="7200")})
    site.routes["/robots.txt"] = rules("")
    report = site.crawl(n=1)
    assert (report.stop_reason, report.waiting) == ("asked-to-wait", 1)
    assert site.fetched == ["/", "/a", "/b", "/c"]
    site.routes["/robots.txt"] = rules("User-agent: *\nCrawl-delay: 7200")
    assert "too long a wait" in site.crawl().if_no_words


def test_passing_failures_are_tried_again_with_back_off(serve):
    def hang_up(request):
        request.close_connection = True

    site = serve(
        {"/": page("a", "b", "c"), "/a": in_turn(hang_up, answer(502), page()), "/b": answer(500)}
    )
    report = site.crawl()
    assert site.paths(report.success) == ["/", "/a"]
    assert [miss.reason[:8] for miss in report.error] == ["HTTP 500", "HTTP 404"]
    first, second = gaps([hit for hit in site.hits if hit.path == "/b"])
    assert first >= 0.02
    assert second >= 0.04
    assert site.fetched.count("/c") == 1


def test_text_is_counted_and_other_types_are_not_downloaded(serve):
    site = serve(
        {
            "/": page("a.txt", "film", "zipped", "latin", text=""),
            "/a.txt": answer(body="<b> plain", Content_Type="application/octet-stream"),
            "/film": endless("video/mp4", pause=0.01),
            "/zipped": answer(body=gzip.compress(b"<p>packed"), Content_Encoding="gzip"),
            "/latin": answer(body=b"don\x92t", Content_Type="text/html; charset=iso-8859-1"),
        }
    )
    result = mapreduce.crawl(site.url)
    assert dict(result.most_common(9)) == {"b": 1, "plain": 1, "packed": 1, "don't": 1}
    assert (site.paths(result.crawl.not_downloaded), result.crawl.error) == (["/film"], [])


def test_a_linked_pdf_is_counted_and_a_damaged_one_is_an_error(serve):
    pdf = (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 99]/Contents 4 0 R/Resources"
        "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        "4 0 obj<</Length 35>>stream\nBT /F 9 Tf 9 9 Td (two whales)Tj ET\nendstream endobj\n"
        "trailer<</Root 1 0 R>>"
    )
    site = serve(
        {
            "/": page("good", "bad"),
            "/good": answer(body=pdf, Content_Type="application/pdf"),
            "/bad": answer(body=pdf[:20], Content_Type="application/pdf"),
        }
    )
    result = mapreduce.crawl(site.url)
    assert (result["whales"], site.paths(result.crawl.error)) == (1, ["/bad"])


@pytest.mark.parametrize(
    ("route", "reason"),
    [
        (endless("text/html"), "too large"),
        (answer(body=gzip.compress(b" " * 5_000_000), Content_Encoding="gzip"), "too large"),
        (answer(body="<div>" * 6000), "nested"),
    ],
)
def test_a_hostile_answer_ends_with_a_reason(serve, monkeypatch, route, reason):
    monkeypatch.setenv("LEXMILL_MAX_PAGE_SIZE", "100KB")
    site = serve({"/": page("bad", "good"), "/bad": route, "/good": page()})
    report = site.crawl()
    assert reason in report.error[0].reason
    assert site.paths(report.success) == ["/", "/good"]


@pytest.mark.parametrize(
    ("routes", "why"),
    [
        ({"/": page(text="")}, "empty"),
        ({"/": "<div id=app></div><noscript>Turn it on</noscript><script></script>"}, "JavaScript"),
    ],
)
def test_a_crawl_with_no_words_says_why(serve, routes, why):
    result = mapreduce.crawl(serve(routes).url)
    assert result.total_words == 0
    assert why in result.crawl.notes[0]
    assert result.crawl.notes[0] in result.notes


def test_a_host_that_does_not_answer_is_an_error_and_not_a_bar():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        report = report_of(f"http://127.0.0.1:{closed.getsockname()[1]}/")
    assert "connect" in report.error[0].reason
    assert report.disallowed == []


def test_an_answer_that_never_ends_times_out(serve, monkeypatch):
    monkeypatch.setenv("LEXMILL_REQUEST_SECONDS", "0.2")
    report = serve({"/": endless("text/html", b"x", pause=0.01)}).crawl()
    assert "timed out after 0.2 s" in report.error[0].reason


@pytest.mark.parametrize(
    ("routes", "why"),
    [
        ({"/robots.txt": rules("User-agent: *\nDisallow: /")}, "barred by"),
        ({}, "failed: HTTP 404"),
        ({"/": redirect("/")}, "redirect loop"),
        ({"/": answer(body="x", Content_Type="image/png")}, "image/png"),
    ],
)
def test_a_seed_that_cannot_be_read_is_a_failure(serve, routes, why):
    with pytest.raises(InputError, match=why) as error:
        mapreduce.crawl(serve(routes).url)
    assert "no seed could be read" in error.value.report.outcome


@pytest.mark.parametrize(
    ("agent", "allowed"),
    [("lex", False), ("lexmiller", False), ("l*", False), ("LexMill/2.0", True), ("lexmill", True)],
)
def test_a_robots_group_is_ours_only_by_our_whole_name(agent, allowed):
    text = f"User-agent: {agent}\nAllow: /\n\nUser-agent: *\nDisallow: /"
    assert robots.parse(text.encode()).can_fetch("/a", robots.AGENT) == allowed


@pytest.mark.parametrize(
    ("value", "followed"),
    [
        ("nofollow", False),
        ("NoIndex, NoFollow", False),
        ("none", False),
        ("lexmill: nofollow", False),
        ("unavailable_after: Fri, 25 Jun 2010 15:00:00 GMT, nofollow", False),
        ("noindex", True),
        ("max-image-preview: none", True),
        ("otherbot: noindex, nofollow", True),
    ],
)
def test_x_robots_tag_is_obeyed_as_the_meta_tag_is(serve, value, followed):
    site = serve({"/": answer(body=page("a"), X_Robots_Tag=value), "/a": page(text="more")})
    assert site.words() == {"word": 1} | ({"more": 1} if followed else {})


def test_a_refresh_header_is_a_link(serve):
    site = serve({"/": answer(body="", Refresh="0; url=/new"), "/new": page()})
    assert site.words() == {"word": 1}


@pytest.mark.parametrize("encoding", ["UTF-8", "none", "binary", "identity"])
def test_a_nonsense_content_encoding_is_passed_over(serve, encoding):
    assert serve({"/": answer(body=page(), Content_Encoding=encoding)}).words() == {"word": 1}


RTF = r"{\rtf1\ansi whale}"
MAIL = (
    "From: a@site.test\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n"
    "--b\nContent-Type: text/plain\n\nwhale\n"
    "--b\nContent-Type: text/plain\nContent-Disposition: attachment; filename=a.txt\n\nwhale ship\n"
    "--b--\n"
)


@pytest.mark.parametrize(
    ("path", "route"),
    [
        ("a.rtf", answer(body=RTF, Content_Type="binary/octet-stream")),
        ("a.html", answer(body="<p>whale", Content_Type="binary/octet-stream")),
        ("get?id=1", answer(body=RTF, Content_Type="application/octet-stream")),
        ("a", answer(body=RTF, Content_Type="text/rtf")),
        ("a.md", answer(body="# [whale](http://site.test)", Content_Type="text/x-markdown")),
        ("a.xml", answer(body="<TEI><text>whale</text></TEI>", Content_Type="text/xml")),
        (
            "get.php",
            answer(
                body="whale",
                Content_Type="application/force-download",
                Content_Disposition='attachment; filename="a.txt"',
            ),
        ),
    ],
)
def test_documents_are_read_however_they_are_labelled(serve, path, route):
    assert serve({"/": page(path, text=""), f"/{path}": route}).words() == {"whale": 1}


def test_a_mail_and_its_attachments_are_one_page(serve):
    site = serve({"/": page("a.eml"), "/a.eml": answer(body=MAIL, Content_Type="message/rfc822")})
    mail = site.crawl(keyword="whale").pages[1]
    assert (mail.words, mail.keywords) == (3, {"whale": 2})


def test_a_long_wait_is_shown_as_the_site_gave_it(serve):
    report = serve({"/": page("a"), "/a": answer(503, Retry_After="86400")}).crawl()
    assert report.error[0].reason.endswith("it asked to wait 86,400 s")
    assert "a wait of 86,400 s" in report.notes[0]


def test_one_hosts_long_delay_does_not_stop_the_others(serve):
    slow = serve({"/robots.txt": rules("User-agent: *\nCrawl-delay: 7200"), "/": page()})
    other = serve({"/": page()})
    report = report_of(slow.url, other.url)
    assert (report.success, slow.paths(report.error)) == ([other.url + "/"], ["/"])
    assert slow.fetched == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no /dev/zero")
def test_a_page_that_ends_its_parser_costs_its_batch_nothing():
    batch = [Request("html", content) for content in (b"<p>a", "/dev/zero", b"<p>b")]
    first, bad, last = processes.parse_many(batch, Settings(parser_memory=200 * MIB), lambda: False)
    assert (first.text.strip(), last.text.strip()) == (b"a", b"b")
    assert "LEXMILL_PARSER_MEMORY" in bad.reason
