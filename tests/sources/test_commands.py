"""Reading, as the command shows it."""

import gzip
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from mapreduce.cli import lexmill
from tests.readers.making import PNG, RUSSIAN, pdf, saved, zipped


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, **more: CliRunner().invoke(lexmill, arguments, **more)


def rows(output):
    return [line.split() for line in output.splitlines()]


def test_the_frequency_table(run, tmp_path):
    page = (
        "<p>"
        + "Zebra the don't école <b>Ap</b>ple " * 3
        + "apple rare rare<script>js js js</script>"
    )
    saved(tmp_path, "page.html", page)
    saved(tmp_path, "ignore.txt", "\ufeffTHE\r\nt\r\n")
    done = run("frequencies", "page.html", "ignore.txt", "3")
    assert done.exit_code == 0
    assert rows(done.stdout) == rows("WORD FREQUENCY\napple 4\ndon 3\nécole 3\nzebra 3")
    assert rows(run("frequencies", "page.html", "ignore.txt", "9").stdout) == [
        ["WORD", "FREQUENCY"]
    ]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("frequencies a.txt a.txt abc", 2, "whole number"),
        ("frequencies a.txt a.txt -1", 2, "0 or more"),
        ("frequencies a.txt a.txt", 2, "MIN_COUNT"),
        ("frequencies a.txt lost.txt 1", 1, "no file or folder called lost.txt"),
        ("count lost.txt", 1, "no file or folder called lost.txt"),
        ("count binary", 1, "binary: It is binary data"),
        ("count empty.txt", 0, "empty.txt: It is empty"),
    ],
)
def test_bad_input_is_named(run, tmp_path, arguments, status, message):
    for name, data in {"a.txt": b"a", "binary": bytes(range(256)), "empty.txt": b""}.items():
        saved(tmp_path, name, data)
    done = run(*arguments.split())
    assert (done.exit_code, message in done.stderr) == (status, True)


def test_the_rest_is_counted_when_a_file_cannot_be_read(run, tmp_path):
    saved(tmp_path, "f/a.txt", "red fox")
    saved(tmp_path, "f/scan.pdf", pdf(PNG))
    done = run("count", "f", "--format", "json")
    listed = [(d["status"], d["format"], d["words"]) for d in json.loads(done.stdout)["documents"]]
    assert (done.exit_code, listed) == (3, [("counted", "text", 2), ("failed", "pdf", 0)])
    assert "scan.pdf: It is scanned" in done.stderr


def test_a_guess_is_said_and_a_given_encoding_is_not(run, tmp_path):
    saved(tmp_path, "a.txt", RUSSIAN.encode("cp1251"))
    guessed, given = run("count", "a.txt"), run("count", "a.txt", "--encoding", "cp1251")
    assert ("cp1251" in guessed.stderr, given.stderr) == (True, "")
    assert "мельница\t1" in guessed.stdout
    assert guessed.stdout == given.stdout


@pytest.mark.parametrize(
    "data",
    [
        b"fox",
        "fox".encode("utf-16"),
        b"<p>fox</p>",
        gzip.compress(b"fox"),
        zipped({"a": "fox"}),
        pdf("fox"),
    ],
    ids=["text", "utf-16", "html", "gz", "zip", "pdf"],
)
def test_standard_input_takes_any_format(run, data):
    assert run("count", "-", input=data).stdout == "fox\t1\n"


@pytest.mark.needs("bash")
def test_real_pipes_are_read_to_their_end():
    line = 'yes a b | head -n 900000 | "$0" -m mapreduce count - <(echo b; sleep 0.2; echo c)'
    printed = subprocess.check_output(["bash", "-c", line, sys.executable], text=True)
    assert printed == "b\t900001\na\t900000\nc\t1\n"
