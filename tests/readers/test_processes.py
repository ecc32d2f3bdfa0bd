"""Parsers run in processes, under caps, and one bad file costs only itself."""

import subprocess
import sys
import threading
import time

import psutil
import pytest

from mapreduce.errors import CancelledError
from mapreduce.progress import Progress
from mapreduce.settings import MIB, Settings
from tests.readers.making import read, saved

# With the depth limit lifted, this takes minutes to parse.
SLOW = "<div>" * 500_000
DEEP = 10**6


def parsers():
    children = psutil.Process().children()
    return [p for p in children if p.status() != "zombie" and "readers.worker" in p.cmdline()[-1]]


def when_parsing(act):
    """Call `act` with the parser that is stuck on SLOW, from another thread."""

    def watch():
        before = {parser.pid: parser.cpu_times().user for parser in parsers()}
        for _ in range(600):
            time.sleep(0.05)
            for parser in parsers():
                if parser.cpu_times().user > before.get(parser.pid, 0) + 0.5:
                    return act(parser)
        return None

    threading.Thread(target=watch, daemon=True).start()


def read_beside_a_good_page(folder, markup, **caps):
    good = saved(folder, "good.html", "<p>good")
    bad, counted = read(saved(folder, "bad.html", markup), good, settings=Settings(**caps))
    assert (bad.status, counted.text.strip()) == ("failed", "good")
    return bad.reason


def test_the_time_cap(tmp_path):
    reason = read_beside_a_good_page(tmp_path, SLOW, max_html_depth=DEEP, parser_seconds=3)
    assert "LEXMILL_PARSER_SECONDS" in reason


def test_the_memory_cap(tmp_path):
    reason = read_beside_a_good_page(tmp_path, "<p>a" * 3_000_000, parser_memory=150 * MIB)
    assert "LEXMILL_PARSER_MEMORY" in reason


def test_the_depth_limit(tmp_path):
    assert "LEXMILL_MAX_HTML_DEPTH" in read_beside_a_good_page(tmp_path, SLOW)


def test_a_crash(tmp_path):
    when_parsing(psutil.Process.kill)
    assert "crashed" in read_beside_a_good_page(tmp_path, SLOW, max_html_depth=DEEP)


def test_cancelling_ends_the_parser(tmp_path):
    progress, stuck = Progress(), []
    when_parsing(lambda parser: (stuck.append(parser), progress.cancelled.set()))
    with pytest.raises(CancelledError):
        read(
            saved(tmp_path, "a.html", SLOW),
            settings=Settings(max_html_depth=DEEP),
            progress=progress,
        )
    assert not stuck[0].is_running()


def test_a_parser_that_died_while_idle_is_replaced(tmp_path):
    page = saved(tmp_path, "a.html", "word")
    read(page)
    for parser in parsers():
        parser.kill()
        parser.wait()
    assert read(page)[0].text == "word"


def test_documents_keep_their_order(tmp_path):
    paths = [
        saved(tmp_path, f"{n}.{'html' if n % 3 else 'txt'}", f"w{n} " * (1 + 9000 * (n % 2)))
        for n in range(40)
    ]
    assert [document.text.split()[0] for document in read(*paths)] == [f"w{n}" for n in range(40)]


SCRIPT = """
from mapreduce.options import ReadOptions
from mapreduce.progress import Progress
from mapreduce.settings import Settings
from mapreduce.context import Context
from mapreduce.sources.files import read_files
from mapreduce.spool import Spool
import os, sys
os.chdir("work")
print(read_files([sys.argv[1]], Context())[0].preview)
print(sorted({"chardet", "selectolax", "subprocess", "psutil", "zipfile"} & set(sys.modules)))
"""


@pytest.mark.parametrize("how", [["script.py"], ["-P", "-c", SCRIPT]], ids=["script", "notebook"])
def test_no_main_guard_is_needed_and_a_students_own_mapreduce_is_not_run(tmp_path, how):
    saved(tmp_path, "script.py", SCRIPT)
    saved(tmp_path, "work/mapreduce.py", "raise SystemExit")
    saved(tmp_path, "work/a.html", "<p>word")
    command = [sys.executable, "-X", "dev", *how, "a.html"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (done.stdout.splitlines()[:-1], done.stderr) == (["word"], "")


def test_a_plain_file_loads_no_parser(tmp_path):
    saved(tmp_path, "work/a.txt", "café")
    printed = subprocess.check_output(
        [sys.executable, "-X", "utf8", "-c", SCRIPT, "a.txt"], cwd=tmp_path
    )
    assert printed.decode().splitlines() == ["café", "[]"]
