"""`lexmill count` and `lexmill timing`, run as a user runs them."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from mapreduce.cli import lexmill

LEXMILL = [sys.executable, "-m", "mapreduce"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.txt").write_text("B a é a\n", "utf-8")
    return lambda *arguments, **more: CliRunner().invoke(
        lexmill, arguments, catch_exceptions=False, **more
    )


def test_a_pipe_gets_tsv(run):
    assert run("count", "x.txt").stdout == "a\t2\nb\t1\né\t1\n"


def test_the_report_is_file_for_output(run, tmp_path):
    run("count", "x.txt", "--format", "report", "-o", "FileForOutput.txt")
    expected = "Total words: 4\nDistinct words: 3\n\na\t2\nb\t1\né\t1\n"
    assert (tmp_path / "FileForOutput.txt").read_bytes() == expected.encode()


def test_the_table_has_its_heading_and_ends_with_the_totals(run):
    lines = run("count", "x.txt", "--format", "table", "--top", "1").stdout.splitlines()
    assert lines == [
        "WORD  FREQUENCY",
        "a             2",
        "",
        "Total words: 4",
        "Distinct words: 3",
    ]


def test_json_accounts_for_the_document(run):
    answer = json.loads(run("count", "x.txt", "--format", "json", "-n", "3").stdout)
    assert (answer["total_words"], answer["distinct_words"]) == (4, 3)
    assert answer["words"][0] == {"word": "a", "count": 2}
    assert answer["counters"]["map_output_records"] == 4
    assert answer["counters"]["launched_map_tasks"] == 3
    [document] = answer["documents"]
    assert (document["name"], document["status"], document["words"]) == ("x.txt", "counted", 4)


def test_timing_reports_real_runs_on_both_sides(run):
    timing = json.loads(run("timing", "x.txt", "-n", "3", "--format", "json").stdout)
    assert (timing["threads"], timing["counts_equal"]) == (3, True)
    assert len(timing["single_runs"]) == len(timing["multi_runs"]) >= 2
    assert timing["speedup"] == timing["single_seconds"] / timing["multi_seconds"]
    assert "The counts are equal" in run("timing", "x.txt").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "Missing argument"),
        (["gone.txt"], 1, "gone.txt"),
        (["x.txt", "-n", "0"], 2, "N is '0': it must be a whole number from 1 to 256"),
        (["x.txt", "-n", "-1"], 2, "from 1 to 256"),
        (["x.txt", "-n", "abc"], 2, "N is 'abc'"),
        (["x.txt", "--pattern", "("], 2, "not a regular expression"),
        (["x.txt", "--encoding", "rot13"], 2, "Encoding is 'rot13'"),
        (["x.txt", "--language", "french"], 2, "a code such as"),
        (["x.txt", "--stopwords", "xx"], 2, "xx"),
        (["x.txt", "--ignore", "gone.txt"], 1, "gone.txt"),
        (["x.txt", "-o", "gone/out.tsv"], 1, "its folder does not exist"),
        (["x.txt", "--format", "hadoop"], 2, "add -o"),
    ],
)
def test_bad_usage_names_its_cause(run, arguments, status, message):
    outcome = run("count", *arguments)
    assert (outcome.exit_code, outcome.stdout) == (status, "")
    assert message in outcome.stderr


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        (b"", 0, "empty"),
        (b" ... \n", 0, "nothing but spaces, punctuation or symbols"),
        (bytes(range(256)) * 20, 1, "binary"),
    ],
)
def test_a_file_without_words_says_why(run, tmp_path, content, status, message):
    (tmp_path / "odd").write_bytes(content)
    outcome = run("count", "odd")
    assert (outcome.exit_code, outcome.stdout) == (status, "")
    assert message in outcome.stderr


def test_a_closed_pipe_ends_quietly_and_output_is_utf8_in_any_locale(tmp_path):
    path = tmp_path / "many.txt"
    path.write_text("é é " + " ".join(f"w{i}" for i in range(100_000)), "utf-8")
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*LEXMILL, "count", path], env=environment, **pipes) as process:
        assert process.stdout.readline() == "é\t2\n".encode()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", *LEXMILL[1:], "--help"]
    outcome = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in outcome.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numba", "numpy", "flask"}


def test_messages_are_utf8_in_any_locale(tmp_path):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [*LEXMILL, "count", tmp_path / "éж.txt"]
    assert "éж.txt".encode() in subprocess.run(command, env=environment, capture_output=True).stderr


@pytest.mark.parametrize("glob", ["sub/*", os.path.join("sub", "*"), os.path.join(".", "in", "s*")])
def test_a_pattern_may_use_the_systems_own_separator(run, tmp_path, glob):
    (tmp_path / "in/sub").mkdir(parents=True)
    (tmp_path / "in/sub/a.txt").write_text("out")
    (tmp_path / "in/b.txt").write_text("kept")
    assert run("count", "in", "--exclude", glob).stdout == "kept\t1\n"


def test_an_output_that_another_program_has_open_is_replaced_or_says_so(run, tmp_path):
    with open(tmp_path / "counts.csv", "w"):
        answer = run("count", "x.txt", "-o", "counts.csv")
    expected = (1, True) if os.name == "nt" else (0, False)
    assert (answer.exit_code, "has it open, close it" in answer.stderr) == expected
