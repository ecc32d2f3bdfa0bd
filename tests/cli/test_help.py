"""Each command's --help."""

import re
from itertools import chain

import click
import pytest
from click.testing import CliRunner

from mapreduce.cli import COMMANDS, lexmill


def sections(command):
    """The long flags under each heading."""
    text = CliRunner().invoke(lexmill, [command, "--help"]).output
    _, *parts = re.split(r"(?m)^(\w.*):$", text)
    flags = (re.findall(r"(?m)^  (?:-\w, )?(--?[\w-]+)", part) for part in parts[1::2])
    return dict(zip(parts[::2], flags, strict=True))


@pytest.mark.parametrize("command", [x for x in COMMANDS.values() if len(x.params) > 8], ids=str)
def test_a_long_help_has_each_option_once_under_headings_with_the_common_ones_first(command):
    shown = sections(command.name)
    options = [x.opts[-1] for x in command.params if isinstance(x, click.Option)]
    assert next(iter(shown)) == "Common options"
    assert len(shown) > 1
    assert sorted(chain(*shown.values())) == sorted([*options, "--help"])


def test_a_shared_option_is_common_only_where_it_is_much_used():
    assert {"-n", "--top", "--output"} <= set(sections("count")["Common options"])
    assert "--max-pages" in sections("count")["Crawling"]
    assert "--max-pages" in sections("crawl")["Common options"]
