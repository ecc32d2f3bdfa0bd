"""`lexmill crawl`, as a user runs it."""

import json
import signal
import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

from mapreduce.cli import lexmill
from tests.crawling.sites import after, hang, page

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
        f"  {url}/  (3 words)\n    {url}/a  (1 word)\n",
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


def test_an_unreadable_seed_exits_with_1_after_its_report(serve, tmp_path):
    url = serve({}).url
    result = run("crawl", url, "--format", "json", "-o", tmp_path)
    assert (result.exit_code, json.loads(result.stdout)["error"]) == (1, [f"{url}/"])
    assert "HTTP 404" in result.stderr
    assert list(tmp_path.iterdir()) == []
    assert "no work was left" not in run("crawl", url).output
    assert run("count", url).exit_code == 1


def test_a_limit_is_no_failure_and_one_bad_seed_of_two_is_partial(serve):
    url = serve(ROUTES).url
    result = run("count", url, "--max-pages", 1, "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)["partial"]) == (0, True)
    assert run("crawl", url, f"{url}/gone").exit_code == 3


@pytest.mark.parametrize("command", ["crawl", "count"])
def test_a_list_of_addresses_needs_no_seed(serve, tmp_path, command):
    site = serve(ROUTES)
    (tmp_path / "urls.txt").write_text(f"# Mine\r\n{site.url}\r\n\r\n", encoding="utf-16")
    result = run(command, "--urls", tmp_path / "urls.txt", "--format", "json")
    assert (json.loads(result.stdout)["total_words"], site.fetched) == (3, ["/"])


def test_the_files_never_replace_an_input(serve, tmp_path):
    site = serve(ROUTES)
    (tmp_path / "crawl.txt").write_text(site.url)
    result = run("crawl", "--urls", tmp_path / "crawl.txt", "-o", tmp_path)
    assert (result.exit_code, site.hits) == (1, [])

    (tmp_path / "index.html").write_text(page("crawl.txt"))
    assert "would replace an input" in run("crawl", tmp_path, "-o", tmp_path).stderr
    assert (tmp_path / "crawl.txt").read_text() == site.url

    (tmp_path / "index.html").write_text(page())
    assert [run("crawl", tmp_path, "-o", tmp_path).exit_code for _ in range(2)] == [0, 0]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no ulimit")
def test_many_threads_fit_under_a_low_limit_on_open_files(serve):
    site = serve({"/": page(*range(300)), "*": after(0.05, page())})
    command = f'ulimit -n 256; "$0" -m mapreduce crawl {site.url} -n 128 --format json'
    done = subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, check=True)
    report = json.loads(done.stdout)
    assert (len(report["success"]), report["error"]) == (301, [])
    assert "only 256 open files" in report["notes"][0]


@pytest.mark.parametrize("seeds", [["ftp://127.0.0.1/"], ["http://127.0.0.1:1/", "http://"]])
def test_a_refused_seed_gets_its_message_and_nothing_after_it(seeds):
    command = [sys.executable, "-m", "mapreduce", "crawl", *seeds]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "is not a legal URL" in done.stderr.splitlines()[-1]
