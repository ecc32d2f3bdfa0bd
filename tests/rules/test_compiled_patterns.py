"""A pattern that is given as `re.compile` or `regex.compile` made it."""

import re

import pytest
import regex

import mapreduce


@pytest.mark.parametrize("module", [re, regex])
@pytest.mark.parametrize(
    ("pattern", "flag", "words"),
    [
        (r"\w+", "U", {"café", "the"}),
        (r"\w+", "A", {"caf", "the"}),
        ("the", "I", {"the"}),
        ("T he  # an article", "X", {"the"}),
    ],
)
def test_its_flags_hold(module, pattern, flag, words):
    compiled = module.compile(pattern, getattr(module, flag))
    assert set(mapreduce.count_text("The café", pattern=compiled)) == words


def test_one_for_bytes_is_refused():
    with pytest.raises(mapreduce.OptionError, match="regular expression for text"):
        mapreduce.count_text("a", pattern=re.compile(b"a"))
