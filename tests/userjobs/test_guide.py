"""The guide to writing a job: its files are saved, and its commands print what it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import mapreduce.jobs

PAGES = "your-own-job.md", "streaming.md", "output.md", "labs.md"
GUIDE = "".join((Path(__file__).parents[2] / "docs" / x).read_text("utf-8") for x in PAGES)


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    for name, text in re.findall(r"\*\*(\S+)\*\*\n\n```\w+\n(.*?)```", GUIDE, re.DOTALL):
        (folder / name).write_text(text)
    (folder / "book.txt").write_text("The whale saw the ship.\nThe ship saw the whale.\n" * 10)
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return lambda command: subprocess.run(
        command, shell=True, cwd=folder, env=variables, capture_output=True, text=True, check=True
    )


@pytest.mark.needs("sh")
@pytest.mark.parametrize(
    ("command", "shown"), re.findall(r"```console\n\$ (.*?)\n(.*?)```", GUIDE, re.DOTALL)
)
@pytest.mark.thorough
def test_commands_print_what_is_shown(shell, command, shown):
    assert shell(command).stdout == shown


@pytest.mark.needs("sh")
@pytest.mark.parametrize(
    ("option", "seen"),
    [
        ("--no-combiner", r"Shuffle: 100 pairs(.|\n)*Most for: the 40"),
        ("--fail-one-map", r"Map 2 on process \d.*: failed"),
        ("--slow-one-map", r"Map 3 on process \d.*: killed.*\nMap 3 backup on process \d.* pairs"),
        ("--gil", r"Python on threads .*\nPython on processes .*\nThe kernel on threads "),
        ("sweep.csv", r"threads,seconds,speedup,.*\n1,[\d.e-]+,1,.*\n2,.*\n4,.*,processes,.*\n$"),
    ],
)
@pytest.mark.thorough
def test_each_lesson_can_be_seen(shell, option, seen):
    [command] = re.findall(rf"^\| `(lexmill [^`]*{option})` \|", GUIDE, re.MULTILINE)
    done = shell(f"{command} && cat sweep.csv" if "sweep" in command else command)
    assert re.search(seen, done.stdout + done.stderr)


@pytest.mark.parametrize("name", mapreduce.jobs.SHIPPED)
def test_a_job_that_ships_is_listed_and_fits_on_a_screen(name):
    assert f"[`{name}`]" in GUIDE
    source = Path(mapreduce.jobs.__file__).with_name(f"{name}.py")
    assert len(source.read_text("utf-8").splitlines()) <= 24
