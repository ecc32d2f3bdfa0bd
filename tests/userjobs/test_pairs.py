"""Pairs as input: a result, an iterable or a saved output."""

from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import mapreduce
from mapreduce.cli import lexmill
from mapreduce.documents import Text

SAME = SimpleNamespace(reducer=lambda key, values: ((key, value) for value in values))
KINDS = [(None, 0), (2, "a\tb"), (10, [1.5]), ("a", {"b": None}), ("a\nb", ""), (("a", (1,)), 2)]


def same(*sources, **options):
    return mapreduce.run(SAME, *sources, **{"on": "threads", "n": 3} | options)


def test_any_iterable_and_any_result_are_sources():
    first = same(pairs=iter(KINDS))
    assert list(first) == list(same(first, on="processes")) == KINDS
    assert list(same(same(pairs={"a": 1}), pairs=[["a", 2]])) == [("a", 1), ("a", 2)]
    assert list(same(mapreduce.count_text("b a b"))) == [("a", 1), ("b", 2)]
    assert list(same(pairs=[])) == []


@pytest.mark.parametrize("name", ["out.tsv", "out.json", "out.jsonl", "out.jsonl.gz", "parts"])
@pytest.mark.parametrize(
    "pairs",
    [KINDS, [(x, 1) for x in ("1", "10", "2", "[1]", "a", "null")], [(9, 1), (10, 1)], []],
    ids=["kinds", "strings", "numbers", "none"],
)
def test_a_saved_output_comes_back_as_it_was(tmp_path, name, pairs):
    same(pairs=pairs).save(tmp_path / name, "hadoop" if name == "parts" else None)
    assert list(same(tmp_path / name, as_="pairs")) == pairs


def test_a_guess_at_the_type_of_keys_is_said(tmp_path):
    (tmp_path / "out.tsv").write_text("1\tsome text\n")
    result = same(tmp_path / "out.tsv", as_="pairs")
    assert list(result) == [(1, "some text")]
    assert "not read as a string" in result.notes[0]


@pytest.mark.parametrize(("value", "status"), [('[0.5, ["b"]]', 2), ('"text"', 0), ("0.5", 0)])
def test_a_saved_output_that_is_taken_for_a_table_says_how_to_read_it(tmp_path, value, status):
    (tmp_path / "saved.tsv").write_text(f"a\t{value}\nb\t{value}\n")
    (tmp_path / "job.py").write_text("def mapper(key, value):\n    yield key, value")
    command = ["run", str(tmp_path / "job.py"), str(tmp_path / "saved.tsv"), "--on", "threads"]
    done = CliRunner().invoke(lexmill, command)
    assert (done.exit_code, "--as pairs" in done.stderr) == (status, True)
    done = CliRunner().invoke(lexmill, [*command, "--as", "pairs"])
    assert (done.stdout, done.stderr) == ((tmp_path / "saved.tsv").read_text(), "")


def test_a_mapper_that_fails_on_such_a_table_says_so_too(tmp_path):
    (tmp_path / "saved.tsv").write_text("a\t1\nb\t2\n")
    (tmp_path / "job.py").write_text("def mapper(key, value):\n    yield key, value + 1")
    done = CliRunner().invoke(lexmill, ["run", f"{tmp_path}/job.py", f"{tmp_path}/saved.tsv"])
    assert (done.exit_code, done.stderr.endswith("add --as pairs.\n")) == (1, True)


@pytest.mark.parametrize(
    ("sources", "options", "said"),
    [
        ([Text("a")], {}, "has no mapper"),
        ([Text("plain words")], {"as_": "pairs"}, "The line 'plain words' of text is no pair"),
        ([Text("a")], {"pairs": []}, "not both"),
        ([], {"pairs": ["ab"]}, "not a key and a value"),
        ([], {"pairs": [("a", {1})]}, "cannot be stored"),
        ([], {"pairs": [], "where": "a=1"}, "cannot take `where`"),
    ],
)
def test_what_is_no_pairs_is_refused(sources, options, said):
    with pytest.raises(mapreduce.LexmillError, match=said):
        same(*sources, **options)


def test_a_count_takes_no_pairs():
    with pytest.raises(mapreduce.OptionError, match="job of your own"):
        mapreduce.count_text("a", as_="pairs")
