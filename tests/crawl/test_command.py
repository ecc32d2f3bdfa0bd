"""`lexmill crawl`, as a user runs it."""

import json
import signal
import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

from mapreduce.cli import lexmill
from tests.crawl.sites import after, hang, page

ROUTES = {
    "/": page("a", "a#again", "gone", "http://outside.test/", text="Whale whale ship"),
    "/a": page("/", text="whale"),
}


def run(*arguments):
    return CliRunner().invoke(lexmill, list(map(str, arguments)))


def test_the_report_and_its_files(serve, tmp_path):
    url = serve(ROUTES).url
    result = run("crawl", url, "--keyword", "whale", "-o", tmp_path / "out")
    assert result.exit_code == 0
    for expected in (
        f"  {url}/  (3 words)\n    {url}/a  (1 words)\n",
        f"Error (1)\n  {url}/gone  HTTP 404 Not Found; linked from {url}/\n",
        f"  2 time(s) on {url}/\n  1 time(s) on {url}/a\n  Pages visited: 2. Total: 3 time(s).\n",
        "sum of the request times",
        "█",
    ):
        assert expected in result.stdout
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {
        "FileForOutput.txt": "Total words: 4\nDistinct words: 2\n\nwhale\t3\nship\t1\n",
        "crawl.txt": f"<{url}/>\n\t<{url}/a>\n\t<{url}/gone>\n\t<http://outside.test/>\n"
        f"<{url}/a>\n\t<{url}/>\n",
        "results.txt": f"<{url}/>\n\t<No of links to Visited pages: 1>\n"
        f"<{url}/a>\n\t<No of links to Visited pages: 1>\n",
    }


def test_json(serve):
    url = serve(ROUTES).url
    report = json.loads(run("crawl", url, "--keyword", "ship", "--format", "json").stdout)
    expected = {
        "success": [f"{url}/", f"{url}/a"],
        "skipped": [f"{url}/"],
        "error": [f"{url}/gone"],
        "disallowed": [],
        "external": ["http://outside.test/"],
        "stop_reason": "finished",
        "total_words": 4,
        "keywords": {"ship": 1},
    }
    assert report | expected == report
    last = {"url": f"{url}/a", "words": 1, "links": [f"{url}/"], "keywords": {"ship": 0}}
    assert report["pages"][1] | last == report["pages"][1]


def test_count_and_timing_crawl_a_url_once(serve):
    site = serve(ROUTES)
    assert run("count", site.url).stdout == "whale\t3\nship\t1\n"
    site.hits.clear()
    assert json.loads(run("timing", site.url, "--format", "json").stdout)["counts_equal"]
    assert sorted(site.fetched) == ["/", "/a", "/gone"]


@pytest.mark.parametrize(("keyword", "message"), [(" ", "is empty"), ("?!", "no word in it")])
def test_a_useless_keyword_is_refused_before_any_request(serve, keyword, message):
    site = serve(ROUTES)
    result = run("crawl", site.url, "--keyword", keyword)
    assert (result.exit_code, site.connections) == (2, 0)
    assert message in result.stderr


def test_an_illegal_url_is_wrong_usage():
    result = run("crawl", "ht tp:/x")
    assert result.exit_code == 2
    assert "not a legal URL" in result.stderr


def test_a_link_cannot_send_escape_sequences_to_the_terminal(serve):
    result = run("crawl", serve({"/": page("http://[\x1b[2J")}).url)
    assert "\\x1b[2J" in result.stdout
    assert "\x1b" not in result.output


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send a process Ctrl-C")
def test_ctrl_c_keeps_the_pages_so_far(serve):
    reached = threading.Event()
    site = serve({"/": page("a"), "/a": after(reached.set, hang)})
    with subprocess.Popen(
        [sys.executable, "-m", "mapreduce", "crawl", site.url, "--format", "json"],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert reached.wait(60)
        process.send_signal(signal.SIGINT)
        report = json.load(process.stdout)
    assert (report["stop_reason"], report["total_words"], report["waiting"]) == ("cancelled", 1, 1)
