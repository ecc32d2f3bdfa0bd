"""`lexmill stream` gives what a pipeline through `sort` gives."""

import json
import random
import subprocess

import pytest
from click.testing import CliRunner

from mapreduce.cli import lexmill

pytestmark = pytest.mark.needs("awk", "sort")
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
    pipeline = f"cat {' '.join(paths)} | {mapper} | LC_ALL=C sort | {reducer or 'cat'}"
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
