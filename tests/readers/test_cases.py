"""Small files of the kinds that word counters get wrong, each with its right counts."""

import json

import pytest
from click.testing import CliRunner

import mapreduce
from mapreduce.cli import lexmill
from tests.conftest import SHARED

FILES, EXPORTS = SHARED / "cases/files", SHARED / "cases/exports"


def cases_in(folder):
    return (
        json.loads((folder / "expected.json").read_bytes()) if folder.is_dir() else {"none": None}
    )


CASES, EXPORTED = cases_in(FILES), cases_in(EXPORTS)


@pytest.mark.outside
@pytest.mark.parametrize("name", CASES)
def test_a_case_gives_its_words_under_default_settings(name):
    result = mapreduce.count(FILES / name)
    found, expected = dict(result.most_common(10_000)), CASES[name]
    assert {word: found.get(word, 0) for word in expected["counts"]} == expected["counts"]
    assert not found.keys() & set(expected["absent"])
    assert not result.partial


@pytest.mark.outside
@pytest.mark.parametrize("name", EXPORTED)
def test_an_export_gives_its_words_through_its_command(name, tmp_path):
    expected, output = EXPORTED[name], tmp_path / "out"
    command, *options = expected["command"]
    ran = CliRunner().invoke(lexmill, [command, str(EXPORTS / name), *options, "-o", str(output)])
    assert ran.exit_code == 0, ran.output
    found = dict(mapreduce.load(output / "FileForOutput.txt" if command == "crawl" else output))
    assert {word: found.get(word, 0) for word in expected["counts"]} == expected["counts"]
    assert not found.keys() & set(expected["absent"])
