"""Small files of the kinds that word counters get wrong, each with its right counts."""

import json

import pytest

import mapreduce
from tests.conftest import SHARED

FILES = SHARED / "cases/files"
CASES = json.loads((FILES / "expected.json").read_bytes()) if FILES.is_dir() else {"none": None}


@pytest.mark.outside
@pytest.mark.parametrize("name", CASES)
def test_a_case_gives_its_words_under_default_settings(name):
    result = mapreduce.count(FILES / name)
    found, expected = dict(result.most_common(10_000)), CASES[name]
    assert {word: found.get(word, 0) for word in expected["counts"]} == expected["counts"]
    assert not found.keys() & set(expected["absent"])
    assert not result.partial
