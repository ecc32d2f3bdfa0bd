"""`lexmill stream` gives what a pipeline through `sort` gives."""

import json
import os
import random
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner

from mapreduce.cli import lexmill
from tests.backends.test_hadoop import files_of

pytestmark = pytest.mark.needs("awk", "sort")
PYTHON = shlex.quote(sys.executable)
PAIRS = """awk '{ for (i = 1; i <= NF; i++) print $i "\\t" 1 }'"""
SUMS = """awk -F'\\t' '$1 != k { if (n) print k "\\t" n; k = $1; n = 0 } { n += $2 }
    END { if (n) print k "\\t" n }'"""


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("texts"), random.Random(1)
    for name, size in {"a.txt": 6000, "b.txt": 10}.items():
        lines = (" ".join(f'é"{chance.randrange(9000)}' for _ in range(4)) for _ in range(size))
        (folder / name).write_text("\n".join(lines) + "\n", "utf-8")
    return sorted(map(str, folder.iterdir()))


def stream(*arguments):
    return CliRunner().invoke(lexmill, ["stream", *arguments])


@pytest.mark.parametrize(
    ("mapper", "reducer", "options"),
    [
        (PAIRS, SUMS, "-n 2"),
        (PAIRS, SUMS, "-n 5 --reducers 3 --on threads --fail-one-map"),
        (PAIRS, SUMS, "-n 2 --reducers 2 --memory 1MB"),
        (PAIRS, SUMS, "-n 2 --dask local"),
        (PAIRS, None, "-n 3 --on threads --memory 1MB"),
        (PAIRS, "wc -l", "-n 3 --on threads --memory 1MB"),
        ("tr ' ' '\\n'", "uniq -c", "-n 3 --on threads"),
        ("cat", "LC_ALL=C sort -r | head -5", "-n 3 --on threads"),
        ("true", "wc -l", "--on threads"),
    ],
)
def test_it_equals_the_pipeline(paths, mapper, reducer, options):
    pipeline = f"cat {' '.join(paths)} | {mapper} | LC_ALL=C sort"
    if reducer:  # As in Hadoop, it gets a tab after a key that has no value.
        pipeline += f' | awk \'{{ print $0 (/\\t/ ? "" : "\\t") }}\' | {reducer}'
    reducing = ["--reducer", reducer] if reducer else []
    done = stream("--mapper", mapper, *reducing, *paths, *options.split())
    assert done.stdout_bytes == subprocess.check_output(pipeline, shell=True)


def test_commands_know_their_file_and_can_count(paths):
    mapper = 'echo reporter:counter:my,runs,2 >&2; printf "%s\\t%s\\n" "$map_input_file" $(wc -l)'
    reducer = "echo reporter:counter:my,runs,10 >&2; cat"
    done = stream("--mapper", mapper, "--reducer", reducer, *paths, "-n", "1", "--format", "json")
    answer = json.loads(done.stdout)
    assert [(name[-5:], lines) for name, lines in answer["pairs"]] == [
        ("a.txt", "6000"),
        ("b.txt", "10"),
    ]
    assert (answer["counters"]["my.runs"], answer["counters"]["reduce_input_groups"]) == (14, 2)


def test_a_command_that_fails_stops_the_job_with_its_own_words(paths):
    done = stream("--mapper", "cat", "--reducer", "echo half; echo oops >&2; exit 7", *paths)
    assert (done.exit_code, done.stdout) == (1, "")
    assert done.stderr.endswith("with status 7.\noops\n")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The user's working folder, with a text in it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text("b Éclair\na b\n", "utf-8")
    return tmp_path


def test_a_combiner_shrinks_the_shuffle_and_changes_no_pair(paths):
    job = "--mapper", PAIRS, "--combiner", SUMS, "--reducer", SUMS, *paths, "--format", "json"
    options = "-n", "2", "--on", "threads"
    combined = json.loads(stream(*job, *options).stdout)
    plain = json.loads(stream(*job, *options, "--no-combiner").stdout)
    assert combined["pairs"] == plain["pairs"]
    counters = combined["counters"]
    assert counters["combine_input_records"] == plain["counters"]["reduce_input_records"] == 24_040
    assert counters["combine_output_records"] == counters["reduce_input_records"] < 15_000


def test_a_combiner_with_no_reducer_is_left_out_with_a_note(folder):
    done = stream("--mapper", "cat", "--combiner", "false", "in.txt", "--on", "threads")
    assert (done.stdout, "was not run" in done.stderr) == ("a b\nb Éclair\n", True)


@pytest.mark.parametrize("where", ["--on threads", "--on processes", "--dask local"])
def test_a_command_has_the_users_folder_and_environment(folder, monkeypatch, where):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("MINE", where)
    (folder / "beside.py").write_text("import json, os\ntext = json.dumps(dict(os.environ))")
    (folder / "m.py").write_text("import beside\nprint(beside.text)")
    seen = json.loads(stream("--mapper", f"{PYTHON} m.py", "in.txt", "-n1", *where.split()).stdout)
    added = {name for name in seen if seen[name] != os.environ.get(name)} - {"PWD", "_", "SHLVL"}
    assert added == {"PATH", "PYTHONIOENCODING", "map_input_file", "mapreduce_map_input_file"}


@pytest.mark.parametrize("where", ["--on threads", "--dask local"])
def test_files_lie_in_the_working_folder_and_parameters_are_variables(folder, where):
    (folder / "data").mkdir()
    (folder / "data/stop.txt").write_text("Éclair\n", "utf-8")
    (folder / "data/m.sh").write_text('#!/bin/sh\ngrep -v -f stop.txt | sed "s/^/$my_mark/"')
    (folder / "r.sh").write_text('cut -f1 | sed "s/$/$my_mark/"')
    supplies = "--file", "data/stop.txt", "--file", "data/m.sh", "--param", "my.mark=+"
    done = stream("--mapper", "m.sh", "--reducer", "sh r.sh", "in.txt", *supplies, *where.split())
    assert done.stdout == "+a b+\n"


def test_a_script_is_found_in_the_working_folder_and_its_status_is_not_printed(folder):
    (folder / "m.sh").write_text("#!/bin/sh\necho reporter:status:busy >&2; echo said >&2; cat")
    (folder / "m.sh").chmod(0o755)
    done = stream("--mapper", "m.sh", "in.txt", "-n", "1", "--on", "threads")
    assert (done.stdout, done.stderr) == ("a b\nb Éclair\n", "said\n")


def test_bytes_that_are_not_utf_8_come_out_as_they_were_written(folder):
    job = "--mapper", r"printf 'a\303\tb\377\n'", "--reducer", "cat", "in.txt", "-n", "1"
    assert stream(*job, "--on", "threads").stdout_bytes == b"a\xc3\tb\xff\n"
    as_json = stream(*job, "--on", "threads", "--format", "jsonl").stdout
    assert json.loads(as_json) == {"key": "a\ufffd", "value": "b\ufffd"}


def test_with_no_reducers_the_lines_keep_their_order(paths):
    done = stream("--mapper", "cut -c3-", *paths, "--reducers", "0", "-n", "3", "--on", "threads")
    assert done.stdout_bytes == subprocess.check_output(["cut", "-c3-", *paths])


@pytest.mark.thorough
@pytest.mark.needs("java", "javac")
@pytest.mark.skipif(not find_spec("pyspark"), reason="needs pyspark, for Hadoop's jars")
@pytest.mark.parametrize(
    ("reducers", "mapper", "combiner", "reducer"),
    [
        ("3", PAIRS, SUMS, SUMS),
        ("2", "tr ' ' '\\n'", "uniq", "uniq | cat -n"),
        ("0", PAIRS, "cat", "cat"),
    ],
    ids=["sums", "keys alone", "map only"],
)
def test_the_parts_equal_hadoops(paths, folder, reducers, mapper, combiner, reducer):
    jars = Path(find_spec("pyspark").origin).with_name("jars") / "*"
    source = Path(__file__).with_name("Piped.java")
    subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", folder, source], check=True)
    hadoop = "java", "-cp", f"{folder}{os.pathsep}{jars}", "Piped", paths[0], "theirs"
    subprocess.run([*hadoop, reducers, mapper, combiner, reducer], check=True)

    reducing = ("--combiner", combiner, "--reducer", reducer) if int(reducers) else ()
    stream("--mapper", mapper, *reducing, paths[0], "-n1", "--reducers", reducers, "-o", "ours/")
    assert files_of(folder / "ours") == files_of(folder / "theirs")
