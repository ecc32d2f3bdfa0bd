import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import mapreduce
from mapreduce import load, rules
from mapreduce.cli.count import merge
from mapreduce.documents import Text
from mapreduce.exports.loading import saved_count
from mapreduce.views.result import Result

AS_TYPED = {"rule": "whitespace", "keep_case": True}
AWKWARD = "a a a null null NA 007 1e5 =1+1 '=x 'tis -1 \"q a,b é 日本語 \\t % word count"
SAVED = ["out.tsv", "out.csv", "out.json", "out.xlsx", "out.parquet", "FileForOutput.txt"]


def saved(path, text, format=None, **options):
    mapreduce.count_text(text, **options).save(path, format)
    return path


@pytest.mark.parametrize("text", [AWKWARD, ""])
@pytest.mark.parametrize("name", [*SAVED, "hadoop"])
def test_every_export_loads_as_it_was_saved(tmp_path, name, text):
    result = mapreduce.count_text(text, reducers=30, **AS_TYPED)
    result.save(tmp_path / name, "hadoop" if name == "hadoop" else None)
    loaded = load((tmp_path / name).rename(tmp_path / "no ending"))
    assert loaded.most_common() == result.most_common()
    assert loaded.total_words == result.total_words
    assert not any("filtered" in note for note in loaded.notes)


@pytest.mark.parametrize("name", SAVED[:-1])
def test_counts_by_document_stay_so(tmp_path, name):
    first = mapreduce.count(Text("a a b", "x"), Text("b c", "y"), by_document=True)
    first.save(tmp_path / name)
    both = load(tmp_path / name) + mapreduce.count(Text("c c", "z"), by_document=True)
    rows = [row[:3] for row in both.table("terms").rows()]
    assert rows == [("y", "c", 1), ("z", "c", 2), ("x", "a", 2), ("x", "b", 1), ("y", "b", 1)]


def test_a_sum_equals_the_count_of_both_texts():
    a, b = mapreduce.count_text("b a é b"), mapreduce.count_text("a z a")
    assert (a + b).most_common() == mapreduce.count_text("b a é b a z a").most_common()
    assert (sum([a, b, a])["b"], (a + b).total_words, len((a + b).documents)) == (4, 7, 2)
    assert a.filtered(top=1) + b.filtered(top=1) == {"a": 3}
    assert "different filters" in (a.filtered(top=1) + b).notes[0]


@pytest.mark.parametrize("name", ["out.json", "out.xlsx", "out.parquet"])
@pytest.mark.parametrize(
    "rule",
    [
        {"keep_case": True},
        {"rule": "alnum"},
        {"split_hyphens": True},
        {"language": "fr"},
        {"ngram": 2},
        {"pattern": r"\w+; |\w, lower-cased|\w"},
    ],
)
@pytest.mark.parametrize("stated_by", ["data", "the methods line, as in 0.2"])
def test_a_file_keeps_its_rule_and_refuses_another(tmp_path, name, rule, stated_by):
    table = mapreduce.count_text("a b", **rule).table_for(name.removeprefix("out."))
    if stated_by == "data":
        table = replace(table, methods="Lexmill, in other words.")
    else:
        table.about.pop("provenance", None)
        table = replace(table, provenance={})
    table.save(tmp_path / name)
    loaded = load(tmp_path / name)
    assert (loaded + mapreduce.count_text("a b", **rule)).total_words == 2 * loaded.total_words
    with pytest.raises(mapreduce.InputError, match="different word rules"):
        loaded + mapreduce.count_text("a b")


def test_another_version_of_the_rule_is_refused(tmp_path):
    path = saved(tmp_path / "out.json", "a")
    path.write_text(path.read_text().replace(f'"rule": "{rules.VERSION}"', '"rule": "1"'))
    with pytest.raises(mapreduce.InputError, match="version 1"):
        load(path) + mapreduce.count_text("a")


@pytest.mark.parametrize("rule", [AS_TYPED, {"ngram": 2}])
def test_a_bare_list_is_refused_when_its_words_show_another_rule(tmp_path, rule):
    loaded = load(saved(tmp_path / "out.tsv", "The whale", **rule))
    assert "does not say by which word rule" in loaded.notes[0]
    with pytest.raises(mapreduce.InputError, match="different word rules"):
        mapreduce.count_text("the sea") + loaded


@pytest.mark.parametrize("name", ["out.json", "out.xlsx", "out.parquet", "FileForOutput.txt"])
def test_a_filtered_file_says_so_through_a_merge(tmp_path, name):
    path, again = saved(tmp_path / name, "a a b", top=1), tmp_path / "sum.json"
    outcome = CliRunner().invoke(merge, [str(path), str(path), "-o", str(again)])
    assert (outcome.exit_code, outcome.stderr.count("was filtered")) == (0, 1)
    assert json.loads(again.read_text())["words"] == [{"word": "a", "count": 4}]
    assert "was filtered" in load(again).notes[0]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffé\t2\r\nb\t1".encode(),
        "word;count\r\né;2\r\nb;1\r\n\r\n".encode(),
        '"word","count"\n"é",1\n"b",1\n"é",1\n'.encode(),
        "Count, word ,note,\n 2.0,é,x,\n,,,\n  \n1,b,,\n".encode(),
        "word\tcount\r\né\t2\r\nb\t1\r\n".encode("utf-16"),
    ],
)
def test_a_list_as_other_programs_save_it(tmp_path, content):
    (tmp_path / "list").write_bytes(content)
    assert load(tmp_path / "list") == {"é": 2, "b": 1}


def test_other_files_are_no_counts(tmp_path):
    (tmp_path / "prose.txt").write_text("Call me Ishmael.\nChapter\t1\n")
    (tmp_path / "data.json").write_text('{"words": ["a"]}')
    for name in ("zipf.tsv", "zipf.csv", "zipf.json", "zipf.parquet", "zipf.xlsx"):
        mapreduce.count_text("a a b").save(tmp_path / name, table="zipf")
    for path in [tmp_path, *tmp_path.iterdir()]:
        assert saved_count(path) is None
        with pytest.raises(mapreduce.InputError, match="not a saved count"):
            load(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a\t1\n" * 30 + b"b", "Expected 2 columns"),
        (b"word,count\n\xe9,1\n", "not UTF-8"),
        (b"word,count\na,-1\n", "below 1"),
        (b'{"total_words": 2, "distinct_words": 1, "words": [{"word"', "cut short"),
    ],
)
def test_a_damaged_count_names_its_cause(tmp_path, content, cause):
    (tmp_path / "list").write_bytes(content)
    with pytest.raises(mapreduce.InputError, match=cause):
        load(tmp_path / "list")


@pytest.mark.parametrize("name", SAVED[:-1])
def test_ranges_add_up(tmp_path, name):
    made = mapreduce.count_text("a a a b").counted
    Result(replace(made, ranges=np.array([2, 1]))).save(tmp_path / name)
    loaded = load(tmp_path / name)
    assert list((loaded + loaded).table().rows()) == [("a", 6, 4), ("b", 2, 2)]
    assert "Not all the counts had ranges" in (loaded + Result(made)).notes[-1]


def test_groups_of_one_name_are_added_together(tmp_path):
    made = mapreduce.count(Text("a a"), Text("a b"), by_document=True).counted
    Result(replace(made, groups=["1999", "2000"])).save(tmp_path / "out.json")
    both = load(tmp_path / "out.json") + Result(replace(made, groups=["2000", "2001"]))
    rows = [row[:3] for row in both.table("terms").rows() if row[1] == "a"]
    assert rows == [("1999", "a", 2), ("2000", "a", 3), ("2001", "a", 1)]


def test_our_own_csv_keeps_the_spaces_that_a_pattern_matched(tmp_path):
    mapreduce.count_text("a b a", pattern=r" ?\w").save(tmp_path / "own.csv")
    assert load(tmp_path / "own.csv") == {"a": 1, " b": 1, " a": 1}
