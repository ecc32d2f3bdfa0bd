"""The manual: its examples run, its links lead somewhere, and it leaves nothing out."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import mapreduce
from mapreduce.cli import lexmill

ROOT = Path(__file__).resolve().parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
REFERENCE = PAGES[ROOT / "docs" / "reference.md"]
# The examples on the other pages need servers, so the tests of their own subjects run them.
SELF_CONTAINED = ("README", "getting-started", "exploring", "how-a-job-works", "reference")


def blocks(language):
    return [
        pytest.param(block, id=path.stem)
        for path, text in sorted(PAGES.items())
        if path.stem in SELF_CONTAINED
        for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
        if language != "sh" or re.search("^lexmill ", block, re.MULTILINE)
        if not block.startswith(">>>")
    ]


def commands(group=lexmill, prefix="lexmill"):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("book.txt").write_text("The whale saw the ship, and the ship saw the whale.")
    Path("other.txt").write_text("A cat may look at a king.")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return lambda script: subprocess.check_output(
        ["sh", "-ec", script], env=os.environ | {"PATH": path}, text=True
    )


@pytest.mark.parametrize("block", blocks("sh"))
def test_commands_run(shell, block):
    assert shell(block)


@pytest.mark.parametrize("block", blocks("console"))
def test_commands_print_what_is_shown(shell, block):
    command, shown = block.removeprefix("$ ").split("\n", 1)
    assert shell(command) == shown


@pytest.mark.parametrize("block", blocks("python"))
def test_python_runs(shell, block, capsys):
    exec(block, {})
    assert "('saw', 2)" in capsys.readouterr().out


def test_the_python_sessions_print_what_is_shown():
    page = str(ROOT / "docs" / "exploring.md")
    failed, tried = doctest.testfile(page, module_relative=False, encoding="utf-8")
    assert tried
    assert not failed


def test_the_word_rules_examples_are_true():
    examples = PAGES[ROOT / "docs" / "words.md"].split("## Examples")[1].split("## ")[0]
    rows = re.findall(r"^\| `(.+?)` \|(.*)\| (`.*`) \|$", examples, re.MULTILINE)
    assert len(rows) > 10
    for text, options, words in rows:
        arguments = ["count", "-", *shlex.split(options.replace("`", "").replace("#", r"\#"))]
        lines = CliRunner().invoke(lexmill, arguments, input=text).stdout.splitlines()
        assert {line.split("\t")[0] for line in lines} == set(re.findall("`(.+?)`", words))


def test_every_command_option_and_public_name_is_in_the_reference():
    for name, command in commands():
        assert f"`{name}" in REFERENCE
        for option in command.params:
            if isinstance(option, click.Option) and not option.hidden:
                assert all(re.search(f"`{flag}[` ]", REFERENCE) for flag in option.opts), option
    assert all(f"`mapreduce.{name}" in REFERENCE for name in mapreduce.__all__)


def test_every_link_leads_to_a_page_and_a_heading():
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            assert target.exists(), (path.name, file)
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert not anchor or anchor in anchors, (path.name, file, anchor)


def test_the_contents_list_every_page():
    contents = ROOT / "docs" / "README.md"
    assert all(f"({p.name})" in PAGES[contents] for p in ROOT.glob("docs/*.md") if p != contents)
